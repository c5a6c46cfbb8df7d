// Lists the bytes of global memory that each instruction touches, so that the host can hold one launch against another.
#include <algorithm>
#include <map>

#include "emulator/observers/observers.hpp"

namespace rocke::emulator {
namespace {

// A bit for each byte, in pages that are made when they are touched.
class ByteSet {
 public:
  void add(u64 start, u64 end) {
    while (start < end) {
      const u64 count = std::min(end - start, 64 - start % 64);
      page(start / kPageBytes)[start % kPageBytes / 64] |= low_lanes(static_cast<u32>(count)) << (start % 64);
      start += count;
    }
  }

  // The start and the end of each run.
  std::vector<u64> bounds() const {
    std::vector<u64> found;
    for (const auto& [number, words] : pages_) {
      u64 at = number * kPageBytes;
      for (const u64 word : words) {
        for_each(word ^ (word << 1), [&](u32 edge) { flip(found, at + edge); });
        at += 64;
        if (word >> 63) found.push_back(at);
      }
    }
    return found;
  }

 private:
  static constexpr u64 kPageBytes = 8192;
  using Page = std::array<u64, kPageBytes / 64>;

  // A run that starts where the last one ended continues it.
  static void flip(std::vector<u64>& bounds, u64 at) {
    if (!bounds.empty() && bounds.back() == at) return bounds.pop_back();
    bounds.push_back(at);
  }

  Page& page(u64 number) {
    if (!recent_ || number != recent_number_) {
      recent_ = &pages_.try_emplace(pages_.end(), number)->second;
      recent_number_ = number;
    }
    return *recent_;
  }

  std::map<u64, Page> pages_;
  Page* recent_ = nullptr;
  u64 recent_number_ = 0;
};

class FootprintObserver final : public Observer {
 public:
  // Memory with flags for what is written tells of every access by itself, and so is spared the cost of being watched.
  void moves(Wave& wave, const Instruction& instruction, const Span& span) override {
    if (span.allocation->written) add(wave, instruction, span);
  }

  void access(Wave& wave, const Instruction& instruction, const Span& span) override {
    if (!span.allocation->written) add(wave, instruction, span);
  }

  void launch_ends(Outcome& outcome) override {
    for (auto& [key, entry] : entries_) {
      const std::vector<u64> bounds = entry.bytes.bounds();
      entry.trail.start = bounds.front();
      entry.trail.end = bounds.back();
      entry.trail.bounds.assign(reinterpret_cast<const char*>(bounds.data()), bounds.size() * sizeof(u64));
      outcome.footprint.push_back(std::move(entry.trail));
    }
  }

 private:
  struct Entry {
    Trail trail;
    ByteSet bytes;
  };

  void add(Wave& wave, const Instruction& instruction, const Span& span) {
    if (span.space() != Space::kGlobal || !span.lanes || !span.size) return;
    ByteSet& bytes = entry_for(wave, instruction, span).bytes;
    if (span.contiguous || span.least == span.greatest) {
      return bytes.add(span.origin + span.least, span.origin + span.greatest + span.size);
    }
    for_each(span.lanes, [&](u32 lane) {
      const u64 start = span.origin + (*span.offsets)[lane];
      bytes.add(start, start + span.size);
    });
  }

  Entry& entry_for(Wave& wave, const Instruction& instruction, const Span& span) {
    const u32 extent = span.allocation->number;
    if (instruction.index >= recent_.size()) recent_.resize(instruction.index + 1);
    Entry*& recent = recent_[instruction.index];
    if (recent && recent->trail.extent == extent) return *recent;
    const auto [found, is_new] = entries_.try_emplace({instruction.index, extent});
    recent = &found->second;
    if (is_new) {
      recent->trail.extent = extent;
      recent->trail.place = wave.place(instruction, first_lane(span.lanes));
      recent->trail.writes = instruction.is(Trait::kWrites);
      recent->trail.is_atomic = instruction.is(Trait::kAtomic) || instruction.fields_as<Access>().is_volatile;
    }
    return *recent;
  }

  std::map<std::pair<u32, u32>, Entry> entries_;  // by instruction and extent
  std::vector<Entry*> recent_;                    // by instruction
};

}  // namespace

void watch_footprint(Worker& worker) {
  worker.observers.add(std::make_unique<FootprintObserver>(), Events::kAccess | Events::kContents);
}

}  // namespace rocke::emulator
