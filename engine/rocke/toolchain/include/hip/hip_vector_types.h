// float4 and its kin, and dim3.
#pragma once

#include <hip/detail/host_types.h>
#include <hip/detail/keywords.h>

#ifdef __clang__
#define __ROCKE_IS_NUMBER __is_arithmetic
#else
#include <type_traits>
#define __ROCKE_IS_NUMBER(T) std::is_arithmetic<T>::value
#endif

template <class T, unsigned kCount>
struct HIP_vector_type;

// Members are spelt out for each length: a loop over them would keep unoptimised code's vectors in memory.
#define __ROCKE_EACH_1(apply, with) apply(x, with)
#define __ROCKE_EACH_2(apply, with) __ROCKE_EACH_1(apply, with), apply(y, with)
#define __ROCKE_EACH_3(apply, with) __ROCKE_EACH_2(apply, with), apply(z, with)
#define __ROCKE_EACH_4(apply, with) __ROCKE_EACH_3(apply, with), apply(w, with)
#define __ROCKE_PREFIXED(member, prefix) prefix member
#define __ROCKE_TYPED(member, type) type member
#define __ROCKE_FROM(member, value) member(value)
#define __ROCKE_CLASS(member, unused) class Type_##member
#define __ROCKE_OF_CLASS(member, unused) Type_##member member
#define __ROCKE_FROM_OWN(member, unused) member(member)
#define __ROCKE_COMBINED(member, function) function(left.member, right.member)

#define __ROCKE_VECTOR(count, each, aligned_count)                                                                     \
  template <class T>                                                                                                   \
  struct alignas(aligned_count * sizeof(T)) HIP_vector_type<T, count> {                                                \
    using value_type = T;                                                                                              \
    T each(__ROCKE_PREFIXED, );                                                                                        \
    HIP_vector_type() = default;                                                                                       \
    template <each(__ROCKE_CLASS, ), class = decltype(T(Type_x()))>                                                    \
    __ROCKE_BOTH constexpr HIP_vector_type(each(__ROCKE_OF_CLASS, )) : each(__ROCKE_FROM_OWN, ) {}                     \
    template <class All, __rocke_if<count != 1 && __ROCKE_IS_NUMBER(All)>* = nullptr>                                  \
    __ROCKE_BOTH constexpr HIP_vector_type(All all) : each(__ROCKE_FROM, all) {}                                       \
    template <class Function>                                                                                          \
    static __ROCKE_BOTH constexpr HIP_vector_type of(HIP_vector_type left, HIP_vector_type right, Function function) { \
      return {each(__ROCKE_COMBINED, function)};                                                                       \
    }                                                                                                                  \
  };

__ROCKE_VECTOR(1, __ROCKE_EACH_1, 1)
__ROCKE_VECTOR(2, __ROCKE_EACH_2, 2)
__ROCKE_VECTOR(3, __ROCKE_EACH_3, 1)
__ROCKE_VECTOR(4, __ROCKE_EACH_4, 4)

// These are templates so that a program's own operators, as code from CUDA has them, win.
#define __ROCKE_VECTOR_OPERATOR(sign)                                                                            \
  template <class T, unsigned kCount>                                                                            \
  __ROCKE_BOTH constexpr auto operator sign(HIP_vector_type<T, kCount> left, HIP_vector_type<T, kCount> right) { \
    return left.of(left, right, [](T one, T other) __attribute__((nodebug)) { return one sign other; });         \
  }                                                                                                              \
  template <class T, unsigned kCount>                                                                            \
  __ROCKE_BOTH constexpr auto operator sign(HIP_vector_type<T, kCount> left, __rocke_as<T> right) {              \
    return left sign decltype(left)(right);                                                                      \
  }                                                                                                              \
  template <class T, unsigned kCount>                                                                            \
  __ROCKE_BOTH constexpr auto operator sign(__rocke_as<T> left, HIP_vector_type<T, kCount> right) {              \
    return decltype(right)(left) sign right;                                                                     \
  }                                                                                                              \
  template <class T, unsigned kCount, class Other>                                                               \
  __ROCKE_BOTH constexpr auto& operator sign## = (HIP_vector_type<T, kCount> & left, Other right) {              \
    return left = left sign right;                                                                               \
  }

__ROCKE_VECTOR_OPERATOR(+)
__ROCKE_VECTOR_OPERATOR(-)
__ROCKE_VECTOR_OPERATOR(*)
__ROCKE_VECTOR_OPERATOR(/)
__ROCKE_VECTOR_OPERATOR(%)
__ROCKE_VECTOR_OPERATOR(<<)
__ROCKE_VECTOR_OPERATOR(>>)
__ROCKE_VECTOR_OPERATOR(&)
__ROCKE_VECTOR_OPERATOR(|)
__ROCKE_VECTOR_OPERATOR(^)

template <class T, unsigned kCount>
__ROCKE_BOTH constexpr auto operator-(HIP_vector_type<T, kCount> vector) {
  return vector * T(-1);
}

template <class T, unsigned kCount>
__ROCKE_BOTH constexpr auto operator~(HIP_vector_type<T, kCount> vector) {
  return vector ^ T(-1);
}

template <class T, unsigned kCount>
__ROCKE_BOTH bool operator==(HIP_vector_type<T, kCount> left, HIP_vector_type<T, kCount> right) {
  bool equal = true;
  left.of(left, right, [&](T one, T other) __attribute__((nodebug)) { return equal &= one == other; });
  return equal;
}

template <class T, unsigned kCount>
__ROCKE_BOTH bool operator!=(HIP_vector_type<T, kCount> left, HIP_vector_type<T, kCount> right) {
  return !(left == right);
}

// The makers are templates so that only the types that a source uses are instantiated.
#define __ROCKE_NAME_VECTOR(name, T, count, each)                            \
  using name##count = HIP_vector_type<T, count>;                             \
  template <class Vector = name##count>                                      \
  __ROCKE_BOTH constexpr Vector make_##name##count(each(__ROCKE_TYPED, T)) { \
    return {each(__ROCKE_PREFIXED, )};                                       \
  }

#define __ROCKE_NAME_VECTORS(name, T)             \
  __ROCKE_NAME_VECTOR(name, T, 1, __ROCKE_EACH_1) \
  __ROCKE_NAME_VECTOR(name, T, 2, __ROCKE_EACH_2) \
  __ROCKE_NAME_VECTOR(name, T, 3, __ROCKE_EACH_3) \
  __ROCKE_NAME_VECTOR(name, T, 4, __ROCKE_EACH_4)

__ROCKE_NAME_VECTORS(char, char)
__ROCKE_NAME_VECTORS(uchar, unsigned char)
__ROCKE_NAME_VECTORS(short, short)
__ROCKE_NAME_VECTORS(ushort, unsigned short)
__ROCKE_NAME_VECTORS(int, int)
__ROCKE_NAME_VECTORS(uint, unsigned)
__ROCKE_NAME_VECTORS(long, long)
__ROCKE_NAME_VECTORS(ulong, unsigned long)
__ROCKE_NAME_VECTORS(longlong, long long)
__ROCKE_NAME_VECTORS(ulonglong, unsigned long long)
__ROCKE_NAME_VECTORS(float, float)
__ROCKE_NAME_VECTORS(double, double)
