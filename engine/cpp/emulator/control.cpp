// Branches, barriers and waits.
//
// The front end lays blocks out in topological order, each loop contiguous with its back edge last. Always running
// the lanes that are furthest behind then brings a wave together again as early as the hardware does.
#include "emulator/control.hpp"

#include <algorithm>

#include "emulator/operations.hpp"

namespace rocke::emulator {
namespace {

void park(Wave& wave, const Instruction* at, Mask lanes) {
  const auto later = std::ranges::find_if(wave.parked, [&](const Wave::Parked& parked) { return parked.at <= at; });
  if (later != wave.parked.end() && later->at == at) {
    later->lanes |= lanes;
  } else {
    wave.parked.insert(later, {at, lanes});
  }
}

void resume(Wave& wave) {
  wave.next = wave.parked.back().at;
  wave.exec = wave.parked.back().lanes;
  wave.parked.pop_back();
}

ROCKE_OUTLINED void diverge(Wave& wave, const Instruction* yes, Mask taken, const Instruction* no) {
  if (taken) park(wave, yes, taken);
  if (taken != wave.exec) park(wave, no, wave.exec & ~taken);
  resume(wave);
}

const Instruction* target(const Instruction& instruction, std::size_t field) {
  return &instruction - instruction.index + instruction.fields[field];
}

void go_to(Wave& wave, const Instruction* next) {
  if (wave.parked.empty() || next < wave.parked.back().at) {
    wave.next = next;
  } else {
    diverge(wave, next, wave.exec, next);
  }
}

void jump(Wave& wave, const Instruction& instruction) { go_to(wave, target(instruction, 0)); }

void branch(Wave& wave, const Instruction& instruction) {
  const Row& condition = wave.input(instruction, 0);
  const u32 first = condition[first_lane(wave.exec)];
  if (!any_bits(wave.size, [&](std::size_t lane) { return condition[lane] ^ first; })) {
    return go_to(wave, target(instruction, first ? 0 : 1));
  }
  const Mask taken = wave.exec & lanes_where(wave.size, [&](std::size_t lane) { return condition[lane] != 0; });
  if (taken == 0 || taken == wave.exec) return go_to(wave, target(instruction, taken ? 0 : 1));
  diverge(wave, target(instruction, 0), taken, target(instruction, 1));
}

// Everything that the waves have done to LDS is now in the past of each of them, but for copies still under way.
void forget_lds_accesses(Group& group, const Launch& launch) {
  for (std::size_t index = 0; index < group.arrays.size(); ++index) {
    LdsArray& array = group.arrays[index];
    array.screen.restart(group.barrier.outcome.near);
    if (array.defined) continue;
    const u32 object = launch.lds_objects[index];
    const u8* undefined = group.lds.undefined.data() + launch.placements[object].start;
    const auto size = static_cast<std::size_t>(launch.request.objects[object].size);
    array.defined = size == 0 || (undefined[0] == 0 && std::memcmp(undefined, undefined + 1, size - 1) == 0);
  }
  bool copying = false;
  for (const Wave& wave : group.waves) {
    for (const Copy& copy : wave.copies) {
      if (copy.screen) copy.screen->add_pending(copy.begin, copy.end);
      copying = true;
    }
  }
  if (!copying) group.shadow.clear();
}

void signal(Wave& wave, const Instruction& instruction) {
  struct Fields {
    u64 fenced, split;
  };
  const Fields& fields = instruction.fields_as<Fields>();
  Barrier& barrier = wave.group.barrier;
  if (barrier.arrived >> wave.index & 1) throw Finding{"second_signal", wave.place(instruction)};
  if (fields.fenced && !barrier.fenced) barrier.fenced = wave.place(instruction);
  if (fields.fenced && barrier.fenced->instruction != instruction.index) {
    throw Finding{"different_barriers", wave.place(instruction), barrier.fenced};
  }
  wave.launch.steps += 16;
  barrier.split |= fields.split != 0;
  barrier.arrived |= 1u << wave.index;
  barrier.gathering.meet(wave.clock);
  ++wave.clock.near[wave.index];
}

void await(Wave& wave, const Instruction& instruction) {
  const Barrier& barrier = wave.group.barrier;
  if (wave.barriers_passed == barrier.completed) {
    wave.state = Wave::State::kAtBarrier;
    wave.next = &instruction;
    return;
  }
  wave.barriers_passed = barrier.completed;
  wave.clock.meet(barrier.outcome);
  wave.clock.released_to_group = {};  // the barrier has told the workgroup more
}

void leave(Wave& wave, const Instruction&) {
  wave.live &= ~wave.exec;
  if (wave.live) return resume(wave);
  for (u32 counter = 0; !wave.copies.empty() && counter < kCounters; ++counter)
    finish_copies(wave, Counter{counter}, 0);
  wave.state = Wave::State::kEnded;
  wave.group.alive &= ~(1u << wave.index);
  if (wave.launch.program.has_barriers) wave.group.barrier.gathering.meet(wave.clock);
}

void trap(Wave& wave, const Instruction& instruction) { throw Finding{"trap", wave.place(instruction)}; }

void count(Wave& wave, const Instruction& instruction) { ++wave.issued[instruction.fields[0] % kCounters]; }

void wait(Wave& wave, const Instruction& instruction) {
  finish_copies(wave, static_cast<Counter>(instruction.fields[0] % kCounters), instruction.fields[1]);
}

}  // namespace

void open_barrier_if_full(Group& group, const Launch& launch) {
  Barrier& barrier = group.barrier;
  if (!barrier.arrived || group.alive & ~barrier.arrived) return;
  barrier.outcome = barrier.gathering;
  if (!barrier.split && launch.request.checks) forget_lds_accesses(group, launch);
  ++barrier.completed;
  barrier.arrived = 0;
  barrier.split = false;
  barrier.fenced.reset();
  for (Wave& wave : group.waves) {
    if (wave.state == Wave::State::kAtBarrier) wave.state = Wave::State::kRunning;
  }
}

void finish_copies(Wave& wave, Counter counter, u64 newer) {
  std::erase_if(wave.copies, [&](const Copy& copy) {
    const bool done = copy.counters >> counter & 1 && wave.issued[counter] - copy.issued[counter] >= newer;
    if (done) copy.shadow->finish(copy.event, wave.clock.near[wave.index]);
    return done;
  });
}

void add_control(Operations& table) {
  table.insert({
      {"jump", {0, 0, 1, spread_nowhere, jump}},
      {"branch", hot<branch>(0, 1, 2, spread_is_fault)},
      {"return", {0, 0, 0, spread_nowhere, leave}},
      {"trap", {0, 0, 0, spread_nowhere, trap}},
      {"barrier.signal", {0, 0, 2, spread_nowhere, signal}},
      {"barrier.wait", {0, 0, 0, spread_nowhere, await}},
      {"count", {0, 0, 1, spread_nowhere, count}},
      {"wait", {0, 0, 2, spread_nowhere, wait}},
  });
}

}  // namespace rocke::emulator
