// Stands in for ROCm's device library, which ROCm's own headers call even for `threadIdx`. `rocke hipcc` compiles this
// file and links it into device code. Unoptimised code gets only the functions that the emulator does not know itself.
#define __ROCKE_LIBRARY_LINKAGE __attribute__((device, nodebug))

#include <hip/detail/grid_sync.h>
#include <hip/hip_runtime.h>

#define __ROCKE_DEFINE extern "C" __ROCKE_LIBRARY_LINKAGE
#define __ROCKE_PRIVATE __attribute__((address_space(5)))

__ROCKE_DEFINE void __ockl_grid_sync() { __rocke_grid_sync(); }
__ROCKE_DEFINE int __ockl_grid_is_valid() { return 1; }
__ROCKE_DEFINE int __ockl_wgred_and_i32(int vote) { return __syncthreads_and(vote); }
__ROCKE_DEFINE int __ockl_wgred_or_i32(int vote) { return __syncthreads_or(vote); }
__ROCKE_DEFINE int __ockl_wgred_add_i32(int vote) { return __syncthreads_count(vote); }
__ROCKE_DEFINE unsigned __ockl_activelane_u32() { return __popcll(__lanemask_lt()); }
__ROCKE_DEFINE unsigned __ockl_sadd_u32(unsigned x, unsigned y, unsigned sum) { return __usad(x, y, sum); }
__ROCKE_DEFINE uint64_t __ockl_steadyctr_u64() { return wall_clock64(); }
__ROCKE_DEFINE void __ockl_atomic_add_noret_f32(float* address, float value) { atomicAdd(address, value); }

#define __ROCKE_ROUNDINGS(suffix, From, To)                                                         \
  __ROCKE_DEFINE To __ocml_cvtrtn_##suffix(From x) { return __rocke_rounded<To>(x, __rocke_down); } \
  __ROCKE_DEFINE To __ocml_cvtrtp_##suffix(From x) { return __rocke_rounded<To>(x, __rocke_up); }   \
  __ROCKE_DEFINE To __ocml_cvtrtz_##suffix(From x) { return __rocke_rounded<To>(x, __rocke_to_zero); }

__ROCKE_ROUNDINGS(f16_f32, float, _Float16)
__ROCKE_ROUNDINGS(f32_f64, double, float)
__ROCKE_ROUNDINGS(f32_s32, int, float)
__ROCKE_ROUNDINGS(f32_u32, unsigned, float)
__ROCKE_ROUNDINGS(f32_s64, long, float)
__ROCKE_ROUNDINGS(f32_u64, unsigned long, float)
__ROCKE_ROUNDINGS(f64_s64, long, double)
__ROCKE_ROUNDINGS(f64_u64, unsigned long, double)

// A function of a float and of a double. In `parameters`, `T` is either.
#define __ROCKE_OCML_IN(Type, suffix, Result, name, parameters, ...)        \
  namespace __rocke_##name##suffix {                                        \
    using T = Type;                                                         \
    __ROCKE_DEFINE Result __ocml_##name##suffix parameters { __VA_ARGS__; } \
  }
#define __ROCKE_OCML(...) __ROCKE_OCML_IN(float, _f32, __VA_ARGS__) __ROCKE_OCML_IN(double, _f64, __VA_ARGS__)
#define __ROCKE_OCML_OF_ONE(name, ours) __ROCKE_OCML(T, name, (T x), return ours(x))
#define __ROCKE_OCML_OF_TWO(name, ours) __ROCKE_OCML(T, name, (T x, T y), return ours(x, y))

__ROCKE_OCML_OF_ONE(erfcx, erfcx)
__ROCKE_OCML_OF_ONE(erfinv, erfinv)
__ROCKE_OCML_OF_ONE(erfcinv, erfcinv)
__ROCKE_OCML_OF_ONE(ncdf, normcdf)
__ROCKE_OCML_OF_ONE(ncdfinv, normcdfinv)
__ROCKE_OCML_OF_ONE(rcbrt, rcbrt)
__ROCKE_OCML_OF_ONE(j0, j0)
__ROCKE_OCML_OF_ONE(j1, j1)
__ROCKE_OCML_OF_ONE(y0, y0)
__ROCKE_OCML_OF_ONE(y1, y1)
__ROCKE_OCML_OF_ONE(i0, cyl_bessel_i0)
__ROCKE_OCML_OF_ONE(i1, cyl_bessel_i1)
__ROCKE_OCML_OF_ONE(logb, logb)
__ROCKE_OCML_OF_TWO(fdim, fdim)
__ROCKE_OCML_OF_TWO(nextafter, nextafter)
__ROCKE_OCML_OF_TWO(rhypot, rhypot)
__ROCKE_OCML(int, ilogb, (T x), return ilogb(x))
__ROCKE_OCML(T, len3, (T x, T y, T z), return norm3d(x, y, z))
__ROCKE_OCML(T, rlen3, (T x, T y, T z), return rnorm3d(x, y, z))
__ROCKE_OCML(T, len4, (T x, T y, T z, T w), return norm4d(x, y, z, w))
__ROCKE_OCML(T, rlen4, (T x, T y, T z, T w), return rnorm4d(x, y, z, w))
__ROCKE_OCML(T, modf, (T x, __ROCKE_PRIVATE T* whole), return modf(x, (T*)whole))
__ROCKE_OCML(T, remquo, (T x, T y, __ROCKE_PRIVATE int* quotient), return remquo(x, y, (int*)quotient))
__ROCKE_OCML(T, sincos, (T x, __ROCKE_PRIVATE T* cosine), *cosine = cos(x); return sin(x))
__ROCKE_OCML(T, sincospi, (T x, __ROCKE_PRIVATE T* cosine), *cosine = cospi(x); return sinpi(x))

#ifdef __OPTIMIZE__
// math.h has defined those that call our library.
__ROCKE_OCML_OF_ONE(sinpi, sinpi)
__ROCKE_OCML_OF_ONE(cospi, cospi)
__ROCKE_OCML_OF_ONE(sqrt, sqrt)
__ROCKE_OCML_OF_ONE(native_sqrt, sqrt)
__ROCKE_OCML_OF_ONE(native_exp, __expf)
__ROCKE_OCML_OF_ONE(native_log, __logf)
__ROCKE_OCML_OF_ONE(native_exp10, __exp10f)
__ROCKE_OCML_OF_ONE(native_log2, __log2f)
__ROCKE_OCML_OF_ONE(native_log10, __log10f)
__ROCKE_OCML_OF_ONE(native_sin, __sinf)
__ROCKE_OCML_OF_ONE(native_cos, __cosf)
__ROCKE_OCML_OF_TWO(fmod, fmod)
__ROCKE_OCML(T, pown, (T x, int exponent), return powi(x, exponent))
__ROCKE_OCML(T, scalb, (T x, T exponent), return ldexp(x, int(exponent)))

using __rocke_halves = _Float16 __attribute__((ext_vector_type(2)));

#define __ROCKE_OCML_OF_HALF(name)                                                   \
  __ROCKE_DEFINE _Float16 __ocml_##name##_f16(_Float16 x) { return name(float(x)); } \
  __ROCKE_DEFINE __rocke_halves __ocml_##name##_2f16(__rocke_halves pair) {          \
    return {__ocml_##name##_f16(pair.x), __ocml_##name##_f16(pair.y)};               \
  }

__ROCKE_OCML_OF_HALF(ceil)
__ROCKE_OCML_OF_HALF(floor)
__ROCKE_OCML_OF_HALF(trunc)
__ROCKE_OCML_OF_HALF(rint)
__ROCKE_OCML_OF_HALF(exp)
__ROCKE_OCML_OF_HALF(exp2)
__ROCKE_OCML_OF_HALF(exp10)
__ROCKE_OCML_OF_HALF(fabs)
__ROCKE_OCML_OF_HALF(log)
__ROCKE_OCML_OF_HALF(log2)
__ROCKE_OCML_OF_HALF(log10)
__ROCKE_OCML_OF_HALF(sqrt)
__ROCKE_OCML_OF_HALF(sin)
__ROCKE_OCML_OF_HALF(cos)
__ROCKE_OCML_OF_HALF(rsqrt)

__ROCKE_DEFINE int __ocml_isnan_f16(_Float16 x) { return isnan(float(x)); }
__ROCKE_DEFINE int __ocml_isinf_f16(_Float16 x) { return isinf(float(x)); }
__ROCKE_DEFINE _Float16 __ocml_fmax_f16(_Float16 x, _Float16 y) { return __builtin_fmaxf16(x, y); }
__ROCKE_DEFINE _Float16 __ocml_fmin_f16(_Float16 x, _Float16 y) { return __builtin_fminf16(x, y); }
__ROCKE_DEFINE _Float16 __ocml_fma_f16(_Float16 x, _Float16 y, _Float16 z) { return __builtin_fmaf16(x, y, z); }
__ROCKE_DEFINE __rocke_halves __ocml_fma_2f16(__rocke_halves x, __rocke_halves y, __rocke_halves z) {
  return __builtin_elementwise_fma(x, y, z);
}

#define __ROCKE_ALONG(name, sides)                         \
  __ROCKE_DEFINE size_t __ockl_get_##name(unsigned axis) { \
    if (axis == 0) return sides.x;                         \
    return axis == 1 ? sides.y : sides.z;                  \
  }

__ROCKE_ALONG(local_id, threadIdx)
__ROCKE_ALONG(group_id, blockIdx)
__ROCKE_ALONG(local_size, blockDim)
__ROCKE_ALONG(num_groups, gridDim)

__ROCKE_DEFINE size_t __ockl_get_global_id(unsigned axis) {
  return __ockl_get_group_id(axis) * __ockl_get_local_size(axis) + __ockl_get_local_id(axis);
}

__ROCKE_DEFINE unsigned __ockl_lane_u32() { return __lane_id(); }
__ROCKE_DEFINE bool __ockl_wfany_i32(int vote) { return __any(vote); }
__ROCKE_DEFINE bool __ockl_wfall_i32(int vote) { return __all(vote); }
__ROCKE_DEFINE int __ockl_mul24_i32(int x, int y) { return __mul24(x, y); }
__ROCKE_DEFINE unsigned __ockl_mul24_u32(unsigned x, unsigned y) { return __umul24(x, y); }
__ROCKE_DEFINE int __ockl_mul_hi_i32(int x, int y) { return __mulhi(x, y); }
__ROCKE_DEFINE unsigned __ockl_mul_hi_u32(unsigned x, unsigned y) { return __umulhi(x, y); }
__ROCKE_DEFINE unsigned __ockl_clz_u32(unsigned x) { return __clz(x); }
__ROCKE_DEFINE uint64_t __ockl_clz_u64(uint64_t x) { return __clzll(x); }

#define __ROCKE_BEGIN(name, begin, ...)       \
  __ROCKE_DEFINE uint64_t name(__VA_ARGS__) { \
    __rocke_message message;                  \
    message.begin();                          \
    return message.number;                    \
  }

#define __ROCKE_APPEND(name)                                                                                       \
  __ROCKE_DEFINE uint64_t __ockl_##name##_append_string_n(uint64_t number, const char* text, uint64_t, unsigned) { \
    __rocke_message{unsigned(number)}.add_text(text);                                                              \
    return number;                                                                                                 \
  }                                                                                                                \
  __ROCKE_DEFINE uint64_t __ockl_##name##_append_args(uint64_t number, unsigned count, uint64_t a, uint64_t b,     \
                                                      uint64_t c, uint64_t d, uint64_t e, uint64_t f, uint64_t g,  \
                                                      unsigned) {                                                  \
    const uint64_t words[] = {a, b, c, d, e, f, g};                                                                \
    for (unsigned index = 0; index < count; ++index) __rocke_message{unsigned(number)}.add_word(words[index]);     \
    return number;                                                                                                 \
  }

__ROCKE_BEGIN(__ockl_printf_begin, begin_output, uint64_t)
__ROCKE_BEGIN(__ockl_fprintf_stderr_begin, begin_error)
__ROCKE_APPEND(printf)
__ROCKE_APPEND(fprintf)
#endif
