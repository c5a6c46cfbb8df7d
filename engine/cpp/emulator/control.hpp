// What the scheduler and the fences need of barriers and waits.
#pragma once

#include "emulator/machine.hpp"

namespace rocke::emulator {

// The hardware counts waves, and stops expecting one that has ended.
void open_barrier_if_full(Group& group, const Launch& launch);

// Completes the copies that `counter` covers and that at least `newer` counted things have followed.
void finish_copies(Wave& wave, Counter counter, u64 newer);

}  // namespace rocke::emulator
