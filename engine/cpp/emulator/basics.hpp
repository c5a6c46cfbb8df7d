// What the generated contract is written in.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

namespace rocke::emulator {

using u8 = std::uint8_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i32 = std::int32_t;
using i64 = std::int64_t;

template <class Enumeration>
inline constexpr bool kIsFlags = false;

template <class T>
concept Flags = kIsFlags<T>;

template <Flags T>
constexpr T operator|(T left, T right) {
  return T{static_cast<u64>(left) | static_cast<u64>(right)};
}

template <Flags T>
constexpr T operator&(T left, T right) {
  return T{static_cast<u64>(left) & static_cast<u64>(right)};
}

// Whether `flags` has any of `wanted`.
template <Flags T>
constexpr bool has(T flags, T wanted) {
  return (flags & wanted) != T{};
}

}  // namespace rocke::emulator
