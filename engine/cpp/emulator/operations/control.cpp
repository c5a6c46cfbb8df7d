// Branches, barriers and waits.
//
// The front end lays blocks out in topological order, each loop contiguous with its back edge last. Always running
// the lanes that are furthest behind then brings a wave together again as early as the hardware does.
#include <algorithm>

#include "emulator/operations/operations.hpp"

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

void signal(Wave& wave, const Instruction& instruction) {
  Group& group = wave.group;
  if ((group.arrived >> wave.index) & 1) wave.worker.stop({SecondSignal{}, wave.place(instruction)});
  wave.worker.observers.tell<Events::kBarrier>(&Observer::barrier_signalled, wave, instruction);
  wave.worker.steps += 16;
  group.arrived |= 1u << wave.index;
}

void await(Wave& wave, const Instruction& instruction) {
  if (wave.barriers_passed == wave.group.barriers_completed) {
    wave.next = &instruction;
    return wave.pause(Wave::State::kAtBarrier);
  }
  wave.barriers_passed = wave.group.barriers_completed;
  wave.worker.observers.tell<Events::kBarrier>(&Observer::barrier_passed, wave, instruction);
}

void leave(Wave& wave, const Instruction&) {
  wave.live &= ~wave.exec;
  if (wave.live) return resume(wave);
  wave.pause(Wave::State::kEnded);
  wave.group.alive &= ~(1u << wave.index);
  wave.worker.observers.tell<Events::kSynchronization>(&Observer::wave_ends, wave);
}

void trap(Wave& wave, const Instruction& instruction) { wave.worker.stop({Trap{}, wave.place(instruction)}); }

void require(Wave& wave, const Instruction& instruction) {
  const Row& holds = wave.input(instruction, 0);
  const Mask failing = wave.exec & lanes_where(wave.size, [&](std::size_t lane) { return holds[lane] == 0; });
  if (failing) wave.worker.stop({Trap{}, wave.place(instruction, first_lane(failing))});
}

void fence(Wave& wave, const Instruction& instruction) {
  wave.worker.observers.tell<Events::kSynchronization>(&Observer::fence, wave, instruction.fields_as<Fence>());
}

void count(Wave& wave, const Instruction& instruction) { ++wave.issued(instruction.fields_as<Wait>().counter); }

void wait(Wave& wave, const Instruction& instruction) {
  wave.worker.observers.tell<Events::kSynchronization>(&Observer::wait, wave, instruction.fields_as<Wait>());
}

void clock(Wave& wave, const Instruction& instruction) {
  const u64 steps = wave.launch.request.clock + wave.worker.steps;
  broadcast(wave, static_cast<u32>(steps), wave.output(instruction, 0));
  broadcast(wave, static_cast<u32>(steps >> 32), wave.output(instruction, 1));
}

}  // namespace

void add_control(Implementations& table) {
  table[Op::kJump] = {jump};
  table[Op::kBranch] = hot<branch>();
  table[Op::kReturn] = {leave};
  table[Op::kTrap] = {trap};
  table[Op::kRequire] = hot<require>();
  table[Op::kBarrierSignal] = {signal};
  table[Op::kBarrierWait] = {await};
  table[Op::kFence] = {fence};
  table[Op::kCount] = {count};
  table[Op::kWait] = {wait};
  table[Op::kClock] = {clock};
}

}  // namespace rocke::emulator
