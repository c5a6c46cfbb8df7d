// clang's code for the host calls these to round to a bfloat16, and libgcc has them only from version 13.
#pragma once

#include <stdint.h>

#ifndef __HIP_DEVICE_COMPILE__
extern "C" __attribute__((used)) inline __bf16 __truncsfbf2(float x) {
  const uint32_t bits = __builtin_bit_cast(uint32_t, x);
  const uint16_t rounded = x != x ? (bits >> 16) | 0x40 : (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16;
  return __builtin_bit_cast(__bf16, rounded);
}

// The float is rounded to an odd one, so that rounding twice does no harm.
extern "C" __attribute__((used)) inline __bf16 __truncdfbf2(double x) {
  const volatile float near = x;
  const uint32_t toward_zero = __builtin_bit_cast(uint32_t, float(near)) - (__builtin_fabs(near) > __builtin_fabs(x));
  return __truncsfbf2(__builtin_bit_cast(float, toward_zero | (near != x)));
}
#endif
