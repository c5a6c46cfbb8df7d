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

struct __rocke_fp8_format {
  __ROCKE_BOTH constexpr __rocke_fp8_format(__hip_fp8_interpretation_t kind)
      : is_fnuz(kind >= __HIP_E4M3_FNUZ),
        is_wide(kind % 2),
        mantissa_bits(is_wide ? 2 : 3),
        bias((is_wide ? 15 : 7) + is_fnuz),
        largest_code(is_fnuz   ? 0x7F
                     : is_wide ? 0x7B
                               : 0x7E) {}

  __ROCKE_BOTH void require_on_target() const {
#if HIP_FP8_CVT_FAST_PATH
    if (is_fnuz && !HIP_FP8_TYPE_FNUZ) __rocke_assert_fail("the fp8 of this target is OCP, and not FNUZ");
    if (!is_fnuz && !HIP_FP8_TYPE_OCP) __rocke_assert_fail("the fp8 of this target is FNUZ, and not OCP");
#endif
  }

  __ROCKE_BOTH float decode(unsigned code) const {
    require_on_target();
#if HIP_FP8_CVT_FAST_PATH
    return is_wide ? __builtin_amdgcn_cvt_f32_bf8(code, 0) : __builtin_amdgcn_cvt_f32_fp8(code, 0);
#else
    const int size = code & 0x7F, exponent = size >> mantissa_bits, sign = code & 0x80 ? -1 : 1;
    if (!is_fnuz && is_wide && size == 0x7C) return sign * __builtin_inff();
    if (is_fnuz ? code == 0x80 : size > largest_code) return __builtin_nanf("");
    const int step = exponent ? exponent - 1 : 0;
    return sign * __builtin_ldexpf(size - (step << mantissa_bits), step + 1 - bias - mantissa_bits);
#endif
  }

  __ROCKE_BOTH __hip_fp8_storage_t encode(double x, __hip_saturation_t saturation) const {
    require_on_target();
    const int sign = __builtin_signbit(x) ? 0x80 : 0, nan = is_fnuz ? 0x80 : sign | 0x7F;
    const int overflow = is_wide && !is_fnuz ? sign | 0x7C : nan;
    const int too_large = saturation == __HIP_SATFINITE ? sign | largest_code : overflow;
    if (!__builtin_isfinite(x)) return x == x || is_fnuz ? too_large : nan;  // in ROCm, FNUZ saturates a NaN too
    int exponent;
    __builtin_frexp(x, &exponent);
    const int step = x != 0 && exponent + bias > 2 ? exponent + bias - 2 : 0;
    const int size = (step << mantissa_bits) +
                     int(__builtin_rint(__builtin_ldexp(__builtin_fabs(x), mantissa_bits + bias - 1 - step)));
    if (size > largest_code) return too_large;
    return size || !is_fnuz ? sign | size : 0;
  }

  // As in ROCm, an infinity does not saturate where the hardware converts.
  __ROCKE_BOTH __hip_fp8_storage_t encode(float x, __hip_saturation_t saturation) const {
#if HIP_FP8_CVT_FAST_PATH
    require_on_target();
    const float largest = is_wide ? 57344 : is_fnuz ? 240 : 448;
    if (saturation == __HIP_SATFINITE && __builtin_isfinite(x)) x = __builtin_amdgcn_fmed3f(x, largest, -largest);
    return is_wide ? __builtin_amdgcn_cvt_pk_bf8_f32(x, x, 0, false) : __builtin_amdgcn_cvt_pk_fp8_f32(x, x, 0, false);
#else
    return encode(double(x), saturation);
#endif
  }

  bool is_fnuz, is_wide;
  int mantissa_bits, bias, largest_code;
};

#define __ROCKE_TO_FP8(name, Scalar, Pair, Number, Through)                                                          \
  __ROCKE_BOTH __hip_fp8_storage_t __hip_cvt_##name##_to_fp8(Scalar x, __hip_saturation_t saturation,                \
                                                             __hip_fp8_interpretation_t kind) {                      \
    return __rocke_fp8_format(kind).encode(Through(Number(x)), saturation);                                          \
  }                                                                                                                  \
  __ROCKE_BOTH __hip_fp8x2_storage_t __hip_cvt_##name##2_to_fp8x2(Pair pair, __hip_saturation_t saturation,          \
                                                                  __hip_fp8_interpretation_t kind) {                 \
    return __hip_cvt_##name##_to_fp8(pair.x, saturation, kind) | __hip_cvt_##name##_to_fp8(pair.y, saturation, kind) \
                                                                     << 8;                                           \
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
  template <class... Numbers>
  static __ROCKE_BOTH Storage packed(Numbers... numbers) {
    unsigned codes = 0, shift = -8;
    ((codes |= unsigned(__rocke_fp8_format(kKind).encode(numbers, __HIP_SATFINITE)) << (shift += 8)), ...);
    return codes;
  }
  __ROCKE_BOTH float at(int index) const { return __rocke_fp8_format(kKind).decode(__x >> 8 * index & 0xFF); }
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
    constexpr float most = sizeof(Integer) > 2 ? 65536 : (1 << (8 * sizeof(Integer) - __is_signed(Integer))) - 1;
    constexpr float least = __is_signed(Integer) ? -most - 1 : 0;
    const float x = this->at(0);
    return x != x ? 0 : x > most ? most : x < least ? least : x;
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
