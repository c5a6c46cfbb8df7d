// The three kernels of kernels.py, as a HIP user writes them.
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

__global__ void add(const float* a, const float* b, float* c, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) c[i] = a[i] + b[i];
}

__global__ void scalar(const float* a, const float* b, float* c, int n) {
  constexpr int TILE = 16;
  __shared__ float left[TILE][TILE], right[TILE][TILE];
  const int x = threadIdx.x % TILE, y = threadIdx.x / TILE;
  const int row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
  float total = 0;
  for (int k0 = 0; k0 < n; k0 += TILE) {
    left[y][x] = a[row * n + k0 + x];
    right[y][x] = b[(k0 + y) * n + column];
    __syncthreads();
    for (int k = 0; k < TILE; ++k) total += left[y][k] * right[k][x];
    __syncthreads();
  }
  c[row * n + column] = total;
}

using half4 = _Float16 __attribute__((ext_vector_type(4)));
using floatx4 = float __attribute__((ext_vector_type(4)));

__device__ half4 fragment(const half* at) { return *reinterpret_cast<const half4*>(at); }

__global__ void mfma(const half* a, const half* b, float* c, int n) {
  constexpr int TILE = 32;
  __shared__ __align__(16) half left[TILE][TILE], right[TILE][TILE];
  const int line = threadIdx.x / 8, depth = threadIdx.x % 8 * 4;
  const int wave = threadIdx.x / warpSize, lane = threadIdx.x % warpSize;
  const int top = wave / 2 * 16, side = wave % 2 * 16, group = lane / 16, across = lane % 16;
  floatx4 total = {};
  for (int k0 = 0; k0 < n; k0 += TILE) {
    *(float2*)&left[line][depth] = *(const float2*)&a[(blockIdx.y * TILE + line) * n + k0 + depth];
    *(float2*)&right[line][depth] = *(const float2*)&b[(blockIdx.x * TILE + line) * n + k0 + depth];
    __syncthreads();
    for (int k = group * 4; k < TILE; k += 16) {
      total = __builtin_amdgcn_mfma_f32_16x16x16f16(fragment(&left[top + across][k]), fragment(&right[side + across][k]),
                                                    total, 0, 0, 0);
    }
    __syncthreads();
  }
  for (int slot = 0; slot < 4; ++slot) {
    c[(blockIdx.y * TILE + top + group * 4 + slot) * n + blockIdx.x * TILE + side + across] = total[slot];
  }
}
