// The calls that add to a kernel.
#include "c_api/building.hpp"

#include "c_api/attributes.hpp"
#include "engine/reader.hpp"

using namespace rocke;

namespace {

rocke_status_t building(rocke_kernel* handle, const auto& action) noexcept {
  try {
    if (!intact(handle).builder) throw Refusal(ROCKE_ERR_VALUE, "a parsed kernel takes no building calls");
    action(*handle->builder);
    return ROCKE_OK;
  } catch (...) {
    const Refusal& failure = record_failure();
    if (handle) handle->failure.emplace(failure);
    return static_cast<rocke_status_t>(failure.status);
  }
}

const Row* row_of(int opcode) {
  const auto match = std::ranges::find(kOps, opcode, &Row::opcode);
  return match == kOps.end() ? nullptr : &*match;
}

Symbol symbol_of(const rocke_kernel& handle, const Row& row, rocke_value_t value) {
  if (value.kernel == handle.serial && handle.builder->is_value(value.index)) return value.index;
  throw misfit(plain_name(row), "an operand", value.kernel ? "foreign" : "null", "a value of this kernel");
}

}  // namespace

rocke_status_t rocke::build(rocke_kernel_t* kernel, int opcode, std::initializer_list<Stretch<rocke_value_t>> operands,
                            std::initializer_list<rocke_attr_t> attrs, Stretch<rocke_attr_t> options,
                            Stretch<const char*> result_types, rocke_value_t* results, size_t room,
                            const char* hint) noexcept {
  // Results are written last, since the caller may keep them where the operands were.
  std::span<const Value> made;
  const rocke_status_t status = building(kernel, [&](Builder& builder) {
    const Row* row = row_of(opcode);
    if (!row) throw refusal("unknown_op", {{"found", cat("with the code ", opcode)}});
    std::vector<Symbol> symbols;
    for (const auto& [values, count] : operands) {
      for (const rocke_value_t value : array(values, count, "the array of operands")) {
        symbols.push_back(symbol_of(*kernel, *row, value));
      }
    }
    std::vector<rocke_attr_t> all(attrs);
    std::ranges::copy(array(options.items, options.count, "the array of attributes"), std::back_inserter(all));
    Attribute map = attribute_map(all.data(), all.size());
    TypeList given;
    for (const char* type : array(result_types.items, result_types.count, "the array of result types")) {
      given.push_back(parse_type(required(type, "a result type"), kernel->kernel));
    }
    made = builder.op(*row, symbols, std::move(map), std::move(given), hint ? hint : "");
  });
  for (size_t index = 0; results && index < room; ++index) {
    results[index] = index < made.size() ? rocke_value_t{kernel->serial, made[index].name} : rocke_value_t{};
  }
  return status;
}

rocke_status_t rocke_b_op(rocke_kernel_t* kernel, const rocke_op_t* op, rocke_value_t* results, size_t room) {
  if (!op) {
    if (results) std::fill_n(results, room, rocke_value_t{});
    return building(kernel, [&](Builder&) { required(op, "the op"); });
  }
  return build(kernel, op->opcode, {{op->operands, op->operand_count}}, {}, {op->attrs, op->attr_count},
               {op->result_types, op->result_type_count}, results, room, op->hint);
}

rocke_status_t rocke_b_end_region(rocke_kernel_t* kernel) {
  return building(kernel, [](Builder& builder) { builder.end_region(); });
}

rocke_value_t rocke_b_loop_variable(rocke_kernel_t* kernel, size_t index) {
  rocke_value_t value{};
  building(kernel, [&](Builder& builder) {
    const auto variables = builder.variables();
    if (variables.empty()) throw misfit("loop_variable", "the current region", "no loop's body", "one");
    if (index >= variables.size())
      throw misfit("loop_variable", "index", cat(index), cat("in 0..", variables.size() - 1));
    value = {kernel->serial, variables[index]};
  });
  return value;
}

rocke_value_t rocke_b_param(rocke_kernel_t* kernel, const char* name, const char* type, const rocke_attr_t* attrs,
                            size_t attr_count) {
  rocke_value_t value{};
  building(kernel, [&](Builder& builder) {
    required(name, "the name");
    const Type* parsed = parse_type(required(type, "the type"), kernel->kernel);
    value = {kernel->serial, builder.param(name, parsed, attribute_map(attrs, attr_count))};
  });
  return value;
}

rocke_status_t rocke_b_kernel_attr(rocke_kernel_t* kernel, rocke_attr_t attr) {
  return building(kernel, [&](Builder&) {
    const Attribute map = attribute_map(&attr, 1);
    kernel->kernel.attrs.set(attr.name, map.items[0]);
  });
}

rocke_status_t rocke_b_location(rocke_kernel_t* kernel, const char* location) {
  return building(kernel, [&](Builder& builder) { builder.set_location(required(location, "the location")); });
}

rocke_status_t rocke_b_status(rocke_kernel_t* kernel) {
  return guarded([&] { intact(kernel); });
}

rocke_status_t rocke_b_clear_status(rocke_kernel_t* kernel) {
  if (kernel && kernel->failure && kernel->failure->status != ROCKE_ERR_OOM) kernel->failure.reset();
  return rocke_b_status(kernel);
}

const char* rocke_opcode_name(int opcode) {
  const Row* row = row_of(opcode);
  return row ? row->name.data() : nullptr;  // the tables' texts are literals, and so end in NUL
}
