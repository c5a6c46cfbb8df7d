// Built with -fgpu-default-stream=per-thread. The host's own math library gives the expected values.
#include <hip/hip_bf16.h>
#include <hip/hip_ext.h>
#include <hip/hip_fp8.h>
#include <hip/hip_math_constants.h>

#include <cmath>
#include <complex>

#include "check.h"

__global__ void rare_math(double* out, float x) {
  out[0] = lgamma(double(x));
  out[1] = tgamma(-double(x));
  out[2] = remainderf(x, 2);
  out[3] = j1(double(x));
}

__device__ int launches;

// Only machine code can recurse, and the IR of the others in this file shares a variable.
__device__ int depth(int n) { return n < 2 ? n : depth(n - 1) + depth(n - 2); }
__global__ void recurse(double* out, int n) { *out = depth(n); }

__global__ void turn(std::complex<double>* z) { *z = *z * std::complex<double>(0, 1) + std::abs(*z) + double(launches++); }

int main() {
  EXPECT(__bfloat16_as_ushort(__float2bfloat16(*(volatile float*)new float(HIP_PI_F))) == 0x4049);
  EXPECT(float(__hip_fp8_e4m3(1000.f)) == 448);

  hipEvent_t start, stop;
  OK(hipEventCreate(&start));
  OK(hipEventCreate(&stop));
  double* out = on_device<double>(4);
  hipExtLaunchKernelGGL(rare_math, 1, 1, 0, nullptr, start, stop, 0, out, 3.25);
  OK(hipEventSynchronize(stop));
  rare_math<<<1, 1>>>(out, 3.25);
  const double expected[] = {std::lgamma(3.25), std::tgamma(-3.25), -0.75, j1(3.25)};
  for (int index = 0; index < 4; ++index) EXPECT(std::abs(fetch(out + index) - expected[index]) < 1e-12);

  recurse<<<1, 1>>>(out, 10);
  EXPECT(fetch(out) == 55);
  const std::complex<double> z(3, 4);
  OK(hipMemcpy(out, &z, sizeof z, hipMemcpyHostToDevice));
  turn<<<1, 1>>>((std::complex<double>*)out);
  EXPECT(fetch(out) == 1 && fetch(out + 1) == 3);
  OK(hipFree(out));
}
