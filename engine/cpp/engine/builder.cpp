#include "engine/builder.hpp"

#include <cmath>
#include <unordered_set>

#include "engine/literals.hpp"
#include "engine/verify.hpp"
#include "engine/writer.hpp"

namespace rocke {
namespace {

using Kind = Attribute::Kind;

constexpr std::size_t kLoopBounds = 3;  // lower, upper and step come before the initial values

// Users' text as part of a value's name.
std::string hint_of(Text text) {
  constexpr std::size_t kLongest = 200;
  std::string hint;
  for (const char byte : text.substr(text.starts_with('%'))) {
    const bool starts_character = (byte & 0xC0) != 0x80;
    if (starts_character) hint += is_name_letter(byte) ? byte : '_';
  }
  return hint.empty() ? "v" : hint.substr(0, kLongest);
}

void fill_derived(Types& types, const Resolved& resolved, Attribute& attrs) {
  for (const AttributeRow& spec : resolved.row->attributes) {
    if (!spec.derived) continue;
    const std::string text = resolved.facts(types).text(spec.name);
    attrs.set(spec.name, spec.kind == "int" ? Attribute::integer(*to_number(text)) : Attribute::string(text));
  }
}

// A constant's number as its type has it: 2 is 2.0 in an f32, and 2.0 is 2 in an i32.
Attribute constant(const Type& type, Attribute value) {
  if (type.dtype->kind == "float") {
    if (value.kind == Kind::real) return value;
    const auto magnitude = static_cast<double>(value.magnitude);
    return {.kind = Kind::real, .real = value.negative ? -magnitude : magnitude};
  }
  if (value.kind == Kind::real && value.real == std::trunc(value.real) && std::abs(value.real) < 0x1p64) {
    const auto magnitude = static_cast<std::uint64_t>(std::abs(value.real));
    value = {.kind = Kind::integer, .negative = value.real < 0, .magnitude = magnitude};
  }
  constant_bits(type, value);
  return value;
}

}  // namespace

Builder::Builder(Kernel& kernel, Text name) : kernel_(kernel) {
  check_name("kernel", name, is_kernel_name(name));
  kernel.name = name;
}

Symbol Builder::param(Text name, const Type* type, Attribute attrs) {
  check_name("parameter", cat('%', name), is_value_name(name));
  apply_row(kernel_.types, kParameter, {type}, attrs, nullptr);
  check_bounds(kernel_, attrs, [&](Symbol named) {
    const auto found = std::ranges::find(kernel_.params, named, [](const Param& param) { return param.value.name; });
    return found == kernel_.params.end() ? nullptr : found->value.type;
  });
  Symbol symbol = kernel_.symbols.intern_copy(name);
  if (is_value(symbol)) {
    if (!values_[symbol].is_result) throw refusal("redefined_value", {{"value", cat('%', name)}});
    const Symbol holder = std::exchange(symbol, numbered(name));
    kernel_.symbols.swap_names(holder, symbol);
  }
  kernel_.params.push_back({{symbol, type}, shared(std::move(attrs))});
  return define(symbol, {type});
}

std::span<const Value> Builder::op(const Row& row, std::span<const Symbol> operands, Attribute attrs, TypeList given,
                                   Text hint) {
  const bool is_loop = row.handler == Handler::loop;
  const TypeList types = declared_types(operands);
  if (is_loop && types.size() > kLoopBounds) {
    const TypeList carried(types.begin() + kLoopBounds, types.end());
    if (!given.empty() && given != carried) throw carried_type_misfit();
    given = carried;
  }
  if (row.handler == Handler::yield) refuse_descriptors("scf_yield", operands);
  if (row.name == "scf.if_else") check_branch_results(row.method, given);

  const Resolved resolved = apply_row(kernel_.types, row, types, attrs, given.empty() ? nullptr : &given);
  fill_derived(kernel_.types, resolved, attrs);
  if (row.name == "arith.constant") attrs.set("value", constant(*given[0], *attrs.get("value")));
  Open open{};
  if (is_loop) {
    refuse_descriptors("scf_for_iter", operands);
    open.wanted = wanted_names(attrs, types.size() - kLoopBounds);
  }
  if (!row.regions.empty() && open_.size() >= kLimits.region_depth) {
    throw over_limit("the nesting of regions", kLimits.region_depth);
  }

  if (is_loop) open.variables = define_variables(open.wanted, types, attrs);
  const auto run = [](const auto& pool, std::size_t size) {
    return Run{static_cast<std::uint32_t>(pool.size()), static_cast<std::uint32_t>(size)};
  };
  Op op{.row = &row,
        .attrs = shared(std::move(attrs)),
        .loc = location_,
        .operands = run(kernel_.operand_pool, operands.size()),
        .results = run(kernel_.result_pool, resolved.results.size()),
        .position = kernel_.op_count++};
  kernel_.operand_pool.insert(kernel_.operand_pool.end(), operands.begin(), operands.end());
  const std::string base = hint.empty() ? cat(resolved.row->hint) : hint_of(hint);
  for (const Type* type : resolved.results) {
    kernel_.result_pool.push_back({define(numbered(base), {type, true}), type->declared});
  }
  for (const Text label : row.regions) op.regions.push_back({cat(label)});
  Op& appended = current().ops.emplace_back(std::move(op));
  open.op = &appended;
  if (!row.regions.empty()) open_.push_back(std::move(open));
  return kernel_.results(appended);
}

void Builder::end_region() {
  if (open_.empty()) throw misfit("end_region", "the current region", "the kernel's body", "a loop's or a branch's");
  const Op& op = *open_.back().op;
  if (const Region& arm = current(); op.row->name == "scf.if_else") {
    const bool yields = !arm.ops.empty() && arm.ops.back().row->handler == Handler::yield;
    TypeList needed;
    for (const Value& result : kernel_.results(op)) needed.push_back(result.type);
    check_yield(op.row->method, arm.label, yields ? declared_types(kernel_.operands(arm.ops.back())) : TypeList{},
                needed);
  }
  if (++open_.back().region == op.regions.size()) open_.pop_back();
}

std::span<const Symbol> Builder::variables() const {
  return open_.empty() ? std::span<const Symbol>() : open_.back().variables;
}

// A loop may reuse the name of an earlier value or loop, and gets a suffix; not one of a loop around it.
Strings Builder::wanted_names(const Attribute& attrs, std::size_t carried) const {
  Strings wanted = {hint_of(attrs.get("iv")->text)};
  if (const Attribute* entries = attrs.get("iter_args")) {
    if (entries->kind != Kind::list || entries->items.size() != carried) throw iter_args_misfit();
    for (const Attribute& entry : entries->items) {
      const Attribute* name = entry.get("name");
      if (!name || name->kind != Kind::string) throw iter_args_misfit();
      wanted.push_back(hint_of(name->text));
    }
  }
  while (wanted.size() <= carried) wanted.push_back(cat(wanted[0], "_carried", wanted.size()));

  std::unordered_set<Text> taken;
  for (const Open& outer : open_) taken.insert(outer.wanted.begin(), outer.wanted.end());
  for (const std::string& name : wanted) {
    if (taken.insert(name).second) continue;
    throw misfit("scf_for", cat("the name %", name), "taken by this loop or one around it", "another");
  }
  return wanted;
}

std::vector<Symbol> Builder::define_variables(const Strings& wanted, const TypeList& operands, Attribute& attrs) {
  std::vector<Symbol> variables;
  const auto variable = [&](const Type* type) {
    const Text name = wanted[variables.size()];
    const Symbol plain = kernel_.symbols.intern_copy(name);
    variables.push_back(define(is_value(plain) ? numbered(cat(name, '_')) : plain, {type}));
    return Attribute::string(kernel_.name_of(variables.back()));
  };
  attrs.set("iv", variable(operands[0]));
  Attribute carried{.kind = Kind::list};
  for (const Type* type : std::span(operands).subspan(kLoopBounds)) {
    Attribute& entry = carried.items.emplace_back();
    entry.set("name", variable(type));
    entry.set("type", Attribute::string(type->name));
  }
  if (!carried.items.empty()) attrs.set("iter_args", std::move(carried));
  return variables;
}

void Builder::refuse_descriptors(Text method, std::span<const Symbol> operands) const {
  for (const Symbol name : operands) {
    if (values_[name].type->shape == Shape::descriptor) throw refusal("carried_descriptor", {{"method", cat(method)}});
  }
}

TypeList Builder::declared_types(std::span<const Symbol> operands) const {
  TypeList types;
  for (const Symbol name : operands) types.push_back(values_[name].type->declared);
  return types;
}

// A name that no value has.
Symbol Builder::numbered(Text hint) {
  while (true) {
    const Symbol name = kernel_.symbols.intern_copy(cat(hint, ++count_));
    if (!is_value(name)) return name;
  }
}

Symbol Builder::define(Symbol name, Definition definition) {
  values_.resize(kernel_.symbols.size());
  values_[name] = definition;
  return name;
}

// Equal maps are one object, as in the parser, which lets the verifier check them once.
const Attribute* Builder::shared(Attribute attrs) {
  const Attribute*& known = maps_[serialize(attrs)];
  if (!known) known = &kernel_.attribute_pool.emplace_back(std::move(attrs));
  return known;
}

}  // namespace rocke
