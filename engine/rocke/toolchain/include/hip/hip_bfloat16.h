// HIP's older bfloat16, whose `data` is its bits.
#pragma once

#include <hip/detail/bfloat16_rounding.h>
#include <hip/hip_runtime.h>

struct hip_bfloat16 {
  uint16_t data;
  hip_bfloat16() = default;
  __ROCKE_BOTH explicit hip_bfloat16(float x) : data(__builtin_bit_cast(uint16_t, __bf16(x))) {}
  static __ROCKE_BOTH hip_bfloat16 round_to_bfloat16(float x) { return hip_bfloat16(x); }
  __ROCKE_BOTH operator float() const { return __builtin_bit_cast(__bf16, data); }
  __ROCKE_BOTH hip_bfloat16& operator=(float x) { return *this = hip_bfloat16(x); }
  __ROCKE_BOTH hip_bfloat16 operator-() const { return hip_bfloat16(-float(*this)); }
};

#define __ROCKE_BFLOAT16_OPERATOR(sign)                                     \
  __ROCKE_BOTH hip_bfloat16 operator sign(hip_bfloat16 x, hip_bfloat16 y) { \
    return hip_bfloat16(float(x) sign float(y));                            \
  }                                                                         \
  __ROCKE_BOTH hip_bfloat16& operator sign## = (hip_bfloat16 & x, hip_bfloat16 y) { return x = x sign y; }

__ROCKE_BFLOAT16_OPERATOR(+)
__ROCKE_BFLOAT16_OPERATOR(-)
__ROCKE_BFLOAT16_OPERATOR(*)
__ROCKE_BFLOAT16_OPERATOR(/)
