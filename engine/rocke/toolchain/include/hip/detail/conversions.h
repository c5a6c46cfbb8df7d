// The casts that name their rounding.
#pragma once

#include <hip/detail/keywords.h>

#define __ROCKE_TO_INTEGER(name, From, Wide, To)                                           \
  __ROCKE_DEVICE To name##_rn(From x) { return __builtin_elementwise_roundeven(Wide(x)); } \
  __ROCKE_DEVICE To name##_rd(From x) { return __builtin_elementwise_floor(Wide(x)); }     \
  __ROCKE_DEVICE To name##_ru(From x) { return __builtin_elementwise_ceil(Wide(x)); }      \
  __ROCKE_DEVICE To name##_rz(From x) { return Wide(x); }

// The nearest float, or its neighbour if that lies on the wrong side. `toward` is 1 for up, -1 for down or 0 for zero.
template <class To, class From>
__ROCKE_DEVICE To __rocke_rounded(From x, int toward) {
  const To nearest = x;
  const bool is_beyond =
      __is_integral(From) && nearest >= (From(-1) < 0 ? 1.0 : 2.0) * (1ull << (8 * sizeof(From) - 1));
  const int side = is_beyond ? 1 : (From(nearest) > x) - (From(nearest) < x);
  const int outward = x < 0 ? -1 : 1, wanted = toward ? toward : -outward;
  using Bits = _BitInt(8 * sizeof(To));
  return side == -wanted ? __builtin_bit_cast(To, Bits(__builtin_bit_cast(Bits, nearest) + wanted * outward)) : nearest;
}

#define __ROCKE_TO_FLOAT(name, From, To)                                     \
  __ROCKE_DEVICE To name##_rn(From x) { return x; }                          \
  __ROCKE_DEVICE To name##_rd(From x) { return __rocke_rounded<To>(x, -1); } \
  __ROCKE_DEVICE To name##_ru(From x) { return __rocke_rounded<To>(x, 1); }  \
  __ROCKE_DEVICE To name##_rz(From x) { return __rocke_rounded<To>(x, 0); }

__ROCKE_TO_INTEGER(__float2int, float, float, int)
__ROCKE_TO_INTEGER(__float2uint, float, float, unsigned)
__ROCKE_TO_INTEGER(__float2ll, float, float, long long)
__ROCKE_TO_INTEGER(__float2ull, float, float, unsigned long long)
__ROCKE_TO_INTEGER(__double2int, double, double, int)
__ROCKE_TO_INTEGER(__double2uint, double, double, unsigned)
__ROCKE_TO_INTEGER(__double2ll, double, double, long long)
__ROCKE_TO_INTEGER(__double2ull, double, double, unsigned long long)
__ROCKE_TO_FLOAT(__int2float, int, float)
__ROCKE_TO_FLOAT(__uint2float, unsigned, float)
__ROCKE_TO_FLOAT(__ll2float, long long, float)
__ROCKE_TO_FLOAT(__ull2float, unsigned long long, float)
__ROCKE_TO_FLOAT(__double2float, double, float)
__ROCKE_TO_FLOAT(__ll2double, long long, double)
__ROCKE_TO_FLOAT(__ull2double, unsigned long long, double)
__ROCKE_DEVICE double __int2double_rn(int x) { return x; }
__ROCKE_DEVICE double __uint2double_rn(unsigned x) { return x; }
