// Floating-point operations. The front end computes narrower types in these two and rounds the result.
#include <limits>

#include "emulator/formats.hpp"
#include "emulator/lanewise.hpp"

namespace rocke::emulator {
namespace {

struct Fields {
  explicit Fields(const Instruction& instruction) : values(instruction.fields) {}
  const u64* values;
};

// LLVM's own encoding of a comparison: a bit each for equal, greater, less and unordered.
struct Predicate {
  explicit Predicate(const Instruction& instruction) : outcomes(static_cast<u32>(instruction.fields[0])) {}
  u32 outcomes;
};

// Out of range is poison to LLVM; the hardware saturates, and turns NaN into 0.
template <class Integer>
Integer saturated(double value, u64 bits) {
  const bool is_signed = std::is_signed_v<Integer>;
  const Integer largest = std::numeric_limits<Integer>::max() >> (64 - bits);
  const double limit = 2 * static_cast<double>(u64{1} << (bits - 1)) / (is_signed ? 2 : 1);
  if (std::isnan(value)) return 0;
  if (value >= limit) return largest;
  if (value <= (is_signed ? -limit : 0)) return is_signed ? ~largest : 0;
  return static_cast<Integer>(value);
}

template <class F, class U>
void add_width(Operations& table, const std::string& suffix) {
  const auto add = [&](const char* name, Operation operation) { table.emplace(name + suffix, operation); };
  add("fadd", lanewise([](F a, F b) { return a + b; }));
  add("fsub", lanewise([](F a, F b) { return a - b; }));
  add("fmul", lanewise([](F a, F b) { return a * b; }));
  add("fdiv", lanewise([](F a, F b) { return a / b; }));
  add("fma", lanewise([](F a, F b, F c) { return std::fma(a, b, c); }));
  add("fcmp", lanewise([](F a, F b, Predicate predicate) -> u32 {
        const u32 ordered = u32{a == b} | u32{a > b} << 1 | u32{a < b} << 2;
        return ((ordered | u32{ordered == 0} << 3) & predicate.outcomes) != 0;
      }));
  // As the hardware does, these skip a NaN and put -0 below +0.
  add("maxnum", lanewise([](F a, F b) {
        const U left = std::bit_cast<U>(a), right = std::bit_cast<U>(b);
        return a == b ? left & right : (a < b) | (a != a) ? right : left;
      }));
  add("minnum", lanewise([](F a, F b) {
        const U left = std::bit_cast<U>(a), right = std::bit_cast<U>(b);
        return a == b ? left | right : (a > b) | (a != a) ? right : left;
      }));
  add("sqrt", lanewise([](F a) { return std::sqrt(a); }));
  add("sitofp.32", lanewise([](i32 a) { return static_cast<F>(a); }));
  add("sitofp.64", scalar([](i64 a) { return static_cast<F>(a); }));
  add("uitofp.64", scalar([](u64 a) { return static_cast<F>(a); }));
}

// The C library's functions, in double precision for every type: hosts then agree after rounding.
template <double (*kFunction)(double)>
Operation library() {
  return scalar([](double a) { return kFunction(a); });
}

template <double (*kFunction)(double, double)>
Operation library_of_two() {
  return scalar([](double a, double b) { return kFunction(a, b); });
}

}  // namespace

void add_floats(Operations& table) {
  add_width<float, u32>(table, ".32");
  add_width<double, u64>(table, ".64");
  table.insert({
      {"from_half", lanewise([](u32 a) { return from_half(a); })},
      {"to_half", lanewise([](float a) { return to_half(a); })},
      {"to_bfloat", lanewise([](float a) { return to_bfloat(a); })},
      {"to_double", lanewise([](float a) { return static_cast<double>(a); })},
      {"to_float", lanewise([](double a) { return static_cast<float>(a); })},
      {"encode", scalar([](double a, u32 saturate, Fields format) {
         return read_as<Format>(reinterpret_cast<const u8*>(format.values)).encode(a, saturate);
       })},
      {"decode", scalar([](u32 code, Fields floats) { return static_cast<u32>(floats.values[code & 0xFF]); })},
      {"fptosi", scalar([](double a, Fields bits) { return saturated<i64>(a, bits.values[0]); })},
      {"fptoui", scalar([](double a, Fields bits) { return saturated<u64>(a, bits.values[0]); })},
      {"ldexp", scalar([](double a, i32 exponent) { return std::ldexp(a, exponent); })},
      {"exponent", scalar([](double a) -> i32 { return std::isfinite(a) && a != 0 ? std::ilogb(a) + 1 : 0; })},
      {"rint", library<::nearbyint>()},
      {"round", library<::round>()},
      {"floor", library<::floor>()},
      {"ceil", library<::ceil>()},
      {"trunc", library<::trunc>()},
      {"exp", library<::exp>()},
      {"exp2", library<::exp2>()},
      {"expm1", library<::expm1>()},
      {"log", library<::log>()},
      {"log2", library<::log2>()},
      {"log10", library<::log10>()},
      {"log1p", library<::log1p>()},
      {"sin", library<::sin>()},
      {"cos", library<::cos>()},
      {"tan", library<::tan>()},
      {"asin", library<::asin>()},
      {"acos", library<::acos>()},
      {"atan", library<::atan>()},
      {"sinh", library<::sinh>()},
      {"cosh", library<::cosh>()},
      {"tanh", library<::tanh>()},
      {"erf", library<::erf>()},
      {"erfc", library<::erfc>()},
      {"asinh", library<::asinh>()},
      {"acosh", library<::acosh>()},
      {"atanh", library<::atanh>()},
      {"cbrt", library<::cbrt>()},
      {"tgamma", library<::tgamma>()},
      {"lgamma", library<::lgamma>()},
      {"hypot", library_of_two<::hypot>()},
      {"remainder", library_of_two<::remainder>()},
      {"pow", library_of_two<::pow>()},
      {"atan2", library_of_two<::atan2>()},
      {"fmod", library_of_two<::fmod>()},
  });
}

}  // namespace rocke::emulator
