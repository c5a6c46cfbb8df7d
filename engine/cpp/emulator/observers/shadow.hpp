// Finds two accesses to one byte, by different waves, at least one a write, that nothing orders.
#pragma once

#include <unordered_map>

#include "emulator/observers/knowledge.hpp"

namespace rocke::emulator {

// An event and the bytes that it touches.
struct Touch {
  Event event;
  bool contiguous;  // every lane takes part, and each follows the one before
  u32 size;         // bytes in each lane
  Mask lanes;
  u64 base;  // a lane's bytes start at base + offsets[lane]
  const Row* offsets;
  bool is_update = false;  // a volatile store that follows a read, and so loses any atomic write in between
  bool observes = false;   // an atomic whose result shows the atomic writes before it, and which so takes their place
};

// What a plain store is about to replace, and with what: stores of equal values do not race.
struct Change {
  const u8* memory;  // at Touch::base
  const Row* rows;
  const u32* words;  // indices into `rows`
};

struct Conflict {
  u32 lane;
  u64 address;
  u32 bytes;
  Event other;
  u32 other_lane;
};

struct Verdict {
  std::vector<Conflict> conflicts;  // by lane and address, and for each byte a write if one races
  bool is_near_reads = false;       // some bytes of the same pages have been read
};

// The latest accesses to each byte that was touched. For each kind of use it keeps two that are unordered, from
// different workgroups if it can: whoever follows both by barriers alone follows all the others too.
class Shadow {
 public:
  explicit Shadow(Space space) : space_(space) {}

  // Checks the access, adds to the verdict, and remembers the access.
  void touch(const Touch& touch, const Knowledge& known, const Change* change, Verdict& verdict);
  bool is_full() const;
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

  const Space space_;
  std::unordered_map<u64, Page> pages_;
  Page* recent_page_ = nullptr;
  u64 recent_key_ = 0;
  std::vector<Event> events_{Event{}};
  std::array<u32, 64> recent_events_{};
  u32 latest_ = 0;
};

}  // namespace rocke::emulator
