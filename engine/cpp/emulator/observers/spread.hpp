// How tainted bits travel through an instruction. Operations that only move bits are followed bit for bit, so that a
// kernel may carry a half-written word around and keep the good half.
#pragma once

#include "emulator/machine/machine.hpp"

namespace rocke::emulator {

inline Mask tainted_lanes(const Wave& wave, std::span<const u32> rows) {
  Mask lanes = 0;
  for (const u32 row : rows) lanes |= wave.taint.lanes(row);
  return lanes;
}

// Taints the outputs, which are clean, as the operation's `Spread` says.
void spread(Wave& wave, const Instruction& instruction);

}  // namespace rocke::emulator
