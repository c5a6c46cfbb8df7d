// Counts what the probes of a program ask for. A probe takes the place of its statement's handler, and then calls that.
#pragma once

#include "emulator/machine/machine.hpp"

namespace rocke::emulator {

struct Hook {
  Handler run = nullptr;  // the statement's own
  const Probe* probe = nullptr;
  u32 tally = 0, sample = 0;  // its rows
};

Handler handler_for(Measure measure, u32 vector_bits);

void start_counting(const Program& program, Worker& worker);
void finish_counting(Worker& worker);

}  // namespace rocke::emulator
