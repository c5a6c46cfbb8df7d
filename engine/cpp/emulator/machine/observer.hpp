// Checks watch a launch through events, each of which concerns a whole wave. None of them changes what it computes.
#pragma once

#include <memory>

#include "emulator/machine/allocations.hpp"

namespace rocke::emulator {

struct Group;
struct Wave;

inline constexpr u32 kNoStride = ~0u;

// Some lanes' accesses to one allocation, all within its bounds.
struct Span {
  const Allocation* allocation;
  Mask lanes;
  u32 size;
  bool contiguous;     // every lane takes part, and each follows the one before
  const Row* offsets;  // valid in every lane: those that take no part repeat one that does
  u32 least, greatest;
  u32 stride;    // from each offset to the next within a run of lanes, or kNoStride
  u8* data;      // a lane's bytes are at data + offsets[lane]
  u64 position;  // which is position + offsets[lane] into the LDS, the private memory or the global allocation
  u64 origin;    // and origin + its address's low word into the allocation
  const u32* words = nullptr;  // the registers that are read into, or written from
  u32 lead = 0;                // of a widened word, the bytes before the allocation

  Space space() const { return allocation->space; }
};

enum class Events : u64 {
  kTrace = 1,
  kAccess = 2,
  kSynchronization = 4,
  kBarrier = 8,
  kArithmetic = 16,
  kAddress = 32,
  kContents = 64,
};
template <>
inline constexpr bool kIsFlags<Events> = true;

class Observer {
 public:
  virtual ~Observer() = default;

  // Every observer gets this. A workgroup takes the `slot` of one that has ended, if there is one.
  virtual void group_starts(Group&) {}
  virtual void launch_ends(Outcome&) {}

  // kTrace: before every instruction of a wave that has marks.
  virtual void trace(Wave&, const Instruction&) {}

  // kAddress: before the bounds of an access are checked, in a wave that has marks.
  virtual void addresses(Wave&, const Instruction&, const Allocation&, Mask) {}

  // kAccess: before the bytes of a watched allocation move, and after an atomic has written in some lanes.
  virtual void access(Wave&, const Instruction&, const Span&) {}
  virtual void updated(Wave&, const Instruction&, const Span&, Mask) {}

  // kContents: before any bytes move, unless they are known to be written and the wave has no marks.
  virtual void moves(Wave&, const Instruction&, const Span&) {}
  virtual void forget(Wave&, const Allocation&) {}

  // kSynchronization
  virtual void fence(Wave&, const Fence&) {}
  virtual void wait(Wave&, const Wait&) {}
  virtual void wave_ends(Wave&) {}

  // kBarrier
  virtual void barrier_signalled(Wave&, const Instruction&) {}
  virtual void barrier_opens(Group&) {}
  virtual void barrier_passed(Wave&, const Instruction&) {}
  virtual void named_signalled(Wave&, const Instruction&, u32 /*barrier*/) {}
  virtual void named_opens(Group&, u32 /*barrier*/) {}
  virtual void named_passed(Wave&) {}

  // kArithmetic: after an instruction whose result is undefined, or which broke some of its checks in these lanes.
  virtual void undefined(Wave&, const Instruction&) {}
  virtual void broke(Wave&, const Instruction&, Check, Mask) {}
  // kArithmetic: these bits of a register hold no value, for the reason that the finding gives.
  virtual void spoiled(Wave&, u32 /*row*/, Mask, u32 /*bits*/, const Finding&) {}
};

class Observers {
 public:
  void add(std::unique_ptr<Observer> observer, Events events) {
    for_each(static_cast<u64>(events), [&](u32 kind) { subscribers_[kind].push_back(observer.get()); });
    all.push_back(std::move(observer));
  }

  template <Events kEvents, class... Parameters, class... Arguments>
  void tell(void (Observer::*event)(Parameters...), Arguments&&... arguments) const {
    for (Observer* observer : subscribers_[std::countr_zero(static_cast<u64>(kEvents))])
      (observer->*event)(arguments...);
  }

  std::vector<std::unique_ptr<Observer>> all;

 private:
  std::array<std::vector<Observer*>, 7> subscribers_;
};

}  // namespace rocke::emulator
