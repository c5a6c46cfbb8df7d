// The rarer math functions, made from the common ones. They compute in double, for a float too.
#pragma once

#include <hip/detail/math.h>

namespace __rocke_special {

constexpr double kPi = 3.141592653589793, kRootPi = 1.772453850905516, kInfinity = __builtin_inf();
constexpr double kNan = __builtin_nan(""), kEuler = 0.5772156649015329;

__ROCKE_DEVICE double erfcx(double x) {
  if (!(x > 5)) return exp(x * x) * erfc(x);
  double denominator = x;
  for (int k = 20; k > 0; --k) denominator = x + 0.5 * k / denominator;
  return 1 / (kRootPi * denominator);
}

// Of y from 0 to 1, by Newton's method on the logarithm.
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

__ROCKE_DEVICE double erfinv(double y) {
  if (!(fabs(y) < 0.5)) return copysign(tail_erfcinv(1 - fabs(y)), y);
  double x = y;
  for (int step = 0; step < 5; ++step) x -= (erf(x) - y) * exp(x * x) * (kRootPi / 2);
  return copysign(x, y);
}

__ROCKE_DEVICE double erfcinv(double y) { return y < 0.5 ? tail_erfcinv(y) : erfinv(1 - y); }
__ROCKE_DEVICE double normcdf(double x) { return 0.5 * erfc(-0.7071067811865476 * x); }
__ROCKE_DEVICE double normcdfinv(double p) { return -1.4142135623730951 * erfcinv(2 * p); }
__ROCKE_DEVICE double rcbrt(double x) { return 1 / cbrt(x); }

__ROCKE_DEVICE double sinpi(double x) {
  const double whole = rint(x), sine = sin(kPi * (x - whole));
  return x == whole ? x * 0 : fmod(whole, 2.0) == 0 ? sine : -sine;
}

__ROCKE_DEVICE double cospi(double x) {
  const double whole = rint(x), cosine = sin(kPi * (0.5 - fabs(x - whole)));
  return fmod(whole, 2.0) == 0 ? cosine : 0 - cosine;
}

__ROCKE_DEVICE double logb(double x) {
  if (x == 0 || !isfinite(x)) return x == 0 ? -kInfinity : x * x;
  int exponent;
  frexp(x, &exponent);
  return exponent - 1;
}

__ROCKE_DEVICE double modified_bessel(int order, double x) {
  if (!isfinite(x)) return order ? x : x * x;
  double term = order ? x / 2 : 1, sum = term;
  for (int k = 1; fabs(term) > 1e-17 * fabs(sum); ++k) sum += term *= x * x / (4.0 * k * (k + order));
  return sum;
}

struct Bessel {
  double j, y;
};

// For orders 0 and 1 at large x, by Hankel's expansion.
__ROCKE_DEVICE Bessel far_bessel(int order, double x) {
  double even = 1, odd = 0, term = 1;
  for (int k = 1; k < 12; ++k) {
    term *= (4 * order * order - (2 * k - 1) * (2 * k - 1)) / (8 * k * x) * (k & 1 ? 1 : -1);
    (k & 1 ? odd : even) += term;
  }
  const double sum = sin(x) + cos(x), difference = sin(x) - cos(x), scale = 1 / sqrt(kPi * x);
  const double cosine = order ? difference : sum, sine = order ? -sum : difference;
  return {scale * (even * cosine - odd * sine), scale * (even * sine + odd * cosine)};
}

// Of both kinds, for an order and an x that are not negative.
__ROCKE_DEVICE Bessel bessel(int order, double x) {
  if (x == 0) return {double(order == 0), -kInfinity};
  if (!isfinite(x)) return {1 / x, 1 / x};
  Bessel zeroth, first;
  double wanted = 0;
  const bool is_far = x > 100 && x > order;
  if (is_far) {
    zeroth = far_bessel(0, x), first = far_bessel(1, x);
  } else {
    // Miller's recurrence gives every J but for a factor, and Neumann's series give Y from those.
    double above = 0, current = 1, total = 0, even_sum = 0, odd_sum = 0;
    for (int n = 2 * (int(fmax(x, double(order))) + 20); n > 0; --n) {
      const double below = 2 * n / x * current - above, sign = n & 2 ? -1 : 1;
      if (n == order) wanted = current;
      if (n % 2 == 0) total += 2 * current, even_sum += sign * current / n, odd_sum += sign * (below - above) / n;
      const double shrink = 1 / fmax(fabs(below), 1.0);
      above = current * shrink, current = below * shrink;
      wanted *= shrink, total *= shrink, even_sum *= shrink, odd_sum *= shrink;
    }
    total += current;
    const double j0 = current / total, j1 = above / total, logarithm = log(x / 2) + kEuler;
    zeroth = {j0, 2 / kPi * (logarithm * j0 - 4 * even_sum / total)};
    first = {j1, 2 / kPi * (logarithm * j1 - j0 / x + 2 * odd_sum / total)};
    wanted = order ? wanted / total : j0;
  }
  for (int n = 1; n <= order; ++n) {
    const Bessel next = {2 * n / x * first.j - zeroth.j, isinf(first.y) ? first.y : 2 * n / x * first.y - zeroth.y};
    zeroth = first, first = next;
  }
  return {is_far ? zeroth.j : wanted, zeroth.y};
}

__ROCKE_DEVICE double jn(int n, double x) { return bessel(abs(n), fabs(x)).j * (n & 1 && (n < 0) != (x < 0) ? -1 : 1); }
__ROCKE_DEVICE double yn(int n, double x) { return x < 0 ? kNan : bessel(abs(n), x).y * (n & 1 && n < 0 ? -1 : 1); }
__ROCKE_DEVICE double j0(double x) { return jn(0, x); }
__ROCKE_DEVICE double j1(double x) { return jn(1, x); }
__ROCKE_DEVICE double y0(double x) { return yn(0, x); }
__ROCKE_DEVICE double y1(double x) { return yn(1, x); }
__ROCKE_DEVICE double cyl_bessel_i0(double x) { return modified_bessel(0, x); }
__ROCKE_DEVICE double cyl_bessel_i1(double x) { return modified_bessel(1, x); }

template <class Bits, class T>
__ROCKE_DEVICE T next_after(T x, T y) {
  if (x == y || x != x || y != y) return x == y ? y : x + y;
  if (x == 0) return copysign(__builtin_bit_cast(T, Bits(1)), y);
  return __builtin_bit_cast(T, __builtin_bit_cast(Bits, x) + ((x < y) == (x > 0) ? 1 : -1));
}

__ROCKE_DEVICE double remquo(double x, double y, int* quotient) {
  const double rest = remainder(x, y), turns = rint((fmod(x, 128 * y) - rest) / y);
  *quotient = isfinite(turns) ? int(turns) % 128 : 0;
  return rest;
}

template <class T>
__ROCKE_DEVICE double norm(int count, const T* values) {
  double length = 0;
  for (int index = 0; index < count; ++index) length = hypot(length, double(values[index]));
  return length;
}

}  // namespace __rocke_special

// `name` for double and `name`f for float. The result and the parameters spell either type as `T`.
#define __ROCKE_FOR_BOTH(define, name) define(float, name##f, name) define(double, name, name)

#define __ROCKE_SPECIAL(T, name, plain) __ROCKE_FUNCTION(T, name, (T x), __rocke_special::plain(x))
#define __ROCKE_WITH_ORDER(T, name, plain) __ROCKE_FUNCTION(T, name, (int n, T x), __rocke_special::plain(n, x))

// clang-format off
__ROCKE_FOR_BOTH(__ROCKE_SPECIAL, erfcx) __ROCKE_FOR_BOTH(__ROCKE_SPECIAL, erfinv)
__ROCKE_FOR_BOTH(__ROCKE_SPECIAL, erfcinv) __ROCKE_FOR_BOTH(__ROCKE_SPECIAL, normcdf)
__ROCKE_FOR_BOTH(__ROCKE_SPECIAL, normcdfinv) __ROCKE_FOR_BOTH(__ROCKE_SPECIAL, rcbrt)
__ROCKE_FOR_BOTH(__ROCKE_SPECIAL, sinpi) __ROCKE_FOR_BOTH(__ROCKE_SPECIAL, cospi)
__ROCKE_FOR_BOTH(__ROCKE_SPECIAL, j0) __ROCKE_FOR_BOTH(__ROCKE_SPECIAL, j1)
__ROCKE_FOR_BOTH(__ROCKE_SPECIAL, y0) __ROCKE_FOR_BOTH(__ROCKE_SPECIAL, y1)
__ROCKE_FOR_BOTH(__ROCKE_SPECIAL, cyl_bessel_i0) __ROCKE_FOR_BOTH(__ROCKE_SPECIAL, cyl_bessel_i1)
__ROCKE_FOR_BOTH(__ROCKE_WITH_ORDER, jn) __ROCKE_FOR_BOTH(__ROCKE_WITH_ORDER, yn)
__ROCKE_OF_ONE(logb, __rocke_special::logb, __rocke_special::logb)
__ROCKE_OF_TWO(nextafter, __rocke_special::next_after<int>, (__rocke_special::next_after<long, double>))
// clang-format on

// Those of C++, whose overloads for float have the plain name too. `f` is the suffix of a name.
#define __ROCKE_STANDARD(T, f)                                                                              \
  __ROCKE_FUNCTION(T, fdim##f, (T x, T y), x <= y ? 0 : x - y)                                              \
  __ROCKE_FUNCTION(T, modf##f, (T x, T * whole), copysign(isinf(*whole = trunc(x)) ? T(0) : x - *whole, x)) \
  __ROCKE_FUNCTION(T, remquo##f, (T x, T y, int* quotient), __rocke_special::remquo(x, y, quotient))        \
  __ROCKE_FUNCTION(T, scalbn##f, (T x, int by), ldexp(x, by))                                               \
  __ROCKE_FUNCTION(T, scalbln##f, (T x, long by), ldexp(x, int(max(min(by, 9999l), -9999l))))               \
  __ROCKE_FUNCTION(int, ilogb##f, (T x), x == 0 ? INT_MIN : !isfinite(x) ? INT_MAX : int(logb(x)))          \
  __ROCKE_FUNCTION(long, lrint##f, (T x), rint(x))                                                          \
  __ROCKE_FUNCTION(long, lround##f, (T x), round(x))                                                        \
  __ROCKE_FUNCTION(long long, llrint##f, (T x), rint(x))                                                    \
  __ROCKE_FUNCTION(long long, llround##f, (T x), round(x))                                                  \
  namespace std {                                                                                           \
  using ::fdim##f, ::modf##f, ::remquo##f, ::scalbn##f, ::scalbln##f, ::ilogb##f, ::lrint##f, ::lround##f;  \
  using ::llrint##f, ::llround##f;                                                                          \
  }

#define __ROCKE_OF_HIP(T, f)                                                                                 \
  __ROCKE_DEVICE void sincos##f(T x, T* sine, T* cosine) { *sine = sin(x), *cosine = cos(x); }               \
  __ROCKE_DEVICE void sincospi##f(T x, T* sine, T* cosine) { *sine = sinpi(x), *cosine = cospi(x); }         \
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

    // clang-format off
__ROCKE_STANDARD(float, f) __ROCKE_STANDARD(float, ) __ROCKE_STANDARD(double, )
__ROCKE_OF_HIP(float, f) __ROCKE_OF_HIP(double, )
    // clang-format on

    namespace std {
  using ::fpclassify, ::isgreater, ::isgreaterequal, ::isless, ::islessequal, ::islessgreater, ::isunordered;
}
