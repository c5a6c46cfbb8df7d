// Operations across the lanes of a wave. The front end builds every permutation from `shuffle`.
#include "emulator/operations/lanes.hpp"

#include "emulator/operations/operations.hpp"

namespace rocke::emulator {
namespace {

void thread_id(Wave& wave, const Instruction& instruction) {
  const Row& ids = wave.launch.thread_ids[wave.index][instruction.fields[0]];
  Row& row = wave.output(instruction);
  for_all(wave.size, [&](std::size_t lane) { row[lane] = ids[lane]; });
}

void group_id(Wave& wave, const Instruction& instruction) {
  broadcast(wave, wave.group.id[instruction.fields[0]], wave.output(instruction));
}

void wave_id(Wave& wave, const Instruction& instruction) { broadcast(wave, wave.index, wave.output(instruction)); }

void first_active(Wave& wave, const Instruction& instruction) {
  broadcast(wave, wave.input(instruction, 0)[wave.leader()], wave.output(instruction));
}

void shuffle(Wave& wave, const Instruction& instruction) {
  Row& result = wave.output(instruction);
  for (u32 lane = 0; lane < wave.size; ++lane) {
    const auto [row, source] = shuffled(wave, instruction, lane);
    result[lane] = wave.rows[row][source];
  }
}

// The highest sender wins.
void senders(Wave& wave, const Instruction& instruction) {
  Row& sources = wave.output(instruction);
  broadcast(wave, kMaxLanes, sources);
  for_each(wave.exec, [&](u32 lane) { sources[wave.input(instruction, 0)[lane] % wave.size] = lane; });
}

void ballot(Wave& wave, const Instruction& instruction) {
  const Row& votes = wave.input(instruction, 0);
  const Mask lanes = wave.exec & lanes_where(wave.size, [&](std::size_t lane) { return votes[lane] != 0; });
  broadcast(wave, static_cast<u32>(lanes), wave.output(instruction, 0));
  broadcast(wave, static_cast<u32>(lanes >> 32), wave.output(instruction, 1));
}

void narrow_ballot(Wave& wave, const Instruction& instruction) {
  const Row& dropped = wave.input(instruction, 0);
  wave.output(instruction) = wave.input(instruction, 1);
  const Mask losing = wave.exec & lanes_where(wave.size, [&](std::size_t lane) { return dropped[lane] != 0; });
  if (!losing) return;
  const u32 lane = first_lane(losing);
  wave.worker.report({LostVotes{dropped[lane]}, wave.place(instruction, lane)});
}

// ROCm's rule: a mask names exactly the lanes that come with it.
void check_lane_mask(Wave& wave, const Instruction& instruction) {
  const auto mask_of = [&](std::size_t lane) {
    return wave.value(instruction.inputs, static_cast<u32>(lane)) & low_lanes(wave.size);
  };
  for (Mask rest = wave.exec; rest;) {
    const u32 leader = first_lane(rest);
    const Mask mask = mask_of(leader);
    const Mask lanes = rest & lanes_where(wave.size, [&](std::size_t lane) { return mask_of(lane) == mask; });
    if (lanes != mask) wave.worker.report({WrongLaneMask{mask, lanes}, wave.place(instruction, leader)});
    rest &= ~lanes;
  }
}

void require_whole_wave(Wave& wave, const Instruction& instruction) {
  const Mask idle = ~wave.exec & low_lanes(wave.size);
  if (idle) wave.worker.stop({PartialWave{}, wave.place(instruction, first_lane(idle))});
}

}  // namespace

void add_lanes(Implementations& table) {
  table[Op::kThreadId] = hot<thread_id>();
  table[Op::kGroupId] = hot<group_id>();
  table[Op::kWaveId] = {wave_id};
  table[Op::kFirstActive] = hot<first_active>();
  table[Op::kShuffle] = {shuffle};
  table[Op::kSenders] = {senders};
  table[Op::kBallot] = hot<ballot>();
  table[Op::kNarrowBallot] = {narrow_ballot};
  table[Op::kCheckLaneMask] = {check_lane_mask};
  table[Op::kRequireWholeWave] = {require_whole_wave};
}

}  // namespace rocke::emulator
