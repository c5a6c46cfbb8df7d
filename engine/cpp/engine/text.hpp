// Small helpers for building and taking apart strings.
#pragma once

#include <charconv>
#include <concepts>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/tables.hpp"

namespace rocke {

using Strings = std::vector<std::string>;

inline void append(std::string& out, Text text) { out += text; }
inline void append(std::string& out, char letter) { out += letter; }
void append(std::string& out, std::integral auto number) { out += std::to_string(number); }

// The parts, one after the other. None may have a side effect: C++ evaluates arguments in any order.
std::string cat(const auto&... parts) {
  std::string out;
  (append(out, parts), ...);
  return out;
}

std::string join(const auto& items, Text separator, const auto& spell) {
  std::string out;
  bool first = true;
  for (const auto& item : items) {
    if (!std::exchange(first, false)) out += separator;
    append(out, spell(item));
  }
  return out;
}

std::string join(const auto& items, Text separator) {
  return join(items, separator, [](Text item) { return item; });
}

inline std::vector<Text> split(Text text, char separator) {
  std::vector<Text> parts;
  for (auto end = text.find(separator); end != Text::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

inline Text stripped(Text text, Text letters) {
  text.remove_prefix(std::min(text.find_first_not_of(letters), text.size()));
  return text.substr(0, text.find_last_not_of(letters) + 1);
}

// The number that the whole text spells, if it does and the type holds it.
template <std::integral Number = std::int64_t>
std::optional<Number> to_number(Text text, int base = 10) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

// `number` in a base of up to 16, with capital letters and at least `width` digits.
inline std::string digits(std::uint64_t number, unsigned base, std::size_t width) {
  std::string out;
  for (; number || out.size() < width; number /= base) out.insert(out.begin(), "0123456789ABCDEF"[number % base]);
  return out;
}

constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
constexpr bool is_name_letter(char letter) {
  return is_digit(letter) || letter == '_' || ((letter | 32) >= 'a' && (letter | 32) <= 'z');
}
constexpr bool is_digits(Text text, std::size_t most) {
  return !text.empty() && text.size() <= most && std::ranges::all_of(text, is_digit);
}

}  // namespace rocke
