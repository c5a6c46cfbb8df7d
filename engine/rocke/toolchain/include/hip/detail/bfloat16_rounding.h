// clang's code for the host calls these to round to a bfloat16, and libgcc has them only from version 13.
#pragma once

#include <stdint.h>

#ifndef __HIP_DEVICE_COMPILE__
extern "C" __attribute__((used)) inline __bf16 __truncsfbf2(float x) {
  const uint32_t bits = __builtin_bit_cast(uint32_t, x);
  const uint16_t truncated = bits >> 16;
  constexpr uint16_t kQuiet = 0x40;  // a NaN whose bits are all in the lower half must not become an infinity
  if (x != x) return __builtin_bit_cast(__bf16, uint16_t(truncated | kQuiet));
  const uint32_t half = 0x7FFF + (truncated & 1);  // a tie goes to the even one
  return __builtin_bit_cast(__bf16, uint16_t((bits + half) >> 16));
}

// The float is rounded to an odd one, so that rounding twice does no harm.
extern "C" __attribute__((used)) inline __bf16 __truncdfbf2(double x) {
  const volatile float near = x;
  uint32_t bits = __builtin_bit_cast(uint32_t, float(near));
  if (__builtin_fabs(near) > __builtin_fabs(x)) --bits;
  if (near != x) bits |= 1;
  return __truncsfbf2(__builtin_bit_cast(float, bits));
}
#endif
