// Votes and shuffles among the lanes of a wave.
#pragma once

#include <hip/detail/keywords.h>

#ifndef __AMDGCN_WAVEFRONT_SIZE
#if defined(__ROCKE_HOST_WAVE_SIZE) && !defined(__HIP_DEVICE_COMPILE__)
#define __AMDGCN_WAVEFRONT_SIZE __ROCKE_HOST_WAVE_SIZE
#elif defined(__GFX9__)
#define __AMDGCN_WAVEFRONT_SIZE 64
#else
#define __AMDGCN_WAVEFRONT_SIZE 32
#endif
#endif

static constexpr int warpSize = __AMDGCN_WAVEFRONT_SIZE;

__ROCKE_DEVICE unsigned __lane_id() { return __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0)); }

__ROCKE_DEVICE unsigned long long __ballot(int vote) {
#if __AMDGCN_WAVEFRONT_SIZE == 64
  return __builtin_amdgcn_ballot_w64(vote);
#else
  return __builtin_amdgcn_ballot_w32(vote);
#endif
}

// ROCm aborts unless the mask of a `_sync` function names exactly the lanes that come with it. The emulator, which runs
// unoptimised code, checks the same.
#ifdef __OPTIMIZE__
__ROCKE_DEVICE void __rocke_check_lane_mask(unsigned long long) {}
#else
extern "C" __device__ void __rocke_check_lane_mask(unsigned long long mask);
#endif

template <class Mask>
__ROCKE_DEVICE void __rocke_require_mask(Mask mask) {
  static_assert(__is_integral(Mask) && sizeof(Mask) == 8,
                "in HIP a mask of lanes is an integer of 64 bits, such as ~0ull");
  __rocke_check_lane_mask(mask);
}

__ROCKE_DEVICE unsigned long long __ballot64(int vote) { return __ballot(vote); }
__ROCKE_DEVICE unsigned long long __activemask() { return __ballot(1); }

template <class Mask>
__ROCKE_DEVICE unsigned long long __ballot_sync(Mask mask, int vote) {
  __rocke_require_mask(mask);
  return __ballot(vote) & mask;
}

__ROCKE_DEVICE int __any(int vote) { return __ballot(vote) != 0; }
__ROCKE_DEVICE int __all(int vote) { return __ballot(!vote) == 0; }

template <class Mask>
__ROCKE_DEVICE int __any_sync(Mask mask, int vote) {
  return __ballot_sync(mask, vote) != 0;
}

template <class Mask>
__ROCKE_DEVICE int __all_sync(Mask mask, int vote) {
  return __ballot_sync(mask, !vote) == 0;
}

__ROCKE_DEVICE uint64_t __lanemask_eq() { return 1ull << __lane_id(); }
__ROCKE_DEVICE uint64_t __lanemask_lt() { return (__lanemask_eq() - 1) & __activemask(); }

__ROCKE_DEVICE uint64_t __lanemask_gt() {
  if (__lane_id() == 63) return 0;  // as in ROCm, where this lane leaves before the vote
  return (~1ull << __lane_id()) & __activemask();
}

__ROCKE_DEVICE void __syncwarp() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

template <class Mask>
__ROCKE_DEVICE void __syncwarp(Mask mask) {
  __rocke_require_mask(mask);
  __syncwarp();
}

template <class T>
__ROCKE_DEVICE T __rocke_from_lane(T value, unsigned lane) {
  static_assert(sizeof(T) <= 8, "a shuffle moves at most 8 bytes");
  if constexpr (sizeof(T) == 8) {
    const auto bits = __builtin_bit_cast(uint64_t, value);
    const uint64_t low = __rocke_from_lane(uint32_t(bits), lane);
    const uint64_t high = __rocke_from_lane(uint32_t(bits >> 32), lane);
    return __builtin_bit_cast(T, (high << 32) | low);
  } else {
    using Bits = unsigned _BitInt(8 * sizeof(T));
    const unsigned address = lane << 2;  // the instruction counts 4 bytes for each lane
    const Bits moved = __builtin_amdgcn_ds_bpermute(address, __builtin_bit_cast(Bits, value));
    return __builtin_bit_cast(T, moved);
  }
}

// Only the source lane need have a value. The optimiser must be told, and the emulator follows each lane's by itself.
#ifdef __OPTIMIZE__
#define __ROCKE_MAYBE_UNSET __attribute__((maybe_undef))
#else
#define __ROCKE_MAYBE_UNSET
#endif

// Unoptimized code would make a branch of `?:`, and lanes that part ways are slow on the emulator.
__ROCKE_DEVICE unsigned __rocke_choose(bool condition, unsigned if_true, unsigned if_false) {
  const unsigned mask = -unsigned(condition);
  return (if_true & mask) | (if_false & ~mask);
}

// `width` lanes form a group, in which a lane has a `place`. It reads the lane `source` if `is_in_reach`, and otherwise
// keeps its own value.
#define __ROCKE_SHUFFLE(name, is_in_reach, source)                                                                  \
  template <class T>                                                                                                \
  __ROCKE_DEVICE T name(__ROCKE_MAYBE_UNSET T value, unsigned given, unsigned width = warpSize) {                   \
    const unsigned lane = __lane_id();                                                                              \
    const unsigned place = lane & (width - 1);                                                                      \
    return __rocke_from_lane(value, __rocke_choose(is_in_reach, source, lane));                                     \
  }                                                                                                                 \
  template <class Mask, class T>                                                                                    \
  __ROCKE_DEVICE T name##_sync(Mask mask, __ROCKE_MAYBE_UNSET T value, unsigned given, unsigned width = warpSize) { \
    __rocke_require_mask(mask);                                                                                     \
    return name(value, given, width);                                                                               \
  }

__ROCKE_SHUFFLE(__shfl, true, lane - place + (given & (width - 1)))
__ROCKE_SHUFFLE(__shfl_up, int(given) <= int(place), lane - given)
__ROCKE_SHUFFLE(__shfl_down, int(place + given) < int(width), lane + given)
__ROCKE_SHUFFLE(__shfl_xor, int(lane ^ given) < int(lane - place + width), lane ^ given)

// Folds the values of the active lanes in `mask` into `result`; `step` sees each as `other`, from the lane `lane`.
#define __ROCKE_OVER_LANES(name, Result, first, step)              \
  template <class Mask, class T>                                   \
  __ROCKE_DEVICE Result name(Mask mask, T value) {                 \
    __rocke_require_mask(mask);                                    \
    Result result = first;                                         \
    for (auto lanes = __activemask(); lanes; lanes &= lanes - 1) { \
      const unsigned lane = __builtin_ctzll(lanes);                \
      const T other = __rocke_from_lane(value, lane);              \
      if ((mask >> lane) & 1) result = step;                       \
    }                                                              \
    return result;                                                 \
  }

__ROCKE_OVER_LANES(__reduce_add_sync, T, 0, result + other)
__ROCKE_OVER_LANES(__reduce_min_sync, T, value, other < result ? other : result)
__ROCKE_OVER_LANES(__reduce_max_sync, T, value, other > result ? other : result)
__ROCKE_OVER_LANES(__reduce_and_sync, T, value, (result & other))
__ROCKE_OVER_LANES(__reduce_or_sync, T, 0, result | other)
__ROCKE_OVER_LANES(__reduce_xor_sync, T, 0, result ^ other)
__ROCKE_OVER_LANES(__match_any_sync, unsigned long long, 0, result | (uint64_t(other == value) << lane))

template <class T>
__ROCKE_DEVICE unsigned long long __match_any(T value) {
  return __match_any_sync(__activemask(), value);
}

template <class Mask, class T>
__ROCKE_DEVICE unsigned long long __match_all_sync(Mask mask, T value, int* matches) {
  const unsigned long long alike = __match_any_sync(mask, value);
  const unsigned long long members = mask & __activemask();
  *matches = alike == members;
  return *matches ? members : 0;
}

template <class T>
__ROCKE_DEVICE unsigned long long __match_all(T value, int* matches) {
  return __match_all_sync(__activemask(), value, matches);
}
