#include <hip/hip_runtime.h>

constexpr int kThreads = 256;

__global__ void sum_blocks(const float* x, int count, float* total) {
  __shared__ float partial[kThreads];
  const int at = blockIdx.x * kThreads + threadIdx.x;
  partial[threadIdx.x] = at < count ? x[at] : 0;
  for (int half = kThreads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  if (threadIdx.x == 0) atomicAdd(total, partial[0]);
}

hipError_t sum(const float* x, int count, float* total, hipStream_t stream) {
  if (hipError_t error = hipMemsetAsync(total, 0, sizeof(float), stream)) return error;
  sum_blocks<<<(count + kThreads - 1) / kThreads, kThreads, 0, stream>>>(x, count, total);
  return hipGetLastError();
}
