// What loads, stores and atomics share: turning lanes' addresses into checked spans of one object.
#pragma once

#include <algorithm>

#include "emulator/operations.hpp"

namespace rocke::emulator {

// Twin of `Fields` in the front end's memory.py.
struct MemoryFields {
  u64 size;  // bytes in each lane; values travel as 32-bit words, the last perhaps partly filled
  u64 align;
  u64 lds_base;  // if nonzero, the address is a 32-bit one into the array that starts here, named by the high row
  u64 clipped;   // whether the kKept row matters
  u64 padded;    // a copy of a struct, whose padding may be unwritten
  u64 counters;  // if nonzero, a background copy: a bit for each counter that covers it
  u64 acquire, release, scope;
};

// The inputs of every memory operation. kKept is how many leading bytes a buffer descriptor lets through.
enum MemoryInput : std::size_t { kLow, kHigh, kKept, kValues };

// Some lanes' accesses to one object, all within its bounds.
struct Span {
  u64 number;
  const Object* object;
  Mask lanes;
  u32 size;
  bool contiguous;
  const Row* offsets;  // valid in every lane: those that take no part repeat one that does
  u32 least, greatest;
  i64 origin;  // a lane's offset in the object is origin + offsets[lane]
  u8* data;    // and its bytes are at data + offsets[lane]
  Scratch* scratch = nullptr;
  LdsArray* array = nullptr;

  std::size_t position(u32 lane) const {
    return static_cast<std::size_t>(data + (*offsets)[lane] - scratch->data.data());
  }
};

[[noreturn]] void refuse_span(const Wave& wave, const Instruction& instruction, const Span& span, bool writes);
void check_races(Wave& wave, const Instruction& instruction, const Span& span, Use use, const u32* words);
void spread_address(Wave& wave, const Instruction& instruction);

// Move taint between `span` and the rows that hold its words.
void load_taint(Wave& wave, const Instruction& instruction, const Span& span, const u32* words);
void store_taint(Wave& wave, const Instruction& instruction, const Span& span, const u32* words);

// Calls `body` with spans that together cover `size` bytes, from `skip` bytes after each lane's address.
template <class Body>
void for_each_span(Wave& wave, const Instruction& instruction, Mask lanes, u32 skip, u32 size, bool writes, Body body) {
  const MemoryFields& fields = instruction.fields_as<MemoryFields>();
  const Row &low = wave.input(instruction, kLow), &high = wave.input(instruction, kHigh);
  const std::vector<Object>& objects = wave.launch.request.objects;
  Row patched;
  while (lanes) {
    const u32 leader = first_lane(lanes), upper = high[leader];
    Span span;
    span.lanes = lanes;
    if (!fields.lds_base && any_bits(wave.size, [&](std::size_t lane) { return high[lane] ^ upper; })) {
      span.lanes &= lanes_where(wave.size, [&](std::size_t lane) { return high[lane] == upper; });
    }
    lanes &= ~span.lanes;
    span.size = size;
    span.number = ((u64{upper} << 32) + (u64{1} << (kObjectShift - 1))) >> kObjectShift;
    span.origin = static_cast<i64>((u64{upper} << 32) - (span.number << kObjectShift) - fields.lds_base + skip);
    span.object = &objects[span.number < objects.size() ? span.number : 0];
    span.offsets = &low;
    if (span.lanes != low_lanes(wave.size)) {
      patched.fill(low[leader]);
      blend(wave.size, span.lanes, low, patched);
      span.offsets = &patched;
    }

    const Row& offsets = *span.offsets;
    u32 least = offsets[0], greatest = offsets[wave.size - 1], bits = least | size;
    span.contiguous = greatest == u64{least} + (wave.size - 1) * size && !any_bits(wave.size, [&](std::size_t lane) {
                        return offsets[lane] ^ (least + static_cast<u32>(lane) * size);
                      });
    if (!span.contiguous) {
      bits = 0;
      for_all(wave.size, [&](std::size_t lane) {
        least = std::min(least, offsets[lane]);
        greatest = std::max(greatest, offsets[lane]);
        bits |= offsets[lane];
      });
    }
    span.least = least;
    span.greatest = greatest;
    const Object& object = *span.object;
    if (span.origin + least < object.begin || span.origin + greatest + size > object.begin + object.size ||
        bits & (fields.align - 1) || (writes && !object.writable)) {
      refuse_span(wave, instruction, span, writes);
    }

    const Placement& placement = wave.launch.placements[span.number];
    if (object.space == Space::kGlobal) {
      span.data = object.data + (span.origin - object.begin);
    } else if (object.space == Space::kLds) {
      span.scratch = &wave.group.lds;
      span.array = &wave.group.arrays[placement.array];
      span.data = span.scratch->data.data() + placement.start + span.origin;
    } else {
      const u32 stride = static_cast<u32>(object.size);
      for_all(wave.size, [&](std::size_t lane) { patched[lane] = offsets[lane] + static_cast<u32>(lane) * stride; });
      span.offsets = &patched;
      span.contiguous = false;
      span.scratch = &wave.memory;
      span.data = span.scratch->data.data() + placement.start + span.origin;
    }
    body(span);
  }
}

// The lanes whose descriptor lets the first `bytes` bytes through.
inline Mask lanes_keeping(const Wave& wave, const Instruction& instruction, u32 bytes) {
  if (!instruction.fields_as<MemoryFields>().clipped) return wave.exec;
  const Row& kept = wave.input(instruction, kKept);
  return wave.exec & lanes_where(wave.size, [&](std::size_t lane) { return kept[lane] >= bytes; });
}

}  // namespace rocke::emulator
