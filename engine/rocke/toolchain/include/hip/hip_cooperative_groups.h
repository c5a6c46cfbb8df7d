// Cooperative groups: the block, and its tiles within a wave.
#pragma once

#include <hip/hip_runtime.h>

namespace cooperative_groups {

struct thread_block {
  static __ROCKE_DEVICE dim3 group_index() { return blockIdx; }
  static __ROCKE_DEVICE dim3 thread_index() { return threadIdx; }
  static __ROCKE_DEVICE dim3 group_dim() { return blockDim; }
  static __ROCKE_DEVICE unsigned thread_rank() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  }
  static __ROCKE_DEVICE unsigned size() { return blockDim.x * blockDim.y * blockDim.z; }
  static __ROCKE_DEVICE unsigned num_threads() { return size(); }
  static __ROCKE_DEVICE void sync() { __syncthreads(); }
};

#define __ROCKE_TILE_SHUFFLE(name)                                            \
  template <class T>                                                          \
  static __ROCKE_DEVICE T name(__ROCKE_MAYBE_UNSET T value, unsigned given) { \
    return __##name(value, given, kSize);                                     \
  }

template <unsigned kSize, class Parent = void>
struct thread_block_tile {
  static_assert(kSize <= warpSize && warpSize % kSize == 0, "a tile is a power of two, at most a wave");
  static __ROCKE_DEVICE unsigned thread_rank() { return __lane_id() % kSize; }
  static __ROCKE_DEVICE unsigned meta_group_rank() { return thread_block::thread_rank() / kSize; }
  static __ROCKE_DEVICE unsigned meta_group_size() { return (thread_block::size() + kSize - 1) / kSize; }
  static __ROCKE_DEVICE constexpr unsigned size() { return kSize; }
  static __ROCKE_DEVICE constexpr unsigned num_threads() { return kSize; }
  static __ROCKE_DEVICE void sync() { __syncwarp(); }
  static __ROCKE_DEVICE unsigned long long ballot(int vote) {
    return __ballot(vote) >> (__lane_id() - thread_rank()) & ~0ull >> (64 - kSize);
  }
  static __ROCKE_DEVICE int any(int vote) { return ballot(vote) != 0; }
  static __ROCKE_DEVICE int all(int vote) { return ballot(!vote) == 0; }
  __ROCKE_TILE_SHUFFLE(shfl)
  __ROCKE_TILE_SHUFFLE(shfl_up)
  __ROCKE_TILE_SHUFFLE(shfl_down)
  __ROCKE_TILE_SHUFFLE(shfl_xor)
};

__ROCKE_DEVICE thread_block this_thread_block() { return {}; }

template <unsigned kSize>
__ROCKE_DEVICE thread_block_tile<kSize> tiled_partition(thread_block) {
  return {};
}

template <class Group>
__ROCKE_DEVICE void sync(Group group) {
  group.sync();
}

}  // namespace cooperative_groups
