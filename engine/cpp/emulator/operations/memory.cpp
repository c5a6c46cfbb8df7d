// Plain loads and stores, and the bounds of every access.
#include "emulator/operations/memory.hpp"

#include "emulator/operations/pieces.hpp"

namespace rocke::emulator {
namespace {

// It is quicker to move each lane's words at once, and to sort them into registers in a second step.
template <std::size_t kWords>
void read_vectors(Wave& wave, const Span& span) {
  constexpr std::size_t kBytes = 4 * kWords;
  const Row& offsets = *span.offsets;
  alignas(Row) std::array<u8, kBytes * kMaxLanes> gathered;
  const u8* source = span.data + offsets[0];
  if (!span.contiguous) {
    for_each_address<kBytes>(wave.size, span, span.data, [&](std::size_t lane, const u8* at) {
      std::memcpy(&gathered[kBytes * lane], at, kBytes);
    });
    source = gathered.data();
  }
  std::array<u32*, kWords> rows;
  for (std::size_t word = 0; word < kWords; ++word) rows[word] = wave.rows[span.words[word]].data();
  for_all(wave.size, [&](std::size_t lane) {
    for (std::size_t word = 0; word < kWords; ++word)
      rows[word][lane] = read_as<u32>(source + kBytes * lane + 4 * word);
  });
}

template <std::size_t kWords>
void write_vectors(const Wave& wave, const Span& span) {
  std::array<const u32*, kWords> rows;
  for (std::size_t word = 0; word < kWords; ++word) rows[word] = wave.rows[span.words[word]].data();
  alignas(Row) std::array<u32, kWords * kMaxLanes> words;
  for_all(wave.size, [&](std::size_t lane) {
    for (std::size_t word = 0; word < kWords; ++word) words[kWords * lane + word] = rows[word][lane];
  });
  for_each_writer<4 * kWords>(wave.size, span, span.data,
                              [&](std::size_t lane, u8* at) { std::memcpy(at, &words[kWords * lane], 4 * kWords); });
}

// `is_whole` says that no other span fills the registers.
void read(Wave& wave, const Span& span, bool is_whole) {
  if (is_whole && span.size == 8) return read_vectors<2>(wave, span);
  if (is_whole && span.size == 16) return read_vectors<4>(wave, span);
  const Row& offsets = *span.offsets;
  for_each_piece(span.size, [&]<class T>(T, u32 word, u32 byte) {
    Row& row = wave.rows[span.words[word]];
    const u8* data = span.data + 4 * word + byte;
    if (!is_whole || byte != 0) {
      for_each(span.lanes, [&](u32 lane) {
        row[lane] = (byte ? row[lane] : 0) | u32{read_as<T>(data + offsets[lane])} << 8 * byte;
      });
    } else if (span.stride == 0) {
      for_each_run(wave.size, [&](std::size_t first) {
        const u32 shared = read_as<T>(data + offsets[first]);
        for_all_of_run([&](std::size_t step) { row[first + step] = shared; });
      });
    } else {
      for_each_address<sizeof(T)>(wave.size, span, data,
                                  [&](std::size_t lane, const u8* at) { row[lane] = read_as<T>(at); });
    }
  });
  if (span.lead) wave.rows[span.words[0]][first_lane(span.lanes)] <<= 8 * span.lead;
}

// Calls `body` with each span. A descriptor may cut a lane's access short, so those lanes go word by word.
template <class Body>
void access(Wave& wave, const Instruction& instruction, std::span<const u32> words, Body body) {
  const u32 size = static_cast<u32>(instruction.fields_as<Access>().size);
  const Mask whole = lanes_keeping(wave, instruction, size);
  bool is_global = whole != wave.exec;
  const u32 cut_words = whole == wave.exec ? 0 : (size - 1) / 4;
  for (u32 pass = 0; pass <= cut_words; ++pass) {
    const u32 word = pass ? pass - 1 : 0;
    const Mask lanes = pass ? lanes_keeping(wave, instruction, 4 * pass) & ~whole : whole;
    for_each_span(wave, instruction, lanes, 4 * word, pass ? 4 : size, [&](Span& span) {
      is_global |= span.space() == Space::kGlobal;
      span.words = &words[word];
      announce(wave, instruction, span);
      body(span);
    });
  }
  if (is_global) wave.issued(Counter::kVectorMemory) += (size + 15) / 16;  // the widest instruction moves 16 bytes
}

void load(Wave& wave, const Instruction& instruction) {
  const Access& fields = instruction.fields_as<Access>();
  if (fields.clipped) {
    for (const u32 row : instruction.outputs) broadcast(wave, 0, wave.rows[row]);
  }
  access(wave, instruction, instruction.outputs, [&](const Span& span) { read(wave, span, span.lanes == wave.exec); });
  if (fields.polls) wave.idle();
}

// Compilers widen a scalar load within its alignment, so bytes past the end are a fault only once they are used.
void load_scalar(Wave& wave, const Instruction& instruction) {
  const u32 lane = wave.leader(), size = static_cast<u32>(instruction.fields_as<Access>().size);
  const Allocation& allocation = allocation_of(wave, instruction, lane);
  const u64 address = address_of(wave, instruction, lane), offset = address - allocation.address;
  const bool is_cut = offset < allocation.size && allocation.size - offset < size && address % size == 0;
  const u32 within =
      is_cut && !instruction.fields_as<Access>().widened ? static_cast<u32>(allocation.size - offset) : size;
  for_each_span(wave, instruction, Mask{1} << lane, 0, within, [&](Span& span) {
    span.words = instruction.outputs.data();
    announce(wave, instruction, span);
    read(wave, span, false);
  });
  for (u32 byte = within; byte < size; ++byte) {
    const Finding overrun{OutOfBounds{allocation.number, static_cast<i64>(offset), size}, wave.place(instruction)};
    wave.worker.observers.tell<Events::kArithmetic>(&Observer::spoiled, wave, instruction.outputs[byte / 4],
                                                    Mask{1} << lane, 0xFFu << (byte % 4 * 8), overrun);
  }
}

void store(Wave& wave, const Instruction& instruction) {
  access(wave, instruction, instruction.values(), [&](const Span& span) {
    if (span.size == 8) return write_vectors<2>(wave, span);
    if (span.size == 16) return write_vectors<4>(wave, span);
    write(wave.size, span, span.data, [&](u32 word) -> const Row& { return wave.rows[span.words[word]]; });
  });
}

void forget(Wave& wave, const Instruction& instruction) {
  const Allocation& allocation = wave.launch.allocations[instruction.fields_as<Number>().value];
  if (allocation.space != Space::kPrivate) return;
  wave.worker.observers.tell<Events::kContents>(&Observer::forget, wave, allocation);
}

}  // namespace

ROCKE_OUTLINED Mask companions(Wave& wave, const Instruction& instruction, Mask lanes) {
  const Row &high = wave.input(instruction, MemoryInput::kHigh),
            &extent = wave.input(instruction, MemoryInput::kExtent);
  const u32 leader = first_lane(lanes);
  lanes &= lanes_where(wave.size, [&](std::size_t lane) -> bool {
    return (high[lane] == high[leader]) & (extent[lane] == extent[leader]);
  });
  if (extent[leader]) return lanes;
  const Allocation& allocation = allocation_of(wave, instruction, leader);
  const auto is_claimed = [&](std::size_t lane) {
    return lane == leader || allocation.claims(address_of(wave, instruction, static_cast<u32>(lane)));
  };
  return lanes & lanes_where(wave.size, is_claimed);
}

ROCKE_OUTLINED bool trim(const Wave& wave, const Instruction& instruction, Row& patched, Span& span) {
  const Allocation& allocation = *span.allocation;
  if (!instruction.fields_as<Access>().widened || (instruction.is(Trait::kWrites) && !allocation.writable))
    return false;
  for (Mask rest = span.lanes; rest; rest &= rest - 1) {
    const u32 lane = first_lane(rest);
    const u64 offset = span.origin + (*span.offsets)[lane];
    u32 held = 0;
    for (u32 byte = 0; byte < 4; ++byte) held |= u32{allocation.holds(offset + byte, 1)} << byte;
    if (held == 0 || held == 0xF) continue;
    span.lanes = Mask{1} << lane;
    span.lead = first_lane(held);
    span.size = static_cast<u32>(std::countr_one(held >> span.lead));
    span.origin += span.lead;
    measure(wave, wave.input(instruction, MemoryInput::kLow), patched, span);
    return true;
  }
  return false;
}

ROCKE_OUTLINED Mask screen(Wave& wave, const Instruction& instruction, const Span& span) {
  const Allocation& allocation = *span.allocation;
  const Row& offsets = *span.offsets;
  const auto offset_of = [&](std::size_t lane) { return static_cast<i64>(span.origin + offsets[lane]); };
  const auto report = [&](Mask lanes, auto cause) {
    if (lanes) wave.worker.report({cause(first_lane(lanes)), wave.place(instruction, first_lane(lanes))});
  };

  Mask refused = span.lanes & lanes_where(wave.size, [&](std::size_t lane) {
                   return !allocation.holds(static_cast<u64>(offset_of(lane)), span.size);
                 });
  report(refused, [&](u32 lane) { return OutOfBounds{allocation.number, offset_of(lane), span.size}; });
  if (instruction.is(Trait::kWrites) && !allocation.writable) {
    report(span.lanes & ~refused, [&](u32) { return ReadOnly{allocation.number}; });
    refused = span.lanes;
  }
  const u64 align = instruction.fields_as<Access>().align;
  const Mask misaligned = lanes_where(wave.size, [&](std::size_t lane) { return (offsets[lane] & (align - 1)) != 0; });
  report(misaligned & span.lanes & ~refused,
         [&](u32 lane) { return Misaligned{allocation.number, offset_of(lane), span.size}; });

  for (const u32 row : instruction.outputs) blend(wave.size, refused, Row{}, wave.rows[row]);
  return span.lanes & ~refused;
}

void add_memory(Implementations& table) {
  table[Op::kLoad] = hot<load>();
  table[Op::kLoadScalar] = hot<load_scalar>();
  table[Op::kStore] = hot<store>();
  table[Op::kForget] = {forget};
}

}  // namespace rocke::emulator
