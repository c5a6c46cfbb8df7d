#include "c_api/attributes.hpp"

#include "engine/tokens.hpp"

namespace rocke {
namespace {

using Kind = Attribute::Kind;

Attribute attribute(const rocke_attr_t& given, std::size_t depth) {
  if (depth > kLimits.attribute_depth) throw over_limit("the nesting of an attribute", kLimits.attribute_depth);
  switch (given.kind) {
    case ROCKE_ATTR_BOOL:
      return {.kind = Kind::boolean, .magnitude = given.integer != 0};
    case ROCKE_ATTR_INT:
      return Attribute::integer(given.integer);
    case ROCKE_ATTR_UINT:
      return {.kind = Kind::integer, .magnitude = static_cast<std::uint64_t>(given.integer)};
    case ROCKE_ATTR_FLOAT:
      return {.kind = Kind::real, .real = given.real};
    case ROCKE_ATTR_STRING:
      return Attribute::string(required(given.string, "an attribute's string"));
    case ROCKE_ATTR_LIST: {
      Attribute list{.kind = Kind::list};
      for (const rocke_attr_t& item : array(given.items, given.item_count, "a list's items")) {
        list.items.push_back(attribute(item, depth + 1));
      }
      return list;
    }
    case ROCKE_ATTR_MAP:
      return attribute_map(given.items, given.item_count, depth);
  }
  throw misfit("attrs", "a kind", cat(given.kind), "one of ROCKE_ATTR_*", "", "wrong_type");
}

rocke_attr_t with(const char* name, int kind, auto rocke_attr_t::* field, auto value, std::size_t item_count = 0) {
  rocke_attr_t made{};
  made.name = name;
  made.kind = kind;
  made.*field = value;
  made.item_count = item_count;
  return made;
}

}  // namespace

Attribute attribute_map(const rocke_attr_t* items, std::size_t count, std::size_t depth) {
  Attribute map;
  for (const rocke_attr_t& item : array(items, count, "the array of attributes")) {
    const Text name = required(item.name, "an attribute's name");
    if (!is_word(name)) throw misfit("attrs", "a name", quote(name), "a word", "", "wrong_type");
    map.items.emplace_back(attribute(item, depth + 1)).name = name;
  }
  std::ranges::sort(map.items, {}, &Attribute::name);
  const auto twice = std::ranges::adjacent_find(map.items, {}, &Attribute::name);
  if (twice != map.items.end()) throw Refusal(ROCKE_ERR_VALUE, cat("attrs: ", quote(twice->name), " is given twice"));
  return map;
}

}  // namespace rocke

using rocke::with;

rocke_attr_t rocke_attr_bool(const char* name, bool value) {
  return with(name, ROCKE_ATTR_BOOL, &rocke_attr_t::integer, value);
}

rocke_attr_t rocke_attr_int(const char* name, int64_t value) {
  return with(name, ROCKE_ATTR_INT, &rocke_attr_t::integer, value);
}

rocke_attr_t rocke_attr_float(const char* name, double value) {
  return with(name, ROCKE_ATTR_FLOAT, &rocke_attr_t::real, value);
}

rocke_attr_t rocke_attr_string(const char* name, const char* value) {
  return with(name, ROCKE_ATTR_STRING, &rocke_attr_t::string, value);
}

rocke_attr_t rocke_attr_list(const char* name, const rocke_attr_t* items, size_t item_count) {
  return with(name, ROCKE_ATTR_LIST, &rocke_attr_t::items, items, item_count);
}

rocke_attr_t rocke_attr_map(const char* name, const rocke_attr_t* items, size_t item_count) {
  return with(name, ROCKE_ATTR_MAP, &rocke_attr_t::items, items, item_count);
}
