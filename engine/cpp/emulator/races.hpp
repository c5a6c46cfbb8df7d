// Finds two accesses to one byte, by different waves, at least one a write, that nothing orders.
#pragma once

#include <unordered_map>

#include "emulator/clock.hpp"

namespace rocke::emulator {

enum class Use : u8 { kRead, kWrite, kAtomicRead, kAtomicWrite };

// One wave's execution of one instruction.
struct Event {
  static constexpr u32 kPending = ~0u;  // the time of a copy that nobody has waited for: after everything

  u32 instruction;
  u32 group;
  u32 wave;
  u32 time;
  bool operator==(const Event&) const = default;
};

struct Access {
  Event event;
  Use use;
  bool contiguous;  // every lane takes part, and each follows the one before
  u32 size;         // bytes in each lane
  Mask lanes;
  u64 base;  // a lane's bytes start at base + offsets[lane]
  const Row* offsets;
};

// What a plain store is about to replace, and with what: stores of equal values do not race.
struct Change {
  const u8* memory;  // at Access::base
  const Row* rows;
  const u32* words;  // indices into `rows`
};

struct Conflict {
  u32 lane;
  u64 address;
  Event other;
  u32 other_lane;
};

// The latest accesses to each byte that was touched. For each kind of use it keeps two that are unordered, from
// different workgroups if it can: whoever follows both by barriers alone follows all the others too.
class Shadow {
 public:
  // Checks the access, and remembers it.
  std::optional<Conflict> touch(const Access& access, const Clock& clock, const Change* change);
  u32 latest_event() const { return latest_; }
  void finish(u32 event, u32 time) { events_[event].time = time; }
  void clear();

 private:
  using Cell = u32;  // an event's number and a lane; 0 is none
  struct Page {
    u32 shift;        // a cell stands for 2**shift bytes, and is split when an access needs that
    u32 present = 0;  // a bit for each plane that has cells
    std::array<std::vector<Cell>, 8> planes = {};
  };
  class Visit;

  u32 number(const Event& event);
  Page& page_at(u64 address, u32 shift);

  std::unordered_map<u64, Page> pages_;
  Page* recent_page_ = nullptr;
  u64 recent_key_ = 0;
  std::vector<Event> events_{Event{}};
  std::array<u32, 64> recent_events_{};
  u32 latest_ = 0;
};

// Stands before the shadow of one LDS array. Between two barriers most waves only read, or keep to a range of their
// own; such accesses are merely listed, and reach the shadow only if a later one comes near them.
class Screen {
 public:
  // The access lies within [begin, end).
  std::optional<Conflict> touch(Shadow& shadow, const Access& access, u32 begin, u32 end, const Clock& clock,
                                const Change* change);
  void add_pending(u32 begin, u32 end) { pending_.add(begin, end); }
  void restart(const Times& barrier);  // every wave has passed it

 private:
  struct Range {
    u32 begin = ~0u;
    u32 end = 0;
    void add(u32 from, u32 to) { *this = {std::min(begin, from), std::max(end, to)}; }
    bool meets(u32 from, u32 to) const { return from < end && begin < to; }
  };
  struct Listed {
    Access access;
    Row offsets;
  };

  std::array<Range, kMaxWaves> reads_, writes_;
  u32 readers_ = 0, writers_ = 0;  // a bit for each wave
  Range pending_;                  // of copies, which are rivals even to their own wave
  Times barrier_{};
  std::vector<Listed> listed_;
  std::size_t count_ = 0;
};

}  // namespace rocke::emulator
