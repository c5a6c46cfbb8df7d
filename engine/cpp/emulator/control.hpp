#pragma once

#include "emulator/machine.hpp"

namespace rocke::emulator {

// Completes the copies that `counter` covers and that at least `newer` counted things have followed.
void finish_copies(Wave& wave, Counter counter, u64 newer);

}  // namespace rocke::emulator
