// Checks that the threads of a workgroup come to the same `__syncthreads`.
//
// The hardware only counts waves, and bare barriers use that to keep some waves a phase ahead of the others. So two
// waves must be at the same call only if they have passed equally many fenced barriers.
#include <algorithm>

#include "emulator/observers/observers.hpp"

namespace rocke::emulator {
namespace {

struct Arrival {
  u64 count = 0;  // of the wave's fenced barriers, with this one
  Place place;
};

struct WaveProgress {
  u64 count = 0;
  Mask absent = 0;  // lanes that were elsewhere when their wave passed a barrier
  Place passed;     // that barrier
};

struct GroupProgress {
  std::vector<WaveProgress> waves;
  std::vector<Arrival> arrivals;  // at the barrier that is gathering: the first with each count
};

class Barriers final : public Observer {
 public:
  void group_starts(Group& group) override {
    GroupProgress& state = groups_.make(group);
    state.waves.assign(group.order.size(), {});
    state.arrivals.clear();
  }

  void barrier_signalled(Wave& wave, const Instruction& instruction) override {
    if (!instruction.fields_as<Barrier>().fenced) return;
    GroupProgress& group = groups_[wave.group];
    WaveProgress& state = group.waves[wave.index];
    const Place place = wave.place(instruction);
    if (const Mask late = state.absent & wave.exec) {
      wave.worker.report({MissedBarrier{}, wave.place(instruction, first_lane(late)), state.passed});
    }
    if (wave.exec != wave.live && !state.absent) state.passed = place;
    state.absent = (state.absent | wave.live) & ~wave.exec;

    const auto peer = std::ranges::find(group.arrivals, ++state.count, &Arrival::count);
    if (peer == group.arrivals.end()) {
      group.arrivals.push_back({state.count, place});
    } else if (peer->place.instruction != place.instruction) {
      wave.worker.report({DifferentBarriers{}, place, peer->place});
    }
  }

  void barrier_opens(Group& group) override { groups_[group].arrivals.clear(); }

 private:
  BySlot<GroupProgress> groups_;
};

}  // namespace

void watch_barriers(Worker& worker) { worker.observers.add(std::make_unique<Barriers>(), Events::kBarrier); }

}  // namespace rocke::emulator
