// What loads, stores and atomics share: turning lanes' addresses into spans that lie within one allocation.
#pragma once

#include <algorithm>

#include "emulator/operations/operations.hpp"

namespace rocke::emulator {

inline u64 address_of(const Wave& wave, const Instruction& instruction, u32 lane) {
  return wave.value(instruction.inputs.first(2), lane);
}

// The allocation that a lane's pointer came from.
inline const Allocation& allocation_of(Wave& wave, const Instruction& instruction, u32 lane) {
  const u32 number = wave.input(instruction, MemoryInput::kExtent)[lane];
  Allocations& allocations = wave.launch.allocations;
  return number ? allocations[number] : allocations.at_address(address_of(wave, instruction, lane));
}

// Those of the lanes that share the first one's allocation and the high word of its address.
Mask companions(Wave& wave, const Instruction& instruction, Mask lanes);

// Reports what is wrong with a span, and returns the lanes that may still go ahead.
Mask screen(Wave& wave, const Instruction& instruction, const Span& span);

// Cuts the span down to one lane whose word lies partly in the allocation, and to that part, if there is such a lane.
bool trim(const Wave& wave, const Instruction& instruction, Row& patched, Span& span);

inline u32 stride_of(const Wave& wave, const Row& offsets) {
  const u32 stride = offsets[1] - offsets[0];
  if (offsets[kRun - 1] != offsets[0] + u64{stride} * (kRun - 1)) return kNoStride;
  std::array<u32, kRun> strays{};
  bool wraps = false;
  for_each_run(wave.size, [&](std::size_t first) {
    wraps |= offsets[first + kRun - 1] < offsets[first];
    for_all_of_run([&](std::size_t step) {
      strays[step] |= (offsets[first + step] - offsets[first]) ^ (static_cast<u32>(step) * stride);
    });
  });
  u32 found = 0;
  for_all_of_run([&](std::size_t step) { found |= strays[step]; });
  return found || wraps ? kNoStride : stride;
}

// Sets the span's offsets. Returns some bits, of which the lowest is the lowest that is set in any offset.
inline u32 measure(const Wave& wave, const Row& low, Row& patched, Span& span) {
  span.offsets = &low;
  if (span.lanes != low_lanes(wave.size)) {
    patched.fill(low[first_lane(span.lanes)]);
    blend(wave.size, span.lanes, low, patched);
    span.offsets = &patched;
  }
  const Row& offsets = *span.offsets;
  u32 least = offsets[0];
  u32 greatest = 0;
  u32 bits = 0;
  span.stride = stride_of(wave, offsets);
  span.contiguous = span.stride == span.size;
  if (span.stride == kNoStride) {
    for_all(wave.size, [&](std::size_t lane) {
      least = std::min(least, offsets[lane]);
      greatest = std::max(greatest, offsets[lane]);
      bits |= offsets[lane];
    });
  } else {
    for_each_run(wave.size, [&](std::size_t first) {
      least = std::min(least, offsets[first]);
      greatest = std::max(greatest, offsets[first + kRun - 1]);
      bits |= offsets[first] | span.stride;
      span.contiguous &= offsets[first] == offsets[0] + u64{first} * span.size;
    });
  }
  span.least = least;
  span.greatest = greatest;
  return bits;
}

// Finds the span's bytes in the host's memory.
inline void place(Wave& wave, Row& patched, Span& span) {
  const Allocation& allocation = *span.allocation;
  span.position = allocation.start + span.origin;
  u8* memory = allocation.bytes();
  if (allocation.space == Space::kLds) {
    memory = wave.group.lds.data();
  } else if (allocation.space == Space::kPrivate) {
    const Row& offsets = *span.offsets;
    const u32 stride = static_cast<u32>(allocation.size), least = span.least;
    for_all(wave.size,
            [&](std::size_t lane) { patched[lane] = offsets[lane] - least + static_cast<u32>(lane) * stride; });
    span.position += least;
    span.offsets = &patched;
    span.contiguous = false;
    if (span.stride != kNoStride) span.stride += stride;
    memory = wave.private_memory.data();
  }
  span.data = reinterpret_cast<u8*>(reinterpret_cast<std::uintptr_t>(memory) + span.position);
}

// The waves to come mostly go on where this one ends, and the host's own prefetcher stops at each page.
inline void prefetch_ahead([[maybe_unused]] const Span& span) {
#if defined(__GNUC__)
  constexpr std::uintptr_t kAhead = 2048, kLine = 64;
  const std::uintptr_t start = reinterpret_cast<std::uintptr_t>(span.data) + span.least + kAhead;
  for (std::uintptr_t at = 0; at <= span.greatest - span.least; at += kLine) {
    __builtin_prefetch(reinterpret_cast<const void*>(start + at));
  }
#endif
}

// Calls `body` with spans that together cover `size` bytes, from `skip` bytes after each lane's address. Lanes that are
// out of bounds are left out, and read zeros.
template <class Body>
void for_each_span(Wave& wave, const Instruction& instruction, Mask lanes, u32 skip, u32 size, Body body) {
  const u64 align = instruction.fields_as<Access>().align;
  const Row &high = wave.input(instruction, MemoryInput::kHigh),
            &extent = wave.input(instruction, MemoryInput::kExtent);
  Row patched;
  Mask screened = 0;
  while (lanes) {
    const u32 leader = first_lane(lanes);
    const auto differs = [&](MemoryInput input) {
      const Row& row = wave.input(instruction, input);
      return !instruction.is_uniform(input) &&
             any_bits(wave.size, [&](std::size_t lane) { return row[lane] ^ row[leader]; });
    };
    const bool is_mixed = differs(MemoryInput::kHigh) || differs(MemoryInput::kExtent);
    const Allocation& allocation = allocation_of(wave, instruction, leader);
    Span span;
    span.allocation = &allocation;
    span.lanes = is_mixed ? companions(wave, instruction, lanes) : lanes;
    span.size = size;
    span.origin = (u64{high[leader]} << 32) - allocation.address + skip;
    u32 bits = measure(wave, wave.input(instruction, MemoryInput::kLow), patched, span);
    // Pointers that go by their addresses mostly lie in one territory, which the two outermost show.
    const u64 base = u64{high[leader]} << 32;
    if (!extent[leader] && !(allocation.claims(base + span.least) && allocation.claims(base + span.greatest))) {
      span.lanes = companions(wave, instruction, lanes);
      bits = measure(wave, wave.input(instruction, MemoryInput::kLow), patched, span);
    }

    const bool is_plain = span.origin + span.least <= allocation.size &&
                          span.origin + span.greatest + size <= allocation.size && !(bits & (align - 1)) &&
                          (allocation.writable || !instruction.is(Trait::kWrites)) && allocation.axes.empty();
    if (wave.marked_rows) [[unlikely]]
      wave.worker.observers.tell<Events::kAddress>(&Observer::addresses, wave, instruction, allocation, span.lanes);
    if (!is_plain && span.lanes & ~screened && !trim(wave, instruction, patched, span)) [[unlikely]] {
      screened |= span.lanes;
      lanes &= ~span.lanes | screen(wave, instruction, span);
      continue;
    }
    lanes &= ~span.lanes;
    place(wave, patched, span);
    if (span.contiguous && allocation.space == Space::kGlobal) prefetch_ahead(span);
    body(span);
  }
}

// Tells the observers of an access that is about to be made.
inline void announce(Wave& wave, const Instruction& instruction, const Span& span) {
  const Observers& observers = wave.worker.observers;
  const Allocation& allocation = *span.allocation;
  if (allocation.watched) observers.tell<Events::kAccess>(&Observer::access, wave, instruction, span);
  const bool is_written = allocation.space == Space::kLds ? wave.group.is_written[allocation.array]
                                                          : allocation.space == Space::kGlobal && !allocation.written;
  if (!is_written || wave.marked_rows) observers.tell<Events::kContents>(&Observer::moves, wave, instruction, span);
}

// The lanes whose descriptor lets the first `bytes` bytes through.
inline Mask lanes_keeping(const Wave& wave, const Instruction& instruction, u32 bytes) {
  if (!instruction.fields_as<Access>().clipped) return wave.exec;
  const Row& kept = wave.input(instruction, MemoryInput::kKept);
  return wave.exec & lanes_where(wave.size, [&](std::size_t lane) { return kept[lane] >= bytes; });
}

}  // namespace rocke::emulator
