// The math functions. Those that are no single instruction call the device library, as they do in ROCm. The emulator,
// which runs unoptimised code, computes those calls exactly; optimised code, which must link, gets our own library.
#pragma once

#include <hip/detail/keywords.h>

#ifndef __ROCKE_LIBRARY_LINKAGE
#define __ROCKE_LIBRARY_LINKAGE __ROCKE_DEVICE
#endif

#ifdef __OPTIMIZE__
#include <hip/detail/device_library.h>
#define __ROCKE_IN_LIBRARY(name, T, suffix, parameters, ...) \
  extern "C" __ROCKE_LIBRARY_LINKAGE T __ocml_##name##suffix parameters { return __rocke_library::name(__VA_ARGS__); }
#else
#define __ROCKE_IN_LIBRARY(name, T, suffix, parameters, ...) extern "C" __device__ T __ocml_##name##suffix parameters;
#endif

// Host code gets a declaration too, as a template so that the C library's own wins where it is included.
#define __ROCKE_FUNCTION(Result, name, parameters, ...)         \
  __ROCKE_DEVICE Result name parameters { return __VA_ARGS__; } \
  template <class = void>                                       \
  Result name parameters;

#define __ROCKE_OF_ONE(name, single, wide)                 \
  __ROCKE_FUNCTION(float, name##f, (float x), single(x))   \
  __ROCKE_FUNCTION(float, name, (float x), single(x))      \
  __ROCKE_FUNCTION(double, name, (double x), wide(x))      \
  template <class X, class = __rocke_if<__is_integral(X)>> \
  __ROCKE_DEVICE double name(X x) {                        \
    return wide(x);                                        \
  }                                                        \
  namespace std {                                          \
  using ::name;                                            \
  using ::name##f;                                         \
  }

#define __ROCKE_OF_TWO(name, single, wide)                                                  \
  __ROCKE_FUNCTION(float, name##f, (float x, float y), single(x, y))                        \
  __ROCKE_FUNCTION(float, name, (float x, float y), single(x, y))                           \
  __ROCKE_FUNCTION(double, name, (double x, double y), wide(x, y))                          \
  template <class X, class Y, class = __rocke_if<__is_arithmetic(X) && __is_arithmetic(Y)>> \
  __ROCKE_DEVICE double name(X x, Y y) {                                                    \
    return wide(x, y);                                                                      \
  }                                                                                         \
  namespace std {                                                                           \
  using ::name;                                                                             \
  using ::name##f;                                                                          \
  }

#define __ROCKE_INSTRUCTION(name, arity) __ROCKE_OF_##arity(name, __builtin_##name##f, __builtin_##name)

#define __ROCKE_LIBRARY(name)                           \
  __ROCKE_IN_LIBRARY(name, float, _f32, (float x), x)   \
  __ROCKE_IN_LIBRARY(name, double, _f64, (double x), x) \
  __ROCKE_OF_ONE(name, __ocml_##name##_f32, __ocml_##name##_f64)

#define __ROCKE_LIBRARY_OF_TWO(name)                                 \
  __ROCKE_IN_LIBRARY(name, float, _f32, (float x, float y), x, y)    \
  __ROCKE_IN_LIBRARY(name, double, _f64, (double x, double y), x, y) \
  __ROCKE_OF_TWO(name, __ocml_##name##_f32, __ocml_##name##_f64)

#define __ROCKE_TEST(name)                                      \
  __ROCKE_FUNCTION(bool, name, (float x), __builtin_##name(x))  \
  __ROCKE_FUNCTION(bool, name, (double x), __builtin_##name(x)) \
  namespace std {                                               \
  using ::name;                                                 \
  }

__ROCKE_INSTRUCTION(sqrt, ONE)
__ROCKE_INSTRUCTION(fabs, ONE)
__ROCKE_INSTRUCTION(floor, ONE)
__ROCKE_INSTRUCTION(ceil, ONE)
__ROCKE_INSTRUCTION(trunc, ONE)
__ROCKE_INSTRUCTION(round, ONE)
__ROCKE_INSTRUCTION(rint, ONE)
__ROCKE_INSTRUCTION(nearbyint, ONE)
__ROCKE_INSTRUCTION(fmin, TWO)
__ROCKE_INSTRUCTION(fmax, TWO)
__ROCKE_INSTRUCTION(fmod, TWO)
__ROCKE_INSTRUCTION(copysign, TWO)
__ROCKE_LIBRARY(exp)
__ROCKE_LIBRARY(exp2)
__ROCKE_LIBRARY(exp10)
__ROCKE_LIBRARY(expm1)
__ROCKE_LIBRARY(log)
__ROCKE_LIBRARY(log2)
__ROCKE_LIBRARY(log10)
__ROCKE_LIBRARY(log1p)
__ROCKE_LIBRARY(sin)
__ROCKE_LIBRARY(cos)
__ROCKE_LIBRARY(tan)
__ROCKE_LIBRARY(asin)
__ROCKE_LIBRARY(acos)
__ROCKE_LIBRARY(atan)
__ROCKE_LIBRARY(sinh)
__ROCKE_LIBRARY(cosh)
__ROCKE_LIBRARY(tanh)
__ROCKE_LIBRARY(asinh)
__ROCKE_LIBRARY(acosh)
__ROCKE_LIBRARY(atanh)
__ROCKE_LIBRARY(erf)
__ROCKE_LIBRARY(erfc)
__ROCKE_LIBRARY(rsqrt)
__ROCKE_LIBRARY(cbrt)
__ROCKE_LIBRARY(lgamma)
__ROCKE_LIBRARY(tgamma)
__ROCKE_LIBRARY_OF_TWO(remainder)
__ROCKE_LIBRARY_OF_TWO(pow)
__ROCKE_LIBRARY_OF_TWO(atan2)
__ROCKE_LIBRARY_OF_TWO(hypot)
__ROCKE_TEST(isnan)
__ROCKE_TEST(isinf)
__ROCKE_TEST(isfinite)
__ROCKE_TEST(signbit)
__ROCKE_TEST(isnormal)

__ROCKE_FUNCTION(float, fmaf, (float x, float y, float z), __builtin_fmaf(x, y, z))
__ROCKE_FUNCTION(float, fma, (float x, float y, float z), __builtin_fmaf(x, y, z))
__ROCKE_FUNCTION(double, fma, (double x, double y, double z), __builtin_fma(x, y, z))
__ROCKE_FUNCTION(float, ldexpf, (float x, int exponent), __builtin_ldexpf(x, exponent))
__ROCKE_FUNCTION(float, ldexp, (float x, int exponent), __builtin_ldexpf(x, exponent))
__ROCKE_FUNCTION(double, ldexp, (double x, int exponent), __builtin_ldexp(x, exponent))
__ROCKE_FUNCTION(float, frexpf, (float x, int* exponent), __builtin_frexpf(x, exponent))
__ROCKE_FUNCTION(double, frexp, (double x, int* exponent), __builtin_frexp(x, exponent))
__ROCKE_FUNCTION(float, frexp, (float x, int* exponent), __builtin_frexpf(x, exponent))
__ROCKE_FUNCTION(long, labs, (long x), __builtin_labs(x))
__ROCKE_FUNCTION(int, abs, (int x), __builtin_abs(x))
__ROCKE_FUNCTION(long, abs, (long x), __builtin_labs(x))
__ROCKE_FUNCTION(long long, abs, (long long x), __builtin_llabs(x))
__ROCKE_FUNCTION(long long, llabs, (long long x), __builtin_llabs(x))
__ROCKE_FUNCTION(float, abs, (float x), __builtin_fabsf(x))
__ROCKE_FUNCTION(double, abs, (double x), __builtin_fabs(x))
__ROCKE_DEVICE float pow(float x, int exponent) { return powf(x, exponent); }
template <class X, class Y, class Z, class = __rocke_if<__is_arithmetic(X) && __is_arithmetic(Y) && __is_arithmetic(Z)>>
__ROCKE_DEVICE double fma(X x, Y y, Z z) {
  return __builtin_fma(x, y, z);
}
namespace std {
using ::abs, ::fma, ::fmaf, ::ldexp, ::frexp;
}

// On the device, arguments of one type keep it, and those of two become doubles, as they do in clang's own header.
#define __ROCKE_EXTREME(name, sign)                                                                                \
  template <class X, class Y, class = __rocke_if<__is_same(X, Y) || (__is_arithmetic(X) && __is_arithmetic(Y))>>   \
  __ROCKE_DEVICE auto name(X x, Y y) {                                                                             \
    if constexpr (!__is_same(X, Y))                                                                                \
      return __builtin_f##name(x, y);                                                                              \
    else if constexpr (__is_same(X, float) || __is_same(X, double) || __is_same(X, int) || __is_same(X, unsigned)) \
      return __builtin_elementwise_##name(x, y);                                                                   \
    else                                                                                                           \
      return x sign y ? x : y;                                                                                     \
  }                                                                                                                \
  template <class X, class Y, class Both = decltype(+X() + +Y()), class = __rocke_if<__is_arithmetic(Both)>>       \
  Both name(X x, Y y) {                                                                                            \
    return __builtin_elementwise_##name(Both(x), Both(y));                                                         \
  }
__ROCKE_EXTREME(min, <)
__ROCKE_EXTREME(max, >)

__ROCKE_DEVICE float fdividef(float x, float y) { return x / y; }

// The fast forms, and those that name their rounding.
__ROCKE_DEVICE float __expf(float x) { return __builtin_amdgcn_exp2f(1.44269504f * x); }
__ROCKE_DEVICE float __exp10f(float x) { return __builtin_amdgcn_exp2f(3.32192809f * x); }
__ROCKE_DEVICE float __logf(float x) { return __builtin_logf(x); }
__ROCKE_DEVICE float __log2f(float x) { return __builtin_amdgcn_logf(x); }
__ROCKE_DEVICE float __log10f(float x) { return __builtin_log10f(x); }
__ROCKE_DEVICE float __sinf(float x) { return __builtin_sinf(x); }
__ROCKE_DEVICE float __cosf(float x) { return __builtin_cosf(x); }
__ROCKE_DEVICE float __tanf(float x) { return __sinf(x) / __cosf(x); }
__ROCKE_DEVICE void __sincosf(float x, float* sine, float* cosine) {
  *sine = __sinf(x);
  *cosine = __cosf(x);
}
__ROCKE_DEVICE float __powf(float x, float y) { return powf(x, y); }
__ROCKE_DEVICE float __fdividef(float x, float y) { return x / y; }
__ROCKE_DEVICE float __saturatef(float x) { return x < 0 ? 0 : x > 1 ? 1 : x; }
__ROCKE_DEVICE float __fadd_rn(float x, float y) { return x + y; }
__ROCKE_DEVICE float __fsub_rn(float x, float y) { return x - y; }
__ROCKE_DEVICE float __fmul_rn(float x, float y) { return x * y; }
__ROCKE_DEVICE float __fdiv_rn(float x, float y) { return x / y; }
__ROCKE_DEVICE float __fmaf_rn(float x, float y, float z) { return fmaf(x, y, z); }
__ROCKE_DEVICE double __dadd_rn(double x, double y) { return x + y; }
__ROCKE_DEVICE double __dmul_rn(double x, double y) { return x * y; }
__ROCKE_DEVICE double __dsub_rn(double x, double y) { return x - y; }
__ROCKE_DEVICE double __ddiv_rn(double x, double y) { return x / y; }
__ROCKE_DEVICE double __drcp_rn(double x) { return 1 / x; }
__ROCKE_DEVICE double __dsqrt_rn(double x) { return sqrt(x); }
__ROCKE_DEVICE double __fma_rn(double x, double y, double z) { return fma(x, y, z); }
__ROCKE_DEVICE float __frcp_rn(float x) { return 1 / x; }
__ROCKE_DEVICE float __fsqrt_rn(float x) { return sqrtf(x); }
__ROCKE_DEVICE float __frsqrt_rn(float x) { return rsqrtf(x); }

// <math.h> has these too, but costs four times as much to read as all of these headers.
#ifndef INFINITY
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define HUGE_VALF __builtin_inff()
#define HUGE_VAL __builtin_inf()
#endif
#ifndef M_PI
#define M_E 2.718281828459045
#define M_LOG2E 1.4426950408889634
#define M_LN2 0.6931471805599453
#define M_LN10 2.302585092994046
#define M_PI 3.141592653589793
#define M_PI_2 1.5707963267948966
#define M_PI_4 0.7853981633974483
#define M_1_PI 0.3183098861837907
#define M_2_PI 0.6366197723675814
#define M_2_SQRTPI 1.1283791670955126
#define M_SQRT2 1.4142135623730951
#define M_SQRT1_2 0.7071067811865476
#endif
