// Integer operations. A value narrower than its row or rows is kept zero-extended.
#include <algorithm>
#include <cmath>

#include "emulator/lanewise.hpp"

namespace rocke::emulator {
namespace {

template <class U>
struct Width {
  using S = std::make_signed_t<U>;
  static constexpr U kBits = 8 * sizeof(U);

  explicit Width(const Instruction& instruction)
      : bits(static_cast<U>(instruction.fields[0])), mask(~U{0} >> (kBits - bits)), sign(U{1} << (bits - 1)) {}
  S extend(U value) const { return static_cast<S>((value ^ sign) - sign); }

  U bits, mask, sign;
};

struct Field {
  explicit Field(const Instruction& instruction) : value(instruction.fields[0]) {}
  u64 value;
};

template <class U>
U signed_product_overflows(U a, U b, Width<U> width) {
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

template <class U>
void add_width(Operations& table, const std::string& suffix) {
  using W = Width<U>;
  const auto add = [&](const char* name, Operation operation) { table.emplace(name + suffix, operation); };

  const auto sum = [](U a, U b, W w) -> U { return (a + b) & w.mask; };
  const auto difference = [](U a, U b, W w) -> U { return (a - b) & w.mask; };
  const auto product = [](U a, U b, W w) -> U { return a * b & w.mask; };
  add("add", lanewise(sum));
  add("sub", lanewise(difference));
  add("mul", lanewise(product));
  add("add.nsw", poisoning(sum, [](U a, U b, W w) -> U { return (a ^ (a + b)) & (b ^ (a + b)) & w.sign; }));
  add("sub.nsw", poisoning(difference, [](U a, U b, W w) -> U { return (a ^ b) & (a ^ (a - b)) & w.sign; }));
  add("mul.nsw", poisoning(product, [](U a, U b, W w) -> U { return signed_product_overflows(a, b, w); }));
  add("add.nuw", poisoning(sum, [](U a, U b, W w) -> U { return ((a + b) & w.mask) < a; }));
  add("sub.nuw", poisoning(difference, [](U a, U b, W) -> U { return a < b; }));
  add("mul.nuw", poisoning(product, [](U a, U b, W w) -> U { return b != 0 && a > w.mask / b; }));

  const auto too_far = [](U, U b, W w) -> U { return b >= w.bits; };
  add("shl", poisoning([](U a, U b, W w) -> U { return a << b % W::kBits & w.mask; }, too_far, spread_left));
  add("lshr", poisoning([](U a, U b, W) -> U { return a >> b % W::kBits; }, too_far, spread_right));
  add("ashr",
      poisoning([](U a, U b, W w) -> U { return static_cast<U>(w.extend(a) >> b % W::kBits) & w.mask; }, too_far));

  // Inactive lanes divide too, by whatever they hold, so no divisor may reach the host's instruction unchecked.
  const auto by_zero = [](U, U b, W) -> U { return b == 0; };
  const auto undefined = [](U a, U b, W w) -> U { return U{b == 0} | (U{a == w.sign} & U{b == w.mask}); };
  static constexpr auto quotient = [](U a, U b, W w) -> U {
    if constexpr (sizeof(U) == 4) {
      const double divisor = w.extend(b == 0 || b == w.mask ? 1 : b);  // doubles divide exactly, and vectorize
      const U result = static_cast<U>(static_cast<i32>(w.extend(a) / divisor));
      return (b == w.mask ? 0 - result : result) & w.mask;
    } else {
      return (b == 0 || b == w.mask ? 0 - a : static_cast<U>(w.extend(a) / w.extend(b))) & w.mask;
    }
  };
  add("udiv", poisoning([](U a, U b, W) -> U { return b ? a / b : 0; }, by_zero));
  add("urem", poisoning([](U a, U b, W) -> U { return b ? a % b : 0; }, by_zero));
  add("sdiv", poisoning(quotient, undefined));
  add("srem", poisoning([](U a, U b, W w) -> U { return (a - quotient(a, b, w) * b) & w.mask; }, undefined));

  add("eq", lanewise([](U a, U b, W) -> u32 { return a == b; }));
  add("ne", lanewise([](U a, U b, W) -> u32 { return a != b; }));
  add("ult", lanewise([](U a, U b, W) -> u32 { return a < b; }));
  add("ule", lanewise([](U a, U b, W) -> u32 { return a <= b; }));
  add("slt", lanewise([](U a, U b, W w) -> u32 { return w.extend(a) < w.extend(b); }));
  add("sle", lanewise([](U a, U b, W w) -> u32 { return w.extend(a) <= w.extend(b); }));
  add("sext", lanewise([](U a, W w) -> U { return static_cast<U>(w.extend(a)); }));

  add("ctpop", scalar([](U a, W) -> U { return std::popcount(a); }));
  add("ctlz", scalar([](U a, W w) -> U { return w.bits - std::bit_width(a); }));
  add("cttz", scalar([](U a, W w) -> U { return std::min<U>(std::countr_zero(a), w.bits); }));
  add("bitreverse", scalar([](U a, W w) -> U {
        U reversed = 0;
        for (U bit = 0; bit < w.bits; ++bit) reversed = reversed << 1 | (a >> bit & 1);
        return reversed;
      }));
}

u32 permute_bytes(u64 source, u32 selectors) {
  u32 result = 0;
  for (u32 shift = 0; shift < 32; shift += 8) {
    const u32 selector = selectors >> shift & 0xFF;
    const bool ones = selector > 12 || (selector >= 8 && selector < 12 && source >> (16 * (selector - 8) + 15) & 1);
    result |= (selector < 8 ? static_cast<u32>(source >> 8 * selector) & 0xFF : ones ? 0xFF : 0) << shift;
  }
  return result;
}

// A 64-bit address plus a 32-bit index, shifted left. Words with a carry are faster than 64-bit lanes.
template <bool kSigned>
void shifted_index(Wave& wave, const Instruction& instruction) {
  const Row &low = wave.input(instruction, 0), &high = wave.input(instruction, 1), &index = wave.input(instruction, 2);
  Row &new_low = wave.output(instruction, 0), &new_high = wave.output(instruction, 1);
  const u32 shift = instruction.fields[0] % 32, rest = std::min(32 - shift, 31u);
  for_all(wave.size, [&](std::size_t lane) {
    const u32 sum = low[lane] + (index[lane] << shift);
    const u32 above =
        kSigned ? static_cast<u32>(static_cast<i32>(index[lane]) >> rest) : index[lane] >> 1 >> (31 - shift);
    new_high[lane] = high[lane] + above + (sum < low[lane]);
    new_low[lane] = sum;
  });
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

// The first value of a variable that lives in rows.
void unwritten(Wave& wave, const Instruction& instruction) {
  if (!wave.launch.request.checks) return;
  const auto [shared, is_new] = wave.launch.shared_origins.try_emplace(instruction.index, wave.launch.origins.size());
  if (is_new) wave.launch.origins.push_back({"unassigned", wave.place(instruction)});
  for (const u32 row : instruction.outputs) {
    for_each(wave.exec, [&](u32 lane) { wave.taint.set(row, lane, {~0u, shared->second}); });
  }
}

}  // namespace

void add_integers(Operations& table) {
  add_width<u32>(table, ".32");
  add_width<u64>(table, ".64");
  table.insert({
      {"move", hot<move>(Operation::kAny, Operation::kAny, 0, spread_move)},
      {"unwritten", {Operation::kAny, 0, 0, spread_nowhere, unwritten}},
      {"freeze", lanewise([](u32 a) { return a; }, spread_nowhere)},
      {"and", lanewise([](u32 a, u32 b) { return a & b; }, spread_and)},
      {"or", lanewise([](u32 a, u32 b) { return a | b; }, spread_or)},
      {"xor", lanewise([](u32 a, u32 b) { return a ^ b; }, spread_xor)},
      {"select", lanewise([](u32 condition, u32 a, u32 b) { return condition ? a : b; }, spread_select)},
      {"perm",
       lanewise([](u64 source, u32 selectors) { return permute_bytes(source, selectors); }, spread_permuted_bytes)},
      {"index.32",
       lanewise([](u32 base, u32 index, Field scale) { return base + index * static_cast<u32>(scale.value); })},
      {"index.64", hot<shifted_index<true>>(2, 3, 1, spread_to_all)},
      {"index.64.unsigned", hot<shifted_index<false>>(2, 3, 1, spread_to_all)},
  });
}

}  // namespace rocke::emulator
