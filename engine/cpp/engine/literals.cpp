#include "engine/literals.hpp"

#include <bit>
#include <cmath>

#include "engine/refusal.hpp"

namespace rocke {
namespace {

using Bits = std::uint64_t;

constexpr Bits ones(int count) { return count == 64 ? ~Bits{0} : (Bits{1} << count) - 1; }

// Round a double's bits to a narrower IEEE format, ties to even. A NaN keeps the top of its payload.
Bits narrow(Bits wide, int width, int mantissa) {
  const Bits sign = wide >> 63 << (width - 1), top = ones(width - 1 - mantissa);
  Bits fraction = wide & ones(52);
  int exponent = static_cast<int>((wide >> 52) & 0x7FF);
  if (exponent == 0x7FF) {
    const Bits payload = fraction >> (52 - mantissa);
    return sign | (top << mantissa) | (payload ? payload : Bits{fraction != 0} << (mantissa - 1));
  }
  exponent += static_cast<int>(top / 2) - 1023;
  const int shift = std::min(52 - mantissa + std::max(0, 1 - exponent), 60);
  fraction |= Bits{1} << 52;
  const Bits kept = fraction >> shift, rest = fraction & ones(shift), half = Bits{1} << (shift - 1);
  // The hidden bit is still in `kept`, so a carry out of the mantissa raises the exponent by itself.
  const Bits magnitude =
      (static_cast<Bits>(std::max(exponent - 1, 0)) << mantissa) + kept + (rest > half || (rest == half && kept & 1));
  return sign | std::min(magnitude, top << mantissa);
}

// The bits of the double that equals this float.
Bits widen(Bits bits, const DType& dtype) {
  if (dtype.bits == 64) return bits;
  const int mantissa = dtype.mantissa_bits, top = static_cast<int>(ones(dtype.bits - 1 - mantissa));
  const Bits sign = bits >> (dtype.bits - 1) << 63, fraction = bits & ones(mantissa);
  const int exponent = static_cast<int>(bits >> mantissa) & top;
  if (exponent == top) return sign | (Bits{0x7FF} << 52) | (fraction << (52 - mantissa));
  const auto significand = static_cast<double>(fraction | Bits{exponent != 0} << mantissa);
  return sign | std::bit_cast<Bits>(std::ldexp(significand, std::max(exponent, 1) - top / 2 - mantissa));
}

std::string decimal(double value, int precision) {
  char buffer[32];
  std::string text(buffer, std::to_chars(buffer, std::end(buffer), value, std::chars_format::general, precision).ptr);
  return text.find_first_of(".e") == Text::npos ? text + ".0" : text;
}

}  // namespace

Bits constant_bits(const Type& type, const Attribute& value) {
  const DType& dtype = *type.dtype;
  const bool is_real = value.kind == Attribute::Kind::real;
  if (dtype.kind == "float") {
    const auto whole = static_cast<double>(value.magnitude);
    const auto wide = std::bit_cast<Bits>(is_real ? value.real : value.negative ? -whole : whole);
    return dtype.bits == 64 ? wide : narrow(wide, dtype.bits, dtype.mantissa_bits);
  }
  const Bits below = Bits{1} << (dtype.bits - 1), high = ones(dtype.bits);
  if (is_real ? value.real != 0 : value.magnitude > (value.negative ? below : high)) {
    throw misfit(cat("const_", dtype.name), "the value", is_real ? "a float" : value.integer_text(),
                 cat("an integer in -", below, "..", high));
  }
  return value.bits() & high;
}

std::int64_t to_signed(Bits bits, int width) { return static_cast<std::int64_t>(bits << (64 - width)) >> (64 - width); }

std::string llvm_literal(const Type& type, Bits bits) {
  const std::string spelled = type.elem->spelled(Language::llvm);
  if (type.shape == Shape::vector) {
    return bits ? cat("splat (", spelled, ' ', llvm_literal(*type.elem, bits), ')') : "zeroinitializer";
  }
  const DType& dtype = *type.dtype;
  if (dtype.kind != "float") return dtype.bits > 1 ? cat(to_signed(bits, dtype.bits)) : bits ? "true" : "false";
  if (dtype.bits == 16) return cat(dtype.name == "f16" ? "0xH" : "0xR", digits(bits, 16, 4));
  return cat("0x", digits(widen(bits, dtype), 16, 16));
}

std::string hip_literal(Types& types, const Type& type, Bits bits) {
  const std::string spelled = type.spelled(Language::hip);
  if (type.shape == Shape::vector) return cat("((", spelled, ')', hip_literal(types, *type.elem, bits), ')');
  const DType& dtype = *type.dtype;
  std::string text;
  if (dtype.kind == "float") {
    const auto value = std::bit_cast<double>(widen(bits, dtype));
    if (!std::isfinite(value)) {
      const std::string word = types.integers_like(&type, false)->spelled(Language::hip);
      return cat("__builtin_bit_cast(", spelled, ", (", word, ")0x", digits(bits, 16, 1), "ull)");
    }
    text = dtype.bits == 64 ? decimal(value, 17) : decimal(value, 9) + "f";
  } else if (dtype.bits == 64) {
    text = bits == Bits{1} << 63 ? cat("(long long)0x", digits(bits, 16, 1), "ull") : cat(to_signed(bits, 64), "LL");
  } else {
    text = dtype.kind == "signed" || dtype.name == "tf32" ? cat(to_signed(bits, dtype.bits)) : cat(bits);
  }
  if (dtype.bits < 32 || text == "-2147483648") return cat("((", spelled, ')', text, ')');
  return is_digit(text[0]) ? text : cat('(', text, ')');
}

}  // namespace rocke
