// Runs a launch, and gathers what is found.
#include <stdexcept>

#include "emulator/observers/counters.hpp"
#include "emulator/observers/foresight.hpp"
#include "emulator/observers/observers.hpp"

namespace rocke::emulator {

Launch::Launch(const Program& program, const Request& request, Host& host)
    : program(program),
      request(request),
      host(host),
      allocations(request.extents, program.wave_size, host),
      groups(request.grid[0] * request.grid[1] * request.grid[2]),
      threads(static_cast<u32>(request.block[0] * request.block[1] * request.block[2])),
      thread_ids((threads + program.wave_size - 1) / program.wave_size) {
  if (request.arguments.size() != program.arguments || request.extents.empty() || thread_ids.size() > kMaxWaves) {
    throw std::logic_error("the emulator's front end made a bad request");
  }
  for (u32 thread = 0; thread < threads; ++thread) {
    u64 rest = thread;
    for (u32 axis = 0; axis < 3; ++axis) {
      thread_ids[thread / program.wave_size][axis][thread % program.wave_size] =
          static_cast<u32>(rest % request.block[axis]);
      rest /= request.block[axis];
    }
  }
}

Worker::Key Worker::key_of(const Finding& finding, bool with_use) {
  const auto instruction = [](const std::optional<Place>& place) { return place ? place->instruction + 1 : 0; };
  return {finding.cause.index(), finding.place.instruction, instruction(finding.other),
          with_use ? instruction(finding.use) : 0};
}

void Worker::report(const Finding& finding) {
  if (!seen_.insert(key_of(finding, true)).second) return;
  seen_.insert(key_of(finding, false));
  outcome.findings.push_back(finding);
  if (!launch_.host.goes_on(finding)) throw Stop{};
}

void Worker::stop(const Finding& finding) {
  outcome.findings.push_back(finding);
  throw Stop{};
}

void Worker::note(const Finding& finding) {
  if (seen_.insert(key_of(finding, false)).second) outcome.notes.push_back(finding);
}

Outcome launch(const Program& program, const Request& request, Host& host) {
  Launch state(program, request, host);
  Foresight foresight;
  while (true) {
    Worker worker(state);
    if (request.checks) {
      // Races come first: a byte that is both raced for and unwritten is a race.
      watch_races(state, worker, foresight);
      watch_taint(worker);
      watch_unwritten(state, worker);
      watch_wraps(worker);
      if (program.has_barriers) watch_barriers(worker);
    }
    start_counting(program, worker);
    if (request.footprint) watch_footprint(worker);
    try {
      run_workgroups(state, worker);
    } catch (const Stop&) {
    }
    if (foresight.rewind()) continue;
    finish_counting(worker);
    for (const auto& observer : worker.observers.all) observer->launch_ends(worker.outcome);
    worker.outcome.steps = worker.steps;
    return std::move(worker.outcome);
  }
}

}  // namespace rocke::emulator
