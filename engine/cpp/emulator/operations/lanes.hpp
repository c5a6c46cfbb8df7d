// Where a shuffle takes each lane's value from, which those who follow values need too.
#pragma once

#include "emulator/machine/machine.hpp"

namespace rocke::emulator {

// The register and the lane.
inline std::pair<u32, u32> shuffled(const Wave& wave, const Instruction& instruction, u32 lane) {
  const u32 source = wave.input(instruction, 0)[lane], position = 2 + source / kMaxLanes;
  const Mask readable = instruction.fields[0] ? low_lanes(wave.size) : wave.exec;
  if (position >= instruction.inputs.size() || !has_lane(readable, source % kMaxLanes)) {
    return {instruction.inputs[1], lane};
  }
  return {instruction.inputs[position], source % kMaxLanes};
}

}  // namespace rocke::emulator
