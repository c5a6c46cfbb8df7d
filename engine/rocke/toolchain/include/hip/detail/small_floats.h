// What half and bfloat16 share: a scalar, a pair, and the functions of both, which have the same names for either.
#pragma once

#include <hip/hip_runtime.h>

template <class T>
struct __rocke_raw {
  unsigned short x;
};

template <class T>
struct __rocke_small {
  T data;
  __rocke_small() = default;
  template <class Number, class = decltype(T(Number()))>
  __ROCKE_BOTH constexpr __rocke_small(Number number) : data(T(number)) {}
  template <class Other>
  __ROCKE_BOTH constexpr explicit __rocke_small(__rocke_small<Other> other) : data(T(float(other.data))) {}
  __ROCKE_BOTH constexpr __rocke_small(__rocke_raw<T> raw) : data(__builtin_bit_cast(T, raw)) {}
  __ROCKE_BOTH constexpr operator __rocke_raw<T>() const { return __builtin_bit_cast(__rocke_raw<T>, data); }
  __ROCKE_BOTH constexpr operator float() const { return data; }
  __ROCKE_BOTH constexpr __rocke_small operator-() const { return -data; }
  __ROCKE_BOTH constexpr __rocke_small operator+() const { return data; }
  __ROCKE_BOTH constexpr __rocke_small& operator++() { return *this = data + 1; }
  __ROCKE_BOTH constexpr __rocke_small& operator--() { return *this = data - 1; }
  __ROCKE_BOTH constexpr __rocke_small operator++(int) { return data++; }
  __ROCKE_BOTH constexpr __rocke_small operator--(int) { return data--; }
};

template <class T>
struct alignas(4) __rocke_raw_pair {
  unsigned short x, y;
};

template <class T>
struct alignas(4) __rocke_pair {
  __rocke_small<T> x, y;
  __rocke_pair() = default;
  __ROCKE_BOTH constexpr __rocke_pair(__rocke_small<T> x, __rocke_small<T> y) : x(x), y(y) {}
  __ROCKE_BOTH constexpr __rocke_pair(__rocke_raw_pair<T> raw) : x(__rocke_raw<T>{raw.x}), y(__rocke_raw<T>{raw.y}) {}
  __ROCKE_BOTH constexpr operator __rocke_raw_pair<T>() const { return __builtin_bit_cast(__rocke_raw_pair<T>, *this); }
  __ROCKE_BOTH constexpr __rocke_pair operator-() const { return {-x, -y}; }
};

#define __ROCKE_SCALAR(Result) \
  template <class T>           \
  __ROCKE_BOTH Result

// `name` takes scalars, and `paired` applies it to both halves of pairs.
#define __ROCKE_SMALL_UNARY(name, paired, function)                                        \
  __ROCKE_SCALAR(__rocke_small<T>) name(__rocke_small<T> x) { return function(float(x)); } \
  __ROCKE_SCALAR(__rocke_pair<T>) paired(__rocke_pair<T> pair) { return {name(pair.x), name(pair.y)}; }

#define __ROCKE_SMALL_BINARY(name, paired, result)                                                             \
  __ROCKE_SCALAR(__rocke_small<T>) name(__rocke_small<T> x, __rocke_as<__rocke_small<T>> y) { return result; } \
  __ROCKE_SCALAR(__rocke_pair<T>) paired(__rocke_pair<T> left, __rocke_pair<T> right) {                        \
    return {name(left.x, right.x), name(left.y, right.y)};                                                     \
  }

// With a float on either side the built-in operator applies, through the conversion.
#define __ROCKE_SMALL_ARITHMETIC(name, sign)                                                                    \
  __ROCKE_SMALL_BINARY(name, name##2, x.data sign y.data)                                                       \
  __ROCKE_SCALAR(constexpr __rocke_small<T>) operator sign(__rocke_small<T> x, __rocke_small<T> y) {            \
    return x.data sign y.data;                                                                                  \
  }                                                                                                             \
  __ROCKE_SCALAR(__rocke_pair<T>) operator sign(__rocke_pair<T> x, __rocke_pair<T> y) { return name##2(x, y); } \
  __ROCKE_SCALAR(auto&) operator sign## = (__rocke_small<T> & x, __rocke_as<__rocke_small<T>> y) {              \
    return x = x sign y;                                                                                        \
  }                                                                                                             \
  __ROCKE_SCALAR(auto&) operator sign## = (__rocke_pair<T> & x, __rocke_pair<T> y) { return x = x sign y; }

// `__h`name compares scalars, `__h`name`2` gives 1 or 0 for each half, and `__hb`name`2` tells whether both hold.
#define __ROCKE_SMALL_TEST(name, holds)                                                                \
  __ROCKE_SCALAR(bool) __h##name(__rocke_small<T> x, __rocke_as<__rocke_small<T>> y) { return holds; } \
  __ROCKE_SCALAR(__rocke_pair<T>) __h##name##2(__rocke_pair<T> left, __rocke_pair<T> right) {          \
    return {__h##name(left.x, right.x), __h##name(left.y, right.y)};                                   \
  }                                                                                                    \
  __ROCKE_SCALAR(bool) __hb##name##2(__rocke_pair<T> left, __rocke_pair<T> right) {                    \
    return __h##name(left.x, right.x) && __h##name(left.y, right.y);                                   \
  }

// The form with a `u` also holds for a NaN.
#define __ROCKE_SMALL_COMPARISON(name, sign)   \
  __ROCKE_SMALL_TEST(name, x.data sign y.data) \
  __ROCKE_SMALL_TEST(name##u, x.data sign y.data || x.data != x.data || y.data != y.data)

__ROCKE_SMALL_ARITHMETIC(__hadd, +)
__ROCKE_SMALL_ARITHMETIC(__hsub, -)
__ROCKE_SMALL_ARITHMETIC(__hmul, *)
__ROCKE_SMALL_ARITHMETIC(__hdiv, /)
__ROCKE_SMALL_COMPARISON(eq, ==)
__ROCKE_SMALL_COMPARISON(ne, !=)
__ROCKE_SMALL_COMPARISON(lt, <)
__ROCKE_SMALL_COMPARISON(le, <=)
__ROCKE_SMALL_COMPARISON(gt, >)
__ROCKE_SMALL_COMPARISON(ge, >=)
__ROCKE_SMALL_UNARY(__hneg, __hneg2, -)
#ifdef __HIP__
__ROCKE_SMALL_BINARY(__hmax, __hmax2, fmaxf(x, y))
__ROCKE_SMALL_BINARY(__hmin, __hmin2, fminf(x, y))
__ROCKE_SMALL_UNARY(__habs, __habs2, fabsf)
__ROCKE_SMALL_UNARY(hrcp, h2rcp, 1 /)
__ROCKE_SMALL_UNARY(hsqrt, h2sqrt, sqrtf)
__ROCKE_SMALL_UNARY(hrsqrt, h2rsqrt, rsqrtf)
__ROCKE_SMALL_UNARY(hexp, h2exp, expf)
__ROCKE_SMALL_UNARY(hexp2, h2exp2, exp2f)
__ROCKE_SMALL_UNARY(hexp10, h2exp10, exp10f)
__ROCKE_SMALL_UNARY(hlog, h2log, logf)
__ROCKE_SMALL_UNARY(hlog2, h2log2, log2f)
__ROCKE_SMALL_UNARY(hlog10, h2log10, log10f)
__ROCKE_SMALL_UNARY(hsin, h2sin, sinf)
__ROCKE_SMALL_UNARY(hcos, h2cos, cosf)
__ROCKE_SMALL_UNARY(hfloor, h2floor, floorf)
__ROCKE_SMALL_UNARY(hceil, h2ceil, ceilf)
__ROCKE_SMALL_UNARY(htrunc, h2trunc, truncf)
__ROCKE_SMALL_UNARY(hrint, h2rint, rintf)
#endif

__ROCKE_SCALAR(__rocke_pair<T>) __h2div(__rocke_pair<T> x, __rocke_pair<T> y) { return x / y; }
__ROCKE_SCALAR(bool) __hisnan(__rocke_small<T> x) { return __builtin_isnan(float(x)); }
__ROCKE_SCALAR(__rocke_pair<T>) __hisnan2(__rocke_pair<T> pair) { return {__hisnan(pair.x), __hisnan(pair.y)}; }
__ROCKE_SCALAR(float) __low2float(__rocke_pair<T> pair) { return pair.x; }
__ROCKE_SCALAR(float) __high2float(__rocke_pair<T> pair) { return pair.y; }
__ROCKE_SCALAR(__rocke_pair<T>) __lowhigh2highlow(__rocke_pair<T> pair) { return {pair.y, pair.x}; }

#ifdef __HIP__
__ROCKE_SCALAR(__rocke_small<T>)
__hfma(__rocke_small<T> x, __rocke_as<__rocke_small<T>> y, __rocke_as<__rocke_small<T>> z) {
  return __builtin_elementwise_fma(x.data, y.data, z.data);
}

__ROCKE_SCALAR(__rocke_pair<T>) __hfma2(__rocke_pair<T> a, __rocke_pair<T> b, __rocke_pair<T> c) {
  return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};
}

template <class T>
__ROCKE_DEVICE __rocke_small<T> atomicAdd(__rocke_small<T>* address, __rocke_as<__rocke_small<T>> value) {
  return atomicAdd(&address->data, value.data);
}

// Each half is atomic by itself, which is all that HIP promises.
template <class T>
__ROCKE_DEVICE __rocke_pair<T> atomicAdd(__rocke_pair<T>* address, __rocke_as<__rocke_pair<T>> value) {
  return {atomicAdd(&address->x, value.x), atomicAdd(&address->y, value.y)};
}
#endif

// The conversions, whose names hold the type's.
#define __ROCKE_SMALL_CONVERSIONS(name, Scalar, Pair)                                          \
  __ROCKE_BOTH Scalar __float2##name(float x) { return x; }                                    \
  __ROCKE_BOTH Scalar __float2##name##_rn(float x) { return x; }                               \
  __ROCKE_BOTH Scalar __double2##name(double x) { return x; }                                  \
  __ROCKE_BOTH float __##name##2float(Scalar x) { return x; }                                  \
  __ROCKE_BOTH short __##name##_as_short(Scalar x) { return __builtin_bit_cast(short, x); }    \
  __ROCKE_BOTH ushort __##name##_as_ushort(Scalar x) { return __builtin_bit_cast(ushort, x); } \
  __ROCKE_BOTH Scalar __short_as_##name(short x) { return __builtin_bit_cast(Scalar, x); }     \
  __ROCKE_BOTH Scalar __ushort_as_##name(ushort x) { return __builtin_bit_cast(Scalar, x); }   \
  __ROCKE_BOTH Scalar __low2##name(Pair pair) { return pair.x; }                               \
  __ROCKE_BOTH Scalar __high2##name(Pair pair) { return pair.y; }                              \
  __ROCKE_BOTH Pair __low2##name##2(Pair pair) { return {pair.x, pair.x}; }                    \
  __ROCKE_BOTH Pair __high2##name##2(Pair pair) { return {pair.y, pair.y}; }                   \
  __ROCKE_BOTH Pair __lows2##name##2(Pair left, Pair right) { return {left.x, right.x}; }      \
  __ROCKE_BOTH Pair __highs2##name##2(Pair left, Pair right) { return {left.y, right.y}; }     \
  __ROCKE_BOTH Pair make_##name##2(Scalar x, Scalar y) { return {x, y}; }                      \
  __ROCKE_BOTH Pair __halves2##name##2(Scalar x, Scalar y) { return {x, y}; }                  \
  __ROCKE_BOTH Pair __##name##2##name##2(Scalar x) { return {x, x}; }                          \
  __ROCKE_BOTH Pair __float2##name##2_rn(float x) { return {x, x}; }                           \
  __ROCKE_BOTH Pair __floats2##name##2_rn(float x, float y) { return {x, y}; }                 \
  __ROCKE_BOTH Pair __float22##name##2_rn(float2 pair) { return {pair.x, pair.y}; }            \
  __ROCKE_BOTH float2 __##name##22float2(Pair pair) { return {pair.x, pair.y}; }
