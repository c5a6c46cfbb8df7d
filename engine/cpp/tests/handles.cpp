// The mistakes that only a C caller can make get a status and a message.
#include <functional>
#include <thread>

#include "tests/support.hpp"

namespace {

bool said(const char* words) { return last_error().find(words) != std::string::npos; }

void null_arguments() {
  const Kernel kernel = new_kernel();
  char stale[] = "stale";
  char* text = stale;
  rocke_kernel_t* made = kernel.get();
  expect(rocke_kernel_new(nullptr, &made) == ROCKE_ERR_VALUE && !made && said("the name is NULL"));
  expect(rocke_kernel_new("k", nullptr) == ROCKE_ERR_VALUE);
  expect(rocke_ir_parse(nullptr, &made) == ROCKE_ERR_VALUE);
  expect(rocke_ir_serialize(nullptr, &text) == ROCKE_ERR_VALUE && !text && said("the kernel is NULL"));
  expect(rocke_ir_serialize(kernel.get(), nullptr) == ROCKE_ERR_VALUE);
  expect(rocke_lower_llvm(kernel.get(), nullptr, nullptr, &text) == ROCKE_ERR_VALUE && said("the target is NULL"));
  expect(rocke_lower_llvm(kernel.get(), "gfx942", "hip", &text) == ROCKE_ERR_VALUE && said("unknown flavor"));
  expect(rocke_lower_hip(nullptr, "gfx942", &text) == ROCKE_ERR_VALUE);
  for (const auto call : {rocke_verify, rocke_b_status, rocke_b_clear_status, rocke_b_end_region, rocke_b_sync}) {
    expect(call(nullptr) == ROCKE_ERR_VALUE);
  }
  expect(!rocke_b_lane_id(nullptr).kernel && !*rocke_lower_warnings(nullptr) && !rocke_opcode_name(-1));
  rocke_kernel_free(nullptr);
}

void refused_calls() {
  const Kernel kernel = new_kernel(), other = new_kernel();
  rocke_kernel_t* const b = kernel.get();
  const rocke_value_t own = rocke_b_lane_id(b), foreign = rocke_b_lane_id(other.get());
  const std::string before = serialized(kernel);
  const auto refused = [&](rocke_status_t status, const char* words, const std::function<void()>& call,
                           std::source_location where = std::source_location::current()) {
    call();
    expect(!rocke_b_lane_id(b).kernel && rocke_verify(b) == status && rocke_b_status(b) == status, where);
    expect(said(words) && rocke_b_clear_status(b) == ROCKE_OK && serialized(kernel) == before, where);
  };
  const auto op = [&](int opcode, const auto& spoil) {
    return [=] {
      rocke_op_t call{};
      call.opcode = opcode;
      spoil(call);
      rocke_value_t result = own;
      expect(rocke_b_op(b, &call, &result, 1) != ROCKE_OK && !result.kernel);
    };
  };
  const auto attribute = [&](rocke_attr_t attr) { return [=] { rocke_b_kernel_attr(b, attr); }; };
  const rocke_attr_t twice[] = {rocke_attr_int("a", 1), rocke_attr_int("a", 2)};
  const rocke_attr_t cycle = rocke_attr_list("a", &cycle, 1);
  const char* const no_type = nullptr;

  refused(ROCKE_ERR_VALUE, "add: an operand is foreign", [&] { rocke_b_add(b, own, foreign); });
  refused(ROCKE_ERR_VALUE, "add: an operand is foreign", [&] { rocke_b_add(b, own, {own.kernel, 1 << 30}); });
  refused(ROCKE_ERR_VALUE, "add: an operand is null", [&] { rocke_b_add(b, {}, own); });
  refused(ROCKE_ERR_VALUE, "the op is NULL", [&] { rocke_b_op(b, nullptr, nullptr, 0); });
  refused(ROCKE_ERR_VALUE, "no op with the code -7", op(-7, [](rocke_op_t&) {}));
  refused(ROCKE_ERR_VALUE, "operands is NULL", op(ROCKE_OP_ARITH_ADD, [](rocke_op_t& c) { c.operand_count = 2; }));
  refused(ROCKE_ERR_VALUE, "attributes is NULL", op(ROCKE_OP_TILE_SYNC, [](rocke_op_t& c) { c.attr_count = 1; }));
  refused(ROCKE_ERR_VALUE, "types is NULL", [&] { rocke_b_scf_if_else(b, own, nullptr, 1, nullptr, 0); });
  refused(ROCKE_ERR_VALUE, "a result type is NULL", [&] { rocke_b_zext(b, own, no_type); });
  refused(ROCKE_ERR_VALUE, "there is no type 'i65'", [&] { rocke_b_zext(b, own, "i65"); });
  refused(ROCKE_ERR_VALUE, "expected the end of the line", [&] { rocke_b_zext(b, own, "i64 i64"); });
  refused(ROCKE_ERR_VALUE, "expected a type", [&] { rocke_b_param(b, "x", "", nullptr, 0); });
  refused(ROCKE_ERR_VALUE, "the name is NULL", [&] { rocke_b_param(b, nullptr, "i32", nullptr, 0); });
  refused(ROCKE_ERR_VALUE, "the location is NULL", [&] { rocke_b_location(b, nullptr); });
  refused(ROCKE_ERR_VALUE, "the kernel's body", [&] { rocke_b_end_region(b); });
  refused(ROCKE_ERR_VALUE, "no loop's body", [&] { rocke_b_loop_variable(b, 0); });
  refused(ROCKE_ERR_VALUE, "name is NULL", attribute(rocke_attr_int(nullptr, 1)));
  refused(ROCKE_ERR_VALUE, "string is NULL", attribute(rocke_attr_string("a", nullptr)));
  refused(ROCKE_ERR_VALUE, "items is NULL", attribute(rocke_attr_list("a", nullptr, 1)));
  refused(ROCKE_ERR_VALUE, "'a' is given twice", attribute(rocke_attr_map("m", twice, 2)));
  refused(ROCKE_ERR_VALUE, "nesting of an attribute", attribute(cycle));
  refused(ROCKE_ERR_TYPE, "a name is 'a b'", attribute(rocke_attr_int("a b", 1)));
  refused(ROCKE_ERR_TYPE, "a kind is 0", attribute({"a", 0, 0, 0, nullptr, nullptr, 0}));
}

void regions_and_results() {
  const Kernel kernel = new_kernel();
  rocke_kernel_t* const b = kernel.get();
  const rocke_value_t one = rocke_b_const_i32(b, 1);
  rocke_value_t values[] = {one, one, one};
  expect(rocke_b_scf_for(b, one, one, one, values, 2, "i", values, 3) == ROCKE_OK);
  expect(values[1].kernel && values[1].index != one.index && !values[2].kernel);
  expect(rocke_verify(b) == ROCKE_ERR_VALUE && said("still open"));
  expect(!rocke_b_loop_variable(b, 3).kernel && said("in 0..2") && rocke_b_clear_status(b) == ROCKE_OK);
  const rocke_value_t swapped[] = {rocke_b_loop_variable(b, 2), rocke_b_loop_variable(b, 1)};
  rocke_b_scf_yield(b, swapped, 2);
  rocke_b_end_region(b);
  expect(rocke_b_permlane32_swap(b, one, one, values, 1) == ROCKE_OK && rocke_verify(b) == ROCKE_OK);

  rocke_kernel_t* parsed;
  expect(rocke_ir_parse(serialized(kernel).c_str(), &parsed) == ROCKE_OK);
  const Kernel copy(parsed);
  expect(rocke_b_sync(parsed) == ROCKE_ERR_VALUE && said("a parsed kernel"));
  expect(rocke_b_clear_status(parsed) == ROCKE_OK && serialized(copy) == serialized(kernel));
}

void messages() {
  rocke_verify(nullptr);
  std::thread([] { expect(last_error().empty() && rocke_kernel_new("k", nullptr) != ROCKE_OK); }).join();
  char start[4];
  expect(rocke_last_error(start, sizeof start) == sizeof "the kernel is NULL" - 1 && start == std::string("the"));
}

}  // namespace

int main() {
  null_arguments();
  refused_calls();
  regions_and_results();
  messages();
}
