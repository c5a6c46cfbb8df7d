// half and half2.
#pragma once

#include <hip/detail/small_floats.h>

using __half = __rocke_small<_Float16>;
using __half2 = __rocke_pair<_Float16>;
using __half_raw = __rocke_raw<_Float16>;
using __half2_raw = __rocke_raw_pair<_Float16>;
using half = __half;
using half2 = __half2;

__ROCKE_SMALL_CONVERSIONS(half, __half, __half2)
__ROCKE_BOTH bool __hisinf(__half x) { return __builtin_isinf(float(x)); }

#ifdef __HIP__
// In ROCm these truncate on the way to an integer and round to nearest on the way back, whatever their names say.
#define __ROCKE_HALF_CASTS(name, Integer, rounding)                             \
  __ROCKE_DEVICE Integer __half2##name##rounding(__half x) { return float(x); } \
  __ROCKE_DEVICE __half __##name##2half##rounding(Integer x) { return x; }
#define __ROCKE_HALF_AND(name, Integer)  \
  __ROCKE_HALF_CASTS(name, Integer, _rn) \
  __ROCKE_HALF_CASTS(name, Integer, _rz) \
  __ROCKE_HALF_CASTS(name, Integer, _rd) \
  __ROCKE_HALF_CASTS(name, Integer, _ru)

__ROCKE_HALF_AND(short, short)
__ROCKE_HALF_AND(ushort, unsigned short)
__ROCKE_HALF_AND(int, int)
__ROCKE_HALF_AND(uint, unsigned)
__ROCKE_HALF_AND(ll, long long)
__ROCKE_HALF_AND(ull, unsigned long long)

__ROCKE_DEVICE __half __float2half_rz(float x) { return __rocke_rounded<_Float16>(x, __rocke_to_zero); }
__ROCKE_DEVICE __half __float2half_rd(float x) { return __rocke_rounded<_Float16>(x, __rocke_down); }
__ROCKE_DEVICE __half __float2half_ru(float x) { return __rocke_rounded<_Float16>(x, __rocke_up); }

#define __ROCKE_SATURATED(name, paired)                                                    \
  __ROCKE_DEVICE __half name##_sat(__half x, __half y) { return __saturatef(name(x, y)); } \
  __ROCKE_DEVICE __half2 paired##_sat(__half2 left, __half2 right) {                       \
    return {name##_sat(left.x, right.x), name##_sat(left.y, right.y)};                     \
  }

__ROCKE_SATURATED(__hadd, __hadd2)
__ROCKE_SATURATED(__hsub, __hsub2)
__ROCKE_SATURATED(__hmul, __hmul2)
__ROCKE_DEVICE __half __hfma_sat(__half x, __half y, __half z) { return __saturatef(__hfma(x, y, z)); }
__ROCKE_DEVICE __half2 __hfma2_sat(__half2 a, __half2 b, __half2 c) {
  return {__hfma_sat(a.x, b.x, c.x), __hfma_sat(a.y, b.y, c.y)};
}

__ROCKE_DEVICE __half __hmax_nan(__half x, __half y) {
  if (__hisnan(x)) return x;
  return __hisnan(y) ? y : __hmax(x, y);
}

__ROCKE_DEVICE __half __hmin_nan(__half x, __half y) {
  if (__hisnan(x)) return x;
  return __hisnan(y) ? y : __hmin(x, y);
}

__ROCKE_DEVICE __half2 __hisinf2(__half2 pair) { return {__hisinf(pair.x), __hisinf(pair.y)}; }

#define __ldca __ldg
#define __ldcg __ldg
#define __ldcs __ldg
#endif
