#include "engine/nodes.hpp"

namespace rocke {
namespace {

std::uint32_t hash_of(Text name) { return static_cast<std::uint32_t>(std::hash<Text>{}(name)); }

}  // namespace

Attribute Attribute::integer(std::int64_t value) {
  const auto bits = static_cast<std::uint64_t>(value);
  return {.kind = Kind::integer, .negative = value < 0, .magnitude = value < 0 ? 0 - bits : bits};
}

const Attribute* Attribute::get(Text key) const {
  if (kind != Kind::map) return nullptr;
  const auto match = std::ranges::lower_bound(items, key, {}, &Attribute::name);
  return match != items.end() && match->name == key ? &*match : nullptr;
}

void Attribute::set(Text key, Attribute value) {
  value.name = key;
  const auto place = std::ranges::lower_bound(items, key, {}, &Attribute::name);
  if (place != items.end() && place->name == key) {
    *place = std::move(value);
  } else {
    items.insert(place, std::move(value));
  }
}

bool Attribute::is_true(Text key) const {
  const Attribute* value = get(key);
  return value && value->kind == Kind::boolean && value->magnitude;
}

std::size_t Symbols::slot_of(Text name, std::uint32_t hash) const {
  const std::size_t mask = slots_.size() - 1;
  std::size_t index = hash & mask;
  while (slots_[index].successor && (slots_[index].hash != hash || names_[slots_[index].successor - 1] != name)) {
    index = (index + 1) & mask;
  }
  return index;
}

std::optional<Symbol> Symbols::find(Text name) const {
  const Symbol successor = slots_[slot_of(name, hash_of(name))].successor;
  return successor ? std::optional(successor - 1) : std::nullopt;
}

Symbol Symbols::intern(Text name) {
  if (2 * names_.size() >= slots_.size()) {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(4 * slots_.size()))) {
      if (slot.successor) slots_[slot_of(names_[slot.successor - 1], slot.hash)] = slot;
    }
  }
  const std::uint32_t hash = hash_of(name);
  Slot& slot = slots_[slot_of(name, hash)];
  if (!slot.successor) {
    names_.push_back(name);
    slot = {hash, static_cast<Symbol>(names_.size())};
  }
  return slot.successor - 1;
}

Symbol Symbols::intern_copy(Text name) {
  const auto known = find(name);
  return known ? *known : intern(copies_.emplace_back(name));
}

void Symbols::swap_names(Symbol first, Symbol second) {
  const auto slot = [this](Symbol symbol) { return slot_of(names_[symbol], hash_of(names_[symbol])); };
  std::swap(slots_[slot(first)].successor, slots_[slot(second)].successor);
  std::swap(names_[first], names_[second]);
}

const Row* op_named(Text name) {
  static const auto kByName = [] {
    std::unordered_map<Text, const Row*> rows;
    for (const Row& row : kOps) rows[row.name] = &row;
    return rows;
  }();
  const auto match = kByName.find(name);
  return match == kByName.end() ? nullptr : match->second;
}

const Attribute& constant_value(const Op& op) {
  return *op.attrs->get(op.row->name == "arith.constant" ? "value" : "fill");
}

std::optional<std::vector<Text>> loop_variables(const Op& op) {
  const Attribute* carried = op.attrs->get("iter_args");
  if (carried && carried->kind != Attribute::Kind::list) return std::nullopt;
  std::vector<const Attribute*> entries = {op.attrs->get("iv")};
  if (carried) {
    for (const Attribute& entry : carried->items) entries.push_back(entry.get("name"));
  }
  if (entries.size() + 2 != op.operands.size) return std::nullopt;
  std::vector<Text> names;
  for (const Attribute* entry : entries) {
    if (!entry || entry->kind != Attribute::Kind::string) return std::nullopt;
    names.push_back(Text(entry->text).substr(entry->text.starts_with('%')));
  }
  return names;
}

bool is_kernel_name(Text name) { return is_value_name(name) && !is_digit(name[0]) && name.find('.') == Text::npos; }

bool is_value_name(Text name) {
  return !name.empty() && name.size() <= kLimits.name_length &&
         std::ranges::all_of(name, [](char letter) { return is_name_letter(letter) || letter == '.'; });
}

}  // namespace rocke
