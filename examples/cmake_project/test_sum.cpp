#include <hip/hip_runtime_api.h>

#include <cstdio>
#include <cstdlib>
#include <numeric>

hipError_t sum(const float* x, int count, float* total, hipStream_t stream);

void check(hipError_t error) {
  if (error == hipSuccess) return;
  std::puts(hipGetErrorString(error));
  std::exit(1);
}

int main() {
  constexpr int kCount = 1000;
  float numbers[kCount], result, *x, *total;
  std::iota(numbers, numbers + kCount, 1);
  check(hipMalloc(&x, sizeof numbers));
  check(hipMalloc(&total, sizeof result));
  check(hipMemcpy(x, numbers, sizeof numbers, hipMemcpyHostToDevice));
  check(sum(x, kCount, total, nullptr));
  check(hipMemcpy(&result, total, sizeof result, hipMemcpyDeviceToHost));
  check(hipFree(x));
  check(hipFree(total));
  std::printf("the sum is %g\n", result);
  return result == kCount * (kCount + 1) / 2 ? 0 : 1;
}
