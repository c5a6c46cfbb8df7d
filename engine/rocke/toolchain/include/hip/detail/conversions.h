// The casts that name their rounding.
#pragma once

#include <hip/detail/keywords.h>

#define __ROCKE_TO_INTEGER(name, From, Wide, To)                                           \
  __ROCKE_DEVICE To name##_rn(From x) { return __builtin_elementwise_roundeven(Wide(x)); } \
  __ROCKE_DEVICE To name##_rd(From x) { return __builtin_elementwise_floor(Wide(x)); }     \
  __ROCKE_DEVICE To name##_ru(From x) { return __builtin_elementwise_ceil(Wide(x)); }      \
  __ROCKE_DEVICE To name##_rz(From x) { return Wide(x); }

enum __rocke_direction { __rocke_down = -1, __rocke_to_zero = 0, __rocke_up = 1 };

// The nearest float, or its neighbour if that lies on the wrong side of x.
template <class To, class From>
__ROCKE_DEVICE To __rocke_rounded(From x, __rocke_direction direction) {
  const To nearest = x;
  // A large integer may round to a float that its own type cannot hold.
  constexpr double kLimit = (__is_signed(From) ? 1.0 : 2.0) * (1ull << (8 * sizeof(From) - 1));
  const bool is_beyond = __is_integral(From) && nearest >= kLimit;
  const int side = is_beyond ? __rocke_up : (From(nearest) > x) - (From(nearest) < x);
  const int outward = x < 0 ? __rocke_down : __rocke_up;
  const int wanted = direction == __rocke_to_zero ? -outward : direction;
  if (side != -wanted) return nearest;
  // The bits of a float count away from zero.
  using Bits = _BitInt(8 * sizeof(To));
  const Bits neighbour = __builtin_bit_cast(Bits, nearest) + wanted * outward;
  return __builtin_bit_cast(To, neighbour);
}

#define __ROCKE_TO_FLOAT(name, From, To)                                               \
  __ROCKE_DEVICE To name##_rn(From x) { return x; }                                    \
  __ROCKE_DEVICE To name##_rd(From x) { return __rocke_rounded<To>(x, __rocke_down); } \
  __ROCKE_DEVICE To name##_ru(From x) { return __rocke_rounded<To>(x, __rocke_up); }   \
  __ROCKE_DEVICE To name##_rz(From x) { return __rocke_rounded<To>(x, __rocke_to_zero); }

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
