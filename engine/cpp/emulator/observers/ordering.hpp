// How barriers, fences and atomics hand knowledge from wave to wave.
#pragma once

#include <unordered_map>

#include "emulator/machine/machine.hpp"
#include "emulator/observers/knowledge.hpp"

namespace rocke::emulator {

class Ordering {
 public:
  explicit Ordering(const Launch& launch);

  void group_starts(const Group& group);

  const Knowledge& known(const Wave& wave) { return clock_of(wave).known; }
  // A volatile access goes past the caches, so it needs no acquire to follow what its wave's flags have shown.
  Knowledge known_or_seen(const Wave& wave);
  u32 now(const Wave& wave) { return known(wave).near[wave.index].executed; }
  bool has_fenced_since_barrier(const Wave& wave) { return clock_of(wave).released_to_group != nullptr; }
  // Whether any release to other workgroups has come after the event.
  bool was_released(const Event& event) const;

  void fence(const Wave& wave, const Fence& fence);
  void read_flags(const Wave& wave, const Access& fields, const Span& span);
  // An update extends the releases that came before it; a store ends them.
  void write_flags(const Wave& wave, const Access& fields, const Span& span, Mask lanes, bool is_update);

  void arrive(const Wave& wave, Spaces spaces);
  const Knowledge& open_barrier(const Group& group);
  void pass_barrier(const Wave& wave);

  void arrive_at_named(const Wave& wave, Spaces spaces, u32 barrier);
  void open_named(const Group& group, u32 barrier);
  void pass_named(const Wave& wave);

 private:
  using Release = std::shared_ptr<const Knowledge>;

  struct Clock {
    Knowledge known;
    BySpace<u32> fenced;  // its own time at its last release of each space
    // A release fence leaves these for later atomic writes to publish, and atomic reads gather those for a later
    // acquire fence. The two for the device also pass through a barrier, since kernels leave the flag to one thread.
    Release released_to_group, seen_in_group;
    History released_to_device;
    Unjoined seen_in_device;
  };
  struct GroupState {
    std::vector<Clock> clocks;
    Clock gathering, outcome;                                       // of its barrier
    std::unordered_map<u32, Clock> named_gathering, named_outcome;  // by barrier
    std::unordered_map<const u8*, Release> released;                // at each flag
  };

  Clock& clock_of(const Wave& wave) { return groups_[wave.group].clocks[wave.index]; }
  void reset(Clock& clock) const;
  void learn(Knowledge& knowledge, const Knowledge& other, Spaces spaces = Spaces::kAll);
  void learn(Knowledge& knowledge, u32 group, const History& history);
  void join(Release& release, const Release& other);
  void meet(Clock& clock, const Clock& other);
  void gather(const Wave& wave, Spaces spaces, Clock& gathering);
  Progress offer(const Wave& wave, Spaces spaces);
  Release release(const Wave& wave, Spaces spaces);
  History publish(const Wave& wave, const Knowledge& knowledge);

  const u32 waves_;
  const bool has_flags_;
  Histories histories_;
  BySlot<GroupState> groups_;
  std::unordered_map<const u8*, History> released_;  // to the device, at each flag
  std::unordered_map<u32, Times> published_;         // by workgroup
  std::array<Release, 3> last_join_;                 // its operands and its result
};

}  // namespace rocke::emulator
