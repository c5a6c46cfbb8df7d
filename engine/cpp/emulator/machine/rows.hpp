// Registers of lanes, and loops over them that compilers turn into vector instructions.
#pragma once

#include <bit>
#include <cstring>

#include "emulator/emulator.hpp"

#if defined(__clang__)
#define ROCKE_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#define ROCKE_UNROLLED _Pragma("unroll")
#define ROCKE_ROLLED
#define ROCKE_OUTLINED [[gnu::noinline]]
#define ROCKE_INLINED [[gnu::always_inline]]
#elif defined(__GNUC__)
#define ROCKE_INDEPENDENT _Pragma("GCC ivdep")
#define ROCKE_UNROLLED _Pragma("GCC unroll 16")
#define ROCKE_ROLLED _Pragma("GCC unroll 1")  // or a short loop is unrolled before it can be vectorized
#define ROCKE_OUTLINED [[gnu::noinline]]
#define ROCKE_INLINED [[gnu::always_inline]]
#else
#define ROCKE_INDEPENDENT
#define ROCKE_UNROLLED
#define ROCKE_ROLLED
#define ROCKE_OUTLINED
#define ROCKE_INLINED
#endif

namespace rocke::emulator {

using Mask = u64;                     // a bit for each lane
inline constexpr u32 kMaxWaves = 32;  // in one workgroup
inline constexpr u32 kRun = 16;  // neighbouring lanes: few tiles are narrower, so these mostly share a row or a column

struct alignas(64) Row : std::array<u32, kMaxLanes> {};

inline u32 first_lane(Mask lanes) { return static_cast<u32>(std::countr_zero(lanes)); }
inline bool has_lane(Mask lanes, u32 lane) { return (lanes >> lane) & 1; }
inline Mask low_lanes(u32 count) { return count >= kMaxLanes ? ~Mask{0} : (Mask{1} << count) - 1; }

// Every lane of a wave, active or not. An iteration may not read what another one writes.
template <class Body>
void for_all(u32 wave_size, Body body) {
  if (wave_size == 32) {
    ROCKE_INDEPENDENT
    for (std::size_t lane = 0; lane < 32; ++lane) body(lane);
  } else {
    ROCKE_INDEPENDENT
    for (std::size_t lane = 0; lane < 64; ++lane) body(lane);
  }
}

// Calls `body` with the first lane of each run.
template <class Body>
void for_each_run(u32 wave_size, Body body) {
  ROCKE_UNROLLED
  for (std::size_t first = 0; first < kMaxLanes; first += kRun) {
    if (first < wave_size) body(first);
  }
}

// Every lane of a run, counted from its first. An iteration may not read what another one writes.
template <class Body>
void for_all_of_run(Body body) {
  ROCKE_INDEPENDENT
  ROCKE_ROLLED
  for (std::size_t step = 0; step < kRun; ++step) body(step);
}

template <class Body>
void for_each(Mask lanes, Body body) {
  for (; lanes; lanes &= lanes - 1) body(first_lane(lanes));
}

// A table, because x86-64 before AVX2 cannot shift each element by its own amount.
inline constexpr Row kLaneBit = [] {
  Row bits{};
  for (u32 lane = 0; lane < kMaxLanes; ++lane) bits[lane] = 1u << lane % 32;
  return bits;
}();

// The OR of `bits(lane)` over all lanes: a test for the usual case, which is cheaper than a mask.
template <class Bits>
u32 any_bits(u32 wave_size, Bits bits) {
  u32 found = 0;
  for_all(wave_size, [&](std::size_t lane) { found |= bits(lane); });
  return found;
}

template <class Test>
Mask lanes_where(u32 wave_size, Test test) {
  Mask lanes = 0;
  for (std::size_t half = 0; half < wave_size; half += 32) {
    u32 bits = 0;
    for (std::size_t lane = 0; lane < 32; ++lane) bits |= (0u - u32{test(half + lane)}) & kLaneBit[lane];
    lanes |= Mask{bits} << half;
  }
  return lanes;
}

// Copies `from` into the given lanes of `to`.
inline void blend(u32 wave_size, Mask lanes, const Row& from, Row& to) {
  for (std::size_t half = 0; half < wave_size; half += 32) {
    const u32 bits = static_cast<u32>(lanes >> half);
    ROCKE_INDEPENDENT
    for (std::size_t lane = 0; lane < 32; ++lane) {
      const u32 taken = 0u - u32{(bits & kLaneBit[lane]) != 0};
      to[half + lane] = (from[half + lane] & taken) | (to[half + lane] & ~taken);
    }
  }
}

template <class T>
T read_as(const u8* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

}  // namespace rocke::emulator
