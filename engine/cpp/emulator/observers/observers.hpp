// The checks. Each of these adds one observer to a run.
#pragma once

#include "emulator/machine/machine.hpp"

namespace rocke::emulator {

class Foresight;

void watch_races(Launch& launch, Worker& worker, Foresight& foresight);
void watch_taint(Worker& worker);
void watch_unwritten(Launch& launch, Worker& worker);
void watch_wraps(Worker& worker);
void watch_barriers(Worker& worker);
void watch_footprint(Worker& worker);

}  // namespace rocke::emulator
