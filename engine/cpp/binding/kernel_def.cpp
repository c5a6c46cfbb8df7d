#include "binding/kernel_def.hpp"

#include <bit>

#include "engine/reader.hpp"
#include "engine/tokens.hpp"

namespace nb = nanobind;

namespace rocke {
namespace {

using Kind = Attribute::Kind;

struct Irregular {};

void require(bool condition) {
  if (!condition) throw Irregular{};
}

// The name of a field. Python finds one that is interned several times as fast.
class Field {
 public:
  explicit Field(const char* name) : name_(nb::steal(PyUnicode_InternFromString(name))) {}

  nb::object of(nb::handle owner) const { return nb::getattr(owner, name_); }

  nb::list list_of(nb::handle owner) const {
    const nb::object found = of(owner);
    require(PyList_CheckExact(found.ptr()));
    return nb::borrow<nb::list>(found);
  }

 private:
  nb::object name_;
};

// Good for as long as the string lives.
Text text_of(nb::handle string) {
  require(PyUnicode_CheckExact(string.ptr()));
  Py_ssize_t size = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(string.ptr(), &size);
  if (!bytes) throw nb::python_error();
  return {bytes, static_cast<std::size_t>(size)};
}

// Twin of `plain` in rocke/core/signature.py. Equal maps are one object, which lets the verifier check them once.
class AttributeReader {
 public:
  explicit AttributeReader(Kernel& kernel) : pool_(kernel.attribute_pool) {}

  const Attribute* shared_map(nb::handle map) {
    require(PyDict_CheckExact(map.ptr()));
    if (PyDict_Size(map.ptr()) == 0) return &pool_.front();
    Attribute read = attribute(map, 0);
    key_.clear();
    add_to_key(read);
    const Attribute*& known = maps_[key_];
    if (!known) known = &pool_.emplace_back(std::move(read));
    return known;
  }

 private:
  static Attribute attribute(nb::handle value, std::size_t depth) {
    require(depth <= kLimits.attribute_depth);
    PyObject* object = value.ptr();
    if (PyBool_Check(object)) return {.kind = Kind::boolean, .magnitude = object == Py_True};
    if (PyLong_CheckExact(object)) return integer(value);
    if (PyFloat_CheckExact(object)) return {.kind = Kind::real, .real = PyFloat_AsDouble(object)};
    if (PyUnicode_CheckExact(object)) return Attribute::string(text_of(value));
    if (PyDict_CheckExact(object)) return map(nb::borrow<nb::dict>(value), depth);
    require(PyList_CheckExact(object) || PyTuple_CheckExact(object));
    Attribute list{.kind = Kind::list};
    for (const nb::handle item : value) list.items.push_back(attribute(item, depth + 1));
    return list;
  }

  static Attribute integer(nb::handle value) {
    if (std::int64_t small = 0; nb::try_cast(value, small)) return Attribute::integer(small);
    Attribute large{.kind = Kind::integer};
    require(nb::try_cast(value, large.magnitude));
    return large;
  }

  static Attribute map(const nb::dict& entries, std::size_t depth) {
    Attribute map;
    map.items.reserve(entries.size());
    for (const auto [key, value] : entries) {
      const Text name = text_of(key);
      require(is_word(name));
      if (!value.is_none()) map.items.emplace_back(attribute(value, depth + 1)).name = name;
    }
    std::ranges::sort(map.items, {}, &Attribute::name);
    return map;
  }

  void add_to_key(const Attribute& value) {
    const std::uint64_t numbers[] = {static_cast<std::uint64_t>(value.kind),
                                     value.negative,
                                     value.magnitude,
                                     std::bit_cast<std::uint64_t>(value.real),
                                     value.name.size(),
                                     value.text.size(),
                                     value.items.size()};
    key_.append(reinterpret_cast<const char*>(numbers), sizeof numbers).append(value.name).append(value.text);
    for (const Attribute& item : value.items) add_to_key(item);
  }

  std::deque<Attribute>& pool_;
  std::string key_;
  std::unordered_map<std::string, const Attribute*> maps_;
};

class KernelReader {
 public:
  KernelReader(std::optional<bool> locations, Kernel& kernel)
      : locations_(locations), kernel_(kernel), attributes_(kernel) {}

  void kernel(nb::handle given, nb::handle attrs) {
    kernel_.name = text_of(name_.of(given));
    require(is_kernel_name(kernel_.name));
    kernel_.attrs = *attributes_.shared_map(attrs);
    for (const nb::handle param : Field("params").list_of(given)) {
      const Value value{symbol(text_of(name_.of(param))), type(type_.of(param))};
      kernel_.params.push_back({value, attributes_.shared_map(attrs_.of(param))});
      defined_.add(value.name);
    }
    kernel_.body = region(Field("body").of(given), 0);
  }

 private:
  static Text without_percent(Text name) {
    require(name.starts_with('%'));
    return name.substr(1);
  }

  Symbol symbol(Text name) {
    require(is_value_name(name));
    return kernel_.symbols.intern_copy(name);
  }

  const Type* type(nb::handle given) {
    const Type*& known = types_[given.ptr()];  // Python interns its types, and never frees one
    if (!known) {
      const nb::object name = name_.of(given);
      known = parse_type(text_of(name), kernel_);
      require(known->name == text_of(name) && known->property("shape") == text_of(given.attr("shape_name")));
    }
    return known;
  }

  Region region(nb::handle given, std::size_t depth) {
    Region region{cat(text_of(label_.of(given)))};
    require(depth <= kLimits.region_depth && is_word(region.label));
    const nb::list ops = ops_.list_of(given);
    region.ops.reserve(ops.size());
    for (const nb::handle each : ops) region.ops.push_back(op(each, depth));
    return region;
  }

  static Run pooled(auto& pool, const nb::list& items, const auto& read) {
    const Run run{static_cast<std::uint32_t>(pool.size()), static_cast<std::uint32_t>(items.size())};
    for (const nb::handle item : items) pool.push_back(read(item));
    return run;
  }

  Value definition(nb::handle value) {
    return {symbol(without_percent(text_of(name_.of(value)))), type(type_.of(value))};
  }

  Symbol use(nb::handle value) const {
    const auto found = kernel_.symbols.find(without_percent(text_of(name_.of(value))));
    require(found && defined_.has(*found));
    return *found;
  }

  const std::string* location(nb::handle op) {
    if (locations_ == false) return nullptr;
    const nb::object found = (locations_ ? location_ : loc_).of(op);
    if (found.is_none() || text_of(found).empty()) return nullptr;
    return &kernel_.location_pool.emplace_back(text_of(found));
  }

  Op op(nb::handle given, std::size_t depth) {
    const nb::object attrs = attrs_.of(given);
    Op op{.row = op_named(text_of(name_.of(given))),
          .attrs = attributes_.shared_map(attrs),
          .loc = location(given),
          .operands = pooled(kernel_.operand_pool, operands_.list_of(given), [&](auto each) { return use(each); }),
          .results = pooled(kernel_.result_pool, results_.list_of(given), [&](auto each) { return definition(each); }),
          .position = kernel_.op_count++};
    require(op.row);
    if (op.row->handler == Handler::loop) {
      const auto variables = loop_variables(op);
      require(variables && nb::len(attrs) == op.attrs->items.size());  // here a None does not count as absent
      for (const Text variable : *variables) defined_.add(symbol(variable));
    }
    for (const nb::handle inner : regions_.list_of(given)) op.regions.push_back(region(inner, depth + 1));
    for (const Value& result : kernel_.results(op)) defined_.add(result.name);
    return op;
  }

  const Field name_{"name"}, type_{"type"}, attrs_{"attrs"}, label_{"label"}, ops_{"ops"}, operands_{"operands"},
      results_{"results"}, regions_{"regions"}, loc_{"loc"}, location_{"location"};
  const std::optional<bool> locations_;
  Kernel& kernel_;
  AttributeReader attributes_;
  SymbolSet defined_;
  std::unordered_map<PyObject*, const Type*> types_;
};

}  // namespace

bool read_kernel_def(nb::handle kernel_def, nb::handle attrs, std::optional<bool> locations, Kernel& kernel) {
  try {
    KernelReader(locations, kernel).kernel(kernel_def, attrs);
    return true;
  } catch (const Irregular&) {
  } catch (const Refusal&) {  // of a type
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
  }
  return false;
}

}  // namespace rocke
