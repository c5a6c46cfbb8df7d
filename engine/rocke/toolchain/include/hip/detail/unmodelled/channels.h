// For C++: the format of a texture's texels, from their type.
#pragma once

#include <hip/detail/unmodelled/all.h>
#include <hip/hip_vector_types.h>

template <class Texel>
struct __rocke_channels {
  using Scalar = Texel;
  static constexpr int kCount = 1;
};

template <class Element, unsigned kLength>
struct __rocke_channels<HIP_vector_type<Element, kLength>> {
  using Scalar = Element;
  static constexpr int kCount = kLength;
};

inline hipChannelFormatDesc __rocke_channel_format(int count, int bits, hipChannelFormatKind kind) {
  return {bits, count > 1 ? bits : 0, count > 2 ? bits : 0, count > 3 ? bits : 0, kind};
}

template <class Texel>
inline hipChannelFormatDesc hipCreateChannelDesc() {
  using Channels = __rocke_channels<Texel>;
  using Scalar = typename Channels::Scalar;
  const bool is_float = Scalar(0.5) != Scalar(0);
  const bool is_signed = Scalar(-1) < Scalar(0);
  const auto integer_kind = is_signed ? hipChannelFormatKindSigned : hipChannelFormatKindUnsigned;
  return __rocke_channel_format(Channels::kCount, 8 * sizeof(Scalar),
                                is_float ? hipChannelFormatKindFloat : integer_kind);
}

inline hipChannelFormatDesc hipCreateChannelDescHalf() {
  return __rocke_channel_format(1, 16, hipChannelFormatKindFloat);
}
inline hipChannelFormatDesc hipCreateChannelDescHalf1() {
  return __rocke_channel_format(1, 16, hipChannelFormatKindFloat);
}
inline hipChannelFormatDesc hipCreateChannelDescHalf2() {
  return __rocke_channel_format(2, 16, hipChannelFormatKindFloat);
}
inline hipChannelFormatDesc hipCreateChannelDescHalf4() {
  return __rocke_channel_format(4, 16, hipChannelFormatKindFloat);
}
