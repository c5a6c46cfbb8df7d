// Floats of 8 bits, in OCP's dialect and in FNUZ. A target that converts them in hardware has only its own dialect.
#pragma once

#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>

#if defined(__gfx942__)
#define HIP_FP8_TYPE_FNUZ 1
#define HIP_FP8_TYPE_OCP 0
#elif defined(__gfx950__) || defined(__GFX12__)
#define HIP_FP8_TYPE_FNUZ 0
#define HIP_FP8_TYPE_OCP 1
#else
#define HIP_FP8_TYPE_FNUZ 1
#define HIP_FP8_TYPE_OCP 1
#endif
#define HIP_FP8_CVT_FAST_PATH (HIP_FP8_TYPE_FNUZ != HIP_FP8_TYPE_OCP)

enum __hip_fp8_interpretation_t { __HIP_E4M3, __HIP_E5M2, __HIP_E4M3_FNUZ, __HIP_E5M2_FNUZ };
enum __hip_saturation_t { __HIP_NOSAT, __HIP_SATFINITE };
typedef unsigned char __hip_fp8_storage_t;
typedef unsigned short __hip_fp8x2_storage_t;
typedef unsigned __hip_fp8x4_storage_t;

// A code is a sign and a magnitude, which is an exponent above a mantissa. Only OCP's e5m2 has infinities. FNUZ has no
// negative zero: that code is its only NaN.
struct __rocke_fp8_format {
  static constexpr int kSign = 0x80;
  static constexpr int kMagnitude = 0x7F;
  static constexpr int kInfinity = 0x7C;

  __ROCKE_BOTH constexpr __rocke_fp8_format(__hip_fp8_interpretation_t kind)
      : is_fnuz(kind == __HIP_E4M3_FNUZ || kind == __HIP_E5M2_FNUZ),
        is_e5m2(kind == __HIP_E5M2 || kind == __HIP_E5M2_FNUZ),
        has_infinity(kind == __HIP_E5M2),
        mantissa_bits(is_e5m2 ? 2 : 3),
        bias((is_e5m2 ? 15 : 7) + (is_fnuz ? 1 : 0)) {}

  // The magnitude of the largest finite number.
  __ROCKE_BOTH constexpr int largest_magnitude() const {
    if (is_fnuz) return kMagnitude;
    return has_infinity ? kInfinity - 1 : kMagnitude - 1;
  }

  __ROCKE_BOTH constexpr float largest_number() const {
    if (is_e5m2) return 57344;
    return is_fnuz ? 240 : 448;
  }

  __ROCKE_BOTH void require_on_target() const {
#if HIP_FP8_CVT_FAST_PATH
    if (is_fnuz && !HIP_FP8_TYPE_FNUZ) __rocke_assert_fail("the fp8 of this target is OCP, and not FNUZ");
    if (!is_fnuz && !HIP_FP8_TYPE_OCP) __rocke_assert_fail("the fp8 of this target is FNUZ, and not OCP");
#endif
  }

  __ROCKE_BOTH float decode(unsigned code) const {
    require_on_target();
#if HIP_FP8_CVT_FAST_PATH
    return is_e5m2 ? __builtin_amdgcn_cvt_f32_bf8(code, 0) : __builtin_amdgcn_cvt_f32_fp8(code, 0);
#else
    const int magnitude = code & kMagnitude;
    const int sign = (code & kSign) ? -1 : 1;
    if (has_infinity && magnitude == kInfinity) return sign * __builtin_inff();
    const bool is_nan = is_fnuz ? code == kSign : magnitude > largest_magnitude();
    if (is_nan) return __builtin_nanf("");
    // Denormals have the spacing of exponent 1, and each later exponent doubles it.
    const int exponent = magnitude >> mantissa_bits;
    const int doublings = exponent ? exponent - 1 : 0;
    const int significand = magnitude - (doublings << mantissa_bits);
    return sign * __builtin_ldexpf(significand, doublings + 1 - bias - mantissa_bits);
#endif
  }

  __ROCKE_BOTH __hip_fp8_storage_t encode(double x, __hip_saturation_t saturation) const {
    require_on_target();
    const int sign = __builtin_signbit(x) ? kSign : 0;
    const int nan = is_fnuz ? kSign : sign | kMagnitude;
    const int overflow = has_infinity ? sign | kInfinity : nan;
    const int too_large = saturation == __HIP_SATFINITE ? sign | largest_magnitude() : overflow;
    if (__builtin_isnan(x) && !is_fnuz) return nan;  // in ROCm, FNUZ saturates a NaN too
    if (!__builtin_isfinite(x)) return too_large;

    int power;
    __builtin_frexp(x, &power);
    const int exponent = power - 1 + bias;
    const int doublings = x != 0 && exponent > 1 ? exponent - 1 : 0;
    const double significand = __builtin_ldexp(__builtin_fabs(x), mantissa_bits + bias - 1 - doublings);
    // The significand's leading one, and a carry from its rounding, add to the exponent.
    const int magnitude = (doublings << mantissa_bits) + int(__builtin_rint(significand));
    if (magnitude > largest_magnitude()) return too_large;
    if (magnitude == 0 && is_fnuz) return 0;
    return sign | magnitude;
  }

  // As in ROCm, an infinity does not saturate where the hardware converts.
  __ROCKE_BOTH __hip_fp8_storage_t encode(float x, __hip_saturation_t saturation) const {
#if HIP_FP8_CVT_FAST_PATH
    require_on_target();
    const float largest = largest_number();
    if (saturation == __HIP_SATFINITE && __builtin_isfinite(x)) x = __builtin_amdgcn_fmed3f(x, largest, -largest);
    return is_e5m2 ? __builtin_amdgcn_cvt_pk_bf8_f32(x, x, 0, false) : __builtin_amdgcn_cvt_pk_fp8_f32(x, x, 0, false);
#else
    return encode(double(x), saturation);
#endif
  }

  bool is_fnuz, is_e5m2, has_infinity;
  int mantissa_bits, bias;
};

// A `Scalar` may be raw bits, which stand for a `Number`. That is encoded as a `Through`, a float or a double.
#define __ROCKE_TO_FP8(name, Scalar, Pair, Number, Through)                                                 \
  __ROCKE_BOTH __hip_fp8_storage_t __hip_cvt_##name##_to_fp8(Scalar x, __hip_saturation_t saturation,       \
                                                             __hip_fp8_interpretation_t kind) {             \
    return __rocke_fp8_format(kind).encode(Through(Number(x)), saturation);                                 \
  }                                                                                                         \
  __ROCKE_BOTH __hip_fp8x2_storage_t __hip_cvt_##name##2_to_fp8x2(Pair pair, __hip_saturation_t saturation, \
                                                                  __hip_fp8_interpretation_t kind) {        \
    const unsigned low = __hip_cvt_##name##_to_fp8(pair.x, saturation, kind);                               \
    const unsigned high = __hip_cvt_##name##_to_fp8(pair.y, saturation, kind);                              \
    return low | (high << 8);                                                                               \
  }

__ROCKE_TO_FP8(float, float, float2, float, float)
__ROCKE_TO_FP8(double, double, double2, double, double)
__ROCKE_TO_FP8(halfraw, __half_raw, __half2, __half, float)
__ROCKE_TO_FP8(bfloat16raw, __hip_bfloat16_raw, __hip_bfloat162, __hip_bfloat16, float)

__ROCKE_BOTH __half_raw __hip_cvt_fp8_to_halfraw(__hip_fp8_storage_t code, __hip_fp8_interpretation_t kind) {
  return __half(__rocke_fp8_format(kind).decode(code));
}

__ROCKE_BOTH __half2_raw __hip_cvt_fp8x2_to_halfraw2(__hip_fp8x2_storage_t codes, __hip_fp8_interpretation_t kind) {
  return __half2(__hip_cvt_fp8_to_halfraw(codes, kind), __hip_cvt_fp8_to_halfraw(codes >> 8, kind));
}

// One, two or four numbers, the first in the lowest byte.
template <__hip_fp8_interpretation_t kKind, class Storage>
struct __rocke_fp8_codes {
  Storage __x;
  static constexpr __hip_saturation_t __default_saturation = __HIP_SATFINITE;
  static constexpr __hip_fp8_interpretation_t __default_interpret = kKind;

 protected:
  template <class First, class... Rest>
  static __ROCKE_BOTH Storage packed(First first, Rest... rest) {
    unsigned codes = __rocke_fp8_format(kKind).encode(first, __HIP_SATFINITE);
    if constexpr (sizeof...(rest) > 0) codes |= unsigned(packed(rest...)) << 8;
    return codes;
  }

  __ROCKE_BOTH float at(int index) const {
    const unsigned code = (__x >> (8 * index)) & 0xFF;
    return __rocke_fp8_format(kKind).decode(code);
  }
};

template <__hip_fp8_interpretation_t kKind>
struct __rocke_fp8 : __rocke_fp8_codes<kKind, __hip_fp8_storage_t> {
  __rocke_fp8() = default;
  __ROCKE_BOTH __rocke_fp8(double x) { this->__x = this->packed(x); }
  template <class Number, class = decltype(float(Number()))>
  __ROCKE_BOTH __rocke_fp8(Number x) {
    this->__x = this->packed(float(x));
  }

  __ROCKE_BOTH operator float() const { return this->at(0); }
  __ROCKE_BOTH operator double() const { return this->at(0); }
  __ROCKE_BOTH operator __half() const { return this->at(0); }
  __ROCKE_BOTH operator __hip_bfloat16() const { return this->at(0); }
  __ROCKE_BOTH operator bool() const { return this->at(0) != 0; }

  // Narrow integers saturate, and a NaN gives 0.
  template <class Integer, __rocke_if<__is_integral(Integer) && !__is_same(Integer, bool)>* = nullptr>
  __ROCKE_BOTH operator Integer() const {
    // A wider integer holds every finite fp8, so only an infinity meets its limit.
    constexpr int kValueBits = 8 * sizeof(Integer) - (__is_signed(Integer) ? 1 : 0);
    constexpr float kMost = kValueBits > 16 ? 65536 : (1 << kValueBits) - 1;
    constexpr float kLeast = __is_signed(Integer) ? -kMost - 1 : 0;
    const float x = this->at(0);
    if (__builtin_isnan(x)) return 0;
    if (x > kMost) return kMost;
    return x < kLeast ? kLeast : x;
  }
};

template <__hip_fp8_interpretation_t kKind>
struct __rocke_fp8x2 : __rocke_fp8_codes<kKind, __hip_fp8x2_storage_t> {
  __rocke_fp8x2() = default;
  __ROCKE_BOTH __rocke_fp8x2(float2 pair) { this->__x = this->packed(pair.x, pair.y); }
  __ROCKE_BOTH __rocke_fp8x2(double2 pair) { this->__x = this->packed(pair.x, pair.y); }
  template <class T>
  __ROCKE_BOTH __rocke_fp8x2(__rocke_pair<T> pair) : __rocke_fp8x2(float2(pair.x, pair.y)) {}
  __ROCKE_BOTH operator float2() const { return {this->at(0), this->at(1)}; }
  __ROCKE_BOTH operator __half2() const { return {this->at(0), this->at(1)}; }
};

template <__hip_fp8_interpretation_t kKind>
struct __rocke_fp8x4 : __rocke_fp8_codes<kKind, __hip_fp8x4_storage_t> {
  __rocke_fp8x4() = default;
  __ROCKE_BOTH __rocke_fp8x4(float4 four) { this->__x = this->packed(four.x, four.y, four.z, four.w); }
  __ROCKE_BOTH __rocke_fp8x4(double4 four) { this->__x = this->packed(four.x, four.y, four.z, four.w); }
  template <class T>
  __ROCKE_BOTH __rocke_fp8x4(__rocke_pair<T> low, __rocke_pair<T> high)
      : __rocke_fp8x4(float4(low.x, low.y, high.x, high.y)) {}
  __ROCKE_BOTH operator float4() const { return {this->at(0), this->at(1), this->at(2), this->at(3)}; }
};

#define __ROCKE_NAME_FP8(name, kind)              \
  using __hip_fp8_##name = __rocke_fp8<kind>;     \
  using __hip_fp8x2_##name = __rocke_fp8x2<kind>; \
  using __hip_fp8x4_##name = __rocke_fp8x4<kind>;

__ROCKE_NAME_FP8(e4m3, __HIP_E4M3)
__ROCKE_NAME_FP8(e5m2, __HIP_E5M2)
__ROCKE_NAME_FP8(e4m3_fnuz, __HIP_E4M3_FNUZ)
__ROCKE_NAME_FP8(e5m2_fnuz, __HIP_E5M2_FNUZ)
