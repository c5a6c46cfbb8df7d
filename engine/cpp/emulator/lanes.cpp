// Operations across the lanes of a wave. The front end builds every permutation from `shuffle`.
#include "emulator/operations.hpp"

namespace rocke::emulator {
namespace {

void broadcast(const Wave& wave, u32 value, Row& row) {
  for_all(wave.size, [&](std::size_t lane) { row[lane] = value; });
}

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
  broadcast(wave, wave.input(instruction, 0)[first_lane(wave.exec)], wave.output(instruction));
}

void spread_first_active(Wave& wave, const Instruction& instruction) {
  const Stain stain = wave.taint.at(instruction.inputs[0], first_lane(wave.exec));
  for (u32 lane = 0; lane < wave.size; ++lane) wave.taint.set(instruction.outputs[0], lane, stain);
}

// Inputs: each lane's source, its fallback, then rows of data. A source is a row's position times kMaxLanes plus a
// lane. One past the data gives the fallback, and so does an inactive lane unless the field allows those.
std::pair<u32, u32> shuffled(const Wave& wave, const Instruction& instruction, u32 lane) {
  const u32 source = wave.input(instruction, 0)[lane], position = 2 + source / kMaxLanes;
  const Mask readable = instruction.fields[0] ? low_lanes(wave.size) : wave.exec;
  if (position >= instruction.inputs.size() || !has_lane(readable, source % kMaxLanes)) {
    return {instruction.inputs[1], lane};
  }
  return {instruction.inputs[position], source % kMaxLanes};
}

void shuffle(Wave& wave, const Instruction& instruction) {
  Row& result = wave.output(instruction);
  for (u32 lane = 0; lane < wave.size; ++lane) {
    const auto [row, source] = shuffled(wave, instruction, lane);
    result[lane] = wave.rows[row][source];
  }
}

void spread_shuffle(Wave& wave, const Instruction& instruction) {
  for (u32 lane = 0; lane < wave.size; ++lane) {
    const auto [row, source] = shuffled(wave, instruction, lane);
    const Stain choice = wave.taint.at(instruction.inputs[0], lane);
    wave.taint.set(instruction.outputs[0], lane, choice.bits ? Stain{~0u, choice.origin} : wave.taint.at(row, source));
  }
}

// Turns each lane's destination into each lane's source. The highest sender wins.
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

void spread_ballot(Wave& wave, const Instruction& instruction) {
  for (u32 half = 0; half < 2; ++half) {
    const u32 bits = static_cast<u32>((wave.taint.lanes(instruction.inputs[0]) & wave.exec) >> 32 * half);
    if (!bits) continue;
    const Stain stain{bits, wave.taint.at(instruction.inputs[0], 32 * half + first_lane(bits)).origin};
    for (u32 lane = 0; lane < wave.size; ++lane) wave.taint.set(instruction.outputs[half], lane, stain);
  }
}

void require_whole_wave(Wave& wave, const Instruction& instruction) {
  const Mask idle = ~wave.exec & low_lanes(wave.size);
  if (idle) throw Finding{"partial_wave", wave.place(instruction, first_lane(idle))};
}

}  // namespace

void add_lanes(Operations& table) {
  table.insert({
      {"thread_id", hot<thread_id>(1, 0, 1, spread_nowhere)},
      {"group_id", hot<group_id>(1, 0, 1, spread_nowhere)},
      {"wave_id", {1, 0, 0, spread_nowhere, wave_id}},
      {"first_active", hot<first_active>(1, 1, 0, spread_first_active)},
      {"shuffle", {1, Operation::kAny, 1, spread_shuffle, shuffle}},
      {"senders", {1, 1, 0, spread_is_fault, senders}},
      {"ballot", hot<ballot>(2, 1, 0, spread_ballot)},
      {"require_whole_wave", {0, 0, 0, spread_nowhere, require_whole_wave}},
  });
}

}  // namespace rocke::emulator
