// Conversions to and from floats narrower than 32 bits. All round to nearest, ties to even.
#pragma once

#include <algorithm>
#include <cmath>

#include "emulator/rows.hpp"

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
  const u32 normal = std::min((magnitude - (112 << 23) + 0xFFF + (magnitude >> 13 & 1)) >> 13, 0x7C00u);
  // Beside 0.5, a float's last place is that of a subnormal half, so the addition does the rounding.
  const u32 subnormal = std::bit_cast<u32>(std::bit_cast<float>(magnitude) + 0.5f) - std::bit_cast<u32>(0.5f);
  return pick(magnitude > 0x7F800000, 0x7E00, pick(magnitude < 113 << 23, subnormal, normal)) | (bits >> 16 & 0x8000);
}

inline float from_bfloat(u32 bfloat) { return std::bit_cast<float>(bfloat << 16); }

inline u32 to_bfloat(float value) {
  const u32 bits = std::bit_cast<u32>(value);
  return pick((bits & 0x7FFFFFFF) > 0x7F800000, bits >> 16 | 0x40, (bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}

// Any narrow format, as the front end describes it.
struct Format {
  u64 mantissa_bits;
  i64 least_exponent;  // of a normal number
  u64 sign;
  u64 largest;   // the code of the largest finite number
  u64 overflow;  // the code of infinity, or of NaN where there is none
  u64 nan;       // equal to `sign` in the formats that have no negative zero

  u32 encode(double value, bool saturate) const {
    if (std::isnan(value)) return static_cast<u32>(nan);
    u64 code = saturate && (std::isfinite(value) || sign == 0x80) ? largest : overflow;
    if (std::isfinite(value)) {
      const i64 exponent = value == 0 ? least_exponent : std::max<i64>(std::ilogb(value), least_exponent);
      const double units = std::nearbyint(std::ldexp(std::abs(value), static_cast<int>(mantissa_bits - exponent)));
      const u64 rounded = (static_cast<u64>(exponent - least_exponent) << mantissa_bits) + static_cast<u64>(units);
      if (rounded <= largest) code = rounded;
    }
    return static_cast<u32>(std::signbit(value) && (code != 0 || nan != sign) ? code | sign : code);
  }
};

}  // namespace rocke::emulator
