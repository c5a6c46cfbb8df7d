// Floating-point operations. The front end computes narrower types in these two and rounds the result.
#include <limits>
#include <numbers>

#include "emulator/operations/formats.hpp"
#include "emulator/operations/lanewise.hpp"

namespace rocke::emulator {
namespace {

struct Table {
  explicit Table(const Instruction& instruction) : values(instruction.fields) {}
  const u64* values;
};

// LLVM's own encoding of a comparison: a bit each for equal, greater, less and unordered.
struct Predicate {
  explicit Predicate(const Instruction& instruction) : outcomes(static_cast<u32>(instruction.fields[0])) {}
  u32 outcomes;
};

// As the hardware does, this turns NaN into 0.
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
void add_width(Implementations& table, std::size_t variant) {
  const auto add = [&](Op op, Implementation implementation) { table.variant(op, variant) = implementation; };
  add(Op::kFadd, lanewise([](F a, F b) { return a + b; }));
  add(Op::kFsub, lanewise([](F a, F b) { return a - b; }));
  add(Op::kFmul, lanewise([](F a, F b) { return a * b; }));
  add(Op::kFdiv, lanewise([](F a, F b) { return a / b; }));
  add(Op::kFma, lanewise([](F a, F b, F c) { return std::fma(a, b, c); }));
  add(Op::kFcmp, lanewise([](F a, F b, Predicate predicate) -> u32 {
        const u32 ordered = u32{a == b} | (u32{a > b} << 1) | (u32{a < b} << 2);
        return ((ordered | u32{ordered == 0} << 3) & predicate.outcomes) != 0;
      }));
  // As the hardware does, these skip a NaN and put -0 below +0.
  add(Op::kMaxnum, lanewise([](F a, F b) {
        const U left = std::bit_cast<U>(a), right = std::bit_cast<U>(b);
        return a == b ? left & right : (a < b) | (a != a) ? right : left;
      }));
  add(Op::kMinnum, lanewise([](F a, F b) {
        const U left = std::bit_cast<U>(a), right = std::bit_cast<U>(b);
        return a == b ? left | right : (a > b) | (a != a) ? right : left;
      }));
  add(Op::kSqrt, lanewise([](F a) { return std::sqrt(a); }));
  add(Op::kFromSignedWord, lanewise([](i32 a) { return static_cast<F>(a); }));
  add(Op::kFromSigned, scalar([](i64 a) { return static_cast<F>(a); }));
  add(Op::kFromUnsigned, scalar([](u64 a) { return static_cast<F>(a); }));
}

// The C library's functions, in double precision for every type: hosts then agree after rounding.
template <double (*kFunction)(double)>
Implementation library() {
  return scalar([](double a) { return kFunction(a); });
}

template <double (*kFunction)(double, double)>
Implementation library_of_two() {
  return scalar([](double a, double b) { return kFunction(a, b); });
}

// The angle is reduced exactly, so that a whole or half turn gives 0.
double sine_of_half_turns(double angle) {
  const double reduced = std::remainder(angle, 2.0);
  const double mirrored = std::abs(reduced) > 0.5 ? std::copysign(1.0, reduced) - reduced : reduced;
  return mirrored == 0 ? std::copysign(0.0, angle) : std::sin(std::numbers::pi * mirrored);
}

double cosine_of_half_turns(double angle) { return sine_of_half_turns(0.5 - std::abs(std::remainder(angle, 2.0))); }

// A format with no infinity overflows to NaN.
void encode_and_watch(Wave& wave, const Instruction& instruction) {
  const Format& format = instruction.fields_as<Format>();
  const Input<double> values(wave, instruction, 0);
  const Row& saturate = wave.input(instruction, 2);
  Row& codes = wave.output(instruction);
  Mask made_nan = 0;
  for (u32 lane = 0; lane < wave.size; ++lane) {
    codes[lane] = encode(format, values[lane], saturate[lane]);
    const bool is_nan = codes[lane] == format.nan || codes[lane] == (format.nan | format.sign);
    if (is_nan && format.overflow == format.nan && format.nan != format.largest && !std::isnan(values[lane]))
      made_nan |= Mask{1} << lane;
  }
  made_nan &= wave.exec;
  if (made_nan) wave.worker.note({MadeNan{}, wave.place(instruction, first_lane(made_nan))});
}

}  // namespace

void add_floats(Implementations& table) {
  add_width<float, u32>(table, 0);
  add_width<double, u64>(table, 1);
  table[Op::kFromHalf] = lanewise([](u32 a) { return from_half(a); });
  table[Op::kToHalf] = lanewise([](float a) { return to_half(a); });
  table[Op::kToBfloat] = lanewise([](float a) { return to_bfloat(a); });
  table[Op::kToDouble] = lanewise([](float a) { return static_cast<double>(a); });
  table[Op::kToFloat] = lanewise([](double a) { return static_cast<float>(a); });
  table[Op::kEncode] = {encode_and_watch};
  table[Op::kDecode] = scalar([](u32 code, Table floats) { return static_cast<u32>(floats.values[code & 0xFF]); });
  table[Op::kToSigned] = scalar([](double a, Given<Number> bits) { return saturated<i64>(a, bits.value); });
  table[Op::kToUnsigned] = scalar([](double a, Given<Number> bits) { return saturated<u64>(a, bits.value); });
  table[Op::kLdexp] = scalar([](double a, i32 exponent) { return std::ldexp(a, exponent); });
  table[Op::kExponent] = scalar([](double a) -> i32 { return std::isfinite(a) && a != 0 ? std::ilogb(a) + 1 : 0; });
  table[Op::kRint] = library<::nearbyint>();
  table[Op::kRound] = library<::round>();
  table[Op::kFloor] = library<::floor>();
  table[Op::kCeil] = library<::ceil>();
  table[Op::kTrunc] = library<::trunc>();
  table[Op::kExp] = library<::exp>();
  table[Op::kExp2] = library<::exp2>();
  table[Op::kExpm1] = library<::expm1>();
  table[Op::kLog] = library<::log>();
  table[Op::kLog2] = library<::log2>();
  table[Op::kLog10] = library<::log10>();
  table[Op::kLog1p] = library<::log1p>();
  table[Op::kSin] = library<::sin>();
  table[Op::kCos] = library<::cos>();
  table[Op::kTan] = library<::tan>();
  table[Op::kAsin] = library<::asin>();
  table[Op::kAcos] = library<::acos>();
  table[Op::kAtan] = library<::atan>();
  table[Op::kSinh] = library<::sinh>();
  table[Op::kCosh] = library<::cosh>();
  table[Op::kTanh] = library<::tanh>();
  table[Op::kErf] = library<::erf>();
  table[Op::kErfc] = library<::erfc>();
  table[Op::kAsinh] = library<::asinh>();
  table[Op::kAcosh] = library<::acosh>();
  table[Op::kAtanh] = library<::atanh>();
  table[Op::kCbrt] = library<::cbrt>();
  table[Op::kTgamma] = library<::tgamma>();
  table[Op::kLgamma] = library<::lgamma>();
  table[Op::kHypot] = library_of_two<::hypot>();
  table[Op::kRemainder] = library_of_two<::remainder>();
  table[Op::kPow] = library_of_two<::pow>();
  table[Op::kAtan2] = library_of_two<::atan2>();
  table[Op::kFmod] = library_of_two<::fmod>();
  table[Op::kSinpi] = library<sine_of_half_turns>();
  table[Op::kCospi] = library<cosine_of_half_turns>();
}

}  // namespace rocke::emulator
