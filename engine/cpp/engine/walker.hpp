// Twin of rocke/core/lowering/walker.py: what both lowerings share.
#pragma once

#include "engine/templates.hpp"
#include "engine/tiles.hpp"
#include "engine/verify.hpp"

namespace rocke {

class Walker {
 public:
  // An op that the target lacks is added to `absences`, and with `strict` then refused.
  Walker(Kernel& kernel, Destination to, bool strict, std::vector<Absence>& absences);
  virtual ~Walker() = default;

  std::string lower();

 protected:
  struct Location {
    Text file, line;
  };

  virtual std::string literal(const Type& type, std::uint64_t bits) = 0;
  virtual std::string parameter(Text name, const Resolved& resolved) = 0;
  virtual void declare_block(Text base, std::size_t size) = 0;
  // Returns what stands for the tile.
  virtual std::string declare_tile(Text base, const Type& type, Text block, std::size_t offset) = 0;
  // `bases` name the induction variable and the carried values.
  virtual void rolled_loop(const Op& op, const Strings& bases) = 0;
  // Returns what stands for the results.
  virtual Strings branch(const Op& op) = 0;
  virtual std::string with_location(Text line) = 0;
  // The text before the body, and after it.
  virtual std::pair<std::string, std::string> module(Text parameters, Text attributes) = 0;

  // Lower the ops; returns what stands for the values that they yield.
  Strings region(std::span<const Op> ops);
  // A base for names in the text: an identifier like this name, and unlike any other base.
  Text fresh(Symbol name);
  Text fresh(Text name) { return fresh(kernel_.symbols.intern_copy(name)); }
  Strings operand_texts(const Op& op) const;
  const Resolved& resolved(const Op& op) const { return *checked_.resolved[op.position]; }
  std::string spell(const Type* type) const { return type->spelled(to_.language); }
  void write(Text text);

  Kernel& kernel_;
  const Destination to_;
  const bool locations_;
  Strings pieces_{1};  // text goes to the last
  std::string indent_ = "  ";
  std::string block_ = "entry";  // LLVM's open block
  std::optional<Location> location_;
  bool has_check_word_ = false;
  bool has_named_barriers_ = false;

 private:
  // What stands for a value: a prefix and a base, or a literal.
  struct Spelling {
    Text prefix, rest;
  };

  void declare_tiles(const Block& block);
  void fill(const Op& op);
  const Template& template_of(const Resolved& resolved);
  void handle(const Op& op);
  std::string constant(const Type& type, std::uint64_t bits);
  Strings loop(const Op& op);
  void bind(Symbol name, std::string text) { spellings_[name] = {"", kept_.emplace_back(std::move(text))}; }

  const bool strict_;
  std::vector<Absence>& absences_;
  const Checked checked_;
  std::vector<Spelling> spellings_;  // by symbol
  std::deque<std::string> kept_;
  std::vector<std::uint32_t> uses_;                 // of each symbol as a base
  std::vector<std::optional<Template>> templates_;  // by Resolved::index
  std::unordered_map<std::string, std::int64_t> integers_;
  std::unordered_map<const Op*, std::string> tiles_;
  std::size_t unrolled_ops_ = 0;
};

std::string lower_llvm(Kernel& kernel, Destination to, bool strict, std::vector<Absence>& absences);
std::string lower_hip(Kernel& kernel, Destination to, bool strict, std::vector<Absence>& absences);

}  // namespace rocke
