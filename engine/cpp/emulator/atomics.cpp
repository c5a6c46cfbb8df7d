// Atomics and fences: what they compute, and what they order.
#include "emulator/control.hpp"
#include "emulator/formats.hpp"
#include "emulator/memory.hpp"

namespace rocke::emulator {
namespace {

enum Scope : u64 { kWave, kWorkgroup, kDevice };

struct Operands {
  u64 old, value, expected;
  u32 size;

  i64 as_signed(u64 bits) const { return static_cast<i64>(bits << (64 - 8 * size)) >> (64 - 8 * size); }
};

enum Effect { kReads = 1, kWrites = 2, kUpdates = kReads | kWrites };
using Update = std::optional<u64> (*)(Operands);  // the new value; nothing if the location is left alone

History release(Wave& wave) {
  History history = wave.clock.snapshot(wave.group.number);
  ++wave.clock.near[wave.index];
  return history;
}

// What the lanes of one atomic instruction hand on to later readers, and take from earlier writers.
class Ordering {
 public:
  Ordering(Wave& wave, const MemoryFields& fields) : wave_(wave), fields_(fields) {}

  void read(const u8* address) {
    read(wave_.group.released, address, wave_.clock.seen_in_group);
    if (fields_.scope == kDevice) read(wave_.launch.released, address, wave_.clock.seen_in_device);
  }

  // An update extends the releases that came before it; a store ends them.
  void write(const u8* address, bool is_update) {
    if (fields_.release && !released_) released_ = wave_.clock.snapshot(wave_.group.number);
    const Clock& clock = wave_.clock;
    write(wave_.group.released, address, released_ ? released_ : clock.released_to_group, is_update);
    if (fields_.scope != kDevice) return;
    write(wave_.launch.released, address, released_ ? released_ : clock.released_to_device, is_update);
  }

  void finish() {
    if (released_) ++wave_.clock.near[wave_.index];
  }

 private:
  using Released = std::unordered_map<const u8*, History>;

  void read(const Released& released, const u8* address, History& seen) {
    const auto found = released.find(address);
    if (found == released.end()) return;
    if (fields_.acquire) {
      wave_.clock.learn(wave_.group.number, found->second);
    } else {
      seen.join(found->second);
    }
  }

  static void write(Released& released, const u8* address, const History& history, bool is_update) {
    if (!is_update) released.erase(address);
    if (history) released[address].extend(history);
  }

  Wave& wave_;
  const MemoryFields& fields_;
  History released_;
};

u64 value_of(const Wave& wave, std::span<const u32> words, u32 lane) {
  u64 value = 0;
  for (std::size_t word = 0; word < words.size(); ++word) value |= u64{wave.rows[words[word]][lane]} << 32 * word;
  return value;
}

// Inputs after the address: the value, then for a comparison the expected one. Lanes take turns, lowest first.
ROCKE_OUTLINED void atomic(Wave& wave, const Instruction& instruction, Effect effect, Update update) {
  const MemoryFields& fields = instruction.fields_as<MemoryFields>();
  const u32 size = std::min<u32>(static_cast<u32>(fields.size), sizeof(u64));
  const std::span<const u32> operands = instruction.inputs.subspan(kValues);
  const std::span<const u32> values = operands.first(std::min<std::size_t>((size + 3) / 4, operands.size()));
  const bool checks = wave.launch.request.checks, orders = checks && fields.scope != kWave;
  for (const u32 row : instruction.outputs) wave.rows[row].fill(0);

  Ordering ordering(wave, fields);
  bool changed = false, is_global = false;
  for_each_span(
      wave, instruction, lanes_keeping(wave, instruction, size), 0, size, effect & kWrites, [&](const Span& span) {
        is_global |= !span.scratch;
        const auto address = [&](u32 lane) { return span.data + (*span.offsets)[lane]; };
        if (orders && effect & kReads) for_each(span.lanes, [&](u32 lane) { ordering.read(address(lane)); });
        if (checks) {
          if (span.object->watched)
            check_races(wave, instruction, span, effect & kWrites ? Use::kAtomicWrite : Use::kAtomicRead, nullptr);
          if (span.scratch && effect & kReads) load_taint(wave, instruction, span, instruction.outputs.data());
          if (span.scratch && effect == kWrites) {
            for_each(span.lanes,
                     [&](u32 lane) { std::fill_n(&span.scratch->undefined[span.position(lane)], size, 0); });
          }
          for (const u32 row : operands.subspan(values.size())) require_clean(wave, instruction, row, span.lanes);
          if (effect & kWrites) store_taint(wave, instruction, span, values.data());
        }
        for_each(span.lanes, [&](u32 lane) {
          u64 old = 0;
          std::memcpy(&old, address(lane), size);
          for (std::size_t word = 0; word < instruction.outputs.size(); ++word) {
            wave.output(instruction, word)[lane] = static_cast<u32>(old >> 32 * word);
          }
          const auto result =
              update({old, value_of(wave, values, lane), value_of(wave, operands.subspan(values.size()), lane), size});
          if (!result) return;
          changed |= std::memcmp(address(lane), &*result, size) != 0;
          std::memcpy(address(lane), &*result, size);
          if (orders) ordering.write(address(lane), effect == kUpdates);
        });
      });
  ordering.finish();
  wave.issued[kVectorMemory] += is_global;
  wave.launch.steps += 16 + 2 * static_cast<u64>(std::popcount(wave.exec));
  if (!changed && effect & kReads) ++wave.idle_atomics;
}

template <Effect kEffect = kUpdates, class Function>
Operation atomically(Function) {
  const Handler run = [](Wave& wave, const Instruction& instruction) {
    atomic(wave, instruction, kEffect, [](Operands operands) -> std::optional<u64> { return Function{}(operands); });
  };
  return {Operation::kAny, Operation::kAny, sizeof(MemoryFields) / sizeof(u64), spread_address, run};
}

// Adds the operation for each float type. A 16-bit one may come as a pair.
template <class Function>
void add_float_atomic(Operations& table, const std::string& name, Function) {
  static constexpr auto pairwise = [](Operands x, auto decode, auto encode) {
    const auto half = [&](int shift) {
      return u64{encode(Function{}(decode(x.old >> shift & 0xFFFF), decode(x.value >> shift & 0xFFFF)))} << shift;
    };
    return half(0) | half(16);
  };
  table.emplace(name + ".half", atomically([](Operands x) { return pairwise(x, from_half, to_half); }));
  table.emplace(name + ".bfloat", atomically([](Operands x) { return pairwise(x, from_bfloat, to_bfloat); }));
  table.emplace(name + ".float", atomically([](Operands x) -> u64 {
                  const auto decode = [](u64 bits) { return std::bit_cast<float>(static_cast<u32>(bits)); };
                  return std::bit_cast<u32>(Function{}(decode(x.old), decode(x.value)));
                }));
  table.emplace(name + ".double", atomically([](Operands x) {
                  return std::bit_cast<u64>(Function{}(std::bit_cast<double>(x.old), std::bit_cast<double>(x.value)));
                }));
}

void fence(Wave& wave, const Instruction& instruction) {
  struct Fields {
    u64 acquire, release, scope;
  };
  const Fields& fields = instruction.fields_as<Fields>();
  if (fields.scope == kWave) return;
  if (fields.release) finish_copies(wave, kFences, 0);
  if (!wave.launch.program.has_atomics) return;
  Clock& clock = wave.clock;
  if (fields.acquire) clock.learn(wave.group.number, clock.seen_in_group);
  if (fields.acquire && fields.scope == kDevice) clock.learn(wave.group.number, clock.seen_in_device);
  if (fields.release) clock.released_to_group = release(wave);
  if (fields.release && fields.scope == kDevice) clock.released_to_device.join(clock.released_to_group);
}

}  // namespace

void add_atomics(Operations& table) {
  using X = Operands;
  using Maybe = std::optional<u64>;
  table.insert({
      {"fence", {0, 0, 3, spread_nowhere, fence}},
      {"atomic.load", atomically<kReads>([](X) { return Maybe{}; })},
      {"atomic.store", atomically<kWrites>([](X x) { return x.value; })},
      {"atomic.cmpxchg", atomically([](X x) { return x.old == x.expected ? Maybe{x.value} : Maybe{}; })},
      {"atomic.xchg", atomically([](X x) { return x.value; })},
      {"atomic.add", atomically([](X x) { return x.old + x.value; })},
      {"atomic.sub", atomically([](X x) { return x.old - x.value; })},
      {"atomic.and", atomically([](X x) { return x.old & x.value; })},
      {"atomic.nand", atomically([](X x) { return ~(x.old & x.value); })},
      {"atomic.or", atomically([](X x) { return x.old | x.value; })},
      {"atomic.xor", atomically([](X x) { return x.old ^ x.value; })},
      {"atomic.max", atomically([](X x) { return x.as_signed(x.old) > x.as_signed(x.value) ? x.old : x.value; })},
      {"atomic.min", atomically([](X x) { return x.as_signed(x.old) < x.as_signed(x.value) ? x.old : x.value; })},
      {"atomic.umax", atomically([](X x) { return std::max(x.old, x.value); })},
      {"atomic.umin", atomically([](X x) { return std::min(x.old, x.value); })},
      {"atomic.uinc_wrap", atomically([](X x) { return x.old >= x.value ? 0 : x.old + 1; })},
      {"atomic.udec_wrap", atomically([](X x) { return x.old == 0 || x.old > x.value ? x.value : x.old - 1; })},
  });
  add_float_atomic(table, "atomic.fadd", [](auto a, auto b) { return a + b; });
  add_float_atomic(table, "atomic.fsub", [](auto a, auto b) { return a - b; });
  add_float_atomic(table, "atomic.fmax", [](auto a, auto b) { return std::fmax(a, b); });
  add_float_atomic(table, "atomic.fmin", [](auto a, auto b) { return std::fmin(a, b); });
}

}  // namespace rocke::emulator
