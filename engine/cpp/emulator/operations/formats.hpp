// Conversions to and from floats narrower than 32 bits. All round to nearest, ties to even.
#pragma once

#include <algorithm>
#include <cmath>

#include "emulator/machine/rows.hpp"

namespace rocke::emulator {

// The 16-bit conversions have no branches, so that they vectorize.
inline u32 pick(bool condition, u32 yes, u32 no) { return no ^ ((yes ^ no) & (0u - u32{condition})); }

inline float from_half(u32 half) {
  const u32 magnitude = half & 0x7FFF;
  const u32 normal = (magnitude << 13) + pick(magnitude >= 0x7C00, 224 << 23, 112 << 23);
  const u32 subnormal = std::bit_cast<u32>(static_cast<float>(static_cast<i32>(magnitude)) * 0x1p-24f);
  return std::bit_cast<float>(pick(magnitude < 0x400, subnormal, normal) | (half & 0x8000) << 16);
}

inline u32 to_half(float value) {
  const u32 bits = std::bit_cast<u32>(value), magnitude = bits & 0x7FFFFFFF;
  const u32 normal = std::min((magnitude - (112 << 23) + 0xFFF + ((magnitude >> 13) & 1)) >> 13, 0x7C00u);
  // Beside 0.5, a float's last place is that of a subnormal half, so the addition does the rounding.
  const u32 subnormal = std::bit_cast<u32>(std::bit_cast<float>(magnitude) + 0.5f) - std::bit_cast<u32>(0.5f);
  return pick(magnitude > 0x7F800000, 0x7E00, pick(magnitude < (113 << 23), subnormal, normal)) |
         ((bits >> 16) & 0x8000);
}

inline float from_bfloat(u32 bfloat) { return std::bit_cast<float>(bfloat << 16); }

inline u32 to_bfloat(float value) {
  const u32 bits = std::bit_cast<u32>(value);
  return pick((bits & 0x7FFFFFFF) > 0x7F800000, (bits >> 16) | 0x40, (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16);
}

inline u32 encode(const Format& format, double value, bool saturate) {
  if (std::isnan(value)) return static_cast<u32>(format.nan);
  u64 code = saturate && (std::isfinite(value) || format.sign == 0x80) ? format.largest : format.overflow;
  if (std::isfinite(value)) {
    const i64 least = 1 - static_cast<i64>(format.bias);
    const i64 exponent = value == 0 ? least : std::max<i64>(std::ilogb(value), least);
    const double units = std::nearbyint(std::ldexp(std::abs(value), static_cast<int>(format.mantissa_bits - exponent)));
    const u64 rounded = (static_cast<u64>(exponent - least) << format.mantissa_bits) + static_cast<u64>(units);
    if (rounded <= format.largest) code = rounded;
  }
  const bool is_negative = std::signbit(value) && (code != 0 || format.nan != format.sign);
  return static_cast<u32>(is_negative ? code | format.sign : code);
}

}  // namespace rocke::emulator
