#include "engine/signature.hpp"

#include <array>

namespace rocke {
namespace {

using Kind = Attribute::Kind;

struct KindRow {
  Text name;
  Kind first, second;  // what an attribute of this kind may be
  Text words;
};

constexpr KindRow kKinds[] = {
    {"int", Kind::integer, Kind::integer, "an integer"},
    {"bool", Kind::boolean, Kind::boolean, "true or false"},
    {"str", Kind::string, Kind::string, "a string"},
    {"number", Kind::integer, Kind::real, "a number"},
};
constexpr std::array<Text, 6> kKindNames = {"a bool", "an integer", "a float", "a string", "a list", "a map"};

void check_types(Text method, const TypeList& types) {
  for (const Type* type : types) {
    if (type->shape != Shape::pointer && type->dtype->packed_only) {
      throw refusal("packed_only", {{"method", cat(method)}, {"type", type->name}});
    }
  }
}

void check_attributes(const Row& row, Text method, const Attribute& attrs) {
  for (const Attribute& item : attrs.items) {
    if (find(row.attributes, item.name) || row.has("open")) continue;
    const std::string known = join(row.attributes, ", ", [](const AttributeRow& each) { return each.name; });
    throw refusal("unknown_attribute",
                  {{"method", cat(method)}, {"found", quote(item.name)}, {"known", known.empty() ? "none" : known}});
  }
  for (const AttributeRow& spec : row.attributes) {
    const Attribute* value = attrs.get(spec.name);
    if (!value && spec.required) {
      throw refusal("missing_attribute", {{"method", cat(method)}, {"attribute", cat(spec.name)}});
    }
    const KindRow* kind = find<KindRow>(kKinds, spec.kind);
    if (value && kind && value->kind != kind->first && value->kind != kind->second) {
      throw misfit(method, spec.name, kKindNames[static_cast<std::size_t>(value->kind)], kind->words, "", spec.error);
    }
  }
}

void check_arity(Text method, Text what, std::size_t found, std::size_t needed, bool or_more = false) {
  if (found == needed || (found > needed && or_more)) return;
  throw refusal("wrong_count", {{"method", cat(method)},
                                {"what", cat(what)},
                                {"found", cat(found)},
                                {"needed", cat(needed, or_more ? " or more" : "")}});
}

const Row& variant_of(const Row& row, const Attribute& attrs) {
  check_attributes(row, row.method, attrs);
  const Text key = attrs.get(row.variant_attribute)->text;
  if (const Variant* variant = find(row.variants, key)) return *variant->row;
  throw refusal("unknown_variant",
                {{"method", cat(row.method)}, {"attribute", cat(row.variant_attribute)}, {"found", quote(key)}});
}

}  // namespace

Resolved apply_row(Types& types, const Row& general, const TypeList& operands, const Attribute& attrs,
                   const TypeList* given) {
  const Row& row = general.variants.empty() ? general : variant_of(general, attrs);
  const Text method = plain_name(row);
  const TypeList stated = given ? *given : TypeList{};
  const bool any_results = row.results.size() == 1 && row.results[0] == "*";
  check_arity(method, "operands", operands.size(), row.operands.size() - (row.variadic >= 0), row.variadic >= 0);
  if (!any_results && (given || std::ranges::count(row.results, ""))) {
    check_arity(method, "results", stated.size(), row.results.size());
  }
  check_types(method, operands);
  check_types(method, stated);
  check_attributes(row, method, attrs);

  Facts facts{types, row, operands, attrs, stated};
  for (; facts.variadic_index < facts.variadic_count(); ++facts.variadic_index) facts.check(row.variadic_checks);
  facts.check(row.checks);

  TypeList results = any_results ? stated : TypeList{};
  while (!any_results && results.size() < row.results.size()) results.push_back(facts.result(results.size()));
  for (std::size_t index = 0; index < stated.size(); ++index) {
    if (stated[index] != results[index]->declared) {
      throw misfit(facts.method(), "the result", stated[index]->name, results[index]->declared->name, "", "wrong_type");
    }
  }
  return {&row, operands, &attrs, std::move(results)};
}

}  // namespace rocke
