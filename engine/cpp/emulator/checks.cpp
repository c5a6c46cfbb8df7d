// The checks of one span, off the fast path: bounds, races and taint.
#include "emulator/memory.hpp"

namespace rocke::emulator {
namespace {

Finding finding_at(const char* reason, const Wave& wave, const Instruction& instruction, const Span& span, u32 lane) {
  const i64 offset = span.origin + wave.input(instruction, kLow)[lane];
  return {reason, wave.place(instruction, lane), {}, span.number, offset - span.object->begin, {span.size}};
}

u32 words_in(const Span& span) { return (span.size + 3) / 4; }
u32 bytes_in(const Span& span, u32 word) { return std::min(4u, span.size - 4 * word); }

}  // namespace

void refuse_span(const Wave& wave, const Instruction& instruction, const Span& span, bool writes) {
  const u64 align = instruction.fields_as<MemoryFields>().align;
  for_each(span.lanes, [&](u32 lane) {
    const Finding finding = finding_at("out_of_bounds", wave, instruction, span, lane);
    if (finding.offset < 0 || finding.offset + span.size > span.object->size) throw finding;
  });
  if (writes && !span.object->writable) throw finding_at("read_only", wave, instruction, span, first_lane(span.lanes));
  const Mask broken = lanes_where(wave.size, [&](std::size_t lane) { return (*span.offsets)[lane] % align != 0; });
  Finding finding = finding_at("misaligned", wave, instruction, span, first_lane(broken & span.lanes));
  finding.values[1] = align;
  throw finding;
}

void check_races(Wave& wave, const Instruction& instruction, const Span& span, Use use, const u32* words) {
  const u64 counters = instruction.fields_as<MemoryFields>().counters;
  const u32 time = counters ? Event::kPending : wave.clock.near[wave.index];
  // Global bytes go by their host address, so that two arguments that overlap share their cells.
  const u64 base = reinterpret_cast<std::uintptr_t>(span.data) -
                   (span.array ? reinterpret_cast<std::uintptr_t>(span.scratch->data.data()) : 0);
  const Event event{instruction.index, wave.group.number, wave.index, time};
  const Access access{event, use, span.contiguous, span.size, span.lanes, base, span.offsets};
  const Change change{span.data, wave.rows.data(), words};
  const u32 begin = static_cast<u32>(base + span.least), end = static_cast<u32>(base + span.greatest + span.size);

  wave.launch.steps += span.array || span.contiguous ? 8 : 2 * static_cast<u64>(std::popcount(span.lanes));
  Shadow& shadow = span.array ? wave.group.shadow : wave.launch.shadow;
  Screen* screen = span.array ? &span.array->screen : nullptr;
  const auto conflict = screen ? screen->touch(shadow, access, begin, end, wave.clock, words ? &change : nullptr)
                               : shadow.touch(access, wave.clock, words ? &change : nullptr);
  if (conflict) {
    const Event& other = conflict->other;
    Finding finding =
        finding_at(other.time == Event::kPending ? "early" : "race", wave, instruction, span, conflict->lane);
    finding.offset = span.origin + static_cast<i64>(conflict->address - base) - span.object->begin;
    finding.other = Place{other.instruction, other.group, other.wave, conflict->other_lane};
    throw finding;
  }
  if (counters) wave.copies.push_back({&shadow, shadow.latest_event(), counters, wave.issued, screen, begin, end});
}

void spread_address(Wave& wave, const Instruction& instruction) {
  for (const u32 row : instruction.inputs.first(kValues)) require_clean(wave, instruction, row, wave.exec);
}

void load_taint(Wave& wave, const Instruction& instruction, const Span& span, const u32* words) {
  const Scratch& scratch = *span.scratch;
  for_each(span.lanes, [&](u32 lane) {
    u32 unwritten = 0;
    for (u32 word = 0; word < words_in(span); ++word) {
      const std::size_t position = span.position(lane) + 4 * word;
      u32 bits = 0;
      std::memcpy(&bits, &scratch.undefined[position], bytes_in(span, word));
      if (!bits) continue;
      const u32 byte = first_lane(bits) / 8;
      u32 origin = scratch.origins.empty() ? 0 : scratch.origins[position + byte];
      if (!origin) {
        Finding finding = finding_at("unwritten", wave, instruction, span, lane);
        finding.offset += 4 * word + byte;
        origin = unwritten = unwritten ? unwritten : add_origin(wave.launch, std::move(finding));
      }
      wave.taint.set(words[word], lane, {bits, origin});
    }
  });
}

void store_taint(Wave& wave, const Instruction& instruction, const Span& span, const u32* words) {
  const bool padded = instruction.fields_as<MemoryFields>().padded;
  for (u32 word = 0; word < words_in(span); ++word) {
    const u32 bytes = bytes_in(span, word);
    for_each(wave.taint.lanes(words[word]) & span.lanes, [&](u32 lane) {
      const Stain stain = wave.taint.at(words[word], lane);
      if (!(stain.bits << (32 - 8 * bytes))) return;
      if (!span.scratch) {
        // A struct's first byte is never padding.
        const bool is_padding = padded && !(wave.taint.at(words[0], lane).bits & 0xFF) &&
                                wave.launch.origins[stain.origin].reason == "unwritten";
        if (!is_padding) require_clean(wave, instruction, words[word], Mask{1} << lane);
        return;
      }
      Scratch& scratch = *span.scratch;
      const std::size_t position = span.position(lane) + 4 * word;
      scratch.origins.resize(scratch.data.size());
      std::memcpy(&scratch.undefined[position], &stain.bits, bytes);
      std::fill_n(&scratch.origins[position], bytes, stain.origin);
      if (span.array) span.array->defined = false;
    });
  }
}

}  // namespace rocke::emulator
