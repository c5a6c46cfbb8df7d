// Integer operations. A value narrower than its register or registers is kept zero-extended.
#include <algorithm>
#include <cmath>

#include "emulator/operations/lanewise.hpp"

namespace rocke::emulator {
namespace {

template <class U>
struct Bits {
  using S = std::make_signed_t<U>;
  static constexpr U kMost = 8 * sizeof(U);

  explicit Bits(const Instruction& instruction)
      : count(static_cast<U>(instruction.fields_as<Width>().bits)),
        mask(~U{0} >> (kMost - count)),
        sign(U{1} << (count - 1)) {}
  S extend(U value) const { return static_cast<S>((value ^ sign) - sign); }

  U count, mask, sign;
};

template <class U>
U signed_product_overflows(U a, U b, Bits<U> width) {
  if constexpr (sizeof(U) == 4) {
    // A wrapped product is off by a multiple of 2**bits, which even a float's estimate shows.
    const float estimate = static_cast<float>(width.extend(a)) * static_cast<float>(width.extend(b));
    const float wrapped = static_cast<float>(width.extend(a * b & width.mask));
    return std::abs(estimate - wrapped) > static_cast<float>(width.sign);
  } else {
    const i64 left = width.extend(a), right = width.extend(b), product = width.extend(a * b & width.mask);
    if (std::abs(static_cast<double>(left) * static_cast<double>(right)) < static_cast<double>(width.sign / 2))
      return 0;
    return right == -1 ? a == width.sign : right != 0 && product / right != left;
  }
}

// Only as an unsigned number is this one a likely index. The observer of wraps decides what its sum or product is.
template <class U>
U is_far_below_zero(U value) {
  return value >> (Bits<U>::kMost - 2) == 2;
}

template <class U>
void add_arithmetic(Implementations& table, std::size_t variant) {
  using W = Bits<U>;
  constexpr Check kSigned = Check::kNoSignedWrap | Check::kIndex | Check::kUnsignedIndex;
  const auto are_positive = [](U a, U b, W w) { return (a | b) < w.sign; };
  const auto has_small_sum = [](U a, U b, W w) { return (a | b) < w.sign / 2; };
  const auto has_small_product = [](U a, U b, W w) { return U(std::bit_width(a) + std::bit_width(b)) < w.count; };
  const auto stays_small = [](U a, U b, W w) { return b < w.count && U(std::bit_width(a)) + b < w.count; };
  const auto large = rule<Check::kUnsignedIndex>(
      [](U a, U b, W) -> U { return is_far_below_zero(a) | is_far_below_zero(b); }, are_positive);

  table.variant(Op::kAdd, variant) = lanewise(
      [](U a, U b, W w) -> U { return (a + b) & w.mask; },
      rule<kSigned>([](U a, U b, W w) -> U { return (a ^ (a + b)) & (b ^ (a + b)) & w.sign; }, has_small_sum),
      rule<Check::kNoUnsignedWrap>([](U a, U b, W w) -> U { return ((a + b) & w.mask) < a; }, are_positive), large);
  table.variant(Op::kSub, variant) = lanewise(
      [](U a, U b, W w) -> U { return (a - b) & w.mask; },
      rule<Check::kNoSignedWrap>([](U a, U b, W w) -> U { return (a ^ b) & (a ^ (a - b)) & w.sign; }, are_positive),
      rule<Check::kNoUnsignedWrap>([](U a, U b, W) -> U { return a < b; }));
  const auto unsigned_product_overflows = [](U a, U b, W w) -> U {
    if constexpr (sizeof(U) == 4) return u64{a} * b > w.mask;
    return b != 0 && a > w.mask / b;
  };
  table.variant(Op::kMul, variant) =
      lanewise([](U a, U b, W w) -> U { return a * b & w.mask; },
               rule<kSigned>([](U a, U b, W w) -> U { return signed_product_overflows(a, b, w); }, has_small_product),
               rule<Check::kNoUnsignedWrap>(unsigned_product_overflows, has_small_product), large);

  static constexpr auto left = [](U a, U b, W w) -> U { return (a << (b % W::kMost)) & w.mask; };
  static constexpr auto right = [](U a, U b, W) -> U { return a >> (b % W::kMost); };
  static constexpr auto signed_right = [](U a, U b, W w) -> U {
    return static_cast<U>(w.extend(a) >> (b % W::kMost)) & w.mask;
  };
  const auto too_far =
      rule<Check::kDefined>([](U, U b, W w) -> U { return b >= w.count; }, [](U, U b, W w) { return b < w.count; });
  const auto drops_bits = rule<Check::kExact>([](U a, U b, W w) -> U { return left(right(a, b, w), b, w) != a; });
  table.variant(Op::kShl, variant) = lanewise(
      left, too_far,
      rule<kSigned>([](U a, U b, W w) -> U { return signed_right(left(a, b, w), b, w) != a; }, stays_small),
      rule<Check::kNoUnsignedWrap>([](U a, U b, W w) -> U { return right(left(a, b, w), b, w) != a; }, stays_small));
  table.variant(Op::kLshr, variant) = lanewise(right, too_far, drops_bits);
  table.variant(Op::kAshr, variant) = lanewise(signed_right, too_far, drops_bits);
}

// Inactive lanes divide too, by whatever they hold, so no divisor may reach the host's instruction unchecked.
template <class U>
void add_division(Implementations& table, std::size_t variant) {
  using W = Bits<U>;
  static constexpr auto quotient = [](U a, U b, W w) -> U {
    if constexpr (sizeof(U) == 4) {
      const double divisor = w.extend(b == 0 || b == w.mask ? 1 : b);  // doubles divide exactly, and vectorize
      const U result = static_cast<U>(static_cast<i32>(w.extend(a) / divisor));
      return (b == w.mask ? 0 - result : result) & w.mask;
    } else {
      return (b == 0 || b == w.mask ? 0 - a : static_cast<U>(w.extend(a) / w.extend(b))) & w.mask;
    }
  };
  const auto signed_rest = [](U a, U b, W w) -> U { return (a - quotient(a, b, w) * b) & w.mask; };
  const auto rest = [](U a, U b, W) -> U { return b ? a % b : 0; };
  const auto by_zero = rule<Check::kDefined>([](U, U b, W) -> U { return b == 0; });
  const auto undefined =
      rule<Check::kDefined>([](U a, U b, W w) -> U { return U{b == 0} | (U{a == w.sign} & U{b == w.mask}); });
  table.variant(Op::kUdiv, variant) =
      lanewise([](U a, U b, W) -> U { return b ? a / b : 0; }, by_zero, rule<Check::kExact>(rest));
  table.variant(Op::kUrem, variant) = lanewise(rest, by_zero);
  table.variant(Op::kSdiv, variant) = lanewise(quotient, undefined, rule<Check::kExact>(signed_rest));
  table.variant(Op::kSrem, variant) = lanewise(signed_rest, undefined);
}

template <class U>
void add_width(Implementations& table, std::size_t variant) {
  using W = Bits<U>;
  const auto add = [&](Op op, Implementation implementation) { table.variant(op, variant) = implementation; };
  add_arithmetic<U>(table, variant);
  add_division<U>(table, variant);

  add(Op::kEq, lanewise([](U a, U b, W) -> u32 { return a == b; }));
  add(Op::kNe, lanewise([](U a, U b, W) -> u32 { return a != b; }));
  add(Op::kUlt, lanewise([](U a, U b, W) -> u32 { return a < b; }));
  add(Op::kUle, lanewise([](U a, U b, W) -> u32 { return a <= b; }));
  add(Op::kSlt, lanewise([](U a, U b, W w) -> u32 { return w.extend(a) < w.extend(b); }));
  add(Op::kSle, lanewise([](U a, U b, W w) -> u32 { return w.extend(a) <= w.extend(b); }));
  add(Op::kSext, lanewise([](U a, W w) -> U { return static_cast<U>(w.extend(a)); }));

  add(Op::kCtpop, scalar([](U a, W) -> U { return std::popcount(a); }));
  add(Op::kCtlz, scalar([](U a, W w) -> U { return w.count - std::bit_width(a); }));
  add(Op::kCttz, scalar([](U a, W w) -> U { return std::min<U>(std::countr_zero(a), w.count); }));
  add(Op::kBitreverse, scalar([](U a, W w) -> U {
        U reversed = 0;
        for (U bit = 0; bit < w.count; ++bit) reversed = (reversed << 1) | ((a >> bit) & 1);
        return reversed;
      }));
}

u32 permute_bytes(u64 source, u32 selectors) {
  u32 result = 0;
  for (u32 shift = 0; shift < 32; shift += 8) {
    const u32 selector = (selectors >> shift) & 0xFF;
    const bool ones = selector > 12 || (selector >= 8 && selector < 12 && ((source >> (16 * (selector - 8) + 15)) & 1));
    result |= (selector < 8 ? static_cast<u32>(source >> (8 * selector)) & 0xFF : ones ? 0xFF : 0) << shift;
  }
  return result;
}

void move(Wave& wave, const Instruction& instruction) {
  for (std::size_t position = 0; position < instruction.outputs.size(); ++position) {
    const Row& from = wave.input(instruction, position);
    Row& to = wave.output(instruction, position);
    if (wave.exec == wave.live) {
      for_all(wave.size, [&](std::size_t lane) { to[lane] = from[lane]; });
    } else {
      blend(wave.size, wave.exec, from, to);
    }
  }
}

void undefined(Wave& wave, const Instruction& instruction) {
  broadcast(wave, 0, wave.output(instruction));
  wave.worker.observers.tell<Events::kArithmetic>(&Observer::undefined, wave, instruction);
}

void poison_if(Wave& wave, const Instruction& instruction) {
  const std::span<const u32> values = instruction.inputs.last(instruction.outputs.size());
  for (std::size_t position = 0; position < values.size(); ++position) {
    const Row& from = wave.rows[values[position]];
    Row& to = wave.output(instruction, position);
    for_all(wave.size, [&](std::size_t lane) { to[lane] = from[lane]; });
  }
  const Row& condition = wave.input(instruction, 0);
  const u32 poisons = static_cast<u32>(instruction.fields_as<Number>().value);
  const Mask lanes = wave.exec & lanes_where(wave.size, [&](std::size_t lane) { return condition[lane] == poisons; });
  if (lanes)
    wave.worker.observers.tell<Events::kArithmetic>(&Observer::broke, wave, instruction, Check::kDefined, lanes);
}

}  // namespace

void add_integers(Implementations& table) {
  add_width<u32>(table, 0);
  add_width<u64>(table, 1);
  table[Op::kMove] = hot<move>();
  table[Op::kUndefined] = hot<undefined>();
  table[Op::kPoisonIf] = hot<poison_if>();
  table[Op::kFreeze] = lanewise([](u32 a) { return a; });
  const auto both = [](u32 a, u32 b) { return a & b; };
  table[Op::kAnd] = lanewise(both);
  table[Op::kOr] = lanewise([](u32 a, u32 b) { return a | b; });
  table[Op::kXor] = lanewise([](u32 a, u32 b) { return a ^ b; });
  table[Op::kOrDisjoint] =
      lanewise([](u32 a, u32 b) { return a | b; }, rule<Check::kExact>(both, [](u32 a, u32 b) { return !(a & b); }));
  table[Op::kSign] = lanewise([](i32 a) { return a >> 31; });
  table[Op::kSelect] = lanewise([](u32 condition, u32 a, u32 b) { return condition ? a : b; });
  table[Op::kPerm] = lanewise([](u64 source, u32 selectors) { return permute_bytes(source, selectors); });
}

}  // namespace rocke::emulator
