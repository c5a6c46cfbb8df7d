// A whole program, as people keep it: kernels, host code and launches in one file.
#include <hip/hip_runtime.h>

#include <algorithm>
#include <cassert>
#include <cmath>
#include <cstdio>
#include <iostream>
#include <limits>
#include <type_traits>
#include <vector>

using namespace std;

#define HIP_CHECK(call)                                                                \
  do {                                                                                 \
    hipError_t status = (call);                                                        \
    if (status != hipSuccess) {                                                        \
      cerr << hipGetErrorString(status) << " at " << __FILE__ << ":" << __LINE__ << endl; \
      exit(EXIT_FAILURE);                                                              \
    }                                                                                  \
  } while (0)

__constant__ float coefficients[3] = {0.5f, -1.25f, 2.0f};

__host__ __device__ inline float activate(float x) {
  return std::tanh(x) + std::max(x, 0.0f) + pow(x, 2) * coefficients[0] + sqrt(abs(x)) + min(x, 0.25f);
}

template <typename T, int BLOCK>
__global__ void __launch_bounds__(BLOCK, 2) row_max(const T* __restrict__ in, T* __restrict__ out, int columns) {
  static_assert(std::is_arithmetic<T>::value, "numbers only");
  __shared__ T partial[BLOCK];
  T best = std::numeric_limits<T>::lowest();
  for (int c = threadIdx.x; c < columns; c += blockDim.x) best = max(best, in[blockIdx.x * columns + c]);
  partial[threadIdx.x] = best;
  for (int stride = BLOCK / 2; stride > 0; stride >>= 1) {
    __syncthreads();
    if (threadIdx.x < stride) partial[threadIdx.x] = max(partial[threadIdx.x], partial[threadIdx.x + stride]);
  }
  if (threadIdx.x == 0) out[blockIdx.x] = partial[0];
}

__global__ void apply(float* x, size_t n) {
  assert(n > 0);
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    if (isnan(x[i])) printf("element %zu is %f\n", i, x[i]);
    x[i] = activate(x[i]);
  }
}

int main() {
  const int n = 1 << 20;
  hipDeviceProp_t properties;
  HIP_CHECK(hipGetDeviceProperties(&properties, 0));
  printf("%s\n", properties.gcnArchName);
  vector<float> host(n, sqrtf(2.0f));
  float *x, *out;
  HIP_CHECK(hipMalloc(&x, n * sizeof(float)));
  HIP_CHECK(hipMalloc((void**)&out, 1024 * sizeof(float)));
  HIP_CHECK(hipMemcpy(x, host.data(), n * sizeof(float), hipMemcpyHostToDevice));
  HIP_CHECK(hipMemcpyToSymbol(HIP_SYMBOL(coefficients), host.data(), sizeof(coefficients)));
  hipStream_t stream;
  hipEvent_t start;
  HIP_CHECK(hipStreamCreate(&stream));
  HIP_CHECK(hipEventCreate(&start));
  apply<<<min(n / 256, 1024), 256>>>(x, n);
  hipLaunchKernelGGL(HIP_KERNEL_NAME(row_max<float, 128>), dim3(1024), dim3(128), 0, stream, x, out, 1024);
  row_max<int, 128><<<dim3(1024), 128, 0, stream>>>((int*)x, (int*)out, 1024);
  HIP_CHECK(hipGetLastError());
  HIP_CHECK(hipDeviceSynchronize());
  cout << *max_element(host.begin(), host.end()) << fabs(host[0] - exp(1.0)) << pow(2, 3) << endl;
  HIP_CHECK(hipFree(x));
}
