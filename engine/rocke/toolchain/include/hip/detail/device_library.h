// Stands in for ROCm's math library, so that optimised code links: argument reduction and a series, in plain C++.
// The loops unroll and their coefficients fold. It is not AMD's code, so neither its bits nor its registers are theirs.
#pragma once

#include <hip/detail/keywords.h>
#include <hip/detail/numbers.h>

namespace __rocke_library {

using namespace __rocke_numbers;

#define __ROCKE_GENERIC \
  template <class T>    \
  __ROCKE_DEVICE T

__ROCKE_GENERIC magnitude(T x) { return __builtin_elementwise_abs(x); }
__ROCKE_GENERIC root(T x) { return __builtin_elementwise_sqrt(x); }
__ROCKE_GENERIC signed_like(T x, T sign) { return __builtin_elementwise_copysign(x, sign); }

// 1 + x ratio(1) (1 + x ratio(2) (1 + ...)), with as many terms as a float or a double needs.
template <int kSingle, int kDouble, class T, class Ratio>
__ROCKE_DEVICE T series(T x, Ratio ratio) {
  T sum = 1;
#pragma unroll
  for (int k = sizeof(T) == 4 ? kSingle : kDouble; k > 0; --k) sum = 1 + x * T(ratio(double(k))) * sum;
  return sum;
}

// For |x| below 1/2.
__ROCKE_GENERIC small_expm1(T x) {
  return x * series<7, 14>(x, [](double k) { return 1 / (k + 1); });
}

// atanh(x) / x if `square` is x * x, and atan(x) / x if it is the negative, for |x| below 1/5.
__ROCKE_GENERIC odd_series(T square) {
  return series<5, 11>(square, [](double k) { return (2 * k - 1) / (2 * k + 1); });
}

__ROCKE_DEVICE float exp(float x) { return __builtin_expf(x); }
__ROCKE_DEVICE float exp2(float x) { return __builtin_exp2f(x); }
__ROCKE_DEVICE float exp10(float x) { return __builtin_exp10f(x); }
__ROCKE_DEVICE float log(float x) { return __builtin_logf(x); }
__ROCKE_DEVICE float log2(float x) { return __builtin_log2f(x); }
__ROCKE_DEVICE float log10(float x) { return __builtin_log10f(x); }

__ROCKE_DEVICE double exp2(double x) {
  const double whole = __builtin_rint(x);
  if (!(magnitude(x) < 1100)) return x < 0 ? 0 : x * kInfinity;
  return __builtin_ldexp(1 + small_expm1((x - whole) * kLn2), int(whole));
}

__ROCKE_DEVICE double exp(double x) { return exp2(x * (1 / kLn2)); }
__ROCKE_DEVICE double exp10(double x) { return exp2(x * (kLn10 / kLn2)); }

__ROCKE_DEVICE double log2(double x) {
  if (x == 0) return -kInfinity;
  if (!(x > 0 && x < kInfinity)) return x < 0 ? kNan : x;
  int exponent;
  double fraction = __builtin_frexp(x, &exponent);
  if (fraction < 0.7071) {  // the series needs it near 1
    fraction *= 2;
    --exponent;
  }
  const double ratio = (fraction - 1) / (fraction + 1);
  return exponent + 2 / kLn2 * ratio * odd_series(ratio * ratio);
}

__ROCKE_DEVICE double log(double x) { return log2(x) * kLn2; }
__ROCKE_DEVICE double log10(double x) { return log2(x) * (kLn2 / kLn10); }

__ROCKE_GENERIC expm1(T x) { return magnitude(x) < T(0.5) ? small_expm1(x) : exp(x) - 1; }

__ROCKE_GENERIC log1p(T x) {
  const T ratio = x / (2 + x);
  return magnitude(x) < T(0.25) ? 2 * ratio * odd_series(ratio * ratio) : log(1 + x);
}

// The sine of x plus some quarter turns. Pi / 2 is subtracted in two parts, which serves up to about 1e15.
__ROCKE_GENERIC sine(T x, int quarters) {
  constexpr double kRestOfHalfPi = 6.123233995736766e-17;
  const double turns = __builtin_rint(x * (2 / kPi));
  const T rest = __builtin_fma(-turns, kRestOfHalfPi, __builtin_fma(-turns, kPi / 2, x));
  const int quadrant = quarters + int(turns - 4 * __builtin_floor(turns / 4));
  const T even = series<5, 9>(-rest * rest, [](double k) { return 1 / (2 * k * (2 * k - 1)); });
  const T odd = rest * series<4, 8>(-rest * rest, [](double k) { return 1 / (2 * k * (2 * k + 1)); });
  if (!__builtin_isfinite(x)) return kNan;
  const T size = (quadrant & 1) ? even : odd;
  return size * ((quadrant & 2) ? -1 : 1);
}

__ROCKE_GENERIC sin(T x) { return sine(x, 0); }
__ROCKE_GENERIC cos(T x) { return sine(x, 1); }
__ROCKE_GENERIC tan(T x) { return sine(x, 0) / sine(x, 1); }

__ROCKE_GENERIC atan(T x) {
  const bool steep = magnitude(x) > 1;
  T slope = steep ? 1 / x : x;
  for (int halving = 0; halving < 2; ++halving) slope /= 1 + root(1 + slope * slope);
  const T angle = 4 * slope * odd_series(-slope * slope);
  return steep ? signed_like(T(kPi / 2), x) - angle : angle;
}

__ROCKE_GENERIC atan2(T y, T x) {
  const T diagonal = y == 0 ? 0 : kPi / 4;  // two zeros or two infinities have no quotient
  const T angle = magnitude(x) == magnitude(y) ? diagonal : atan(magnitude(y / x));
  return signed_like(__builtin_signbit(x) ? T(kPi) - angle : angle, y);
}

__ROCKE_GENERIC asin(T x) { return atan2(x, root((1 - x) * (1 + x))); }
__ROCKE_GENERIC acos(T x) { return atan2(root((1 - x) * (1 + x)), x); }
__ROCKE_GENERIC sinh(T x) { return (expm1(x) - expm1(-x)) / 2; }
__ROCKE_GENERIC cosh(T x) { return (exp(x) + exp(-x)) / 2; }

__ROCKE_GENERIC tanh(T x) {
  const T less = expm1(-2 * magnitude(x));
  return signed_like(less / (2 + less), x);
}

__ROCKE_GENERIC asinh(T x) {
  const T size = magnitude(x);
  return signed_like(size > T(1e9) ? log(size) + T(kLn2) : log1p(size + x * x / (1 + root(1 + x * x))), x);
}

__ROCKE_GENERIC acosh(T x) { return x > T(1e9) ? log(x) + T(kLn2) : log1p(x - 1 + root(x - 1) * root(x + 1)); }
__ROCKE_GENERIC atanh(T x) { return (log1p(x) - log1p(-x)) / 2; }

// For |x| below 3/2.
__ROCKE_GENERIC small_erf(T x) {
  return T(2 / kRootPi) * x * exp(-x * x) * series<14, 24>(2 * x * x, [](double k) { return 1 / (2 * k + 1); });
}

// From 3/2 on, by a continued fraction.
__ROCKE_GENERIC large_erfc(T x) {
  T denominator = x;
#pragma nounroll
  for (int k = sizeof(T) == 4 ? 24 : 100; k > 0; --k) denominator = x + T(0.5) * k / denominator;
  return exp(-x * x) / (T(kRootPi) * denominator);
}

__ROCKE_GENERIC erf(T x) { return magnitude(x) < T(1.5) ? small_erf(x) : signed_like(1 - large_erfc(magnitude(x)), x); }
__ROCKE_GENERIC erfc(T x) { return x < T(1.5) ? 1 - erf(x) : large_erfc(x); }

__ROCKE_DEVICE float rsqrt(float x) { return __builtin_amdgcn_rsqf(x); }
__ROCKE_DEVICE double rsqrt(double x) { return 1 / root(x); }

__ROCKE_GENERIC cbrt(T x) {
  const T near = signed_like(exp2(log2(magnitude(x)) / 3), x);
  return x == 0 || !__builtin_isfinite(x) ? x : near + (x / (near * near) - near) / 3;
}

__ROCKE_GENERIC hypot(T x, T y) {
  x = magnitude(x);
  y = magnitude(y);
  const T larger = x > y ? x : y;
  const T smaller = x > y ? y : x;
  const T ratio = x == y ? 1 : smaller / larger;
  return x == kInfinity || y == kInfinity ? T(kInfinity) : larger * root(1 + ratio * ratio);
}

// In double for both types. A small whole exponent is multiplied out, so that pow(10, 2) is 100.
__ROCKE_GENERIC pow(T x, T y) {
  const bool is_whole = __builtin_trunc(y) == y;
  if (is_whole && magnitude(y) <= 64) {
    double product = 1;
    double square = x;
    for (int bits = magnitude(y); bits; bits >>= 1) {
      product *= (bits & 1) ? square : 1;
      square *= square;
    }
    return y < 0 ? 1 / product : product;
  }
  if (x < 0 && x > -kInfinity && !is_whole) return kNan;
  const T size = magnitude(x) == 1 ? 1 : exp2(y * log2(double(magnitude(x))));
  const bool is_odd = is_whole && __builtin_trunc(y / 2) != y / 2;
  return is_odd ? signed_like(size, x) : size;
}

// Of a positive x: Stirling's series, once x has been raised to 10.
__ROCKE_DEVICE double positive_lgamma(double x) {
  constexpr double kLogOfRootTwoPi = 0.9189385332046728;
  double product = 1;
  for (; x < 10; ++x) product *= x;
  const double s = 1 / (x * x);
  const double tail = 1 / 12. - s * (1 / 360. - s * (1 / 1260. - s * (1 / 1680. - s * (1 / 1188. - s * 691 / 360360))));
  return x == kInfinity ? x : (x - 0.5) * log(x) - x + kLogOfRootTwoPi + tail / x - log(product);
}

// sin(pi x) / pi, which relates the gamma of x to that of 1 - x.
__ROCKE_DEVICE double reflection(double x) {
  const double whole = __builtin_rint(x);
  return sin(kPi * (x - whole)) / (__builtin_trunc(whole / 2) == whole / 2 ? kPi : -kPi);
}

__ROCKE_GENERIC lgamma(T x) {
  if (x == 1 || x == 2 || x == -kInfinity) return x < 0 ? kInfinity : 0;
  return x > 0 ? positive_lgamma(x) : -log(magnitude(reflection(x))) - positive_lgamma(1.0 - x);
}

__ROCKE_GENERIC tgamma(T x) {
  if (x <= 0 && __builtin_trunc(x) == x) return x == 0 ? 1 / x : T(kNan);
  const double gamma = x > 0 ? exp(positive_lgamma(x)) : exp(-positive_lgamma(1.0 - x)) / reflection(x);
  return __builtin_trunc(x) == x ? __builtin_rint(gamma) : gamma;
}

// Exact, as long as x / y is below 2**53.
__ROCKE_GENERIC remainder(T x, T y) {
  if (magnitude(y) == kInfinity && __builtin_isfinite(x)) return x;
  const double rest = __builtin_fma(-__builtin_rint(double(x) / y), y, x);
  return rest == 0 ? signed_like(T(0), x) : T(rest);
}

}  // namespace __rocke_library
