// The Bessel functions J, Y and I, of whole orders, in double.
#pragma once

#include <hip/detail/math.h>
#include <hip/detail/numbers.h>

namespace __rocke_special {

using namespace __rocke_numbers;

// I of order 0 or 1, by its power series. All terms have one sign, so nothing cancels.
__ROCKE_DEVICE double modified_bessel(int order, double x) {
  if (!isfinite(x)) return order ? x : x * x;
  double term = order ? x / 2 : 1;
  double sum = term;
  for (int k = 1; fabs(term) > 1e-17 * fabs(sum); ++k) {
    term *= x * x / (4.0 * k * (k + order));
    sum += term;
  }
  return sum;
}

// J and Y of one order.
struct Bessel {
  double j, y;
};

// Of order 0 or 1 at large x, by Hankel's expansion.
__ROCKE_DEVICE Bessel hankel_bessel(int order, double x) {
  double even_terms = 1;
  double odd_terms = 0;
  double term = 1;
  for (int k = 1; k < 12; ++k) {
    const double ratio = (4 * order * order - (2 * k - 1) * (2 * k - 1)) / (8 * k * x);
    if (k % 2) {
      term *= ratio;
      odd_terms += term;
    } else {
      term *= -ratio;
      even_terms += term;
    }
  }
  // The phase is x less an odd multiple of pi / 4, and to subtract that from a large x would lose its low bits.
  const double sum = sin(x) + cos(x);
  const double difference = sin(x) - cos(x);
  const double cosine = order ? difference : sum;
  const double sine = order ? -sum : difference;
  const double scale = 1 / sqrt(kPi * x);
  return {scale * (even_terms * cosine - odd_terms * sine), scale * (even_terms * sine + odd_terms * cosine)};
}

// From orders 0 and 1 up to another. For J this is stable only while the order is below x.
__ROCKE_DEVICE Bessel raised_bessel(Bessel current, Bessel above, int order, double x) {
  for (int n = 1; n <= order; ++n) {
    const double j = 2 * n / x * above.j - current.j;
    const double y = isinf(above.y) ? above.y : 2 * n / x * above.y - current.y;
    current = above;
    above = {j, y};
  }
  return current;
}

// Miller's recurrence runs down from a far higher order, and gives every J but for a common factor. That is found from
// J0 + 2 J2 + 2 J4 + ... = 1. Neumann's series then give Y0 and Y1 from the same values.
__ROCKE_DEVICE Bessel miller_bessel(int order, double x) {
  double above = 0;
  double current = 1;
  double wanted = 0;
  double factor = 0;
  double y0_series = 0;
  double y1_series = 0;
  const int highest = 2 * (int(fmax(x, double(order))) + 20);
  for (int n = highest; n > 0; --n) {
    const double below = 2 * n / x * current - above;
    if (n == order) wanted = current;
    if (n % 2 == 0) {
      const double sign = n % 4 ? -1 : 1;
      factor += 2 * current;
      y0_series += sign * current / n;
      y1_series += sign * (below - above) / n;
    }
    // The values grow so fast that they would overflow.
    const double shrink = 1 / fmax(fabs(below), 1.0);
    above = current * shrink;
    current = below * shrink;
    wanted *= shrink;
    factor *= shrink;
    y0_series *= shrink;
    y1_series *= shrink;
  }
  factor += current;

  const double j0 = current / factor;
  const double j1 = above / factor;
  const double logarithm = log(x / 2) + kEuler;
  const double y0 = 2 / kPi * (logarithm * j0 - 4 * y0_series / factor);
  const double y1 = 2 / kPi * (logarithm * j1 - j0 / x + 2 * y1_series / factor);
  return {order ? wanted / factor : j0, raised_bessel({j0, y0}, {j1, y1}, order, x).y};
}

// Neither the order nor x is negative.
__ROCKE_DEVICE Bessel bessel(int order, double x) {
  if (x == 0) return {order == 0 ? 1.0 : 0.0, -kInfinity};
  if (!isfinite(x)) return {1 / x, 1 / x};  // 0 at infinity, and a NaN stays one
  if (x > 100 && x > order) return raised_bessel(hankel_bessel(0, x), hankel_bessel(1, x), order, x);
  return miller_bessel(order, x);
}

__ROCKE_DEVICE double jn(int order, double x) {
  const bool is_negated = (order & 1) && (order < 0) != (x < 0);
  return bessel(abs(order), fabs(x)).j * (is_negated ? -1 : 1);
}

__ROCKE_DEVICE double yn(int order, double x) {
  if (x < 0) return kNan;
  const bool is_negated = (order & 1) && order < 0;
  return bessel(abs(order), x).y * (is_negated ? -1 : 1);
}

__ROCKE_DEVICE double j0(double x) { return jn(0, x); }
__ROCKE_DEVICE double j1(double x) { return jn(1, x); }
__ROCKE_DEVICE double y0(double x) { return yn(0, x); }
__ROCKE_DEVICE double y1(double x) { return yn(1, x); }
__ROCKE_DEVICE double cyl_bessel_i0(double x) { return modified_bessel(0, x); }
__ROCKE_DEVICE double cyl_bessel_i1(double x) { return modified_bessel(1, x); }

}  // namespace __rocke_special
