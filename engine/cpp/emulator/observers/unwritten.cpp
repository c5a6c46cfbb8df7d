// Carries taint into and out of memory, and taints what is read before anything wrote it.
//
// LDS and private memory may hold tainted bits. Global memory may not, since others see it: to store there is a use.
#include <algorithm>

#include "emulator/observers/observers.hpp"
#include "emulator/observers/taint.hpp"
#include "emulator/operations/operations.hpp"
#include "emulator/operations/pieces.hpp"

namespace rocke::emulator {
namespace {

// The shadow of a workgroup's LDS or of a wave's private memory.
struct Scratch {
  void reset(std::size_t bytes) {
    undefined.assign(bytes, 0xFF);
    origins.clear();
  }

  std::vector<u8> undefined;  // bit for bit
  std::vector<u32> origins;   // byte for byte, once a tainted value has been stored; 0 is "never written"
};

struct GroupScratch {
  Scratch lds;
  std::vector<Scratch> waves;
};

u32 words_in(const Span& span) { return (span.size + 3) / 4; }
u32 bytes_in(const Span& span, u32 word) { return std::min(4u, span.size - 4 * word); }
u32 bits_in(const Span& span, u32 word) { return static_cast<u32>(low_lanes(8 * bytes_in(span, word))); }

// Like `span.data`, in memory that is laid out as the span's is.
u8* beside(u8* shadow, const Span& span) {
  return reinterpret_cast<u8*>(reinterpret_cast<std::uintptr_t>(shadow) + span.position);
}

// Whether any of the span's bytes in the shadow differs from `byte`.
bool any_differs(const Wave& wave, const Span& span, u8* shadow, u8 byte) {
  const Row& offsets = *span.offsets;
  u32 bits = 0;
  for_each_piece(span.size, [&]<class T>(T, u32 word, u32 skip) {
    const u8* start = beside(shadow, span) + 4 * word + skip;
    const T expected = static_cast<T>(byte * 0x01010101u);
    for_all(wave.size, [&](std::size_t lane) { bits |= read_as<T>(start + offsets[lane]) ^ expected; });
  });
  return bits != 0;
}

void fill(const Wave& wave, const Span& span, u8* shadow, u8 byte) {
  if (span.contiguous) return void(std::memset(beside(shadow, span) + span.least, byte, wave.size * span.size));
  Row bytes;
  bytes.fill(byte * 0x01010101u);
  write(wave.size, span, beside(shadow, span), [&](u32) -> const Row& { return bytes; });
}

Finding unwritten_at(const Wave& wave, const Instruction& instruction, const Span& span, u32 lane, u32 byte) {
  const u64 offset = span.origin + wave.input(instruction, MemoryInput::kLow)[lane] + byte;
  return {Unwritten{span.allocation->number, static_cast<i64>(offset)}, wave.place(instruction, lane)};
}

// Whether the instruction writes what does not depend on the old bytes.
bool replaces(const Instruction& instruction) {
  return !instruction.is(Trait::kReads) || is(instruction, Op::kAtomicXchg);
}

std::span<const u32> stored_rows(const Instruction& instruction, const Span& span) {
  return {instruction.is(Trait::kAtomic) ? instruction.values().data() : span.words, words_in(span)};
}

// A compare-and-swap checks the racing read that its expected value came from.
void settle_seeds(Wave& wave, const Instruction& instruction, const Span& span) {
  for (const u32 row : instruction.values().last(words_in(span))) {
    for_each(wave.taint.lanes(row) & span.lanes, [&](u32 lane) {
      Origin& origin = wave.group.origins[wave.taint.at(row, lane).origin];
      const Race* race = std::get_if<Race>(&origin.finding.cause);
      if (origin.state != Origin::State::kSeed || !race) return;
      const bool is_same_place =
          race->extent == span.allocation->number && race->offset - (span.origin + (*span.offsets)[lane]) < span.size;
      if (is_same_place || origin.is_shared) origin.state = Origin::State::kSettled;
    });
    require_clean(wave, instruction, row, span.lanes);
  }
}

// Whether a read of a local may be part of a struct's copy, as when that is packed into an integer. ROCm's memcpy takes
// one byte at a time.
bool is_copy(const Instruction& instruction, const Span& span) {
  return span.space() == Space::kPrivate && (instruction.fields_as<Access>().padded || span.size == 1);
}

// A scan's last workgroup publishes a sum that includes items past the end, and nobody reads it. In a whole program,
// whose launches list their footprints, such a store leaves the bytes unwritten, and the fault is that of whoever uses
// them. In an array from Python it cannot, since any change of the bytes counts as a write by the host.
bool publishes(const Wave& wave, const Instruction& instruction, const Span& span) {
  const bool signals = instruction.is(Trait::kAtomic) || instruction.fields_as<Access>().is_volatile;
  return wave.launch.request.footprint && span.allocation->written && signals && replaces(instruction);
}

class UnwrittenMemory final : public Observer {
 public:
  explicit UnwrittenMemory(Launch& launch) : launch_(launch) {}

  void group_starts(Group& group) override {
    const Allocations& allocations = launch_.allocations;
    if (allocations.lds_arrays.empty() && !allocations.private_bytes) return;
    GroupScratch& state = groups_.make(group);
    state.lds.reset(allocations.lds_bytes);
    std::ranges::fill(group.is_written, false);
    state.waves.resize(group.order.size());
    for (Scratch& scratch : state.waves) scratch.reset(allocations.private_bytes);
  }

  void moves(Wave& wave, const Instruction& instruction, const Span& span) override {
    if (instruction.is(Trait::kCompares) && wave.taint.any()) settle_seeds(wave, instruction, span);
    if (span.space() == Space::kGlobal) return access_global(wave, instruction, span);
    GroupScratch& group = groups_[wave.group];
    const bool is_lds = span.space() == Space::kLds;
    Scratch& scratch = is_lds ? group.lds : group.waves[wave.index];
    if (!is_lds || !wave.group.is_written[span.allocation->array]) {
      if (instruction.is(Trait::kReads) && any_differs(wave, span, scratch.undefined.data(), 0)) {
        load_taint(wave, instruction, span, scratch);
      }
      if (instruction.is(Trait::kWrites) && replaces(instruction)) fill(wave, span, scratch.undefined.data(), 0);
    }
    if (instruction.is(Trait::kWrites) && wave.taint.any() && store_taint(wave, instruction, span, scratch) && is_lds) {
      wave.group.is_written[span.allocation->array] = false;
    }
  }

  void forget(Wave& wave, const Allocation& allocation) override {
    if (allocation.size == 0) return;
    Scratch& scratch = groups_[wave.group].waves[wave.index];
    for_each(wave.exec, [&](u32 lane) {
      const std::size_t start = allocation.start + lane * allocation.size;
      std::fill_n(scratch.undefined.data() + start, allocation.size, 0xFF);
      if (!scratch.origins.empty()) std::fill_n(scratch.origins.data() + start, allocation.size, 0);
    });
  }

  void barrier_opens(Group& group) override {
    for (const u32 number : launch_.allocations.lds_arrays) {
      const Allocation& array = launch_.allocations[number];
      if (group.is_written[array.array] || array.size == 0) continue;
      const u8* undefined = groups_[group].lds.undefined.data() + array.start;
      group.is_written[array.array] = undefined[0] == 0 && std::memcmp(undefined, undefined + 1, array.size - 1) == 0;
    }
  }

 private:
  void access_global(Wave& wave, const Instruction& instruction, const Span& span) {
    u8* const written = span.allocation->written_flags();
    if (written && instruction.is(Trait::kReads) && any_differs(wave, span, written, 1)) {
      load_unwritten(wave, instruction, span);
    }
    if (!instruction.is(Trait::kWrites)) return;
    if (wave.taint.any()) require_clean_values(wave, instruction, span);
    if (written) fill(wave, span, written, 1);
    if (wave.taint.any() && publishes(wave, instruction, span)) pass_on_unwritten(wave, instruction, span);
  }

  ROCKE_OUTLINED static void pass_on_unwritten(Wave& wave, const Instruction& instruction, const Span& span) {
    const std::span<const u32> rows = stored_rows(instruction, span);
    for (u32 word = 0; word < rows.size(); ++word) {
      for_each(wave.taint.lanes(rows[word]) & span.lanes, [&](u32 lane) {
        const TaintedBits taint = wave.taint.at(rows[word], lane);
        if (!is_unset(wave.group.origins[taint.origin])) return;
        u8* written = beside(span.allocation->written_flags(), span) + (*span.offsets)[lane] + 4 * word;
        for (u32 byte = 0; byte < bytes_in(span, word); ++byte)
          written[byte] = ((taint.bits >> (8 * byte)) & 0xFF) == 0;
      });
    }
  }

  ROCKE_OUTLINED void load_unwritten(Wave& wave, const Instruction& instruction, const Span& span) {
    if (refreshed_.insert(span.allocation->number).second) launch_.host.refresh(span.allocation->number);
    const bool is_used = instruction.is(Trait::kWrites) && !replaces(instruction);
    for_each(span.lanes, [&](u32 lane) {
      const u8* written = beside(span.allocation->written_flags(), span) + (*span.offsets)[lane];
      u32 origin = 0;
      for (u32 byte = 0; byte < span.size; ++byte) {
        if (written[byte]) continue;
        if (is_used) return wave.worker.report(unwritten_at(wave, instruction, span, lane, byte));
        if (!origin) origin = add_origin(wave, unwritten_at(wave, instruction, span, lane, byte));
        add_taint(wave, span.words[byte / 4], lane, {0xFFu << (byte % 4 * 8), origin});
      }
    });
  }

  ROCKE_OUTLINED static void require_clean_values(Wave& wave, const Instruction& instruction, const Span& span) {
    const std::span<const u32> rows = stored_rows(instruction, span);
    const Access& fields = instruction.fields_as<Access>();
    Mask partly_written = 0;
    for (u32 word = 0; word < rows.size(); ++word) {
      const auto has_clean_bits = [&](u32 lane) {
        return (~wave.taint.at(rows[word], lane).bits & bits_in(span, word)) != 0;
      };
      partly_written |= lanes_where(wave.size, has_clean_bits);
    }
    for (u32 word = 0; word < rows.size(); ++word) {
      Mask excused = 0;
      for_each(wave.taint.lanes(rows[word]), [&](u32 lane) {
        const Origin& origin = wave.group.origins[wave.taint.at(rows[word], lane).origin];
        const bool may_be_padding = !origin.finding.use && (fields.padded || (origin.is_copied && span.size > 1));
        const bool is_padding =
            may_be_padding && has_lane(partly_written, lane) && std::holds_alternative<Unwritten>(origin.finding.cause);
        const bool is_spared = is_padding || (publishes(wave, instruction, span) && is_unset(origin));
        const bool is_retried = fields.seeds && origin.state == Origin::State::kSeed;
        excused |= Mask{is_spared || is_retried} << lane;
      });
      require_clean(wave, instruction, rows[word], span.lanes & ~excused, bits_in(span, word));
    }
  }

  ROCKE_OUTLINED static void load_taint(Wave& wave, const Instruction& instruction, const Span& span,
                                        const Scratch& scratch) {
    for_each(span.lanes, [&](u32 lane) {
      u32 unwritten = 0;
      for (u32 word = 0; word < words_in(span); ++word) {
        const std::size_t position = span.position + (*span.offsets)[lane] + 4 * word;
        u32 bits = 0;
        std::memcpy(&bits, &scratch.undefined[position], bytes_in(span, word));
        if (!bits) continue;
        const u32 byte = first_lane(bits) / 8;
        const u32 stored = scratch.origins.empty() ? 0 : scratch.origins[position + byte];
        if (!stored && !unwritten) {
          unwritten = add_origin(wave, unwritten_at(wave, instruction, span, lane, 4 * word + byte));
          wave.group.origins[unwritten].is_copied |= is_copy(instruction, span);
        }
        add_taint(wave, span.words[word], lane, {bits, stored ? stored : unwritten});
      }
    });
  }

  // Returns whether there was any.
  ROCKE_OUTLINED static bool store_taint(Wave& wave, const Instruction& instruction, const Span& span,
                                         Scratch& scratch) {
    const std::span<const u32> rows = stored_rows(instruction, span);
    bool any = false;
    for (u32 word = 0; word < rows.size(); ++word) {
      for_each(wave.taint.lanes(rows[word]) & span.lanes, [&](u32 lane) {
        const TaintedBits taint = wave.taint.at(rows[word], lane);
        if (!(taint.bits & bits_in(span, word))) return;
        const std::size_t position = span.position + (*span.offsets)[lane] + 4 * word;
        scratch.origins.resize(scratch.undefined.size());
        std::memcpy(&scratch.undefined[position], &taint.bits, bytes_in(span, word));
        std::fill_n(&scratch.origins[position], bytes_in(span, word), taint.origin);
        any = true;
      });
    }
    return any;
  }

  Launch& launch_;
  BySlot<GroupScratch> groups_;
  std::set<u32> refreshed_;  // allocations
};

}  // namespace

void watch_unwritten(Launch& launch, Worker& worker) {
  worker.observers.add(std::make_unique<UnwrittenMemory>(launch), Events::kContents | Events::kBarrier);
}

}  // namespace rocke::emulator
