// Twin of rocke/core/lowering/templates.py: an op's form, with only the names of values left to fill in.
#pragma once

#include "engine/facts.hpp"

namespace rocke {

// An intrinsic that the target lacks.
struct Absence {
  std::string message, key, op;

  bool operator==(const Absence&) const = default;
};

struct Template {
  // Each operand has a hole, from kOperands on.
  enum Hole { kBase, kIndent, kKernel, kOperands };

  Strings texts;  // one more than the holes, which lie between them
  std::vector<std::size_t> holes;
  bool named = false;      // whether it has results or temporaries, and so needs a base name
  std::string last_label;  // the suffix of the LLVM block that is open after it, if it starts one
};

inline Text value_prefix(Language language) { return language == Language::llvm ? "%" : "v_"; }
std::string temporary_name(Language language, Text base, Text suffix);

std::optional<Absence> absence(const Facts& facts);
Template compile_template(const Facts& facts);

}  // namespace rocke
