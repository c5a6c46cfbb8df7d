#include <hip/hip_runtime.h>

#include <cfloat>

struct Sum {
  template <typename T>
  __device__ T operator()(T a, T b) const { return a + b; }
};

template <typename T, typename Op>
__device__ __forceinline__ T wave_reduce(T value, Op op) {
#pragma unroll
  for (int offset = warpSize / 2; offset > 0; offset /= 2) value = op(value, __shfl_xor(value, offset));
  return value;
}

template <typename T, typename Op>
__device__ T block_reduce(T value, Op op, T neutral) {
  static __shared__ T partial[32];
  const int lane = threadIdx.x % warpSize, wave = threadIdx.x / warpSize;
  value = wave_reduce(value, op);
  __syncthreads();
  if (lane == 0) partial[wave] = value;
  __syncthreads();
  return wave_reduce(lane < blockDim.x / warpSize ? partial[lane] : neutral, op);
}

extern "C" __global__ void softmax(const float* __restrict__ x, float* __restrict__ y, int columns) {
  extern __shared__ float row[];
  x += (size_t)blockIdx.x * columns;
  y += (size_t)blockIdx.x * columns;
  float largest = -INFINITY, total = 0;
  for (int c = threadIdx.x; c < columns; c += blockDim.x) largest = fmaxf(largest, row[c] = x[c]);
  largest = block_reduce(largest, [](float a, float b) { return fmaxf(a, b); }, -FLT_MAX);
  for (int c = threadIdx.x; c < columns; c += blockDim.x) total += row[c] = __expf(row[c] - largest);
  total = block_reduce(total, Sum(), 0.0f);
  for (int c = threadIdx.x; c < columns; c += blockDim.x) y[c] = __fdividef(row[c], total);
}

// The last block to arrive adds up the others' sums.
__device__ unsigned arrived = 0;

__global__ void dot(const double* a, const double* b, int n, volatile double* sums, double* result) {
  __shared__ bool is_last;
  double sum = 0;
  for (int i = hipBlockIdx_x * hipBlockDim_x + hipThreadIdx_x; i < n; i += hipGridDim_x * hipBlockDim_x) {
    sum = fma(a[i], b[i], sum);
  }
  sum = block_reduce(sum, Sum(), 0.0);
  if (threadIdx.x == 0) {
    sums[blockIdx.x] = sum;
    __threadfence();
    is_last = atomicInc(&arrived, gridDim.x - 1) == gridDim.x - 1;
  }
  __syncthreads();
  if (is_last) {
    sum = block_reduce(threadIdx.x < gridDim.x ? sums[threadIdx.x] : 0.0, Sum(), 0.0);
    if (threadIdx.x == 0) *result = sum;
  }
}

__global__ void scan(const int* in, int* out) {
  __shared__ int totals[1024 / warpSize];
  const int i = blockIdx.x * blockDim.x + threadIdx.x, lane = __lane_id(), wave = threadIdx.x / warpSize;
  int value = in[i];
  for (int d = 1; d < warpSize; d *= 2) {
    int below = __shfl_up_sync(~0ull, value, d);
    if (lane >= d) value += below;
  }
  if (lane == warpSize - 1) totals[wave] = value;
  __syncthreads();
  for (int w = 0; w < wave; ++w) value += totals[w];
  out[i] = value;
}

__global__ void compact(const int* in, int n, int* out, int* count, int* per_block) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const bool keep = i < n && in[i] > 0;
  const unsigned long long mask = __ballot(keep);
  if (__any(keep)) {
    const int leader = __ffsll(mask) - 1;
    int base;
    if (__lane_id() == leader) base = atomicAdd(count, __popcll(mask));
    base = __shfl(base, leader);
    if (keep) out[base + __popcll(mask & __lanemask_lt())] = in[i];
  }
  const int kept = __syncthreads_count(keep);
  if (threadIdx.x == 0) per_block[blockIdx.x] = kept;
}

__device__ float atomic_max_by_exchange(float* address, float value) {
  int* bits = reinterpret_cast<int*>(address);
  int old = *bits, assumed;
  do {
    assumed = old;
    old = atomicCAS(bits, assumed, __float_as_int(fmaxf(value, __int_as_float(assumed))));
  } while (assumed != old);
  return __int_as_float(old);
}

__global__ void histogram(const uint8_t* data, int n, unsigned* bins, float* statistics, unsigned long long* seen) {
  __shared__ unsigned local[256];
  for (int b = threadIdx.x; b < 256; b += blockDim.x) local[b] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    atomicAdd(&local[data[i]], 1);
    atomicAdd(&statistics[0], data[i]);
    atomicMin(&statistics[1], data[i]);
    atomicOr(seen, 1ull << data[i] / 4);
  }
  __syncthreads();
  for (int b = threadIdx.x; b < 256; b += blockDim.x) atomicAdd(bins + b, local[b]);
}

__global__ void largest(const float* x, float* result) {
  atomic_max_by_exchange(result, x[blockIdx.x * blockDim.x + threadIdx.x]);
}
