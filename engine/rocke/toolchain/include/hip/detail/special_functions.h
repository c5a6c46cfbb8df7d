// The rarer math functions, made from the common ones. They compute in double, for a float too.
#pragma once

#include <hip/detail/bessel.h>
#include <hip/detail/math.h>
#include <hip/detail/numbers.h>

namespace __rocke_special {

using namespace __rocke_numbers;

// exp(x * x) erfc(x). For a large x one factor would overflow, so there it is a continued fraction.
__ROCKE_DEVICE double erfcx(double x) {
  if (!(x > 5)) return exp(x * x) * erfc(x);
  double denominator = x;
  for (int k = 20; k > 0; --k) denominator = x + 0.5 * k / denominator;
  return 1 / (kRootPi * denominator);
}

// Of y from 0 to 1, by Newton's method on the logarithm, which keeps the precision of a tiny y.
__ROCKE_DEVICE double tail_erfcinv(double y) {
  if (!(y > 0)) return y == 0 ? kInfinity : kNan;
  const double wanted = log(y);
  double x = sqrt(-wanted);
  for (int step = 0; step < 7; ++step) {
    const double scaled = erfcx(x);
    x += (log(scaled) - x * x - wanted) * scaled * (kRootPi / 2);
  }
  return x;
}

// By Newton's method.
__ROCKE_DEVICE double erfinv(double y) {
  if (!(fabs(y) < 0.5)) return copysign(tail_erfcinv(1 - fabs(y)), y);
  double x = y;
  for (int step = 0; step < 5; ++step) x -= (erf(x) - y) * exp(x * x) * (kRootPi / 2);
  return copysign(x, y);
}

__ROCKE_DEVICE double erfcinv(double y) { return y < 0.5 ? tail_erfcinv(y) : erfinv(1 - y); }
__ROCKE_DEVICE double normcdf(double x) { return 0.5 * erfc(-kRootTwo / 2 * x); }
__ROCKE_DEVICE double normcdfinv(double p) { return -kRootTwo * erfcinv(2 * p); }
__ROCKE_DEVICE double rcbrt(double x) { return 1 / cbrt(x); }

__ROCKE_DEVICE double sinpi(double x) {
  const double whole = rint(x);
  if (x == whole) return x * 0;  // a zero with the sign of x, or a NaN for an infinity
  const double sine = sin(kPi * (x - whole));
  return fmod(whole, 2.0) == 0 ? sine : -sine;
}

__ROCKE_DEVICE double cospi(double x) {
  const double whole = rint(x);
  const double cosine = sin(kPi * (0.5 - fabs(x - whole)));
  return fmod(whole, 2.0) == 0 ? cosine : 0 - cosine;  // a zero stays positive
}

__ROCKE_DEVICE double logb(double x) {
  if (x == 0) return -kInfinity;
  if (!isfinite(x)) return x * x;
  int exponent;
  frexp(x, &exponent);
  return exponent - 1;
}

template <class Bits, class T>
__ROCKE_DEVICE T next_after(T from, T toward) {
  if (from == toward) return toward;
  if (isnan(from) || isnan(toward)) return from + toward;
  if (from == 0) return copysign(__builtin_bit_cast(T, Bits(1)), toward);
  const bool is_away_from_zero = (from < toward) == (from > 0);
  return __builtin_bit_cast(T, __builtin_bit_cast(Bits, from) + (is_away_from_zero ? 1 : -1));
}

template <class T>
__ROCKE_DEVICE T modf(T x, T* whole) {
  *whole = trunc(x);
  return copysign(isinf(x) ? T(0) : x - *whole, x);
}

// C asks only for the low bits of the quotient.
__ROCKE_DEVICE double remquo(double x, double y, int* quotient) {
  constexpr int kModulus = 128;
  const double rest = remainder(x, y);
  const double turns = rint((fmod(x, kModulus * y) - rest) / y);
  *quotient = isfinite(turns) ? int(turns) % kModulus : 0;
  return rest;
}

template <class T>
__ROCKE_DEVICE double norm(int count, const T* values) {
  double length = 0;
  for (int index = 0; index < count; ++index) length = hypot(length, double(values[index]));
  return length;
}

}  // namespace __rocke_special

// `name`f is for float, and `name` for double.
#define __ROCKE_SPECIAL(name)                                           \
  __ROCKE_FUNCTION(float, name##f, (float x), __rocke_special::name(x)) \
  __ROCKE_FUNCTION(double, name, (double x), __rocke_special::name(x))

#define __ROCKE_WITH_ORDER(name)                                                          \
  __ROCKE_FUNCTION(float, name##f, (int order, float x), __rocke_special::name(order, x)) \
  __ROCKE_FUNCTION(double, name, (int order, double x), __rocke_special::name(order, x))

__ROCKE_SPECIAL(erfcx)
__ROCKE_SPECIAL(erfinv)
__ROCKE_SPECIAL(erfcinv)
__ROCKE_SPECIAL(normcdf)
__ROCKE_SPECIAL(normcdfinv)
__ROCKE_SPECIAL(rcbrt)
__ROCKE_SPECIAL(sinpi)
__ROCKE_SPECIAL(cospi)
__ROCKE_SPECIAL(j0)
__ROCKE_SPECIAL(j1)
__ROCKE_SPECIAL(y0)
__ROCKE_SPECIAL(y1)
__ROCKE_SPECIAL(cyl_bessel_i0)
__ROCKE_SPECIAL(cyl_bessel_i1)
__ROCKE_WITH_ORDER(jn)
__ROCKE_WITH_ORDER(yn)
__ROCKE_OF_ONE(logb, __rocke_special::logb, __rocke_special::logb)
__ROCKE_OF_TWO(nextafter, __rocke_special::next_after<int>, (__rocke_special::next_after<long, double>))

// Those of C++, whose overloads for float have the plain name too. `f` is the suffix of a name.
#define __ROCKE_STANDARD(T, f)                                                                             \
  __ROCKE_FUNCTION(T, fdim##f, (T x, T y), x <= y ? 0 : x - y)                                             \
  __ROCKE_FUNCTION(T, modf##f, (T x, T * whole), __rocke_special::modf(x, whole))                          \
  __ROCKE_FUNCTION(T, remquo##f, (T x, T y, int* quotient), __rocke_special::remquo(x, y, quotient))       \
  __ROCKE_FUNCTION(T, scalbn##f, (T x, int by), ldexp(x, by))                                              \
  __ROCKE_FUNCTION(T, scalbln##f, (T x, long by), ldexp(x, int(max(min(by, 9999l), -9999l))))              \
  __ROCKE_FUNCTION(int, ilogb##f, (T x), x == 0 ? INT_MIN : !isfinite(x) ? INT_MAX : int(logb(x)))         \
  __ROCKE_FUNCTION(long, lrint##f, (T x), rint(x))                                                         \
  __ROCKE_FUNCTION(long, lround##f, (T x), round(x))                                                       \
  __ROCKE_FUNCTION(long long, llrint##f, (T x), rint(x))                                                   \
  __ROCKE_FUNCTION(long long, llround##f, (T x), round(x))                                                 \
  namespace std {                                                                                          \
  using ::fdim##f, ::modf##f, ::remquo##f, ::scalbn##f, ::scalbln##f, ::ilogb##f, ::lrint##f, ::lround##f; \
  using ::llrint##f, ::llround##f;                                                                         \
  }

// The rest, which need no such overload. The numbers of `fpclassify` are those of glibc.
#define __ROCKE_OF_HIP(T, f)                                                                                 \
  __ROCKE_DEVICE void sincos##f(T x, T* sine, T* cosine) {                                                   \
    *sine = sin(x);                                                                                          \
    *cosine = cos(x);                                                                                        \
  }                                                                                                          \
  __ROCKE_DEVICE void sincospi##f(T x, T* sine, T* cosine) {                                                 \
    *sine = sinpi(x);                                                                                        \
    *cosine = cospi(x);                                                                                      \
  }                                                                                                          \
  __ROCKE_DEVICE T powi##f(T x, int exponent) { return pow(double(x), double(exponent)); }                   \
  __ROCKE_DEVICE T rhypot##f(T x, T y) { return 1 / hypot(double(x), double(y)); }                           \
  __ROCKE_DEVICE T norm##f(int count, const T* values) { return __rocke_special::norm(count, values); }      \
  __ROCKE_DEVICE T rnorm##f(int count, const T* values) { return 1 / __rocke_special::norm(count, values); } \
  __ROCKE_DEVICE T norm3d##f(T x, T y, T z) { return hypot(hypot(x, y), z); }                                \
  __ROCKE_DEVICE T norm4d##f(T x, T y, T z, T w) { return hypot(hypot(x, y), hypot(z, w)); }                 \
  __ROCKE_DEVICE T rnorm3d##f(T x, T y, T z) { return 1 / norm3d##f(x, y, z); }                              \
  __ROCKE_DEVICE T rnorm4d##f(T x, T y, T z, T w) { return 1 / norm4d##f(x, y, z, w); }                      \
  __ROCKE_FUNCTION(T, nan##f, (const char*), __builtin_nan##f(""))                                           \
  __ROCKE_FUNCTION(bool, isgreater, (T x, T y), __builtin_isgreater(x, y))                                   \
  __ROCKE_FUNCTION(bool, isgreaterequal, (T x, T y), __builtin_isgreaterequal(x, y))                         \
  __ROCKE_FUNCTION(bool, isless, (T x, T y), __builtin_isless(x, y))                                         \
  __ROCKE_FUNCTION(bool, islessequal, (T x, T y), __builtin_islessequal(x, y))                               \
  __ROCKE_FUNCTION(bool, islessgreater, (T x, T y), __builtin_islessgreater(x, y))                           \
  __ROCKE_FUNCTION(bool, isunordered, (T x, T y), __builtin_isunordered(x, y))                               \
  __ROCKE_FUNCTION(int, fpclassify, (T x), __builtin_fpclassify(0, 1, 4, 3, 2, x))                           \
  __ROCKE_DEVICE bool __finite##f(T x) { return isfinite(x); }                                               \
  __ROCKE_DEVICE bool __isinf##f(T x) { return isinf(x); }                                                   \
  __ROCKE_DEVICE bool __isnan##f(T x) { return isnan(x); }                                                   \
  __ROCKE_DEVICE bool __signbit##f(T x) { return signbit(x); }

__ROCKE_STANDARD(float, f)
__ROCKE_STANDARD(float, )
__ROCKE_STANDARD(double, )
__ROCKE_OF_HIP(float, f)
__ROCKE_OF_HIP(double, )

namespace std {
using ::fpclassify, ::isgreater, ::isgreaterequal, ::isless, ::islessequal, ::islessgreater, ::isunordered;
}
