// Twin of rocke/core/facts.py: the facts about one use of an op, which guards test and placeholders print.
#pragma once

#include <functional>

#include "engine/nodes.hpp"
#include "engine/refusal.hpp"

namespace rocke {

// What is being lowered to. The flavor of HIP is "hip".
struct Destination {
  Language language = Language::llvm;
  const Target* target = nullptr;
  Text flavor{};
};

// `text` with each placeholder replaced by what `fill` makes of its name.
std::string substitute(Text text, const std::function<std::string(Text)>& fill);

struct Facts {
  Types& types;
  const Row& row;
  const TypeList& operands;
  const Attribute& attrs;
  const TypeList& given;
  Destination to{};
  std::size_t variadic_index = 0;  // which of its values the variadic operand's name stands for

  std::size_t variadic_count() const { return row.variadic < 0 ? 0 : operands.size() + 1 - row.operands.size(); }
  std::optional<std::size_t> position(Text operand) const;

  std::string text(Text path) const;
  const Type* type(Text path) const;
  const Type* result(std::size_t index) const;
  std::string render(Text text) const;
  bool holds(const Test& test) const;
  const Form* first(Forms forms) const;
  // Throws the first form that applies if it is a refusal, and otherwise returns its template.
  Text check(Forms forms) const;
  std::string method() const { return render(row.method); }
  Refusal refusal(const Form& form) const;
};

// Twin of rocke/core/functions.py: the {@name} placeholders.
std::string call_function(Text name, const Facts& facts);
std::string string_literal(Language language, Text text);

}  // namespace rocke
