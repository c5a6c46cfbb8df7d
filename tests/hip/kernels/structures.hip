#include <hip/hip_runtime.h>

namespace physics {

enum class Edge : int { clamp, wrap, mirror };

struct Grid {
  int3 size;
  Edge edge;
  float weights[4];

  __device__ int fold(int i, int n) const {
    switch (edge) {
      case Edge::clamp: return min(max(i, 0), n - 1);
      case Edge::wrap: return (i + n) % n;
      default: return i < 0 ? -i : i >= n ? 2 * n - 2 - i : i;
    }
  }
  __device__ int index(int x, int y, int z) const {
    return (fold(z, size.z) * size.y + fold(y, size.y)) * size.x + fold(x, size.x);
  }
};

__global__ void stencil(Grid grid, const float* in, float* out) {
  static const int steps[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  const dim3 at(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
                blockIdx.z * blockDim.z + threadIdx.z);
  if (at.x >= grid.size.x || at.y >= grid.size.y || at.z >= grid.size.z) return;
  float sum = grid.weights[3] * in[grid.index(at.x, at.y, at.z)];
  for (int axis = 0; axis < 3; ++axis) {
    const int* d = steps[axis];
    for (int sign = -1; sign <= 1; sign += 2) {
      sum += grid.weights[axis] * in[grid.index(at.x + sign * d[0], at.y + sign * d[1], at.z + sign * d[2])];
    }
  }
  out[grid.index(at.x, at.y, at.z)] = sum;
}

}  // namespace physics

// Code that came from CUDA brings its own operators.
inline __device__ float3 operator*(float3 a, float s) { return make_float3(a.x * s, a.y * s, a.z * s); }

__device__ float3 pull(float4 self, float4 other) {
  const float4 d = other - self;
  const float inverse = rsqrtf(d.x * d.x + d.y * d.y + d.z * d.z + 0.01f);
  return float3{d.x, d.y, d.z} * (other.w * inverse * inverse * inverse);
}

__global__ void nbody(const float4* bodies, float3* accelerations, int n) {
  HIP_DYNAMIC_SHARED(float4, tile)
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float4 self = __ldg(&bodies[i]);
  float3 total = {0, 0, 0};
  for (int start = 0; start < n; start += blockDim.x) {
    tile[threadIdx.x] = bodies[start + threadIdx.x];
    __syncthreads();
    for (int j = 0; j < blockDim.x; ++j) total += pull(self, tile[j]);
    __syncthreads();
  }
  accelerations[i] = total;
}

template <typename T, int K>
struct Best {
  struct Item {
    T value;
    short index;
  } items[K];

  __device__ Best() {
    for (auto& item : items) item = {-INFINITY, -1};
  }
  __device__ __noinline__ void insert(Item item) {
    int at = K;
    for (; at > 0 && items[at - 1].value < item.value; --at) {
      if (at < K) items[at] = items[at - 1];
    }
    if (at < K) items[at] = item;
  }
};

__global__ void top_four(const float* x, int columns, int4* indices) {
  Best<float, 4> best;
  for (short c = 0; c < columns; ++c) best.insert({x[threadIdx.x * columns + c], c});
  int found[4];
  for (int k = 0; k < 4; ++k) found[k] = best.items[k].index;
  memcpy(&indices[threadIdx.x], found, sizeof found);
}

// A view holds pointers into the caller's local arrays, and into LDS.
template <typename T>
struct View {
  T* data;
  int stride;
  __device__ T& operator()(int row, int column) const { return data[row * stride + column]; }
};

template <int TILE = 16, int EACH = 2>
__global__ void gemm(const float* a, const float* b, float* c, int m, int n, int k) {
  constexpr int SIDE = TILE * EACH;
  __shared__ float left[SIDE][TILE + 1], right[TILE][SIDE];
  float totals[EACH][EACH] = {};
  const View<const float> A{a, k}, B{b, n};
  const View<float> sums{&totals[0][0], EACH};
  const int row = blockIdx.y * SIDE + threadIdx.y * EACH, column = blockIdx.x * SIDE + threadIdx.x * EACH;
  for (int k0 = 0; k0 < k; k0 += TILE) {
    for (int e = 0; e < EACH; ++e) {
      const int across = k0 + threadIdx.x, down = k0 + threadIdx.y;
      left[threadIdx.y * EACH + e][threadIdx.x] = row + e < m && across < k ? A(row + e, across) : 0;
      right[threadIdx.y][threadIdx.x * EACH + e] = down < k && column + e < n ? B(down, column + e) : 0;
    }
    __syncthreads();
    for (int kk = 0; kk < TILE; ++kk)
      for (int i = 0; i < EACH; ++i)
        for (int j = 0; j < EACH; ++j) sums(i, j) += left[threadIdx.y * EACH + i][kk] * right[kk][threadIdx.x * EACH + j];
    __syncthreads();
  }
  for (int i = 0; i < EACH; ++i)
    for (int j = 0; j < EACH; ++j)
      if (row + i < m && column + j < n) c[(row + i) * n + column + j] = totals[i][j];
}

template __global__ void gemm<>(const float*, const float*, float*, int, int, int);

// A counter-based generator: wide products, a union and bit fields.
__global__ void hash(uint64_t seed, uint2* out, bool flip) {
  union {
    unsigned __int128 product;
    uint64_t halves[2];
  };
  product = (unsigned __int128)(seed + threadIdx.x) * 0x9E3779B97F4A7C15ull;
  struct Fields {
    unsigned low : 5, high : 27;
  } fields = __builtin_bit_cast(Fields, (unsigned)halves[0]);
  out[threadIdx.x] = make_uint2(halves[1] ^ __umul64hi(seed, halves[0]), flip ? __brev(fields.high) : fields.low);
}
