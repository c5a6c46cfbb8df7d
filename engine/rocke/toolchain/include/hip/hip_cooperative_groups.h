// Cooperative groups: the grid, the block, and sets of lanes within a wave.
#pragma once

#include <hip/detail/grid_sync.h>
#include <hip/hip_runtime.h>

namespace cooperative_groups {

// Any group, for functions that take them all.
class thread_group {
 public:
  __ROCKE_DEVICE unsigned size() const { return size_; }
  __ROCKE_DEVICE unsigned num_threads() const { return size_; }
  __ROCKE_DEVICE unsigned thread_rank() const { return rank_; }
  __ROCKE_DEVICE bool is_valid() const { return true; }
  __ROCKE_DEVICE void sync() const {
    if (reach_ == kWave) __syncwarp();
    if (reach_ == kBlock) __syncthreads();
    if (reach_ == kGrid) __rocke_grid_sync();
  }

  enum Reach { kWave, kBlock, kGrid };
  __ROCKE_DEVICE thread_group(Reach reach, unsigned size, unsigned rank) : reach_(reach), size_(size), rank_(rank) {}

 private:
  Reach reach_;
  unsigned size_, rank_;
};

struct thread_block : thread_group {
  __ROCKE_DEVICE thread_block() : thread_group(kBlock, size(), thread_rank()) {}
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

struct grid_group : thread_group {
  __ROCKE_DEVICE grid_group()
      : thread_group(kGrid, blocks() * thread_block::size(),
                     block_rank() * thread_block::size() + thread_block::thread_rank()) {}
  __ROCKE_DEVICE dim3 group_dim() const { return blockDim; }
  __ROCKE_DEVICE void sync() const { __rocke_grid_sync(); }

 private:
  static __ROCKE_DEVICE unsigned blocks() { return gridDim.x * gridDim.y * gridDim.z; }
  static __ROCKE_DEVICE unsigned block_rank() { return (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x; }
};

// Any lanes of one wave. A rank counts the members below a lane. A tile has one of the `places` in its parent.
class coalesced_group : public thread_group {
 public:
  __ROCKE_DEVICE explicit coalesced_group(unsigned long long members, unsigned place = 0, unsigned places = 1)
      : thread_group(kWave, __popcll(members), __popcll(members & (__lanemask_eq() - 1))),
        members_(members),
        place_(place),
        places_(places) {}

  __ROCKE_DEVICE unsigned meta_group_rank() const { return place_; }
  __ROCKE_DEVICE unsigned meta_group_size() const { return places_; }
  __ROCKE_DEVICE void sync() const { __syncwarp(); }
  __ROCKE_DEVICE int any(int vote) const { return (__ballot(vote) & members_) != 0; }
  __ROCKE_DEVICE int all(int vote) const { return !any(!vote); }
  __ROCKE_DEVICE unsigned long long ballot(int vote) const { return by_rank(__ballot(vote)); }

  template <class T>
  __ROCKE_DEVICE T shfl(__ROCKE_MAYBE_UNSET T value, unsigned rank) const {
    return __shfl(value, lane_of(rank % size()));
  }
  template <class T>
  __ROCKE_DEVICE T shfl_up(__ROCKE_MAYBE_UNSET T value, unsigned distance) const {
    const bool is_in_reach = distance <= thread_rank();
    return shfl(value, thread_rank() - (is_in_reach ? distance : 0));
  }
  template <class T>
  __ROCKE_DEVICE T shfl_down(__ROCKE_MAYBE_UNSET T value, unsigned distance) const {
    const bool is_in_reach = distance < size() - thread_rank();
    return shfl(value, thread_rank() + (is_in_reach ? distance : 0));
  }
  template <class T>
  __ROCKE_DEVICE unsigned long long match_any(T value) const {
    return by_rank(__match_any(value));
  }
  template <class T>
  __ROCKE_DEVICE unsigned long long match_all(T value, int& matches) const {
    matches = (__match_any(value) & members_) == members_;
    return matches ? by_rank(members_) : 0;
  }

  __ROCKE_DEVICE coalesced_group __rocke_those_like(bool vote) const {
    const unsigned long long votes = __ballot(vote);
    return coalesced_group(members_ & (vote ? votes : ~votes));
  }
  __ROCKE_DEVICE coalesced_group __rocke_tile(unsigned tile_size) const {
    const unsigned place = thread_rank() / tile_size;
    const unsigned places = (size() + tile_size - 1) / tile_size;
    const unsigned first_rank = place * tile_size;
    const unsigned long long tile = from_rank(first_rank) & ~from_rank(first_rank + tile_size);
    return coalesced_group(tile, place, places);
  }

 private:
  // The members of this rank and above.
  __ROCKE_DEVICE unsigned long long from_rank(unsigned rank) const {
    unsigned long long lanes = members_;
    for (; rank; --rank) lanes &= lanes - 1;
    return lanes;
  }
  __ROCKE_DEVICE unsigned lane_of(unsigned rank) const { return __ffsll(from_rank(rank)) - 1; }
  // Turns a bit for each lane into a bit for each rank.
  __ROCKE_DEVICE unsigned long long by_rank(unsigned long long lanes) const {
    unsigned long long ranks = 0;
    unsigned long long rest = members_;
    for (unsigned rank = 0; rest; ++rank) {
      const unsigned long long member = rest & -rest;
      ranks |= uint64_t((lanes & member) != 0) << rank;
      rest &= rest - 1;
    }
    return ranks;
  }

  unsigned long long members_;
  unsigned place_, places_;
};

#define __ROCKE_TILE_SHUFFLE(name)                                            \
  template <class T>                                                          \
  static __ROCKE_DEVICE T name(__ROCKE_MAYBE_UNSET T value, unsigned given) { \
    return __##name(value, given, kSize);                                     \
  }

template <unsigned kSize, class Parent = void>
class thread_block_tile : public thread_group {
 public:
  static_assert(kSize <= 64 && 64 % kSize == 0, "a tile is a power of two, at most a wave");
  __ROCKE_DEVICE explicit thread_block_tile(const thread_group& parent)
      : thread_group(kWave, kSize, thread_rank()),
        place_(parent.thread_rank() / kSize),
        places_((parent.size() + kSize - 1) / kSize) {
    if (kSize > warpSize) __builtin_trap();
  }

  static __ROCKE_DEVICE unsigned thread_rank() { return __lane_id() % kSize; }
  __ROCKE_DEVICE unsigned meta_group_rank() const { return place_; }
  __ROCKE_DEVICE unsigned meta_group_size() const { return places_; }
  static __ROCKE_DEVICE constexpr unsigned size() { return kSize; }
  static __ROCKE_DEVICE constexpr unsigned num_threads() { return kSize; }
  static __ROCKE_DEVICE void sync() { __syncwarp(); }
  static __ROCKE_DEVICE unsigned long long ballot(int vote) { return by_rank(__ballot(vote)); }
  static __ROCKE_DEVICE int any(int vote) { return ballot(vote) != 0; }
  static __ROCKE_DEVICE int all(int vote) { return ballot(!vote) == 0; }
  __ROCKE_TILE_SHUFFLE(shfl)
  __ROCKE_TILE_SHUFFLE(shfl_up)
  __ROCKE_TILE_SHUFFLE(shfl_down)
  __ROCKE_TILE_SHUFFLE(shfl_xor)

  template <class T>
  static __ROCKE_DEVICE unsigned long long match_any(T value) {
    return by_rank(__match_any(value));
  }
  template <class T>
  static __ROCKE_DEVICE unsigned long long match_all(T value, int& matches) {
    matches = match_any(value) == kAllRanks;
    return matches ? kAllRanks : 0;
  }

  __ROCKE_DEVICE coalesced_group __rocke_those_like(bool vote) const {
    return coalesced_group(kAllRanks << first_lane()).__rocke_those_like(vote);
  }

 private:
  static constexpr unsigned long long kAllRanks = ~0ull >> (64 - kSize);

  static __ROCKE_DEVICE unsigned first_lane() { return __lane_id() - thread_rank(); }
  static __ROCKE_DEVICE unsigned long long by_rank(unsigned long long lanes) {
    return (lanes >> first_lane()) & kAllRanks;
  }

  unsigned place_, places_;
};

using tiled_group = thread_group;

__ROCKE_DEVICE grid_group this_grid() { return {}; }
__ROCKE_DEVICE thread_block this_thread_block() { return {}; }
__ROCKE_DEVICE thread_group this_thread() { return {thread_group::kWave, 1, 0}; }
__ROCKE_DEVICE coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }

template <unsigned kSize>
__ROCKE_DEVICE thread_block_tile<kSize> tiled_partition(const thread_group& parent) {
  return thread_block_tile<kSize>(parent);
}

__ROCKE_DEVICE thread_group tiled_partition(const thread_group& parent, unsigned size) {
  const bool is_power_of_two = __popc(size) == 1;
  if (!is_power_of_two || size > warpSize) __builtin_trap();
  return {thread_group::kWave, size, parent.thread_rank() % size};
}

__ROCKE_DEVICE coalesced_group tiled_partition(const coalesced_group& parent, unsigned size) {
  return parent.__rocke_tile(size);
}

template <class Group>
__ROCKE_DEVICE coalesced_group binary_partition(const Group& parent, bool vote) {
  return parent.__rocke_those_like(vote);
}

__ROCKE_DEVICE unsigned group_size(const thread_group& group) { return group.size(); }
__ROCKE_DEVICE unsigned thread_rank(const thread_group& group) { return group.thread_rank(); }
__ROCKE_DEVICE bool is_valid(const thread_group& group) { return group.is_valid(); }

template <class Group>
__ROCKE_DEVICE void sync(const Group& group) {
  group.sync();
}

}  // namespace cooperative_groups
