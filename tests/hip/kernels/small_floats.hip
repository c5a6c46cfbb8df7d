#include <hip/hip_bf16.h>
#include <hip/hip_bfloat16.h>
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

__global__ void axpy(__half alpha, const half2* x, half2* y, int pairs) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < pairs) y[i] = __hfma2(__half2half2(alpha), x[i], y[i]);
}

template <typename T, int N>
struct alignas(sizeof(T) * N) Packed {
  T values[N];
};

template <typename T>
__device__ void rms_norm(const T* x, const T* weight, T* y, int columns, float epsilon) {
  using Vector = Packed<T, 4>;
  const Vector* row = reinterpret_cast<const Vector*>(x + blockIdx.x * columns);
  float squares = 0;
  for (int v = threadIdx.x; v < columns / 4; v += blockDim.x) {
    const Vector loaded = row[v];
    for (T value : loaded.values) squares += static_cast<float>(value) * static_cast<float>(value);
  }
  for (int offset = 16; offset; offset >>= 1) squares += __shfl_down(squares, offset, 32);
  const float scale = rsqrtf(__shfl(squares, 0, 32) / columns + epsilon);
  for (int c = threadIdx.x; c < columns; c += blockDim.x) {
    y[blockIdx.x * columns + c] = T(float(x[blockIdx.x * columns + c]) * scale) * weight[c];
  }
}

__global__ void rms_half(const half* x, const half* w, half* y, int n) { rms_norm(x, w, y, n, 1e-5f); }
__global__ void rms_bf16(const __hip_bfloat16* x, const __hip_bfloat16* w, __hip_bfloat16* y, int n) {
  rms_norm(x, w, y, n, 1e-5f);
}
__global__ void rms_old(const hip_bfloat16* x, const hip_bfloat16* w, hip_bfloat16* y, int n) {
  rms_norm(x, w, y, n, 1e-5f);
}

__global__ void gelu(const __hip_bfloat162* x, __half2* y) {
  float2 v = __bfloat1622float2(x[threadIdx.x]);
  v.x = 0.5f * v.x * (1.0f + erff(v.x * M_SQRT1_2));
  v.y = 0.5f * v.y * (1.0f + tanhf(0.79788456f * (v.y + 0.044715f * powf(v.y, 3))));
  y[threadIdx.x] = __float22half2_rn(v);
}

__global__ void neighbours(const half* x, half* sums, __hip_bfloat16* counts) {
  __shared__ half tile[64];
  tile[threadIdx.x] = __hmax(x[threadIdx.x], __float2half(0.f));
  __syncthreads();
  half value = tile[threadIdx.x ^ 2];
  value += __shfl_xor(value, 1);
  if (value > half(0)) atomicAdd(counts, __float2bfloat16(1));
  unsafeAtomicAdd(&sums[threadIdx.x / 16], value);
}
