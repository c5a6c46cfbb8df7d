// gfx1250's named barriers, each of which gathers some of a workgroup's waves. Number 0 does nothing.
//
// Any wave may signal a barrier, but only those that have joined it hear of its completion.
#include <utility>

#include "emulator/operations/operations.hpp"

namespace rocke::emulator {
namespace {

u32 scalar_input(const Wave& wave, const Instruction& instruction, std::size_t position) {
  return wave.input(instruction, position)[wave.leader()];
}

u32 barrier_number(const Wave& wave, const Instruction& instruction) {
  const u32 number = scalar_input(wave, instruction, 0);
  return number <= kMaxNamedBarriers ? number : 0;
}

// One that was never set up expects no number of waves, and so never completes.
void complete_if_full(Wave& wave, u32 number) {
  NamedBarrier& barrier = wave.group.named[number];
  if (!barrier.expected || barrier.arrived < barrier.expected) return;
  barrier.arrived = 0;
  wave.worker.observers.tell<Events::kBarrier>(&Observer::named_opens, wave.group, number);
  for (Wave& member : wave.group.waves) {
    if (member.joined != number) continue;
    member.has_completion = true;
    if (member.state == Wave::State::kAtNamedBarrier) member.state = Wave::State::kRunning;
  }
}

void initialize_named(Wave& wave, const Instruction& instruction) {
  wave.group.named[barrier_number(wave, instruction)] = {scalar_input(wave, instruction, 1), 0};
}

void join_named(Wave& wave, const Instruction& instruction) {
  wave.joined = barrier_number(wave, instruction);
  wave.has_completion = false;
}

void signal_named(Wave& wave, const Instruction& instruction) {
  const u32 number = barrier_number(wave, instruction);
  if (!number) return;
  NamedBarrier& barrier = wave.group.named[number];
  if (const u32 expected = scalar_input(wave, instruction, 1)) barrier.expected = expected;
  wave.worker.observers.tell<Events::kBarrier>(&Observer::named_signalled, wave, instruction, number);
  ++barrier.arrived;
  complete_if_full(wave, number);
}

void await_named(Wave& wave, const Instruction& instruction) {
  if (!wave.joined) return;
  if (std::exchange(wave.has_completion, false)) {
    return wave.worker.observers.tell<Events::kBarrier>(&Observer::named_passed, wave);
  }
  wave.next = &instruction;
  wave.pause(Wave::State::kAtNamedBarrier);
}

void leave_named(Wave& wave, const Instruction&) {
  const u32 number = std::exchange(wave.joined, 0);
  NamedBarrier& barrier = wave.group.named[number];
  if (!number || !barrier.expected) return;
  --barrier.expected;
  complete_if_full(wave, number);
}

}  // namespace

void add_named_barriers(Implementations& table) {
  table[Op::kNamedInit] = {initialize_named};
  table[Op::kNamedJoin] = {join_named};
  table[Op::kNamedSignal] = {signal_named};
  table[Op::kNamedWait] = {await_named};
  table[Op::kNamedLeave] = {leave_named};
}

}  // namespace rocke::emulator
