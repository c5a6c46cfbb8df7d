// How unwritten and poisoned bits travel. Operations that only move bits are followed bit for bit, so that a kernel
// may carry a half-written word around and keep the good half.
#pragma once

#include "emulator/machine.hpp"

namespace rocke::emulator {

// Returns the number by which stains refer to the finding.
u32 add_origin(Launch& launch, Finding origin);

// Stains the outputs of a two-operand instruction in one lane.
void poison(Wave& wave, const Instruction& instruction, u32 lane);

// Faults if the row is stained in any of the lanes.
void require_clean(const Wave& wave, const Instruction& instruction, u32 row, Mask lanes);

// Runs before an instruction, in a wave that has any taint.
void track(Wave& wave, const Instruction& instruction);

void spread_nowhere(Wave& wave, const Instruction& instruction);
void spread_to_all(Wave& wave, const Instruction& instruction);
void spread_is_fault(Wave& wave, const Instruction& instruction);
void spread_move(Wave& wave, const Instruction& instruction);
void spread_select(Wave& wave, const Instruction& instruction);
void spread_and(Wave& wave, const Instruction& instruction);
void spread_or(Wave& wave, const Instruction& instruction);
void spread_xor(Wave& wave, const Instruction& instruction);
void spread_left(Wave& wave, const Instruction& instruction);
void spread_right(Wave& wave, const Instruction& instruction);
void spread_permuted_bytes(Wave& wave, const Instruction& instruction);

}  // namespace rocke::emulator
