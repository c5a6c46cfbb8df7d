// Let memory run out at each allocation in turn: every call gives ROCKE_ERR_OOM, and nothing leaks or escapes.
#include <new>

#include "tests/support.hpp"

namespace {

long allowance = -1;  // negative: no limit

rocke_status_t build_and_lower() {
  rocke_kernel_t *b, *parsed = nullptr;
  if (const rocke_status_t status = rocke_kernel_new("k", &b)) return status;
  const rocke_value_t n = rocke_b_param(b, "n", "i32", nullptr, 0);
  rocke_b_scf_for(b, n, n, n, &n, 1, "i", nullptr, 0);
  const rocke_value_t sum = rocke_b_add(b, rocke_b_loop_variable(b, 1), n);
  rocke_b_scf_yield(b, &sum, 1);
  rocke_b_end_region(b);
  char *text, *llvm = nullptr, *hip = nullptr;
  rocke_status_t status = rocke_ir_serialize(b, &text);
  if (!status) status = rocke_ir_parse(text, &parsed);
  if (!status) status = rocke_lower_llvm(parsed, "gfx942", "llvm22", &llvm);
  if (!status) status = rocke_lower_hip(b, "gfx942", &hip);
  for (char* each : {text, llvm, hip}) rocke_text_free(each);
  rocke_kernel_free(parsed);
  rocke_kernel_free(b);
  return status;
}

}  // namespace

void* operator new(std::size_t size) {
  if (!allowance) throw std::bad_alloc();
  --allowance;
  return std::malloc(size);
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t) noexcept { std::free(block); }

int main() {
  for (long limit = 0;; ++limit) {
    allowance = limit;
    const rocke_status_t status = build_and_lower();
    allowance = -1;
    if (status == ROCKE_OK) {
      std::printf("memory ran out in %ld places\n", limit);
      return limit == 0;
    }
    expect(status == ROCKE_ERR_OOM && last_error() == "out of memory");
  }
}
