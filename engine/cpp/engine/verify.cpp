#include "engine/verify.hpp"

#include "engine/literals.hpp"

namespace rocke {
namespace {

using Kind = Attribute::Kind;
using Key = std::vector<const void*>;

struct KeyHash {
  std::size_t operator()(const Key& key) const {
    std::size_t hash = 0;
    for (const void* part : key) hash = hash * 1000003 + std::hash<const void*>{}(part);
    return hash;
  }
};

// The numbers in a value of `kernel.attrs`: one, a list, or "a,b".
std::vector<Attribute> numbers_in(const Attribute& value) {
  if (value.kind == Kind::list) return value.items;
  if (value.kind != Kind::string) return {value};
  std::vector<Attribute> numbers;
  for (Text part : split(value.text, ',')) {
    if (!numbers.empty() && part.starts_with(' ')) part.remove_prefix(1);
    if (!is_digits(part, 9)) return {value};
    numbers.push_back(Attribute::integer(*to_number(part)));
  }
  return numbers;
}

std::string names_of(const TypeList& types) {
  return join(types, ", ", [](const Type* type) { return Text(type->name); });
}

void check_labels(Text method, std::span<const Region> regions, Texts needed) {
  if (std::ranges::equal(regions, needed, {}, &Region::label)) return;
  const auto spell = [](const Region& region) { return shown(region.label); };
  const std::string found = join(regions.first(std::min<std::size_t>(regions.size(), 3)), ", ", spell);
  throw misfit(method, "the list of regions", cat('(', found, ')'), cat('(', join(needed, ", "), ')'));
}

class Verifier {
 public:
  Verifier(Kernel& kernel, bool stop_at_first)
      : kernel_(kernel), stop_at_first_(stop_at_first), scope_(kernel.symbols.size()), expired_(scope_.size()) {}

  Checked run() {
    checked_.resolved.resize(kernel_.op_count);
    attempt([&] { kernel_attributes(); });
    for (const Param& param : kernel_.params) {
      attempt([&] { parameter(param); });
      assume(param.value);
    }
    constexpr Text kBody[] = {"entry"};
    attempt([&] { check_labels("kernel", {&kernel_.body, 1}, kBody); });
    region(kernel_.body, false);
    return std::move(checked_);
  }

 private:
  bool attempt(const auto& check, int position = -1) {
    try {
      check();
      return true;
    } catch (Refusal& error) {
      if (error.position < 0) error.position = position;
      if (stop_at_first_) throw;
      checked_.errors.push_back(error);
      return false;
    }
  }

  void kernel_attributes() {
    Attribute attrs = kernel_.attrs;
    if (attrs.get("workgroup_size")) {
      if (attrs.get("max_workgroup_size")) throw refusal("two_workgroup_sizes");
    } else if (!attrs.get("max_workgroup_size")) {
      attrs.set("max_workgroup_size", Attribute::integer(kDefaultWorkgroupSize));
    }
    for (const Row& row : kKernelAttributes) {
      if (const Attribute* value = attrs.get(row.name))
        checked_.attributes.push_back(kernel_attribute(kernel_, row, *value));
    }
  }

  static Resolved kernel_attribute(Kernel& kernel, const Row& row, const Attribute& value) {
    const std::vector<Attribute> numbers = numbers_in(value);
    if (numbers.size() > row.attributes.size()) {
      throw refusal("wrong_count", {{"method", cat(row.name)},
                                    {"what", "numbers"},
                                    {"found", cat(numbers.size())},
                                    {"needed", cat(row.attributes.size())}});
    }
    Attribute& named = kernel.attribute_pool.emplace_back();
    for (std::size_t index = 0; index < numbers.size(); ++index) named.set(row.attributes[index].name, numbers[index]);
    return apply_row(kernel.types, row, {}, named, nullptr);
  }

  void parameter(const Param& param) {
    const Type* actual = param.value.type;
    Resolved resolved = apply_row(kernel_.types, kParameter, {actual}, *param.attrs, nullptr);
    check_bounds(kernel_, *param.attrs, [&](Symbol name) { return scope_[name]; });
    const Attribute* space = param.attrs->get("addr_space");
    if (space && space->text != actual->space->name) actual = kernel_.types.moved(actual, space->text);
    resolved.results = {actual};
    define({param.value.name, actual});
    checked_.parameters.push_back(std::move(resolved));
  }

  void define(Value value) {
    if (scope_[value.name]) throw refusal("redefined_value", {{"value", kernel_.name_of(value.name)}});
    assume(value);
  }

  // Take a value as defined, so that one error does not cause more.
  void assume(Value value) {
    if (scope_[value.name]) return;
    scope_[value.name] = value.type;
    defined_.push_back(value.name);
  }

  void leave(std::size_t size) {
    for (; defined_.size() > size; defined_.pop_back()) {
      scope_[defined_.back()] = nullptr;
      expired_[defined_.back()] = true;
    }
  }

  // Returns what the region yields. Its values stay in scope until the caller calls leave().
  TypeList region(const Region& region, bool may_yield) {
    TypeList yielded;
    for (const Op& op : region.ops) {
      const auto check = [&] {
        const Resolved& resolved = any_op(op);
        if (op.row->handler != Handler::yield) return;
        if (!may_yield || &op != &region.ops.back()) throw refusal("stray_yield");
        yielded = resolved.operands;
      };
      if (attempt(check, op.position)) continue;
      for (const Value& result : kernel_.results(op)) assume(result);
    }
    return yielded;
  }

  const Resolved& resolve(const Op& op) {
    key_.assign({op.row, op.attrs});
    for (const Symbol name : kernel_.operands(op)) {
      if (!scope_[name]) {
        throw refusal(expired_[name] ? "out_of_scope" : "undefined_value",
                      {{"method", cat(plain_name(*op.row))}, {"value", shown(kernel_.name_of(name))}});
      }
      key_.push_back(scope_[name]);
    }
    key_.push_back(nullptr);
    for (const Value& result : kernel_.results(op)) key_.push_back(result.type);
    if (const auto known = cache_.find(key_); known != cache_.end()) return *known->second;

    TypeList operands, given;
    for (const Symbol name : kernel_.operands(op)) operands.push_back(scope_[name]);
    for (const Value& result : kernel_.results(op)) given.push_back(result.type);
    Resolved resolved = apply_row(kernel_.types, *op.row, operands, *op.attrs, &given);
    resolved.index = checked_.distinct.size();
    return *(cache_[key_] = &checked_.distinct.emplace_back(std::move(resolved)));
  }

  const Resolved& any_op(const Op& op) {
    const Resolved& resolved = resolve(op);
    const Row& row = *resolved.row;
    check_labels(row.method, op.regions, row.regions);
    if (row.handler == Handler::constant) {
      constant_bits(*resolved.results[0], constant_value(op));
    } else if (row.handler == Handler::tile) {
      if (++checked_.tile_count > kLimits.tiles) throw over_limit("the number of tiles", kLimits.tiles);
    } else if (!row.regions.empty()) {
      const std::size_t size = defined_.size();
      try {
        structured(op, resolved, size);
      } catch (const Refusal&) {
        leave(size);
        throw;
      }
    }
    const auto results = kernel_.results(op);
    for (std::size_t index = 0; index < results.size(); ++index) define({results[index].name, resolved.results[index]});
    return *(checked_.resolved[op.position] = &resolved);
  }

  // The parser and the C API both bound the nesting, so this recursion needs no limit of its own.
  void structured(const Op& op, const Resolved& resolved, std::size_t size) {
    const Row& row = *resolved.row;
    TypeList needed = resolved.results;
    if (row.handler == Handler::loop) {
      needed.assign(resolved.operands.begin() + 3, resolved.operands.end());
      define_loop_variables(op, resolved, needed);
    } else {
      check_branch_results(row.method, needed);
    }
    for (const Region& inner : op.regions) {
      const TypeList yielded = region(inner, row.name != "scf.if");
      leave(size);
      check_yield(row.method, inner.label, yielded, needed);
    }
  }

  void define_loop_variables(const Op& op, const Resolved& resolved, const TypeList& carried) {
    const auto names = loop_variables(op);
    if (!names) throw iter_args_misfit();
    bool agree = std::ranges::equal(resolved.results, carried, {}, {}, &Type::declared);
    for (std::size_t index = 0; index < carried.size(); ++index) {
      const Attribute* stated = op.attrs->get("iter_args")->items[index].get("type");
      agree = agree && (!stated || stated->text == carried[index]->declared->name);
    }
    if (!agree) throw carried_type_misfit();
    for (std::size_t index = 0; index < names->size(); ++index) {
      const Text name = (*names)[index];
      check_name("value", cat('%', name), is_value_name(name));
      define({*kernel_.symbols.find(name), index ? carried[index - 1] : resolved.operands[0]});
    }
  }

  Kernel& kernel_;
  const bool stop_at_first_;
  Checked checked_;
  TypeList scope_;  // by symbol; null where it is not in scope
  std::vector<bool> expired_;
  std::vector<Symbol> defined_;
  Key key_;
  std::unordered_map<Key, const Resolved*, KeyHash> cache_;
};

}  // namespace

void check_name(Text what, Text name, bool is_sound) {
  if (is_sound) return;
  throw refusal("bad_name", {{"what", cat(what)}, {"found", quote(name)}, {"limit", cat(kLimits.name_length)}});
}

void check_yield(Text method, Text label, const TypeList& found, const TypeList& needed) {
  const auto is_descriptor = [](const Type* type) { return type->shape == Shape::descriptor; };
  if (std::ranges::any_of(found, is_descriptor) || std::ranges::any_of(needed, is_descriptor)) {
    throw refusal("carried_descriptor", {{"method", cat(method)}});
  }
  if (names_of(found) == names_of(needed)) return;
  throw refusal(
      "wrong_yield",
      {{"method", cat(method)}, {"region", cat(label)}, {"found", names_of(found)}, {"needed", names_of(needed)}});
}

void check_bounds(Kernel& kernel, const Attribute& attrs, const std::function<const Type*(Symbol)>& earlier) {
  for (const Text key : kBounds) {
    const Attribute* bound = attrs.get(key);
    if (!bound || bound->kind == Kind::integer) continue;
    const auto name = bound->text.starts_with('%') ? kernel.symbols.find(bound->text.substr(1)) : std::nullopt;
    const Type* named = name ? earlier(*name) : nullptr;
    if (!named || named->shape != Shape::scalar ||
        (named->dtype->kind != "signed" && named->dtype->kind != "unsigned")) {
      throw misfit("param", key, "neither", "an integer or an earlier integer parameter");
    }
  }
}

void check_branch_results(Text method, const TypeList& results) {
  if (!std::ranges::count(results, Shape::tile, &Type::shape)) return;
  throw misfit(method, "a result", "a tile", "a value", "choose an index into one tile");
}

Refusal iter_args_misfit() {
  return misfit("scf_for", "iter_args", "something else", "one map with a name for each carried value");
}

Refusal carried_type_misfit() {
  return misfit("scf_for", "a type in iter_args or among the results", "another", "that of the initial value");
}

Checked verify(Kernel& kernel, bool stop_at_first) { return Verifier(kernel, stop_at_first).run(); }

}  // namespace rocke
