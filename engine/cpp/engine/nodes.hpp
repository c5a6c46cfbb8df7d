// Twin of rocke/core/nodes.py. A value is its name, so an operand is just a symbol.
#pragma once

#include <deque>

#include "engine/types.hpp"

namespace rocke {

struct Attribute {
  enum class Kind { boolean, integer, real, string, list, map };

  std::string name{};  // its key, within a map
  Kind kind = Kind::map;
  bool negative = false;        // integers run from -2^63 to 2^64 - 1, so the sign is kept apart
  std::uint64_t magnitude = 0;  // a boolean's is 0 or 1
  double real = 0;
  std::string text{};
  std::vector<Attribute> items{};  // a map's are sorted by name

  static Attribute integer(std::int64_t value);
  static Attribute string(Text value) { return {.kind = Kind::string, .text = cat(value)}; }

  const Attribute* get(Text key) const;
  void set(Text key, Attribute value);
  bool is_true(Text key) const;
  std::uint64_t bits() const { return negative ? 0 - magnitude : magnitude; }
  std::string integer_text() const { return cat(negative ? "-" : "", magnitude); }
};

using Symbol = std::uint32_t;

// Value names, without their %. Open addressing, because this is the hottest table of the engine.
class Symbols {
 public:
  // `name` must outlive the table.
  Symbol intern(Text name);
  Symbol intern_copy(Text name);
  std::optional<Symbol> find(Text name) const;
  void swap_names(Symbol first, Symbol second);
  Text name(Symbol symbol) const { return names_[symbol]; }
  std::size_t size() const { return names_.size(); }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    Symbol successor = 0;  // the symbol plus one, so that zero is an empty slot
  };

  std::size_t slot_of(Text name, std::uint32_t hash) const;

  std::vector<Slot> slots_ = std::vector<Slot>(256);
  std::vector<Text> names_;
  std::deque<std::string> copies_;
};

class SymbolSet {
 public:
  void add(Symbol symbol) {
    if (symbol >= members_.size()) members_.resize(2 * symbol + 1);
    members_[symbol] = true;
  }
  bool has(Symbol symbol) const { return symbol < members_.size() && members_[symbol]; }

 private:
  std::vector<bool> members_;
};

struct Value {
  Symbol name;
  const Type* type;
};

// A stretch of one of the kernel's pools.
struct Run {
  std::uint32_t first = 0, size = 0;
};

struct Region;

struct Op {
  const Row* row;
  const Attribute* attrs;
  const std::string* loc = nullptr;
  Run operands{}, results{};
  int position = 0;  // counting through the kernel in order
  std::vector<Region> regions{};
};

struct Region {
  std::string label;
  std::vector<Op> ops{};
};

struct Param {
  Value value;
  const Attribute* attrs;
};

struct Kernel {
  std::string name;
  Attribute attrs;
  std::vector<Param> params;
  Region body{"entry"};
  int op_count = 0;

  Types types;
  Symbols symbols;
  std::vector<Symbol> operand_pool;
  std::vector<Value> result_pool;
  std::deque<Attribute> attribute_pool{1};  // the first is the empty map
  std::deque<std::string> location_pool;

  std::span<const Symbol> operands(const Op& op) const {
    return std::span(operand_pool).subspan(op.operands.first, op.operands.size);
  }
  std::span<const Value> results(const Op& op) const {
    return std::span(result_pool).subspan(op.results.first, op.results.size);
  }
  std::string name_of(Symbol symbol) const { return cat('%', symbols.name(symbol)); }
};

// Call `visit` on an op, and then on those in its regions.
void walk(const Op& op, const auto& visit) {
  visit(op);
  for (const Region& region : op.regions) {
    for (const Op& inner : region.ops) walk(inner, visit);
  }
}

// Null if there is no such op.
const Row* op_named(Text name);

const Attribute& constant_value(const Op& op);

// The names, without their %, that a loop defines in its body; nothing if its attributes are malformed.
std::optional<std::vector<Text>> loop_variables(const Op& op);

bool is_kernel_name(Text name);
bool is_value_name(Text name);  // without its %

}  // namespace rocke
