// Decides which wave runs. Nothing here depends on time or on an address, so every run takes the same course.
//
// Workgroups run one after another, and a workgroup's waves in turns. Only when the running ones poll do more start.
#include <algorithm>
#include <utility>

#include "emulator/control.hpp"
#include "emulator/taint.hpp"

namespace rocke::emulator {
namespace {

constexpr u64 kTurn = 1 << 14;           // steps before a wave lets the next one run
constexpr u64 kLastLook = 1 << 22;       // steps that each other wave gets, to explain a read of unwritten LDS
constexpr u32 kPatience = 8;             // atomics that change nothing, before a wave counts as polling
constexpr u64 kPollEvery = 1 << 18;      // steps between looks for Ctrl-C
constexpr u64 kResidentBytes = 1 << 29;  // for workgroups that have started and not ended; real GPUs hold fewer

u32 threads_of(const Request& request) { return request.block[0] * request.block[1] * request.block[2]; }

void lay_out(Launch& launch) {
  const Request& request = launch.request;
  const u32 wave_size = launch.program.wave_size;
  for (const Object& object : request.objects) {
    const bool is_lds = object.space == Space::kLds;
    std::size_t& used = is_lds ? launch.lds_bytes : launch.private_bytes;
    launch.placements.push_back({static_cast<u32>(used), static_cast<u32>(launch.lds_objects.size())});
    if (is_lds) launch.lds_objects.push_back(static_cast<u32>(launch.placements.size() - 1));
    if (object.space != Space::kGlobal)
      used += static_cast<std::size_t>(object.size * (is_lds ? 1 : wave_size) + 15) / 16 * 16;
  }
  launch.thread_ids.resize((threads_of(request) + wave_size - 1) / wave_size);
  for (u32 thread = 0; thread < threads_of(request); ++thread) {
    for (u32 axis = 0, rest = thread; axis < 3; rest /= request.block[axis++]) {
      launch.thread_ids[thread / wave_size][axis][thread % wave_size] = rest % request.block[axis];
    }
  }
}

void start(Group& group, u32 number, Launch& launch) {
  const Request& request = launch.request;
  group.number = number;
  group.id = {number % request.grid[0], number / request.grid[0] % request.grid[1],
              number / request.grid[0] / request.grid[1]};
  group.alive = static_cast<u32>(low_lanes(static_cast<u32>(group.waves.size())));
  if (launch.program.has_barriers) group.barrier = {};
  group.lds.reset(launch.lds_bytes);
  group.shadow.clear();
  if (!group.released.empty()) group.released = {};
  for (LdsArray& array : group.arrays) {
    array.screen.restart({});
    array.defined = false;
  }
  for (Wave& wave : group.waves) {
    wave.state = Wave::State::kRunning;
    wave.exec = wave.live = low_lanes(std::min(wave.size, threads_of(request) - wave.index * wave.size));
    wave.next = launch.program.code.data();
    wave.taint.clear();
    wave.barriers_passed = 0;
    if (launch.program.has_barriers || launch.program.has_atomics) wave.clock = {};
    wave.clock.near[wave.index] = 1;
    if (launch.private_bytes) wave.memory.reset(launch.private_bytes);
  }
}

class Scheduler {
 public:
  explicit Scheduler(Launch& launch)
      : launch_(launch),
        groups_(u64{launch.request.grid[0]} * launch.request.grid[1] * launch.request.grid[2]),
        turn_(std::clamp<u64>(launch.request.step_limit / 256, 16, kTurn)) {
    const u64 wave_bytes = launch.program.rows * (sizeof(Row) + sizeof(Mask)) + 2 * launch.private_bytes + sizeof(Wave);
    most_resident_ = std::max<u64>(kResidentBytes / (launch.thread_ids.size() * wave_bytes + 2 * launch.lds_bytes), 2);
  }

  void run() {
    admit(1);
    while (!resident_.empty()) {
      bool polling = false;
      for (const auto& group : resident_) polling |= take_turns(*group);
      for (auto& group : resident_) {
        if (!group->alive) spare_.push_back(std::move(group));
      }
      const bool progress = std::erase(resident_, nullptr) != 0;
      // A wait need not look like polling, so a launch that nears its limit gets the same help.
      const bool late = launch_.steps - launch_.last_ending > launch_.request.step_limit / 2;
      const bool stuck = polling || (late && launch_.program.has_atomics);
      admit(resident_.empty() ? 1 : stuck && !progress ? resident_.size() : 0);
    }
  }

 private:
  void admit(u64 count) {
    for (; count > 0 && started_ < groups_ && resident_.size() < most_resident_; --count) {
      if (spare_.empty()) {
        Group& group = *spare_.emplace_back(std::make_unique<Group>());
        group.arrays.resize(launch_.lds_objects.size());
        group.waves.reserve(launch_.thread_ids.size());
        for (u32 index = 0; index < launch_.thread_ids.size(); ++index) group.waves.emplace_back(launch_, group, index);
      }
      start(*resident_.emplace_back(std::move(spare_.back())), static_cast<u32>(started_++), launch_);
      spare_.pop_back();
    }
  }

  // Runs the workgroup until it ends or a wave has used up its turn. Returns whether some wave was polling.
  bool take_turns(Group& group) {
    const u64 enough = launch_.steps + turn_ * group.waves.size();
    for (Wave& wave : group.waves) wave.idle_atomics = 0;
    bool polling = false;
    while (group.alive && !polling && launch_.steps < enough) {
      const u64 before = launch_.steps;
      for (Wave& wave : group.waves) {
        if (wave.state != Wave::State::kRunning) continue;
        try {
          step(wave);
        } catch (const Finding& finding) {
          if (finding.reason == "unwritten") look_for_late_writer(wave, finding.object);
          throw;
        }
        polling |= wave.idle_atomics >= kPatience;
      }
      open_barrier_if_full(group, launch_);
      if (launch_.steps == before) {
        const Wave& waiting = group.waves[first_lane(group.alive)];
        throw Finding{"endless_barrier", waiting.place(*waiting.next)};
      }
    }
    return polling;
  }

  // If a wave that has not had its turn yet writes the bytes, the fault is the missing barrier. Throws that race.
  void look_for_late_writer(const Wave& reader, u64 object) {
    for (Wave& wave : reader.group.waves) {
      try {
        const u64 enough = launch_.steps + kLastLook;
        wave.idle_atomics = 0;
        while (&wave != &reader && wave.state == Wave::State::kRunning && wave.idle_atomics < kPatience &&
               launch_.steps < enough)
          step(wave);
      } catch (const Finding& finding) {
        if (finding.reason == "race" && finding.object == object) throw;
      }
    }
  }

  void step(Wave& wave) {
    u64 steps = 0;
    do {
      const Instruction& instruction = *wave.next++;
      if (wave.taint.any()) [[unlikely]]
        track(wave, instruction);
      instruction.run(wave, instruction);
    } while (++steps < turn_ && wave.state == Wave::State::kRunning && wave.idle_atomics < kPatience);

    launch_.steps += steps;
    if (wave.state == Wave::State::kEnded) launch_.last_ending = launch_.steps;
    // A wave at a barrier is not the one to blame, unless the others get no further either.
    const u64 stalled = launch_.steps - launch_.last_ending, limit = launch_.request.step_limit;
    if (stalled > limit && (wave.state == Wave::State::kRunning || stalled - limit > turn_ * kMaxWaves)) {
      Finding finding{"step_limit", wave.place(wave.idle_atomics >= kPatience ? wave.next[-1] : *wave.next)};
      finding.values = {wave.idle_atomics >= kPatience, groups_ - started_};
      throw finding;
    }
    if (launch_.steps >= next_poll_) {
      next_poll_ = launch_.steps + kPollEvery;
      launch_.request.poll();
    }
  }

  Launch& launch_;
  const u64 groups_, turn_;
  u64 most_resident_;
  u64 started_ = 0;
  u64 next_poll_ = kPollEvery;
  std::vector<std::unique_ptr<Group>> resident_, spare_;
};

}  // namespace

Wave::Wave(Launch& launch, Group& group, u32 index)
    : rows(launch.program.rows),
      size(launch.program.wave_size),
      taint(launch.program.rows),
      launch(launch),
      group(group),
      index(index) {
  std::size_t row = 0;
  for (const u32 argument : launch.request.arguments) rows.at(row++).fill(argument);
  for (const std::vector<u32>& constant : launch.program.constants) {
    rows.at(row).fill(constant[0]);
    std::ranges::copy(constant, rows[row++].begin());
  }
}

Outcome launch(const Program& program, const Request& request) {
  Launch state{program, request};
  lay_out(state);
  Outcome outcome;
  try {
    Scheduler(state).run();
  } catch (const Finding& finding) {
    outcome.fault = finding;
  }
  for (const auto& [instruction, finding] : state.clipped) outcome.clipped.push_back(finding);
  outcome.steps = state.steps;
  return outcome;
}

}  // namespace rocke::emulator
