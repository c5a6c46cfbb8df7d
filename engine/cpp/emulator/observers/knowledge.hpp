// Happens-before, as one wave sees it. Each wave counts its own time, and knows how far it has seen every other.
#pragma once

#include "emulator/observers/history.hpp"

namespace rocke::emulator {

enum class Use : u8 { kWrite, kAtomicWrite, kRead, kAtomicRead };

// One wave's execution of one access.
struct Event {
  static constexpr u32 kPending = ~0u;  // the time of a copy that nobody has waited for: after everything

  u32 instruction;
  u32 group;
  u32 time;
  u8 wave;
  Use use;
  bool is_narrow;  // an atomic whose scope ends at its workgroup
  bool is_copy;

  bool operator==(const Event&) const = default;
  bool writes() const { return use == Use::kWrite || use == Use::kAtomicWrite; }
};

inline constexpr std::array kSharedSpaces = {Space::kGlobal, Space::kLds};
inline bool covers(Spaces spaces, Space space) { return has(spaces, Spaces{u64{1} << static_cast<u64>(space)}); }

template <class T>
struct BySpace {
  T& operator[](Space space) { return each[static_cast<std::size_t>(space)]; }
  const T& operator[](Space space) const { return each[static_cast<std::size_t>(space)]; }

  std::array<T, kSharedSpaces.size()> each{};
};

// Any barrier shows that a wave has come so far. Its stores are visible only if a fence for their space was passed too.
struct Progress {
  static Progress at(u32 time) { return {time, {{time, time}}}; }

  u32 executed = 0;
  BySpace<u32> visible;
};

struct Knowledge {
  // Whether the event is in the past of a wave of `group` that knows this much.
  bool follows(const Event& event, u32 group, Space space) const {
    if (event.group != group) {
      const Times* times = times_of(far, event.group);
      return times && event.time <= (*times)[event.wave];
    }
    const Progress& progress = near[event.wave];
    return event.time <= (event.use == Use::kWrite ? progress.visible[space] : progress.executed);
  }

  std::array<Progress, kMaxWaves> near{};  // of its own workgroup
  History far;
  bool has_acquired = false;  // from other workgroups, even if there was nothing to learn
};

}  // namespace rocke::emulator
