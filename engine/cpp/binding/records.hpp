// Converts between the records of the executor's contract and the named tuples that they were generated from.
#pragma once

#include <nanobind/nanobind.h>

#include "emulator/basics.hpp"

namespace rocke {

template <class T>
concept Record = requires { T::kName; };

template <class T>
T from_python(nanobind::handle given) {
  T value{};
  std::size_t position = 0;
  const auto take = [&]<class Member>(Member& member) { member = from_python<Member>(given[position++]); };
  if constexpr (Record<T>) {
    std::apply([&](auto&... members) { (take(members), ...); }, value.members());
  } else if constexpr (requires { value.has_value(); }) {
    if (!given.is_none()) value = from_python<typename T::value_type>(given);
  } else if constexpr (requires { value.begin(); }) {
    if constexpr (requires { value.resize(0); }) value.resize(nanobind::len(given));
    for (auto& element : value) take(element);
  } else if constexpr (std::is_enum_v<T>) {
    value = T{nanobind::cast<emulator::u64>(given)};
  } else {
    value = nanobind::cast<T>(given);
  }
  return value;
}

// An enumeration becomes a plain int, which equals its member.
template <class T>
nanobind::object to_python(const T& value) {
  if constexpr (Record<T>) {
    const nanobind::object type = nanobind::module_::import_(T::kModule).attr(T::kName);
    return std::apply([&](const auto&... members) { return type(to_python(members)...); }, value.members());
  } else if constexpr (std::is_same_v<T, std::string>) {
    return nanobind::bytes(value.data(), value.size());
  } else if constexpr (requires { value.has_value(); }) {
    return value ? to_python(*value) : nanobind::none();
  } else if constexpr (requires { value.index(); }) {
    return std::visit([](const auto& held) { return to_python(held); }, value);
  } else if constexpr (requires { value.begin(); }) {
    nanobind::list elements;
    for (const auto& element : value) elements.append(to_python(element));
    return nanobind::tuple(elements);
  } else if constexpr (std::is_enum_v<T>) {
    return nanobind::int_(static_cast<emulator::u64>(value));
  } else {
    return nanobind::cast(value);
  }
}

}  // namespace rocke
