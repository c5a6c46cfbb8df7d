// What atomics compute. What they order is the business of `observers/ordering.hpp`.
#include "emulator/operations/formats.hpp"
#include "emulator/operations/memory.hpp"

namespace rocke::emulator {
namespace {

struct Operands {
  u64 old, value, expected;
  u32 size;

  i64 as_signed(u64 bits) const { return static_cast<i64>(bits << (64 - 8 * size)) >> (64 - 8 * size); }
};

using Update = std::optional<u64> (*)(Operands);  // the new value; nothing if the location is left alone

// Lanes take turns, lowest first.
ROCKE_OUTLINED void atomic(Wave& wave, const Instruction& instruction, Update update) {
  const u32 size = static_cast<u32>(instruction.fields_as<Access>().size);
  const std::span<const u32> operands = instruction.values();
  const std::span<const u32> values = operands.first(std::min<std::size_t>((size + 3) / 4, operands.size()));
  const std::span<const u32> expected = operands.subspan(values.size());
  const Observers& observers = wave.worker.observers;
  for (const u32 row : instruction.outputs) wave.rows[row].fill(0);

  bool changed = false, is_global = false;
  for_each_span(wave, instruction, lanes_keeping(wave, instruction, size), 0, size, [&](Span& span) {
    is_global |= span.space() == Space::kGlobal;
    span.words = instruction.is(Trait::kReads) ? instruction.outputs.data() : values.data();
    announce(wave, instruction, span);
    Mask written = 0;
    for_each(span.lanes, [&](u32 lane) {
      u8* const address = span.data + (*span.offsets)[lane];
      u64 old = 0;
      std::memcpy(&old, address, span.size);
      old <<= 8 * span.lead;
      for (std::size_t word = 0; word < instruction.outputs.size(); ++word) {
        wave.output(instruction, word)[lane] = static_cast<u32>(old >> 32 * word);
      }
      const auto result = update({old, wave.value(values, lane), wave.value(expected, lane), size});
      if (!result) return;
      const u64 kept = *result >> 8 * span.lead;
      changed |= std::memcmp(address, &kept, span.size) != 0;
      std::memcpy(address, &kept, span.size);
      written |= Mask{1} << lane;
    });
    if (written) observers.tell<Events::kAccess>(&Observer::updated, wave, instruction, span, written);
  });
  wave.issued(Counter::kVectorMemory) += is_global;
  wave.worker.steps += 16 + 2 * static_cast<u64>(std::popcount(wave.exec));
  if (!changed && instruction.is(Trait::kReads)) wave.idle();
}

template <class Function>
Implementation atomically(Function) {
  return {[](Wave& wave, const Instruction& instruction) {
    atomic(wave, instruction, [](Operands operands) -> std::optional<u64> { return Function{}(operands); });
  }};
}

// Adds the operation for each float type. A 16-bit one may come as a pair.
template <class Function>
void add_float_atomic(Implementations& table, Op for_half, Function) {
  static constexpr auto pairwise = [](Operands x, auto decode, auto encode) {
    const auto half = [&](int shift) {
      return u64{encode(Function{}(decode((x.old >> shift) & 0xFFFF), decode((x.value >> shift) & 0xFFFF)))} << shift;
    };
    return half(0) | half(16);
  };
  table.variant(for_half, 0) = atomically([](Operands x) { return pairwise(x, from_half, to_half); });
  table.variant(for_half, 1) = atomically([](Operands x) { return pairwise(x, from_bfloat, to_bfloat); });
  table.variant(for_half, 2) = atomically([](Operands x) -> u64 {
    const auto decode = [](u64 bits) { return std::bit_cast<float>(static_cast<u32>(bits)); };
    return std::bit_cast<u32>(Function{}(decode(x.old), decode(x.value)));
  });
  table.variant(for_half, 3) = atomically([](Operands x) {
    return std::bit_cast<u64>(Function{}(std::bit_cast<double>(x.old), std::bit_cast<double>(x.value)));
  });
}

}  // namespace

void add_atomics(Implementations& table) {
  using X = Operands;
  using Maybe = std::optional<u64>;
  table[Op::kAtomicLoad] = atomically([](X) { return Maybe{}; });
  table[Op::kAtomicStore] = atomically([](X x) { return x.value; });
  table[Op::kAtomicCmpxchg] = atomically([](X x) { return x.old == x.expected ? Maybe{x.value} : Maybe{}; });
  table[Op::kAtomicXchg] = atomically([](X x) { return x.value; });
  table[Op::kAtomicAdd] = atomically([](X x) { return x.old + x.value; });
  table[Op::kAtomicSub] = atomically([](X x) { return x.old - x.value; });
  table[Op::kAtomicAnd] = atomically([](X x) { return x.old & x.value; });
  table[Op::kAtomicNand] = atomically([](X x) { return ~(x.old & x.value); });
  table[Op::kAtomicOr] = atomically([](X x) { return x.old | x.value; });
  table[Op::kAtomicXor] = atomically([](X x) { return x.old ^ x.value; });
  table[Op::kAtomicMax] = atomically([](X x) { return x.as_signed(x.old) > x.as_signed(x.value) ? x.old : x.value; });
  table[Op::kAtomicMin] = atomically([](X x) { return x.as_signed(x.old) < x.as_signed(x.value) ? x.old : x.value; });
  table[Op::kAtomicUmax] = atomically([](X x) { return std::max(x.old, x.value); });
  table[Op::kAtomicUmin] = atomically([](X x) { return std::min(x.old, x.value); });
  table[Op::kAtomicUincWrap] = atomically([](X x) { return x.old >= x.value ? 0 : x.old + 1; });
  table[Op::kAtomicUdecWrap] = atomically([](X x) { return x.old == 0 || x.old > x.value ? x.value : x.old - 1; });
  add_float_atomic(table, Op::kAtomicFaddHalf, [](auto a, auto b) { return a + b; });
  add_float_atomic(table, Op::kAtomicFsubHalf, [](auto a, auto b) { return a - b; });
  add_float_atomic(table, Op::kAtomicFmaxHalf, [](auto a, auto b) { return std::fmax(a, b); });
  add_float_atomic(table, Op::kAtomicFminHalf, [](auto a, auto b) { return std::fmin(a, b); });
}

}  // namespace rocke::emulator
