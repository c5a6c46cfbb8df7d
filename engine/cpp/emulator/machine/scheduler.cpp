// Decides which wave runs. Nothing here depends on time or on an address, so every run takes the same course.
//
// Workgroups run one after another, and a workgroup's waves in turns. Only when the running ones poll do more start.
#include <algorithm>

#include "emulator/machine/machine.hpp"

namespace rocke::emulator {
namespace {

constexpr u64 kTurn = 1 << 15;                // steps before a wave lets the next one run
constexpr u64 kLastLook = 1 << 22;            // steps that each other wave gets, to explain a read of unwritten memory
constexpr u64 kPollEvery = 1 << 18;           // steps between looks for Ctrl-C
constexpr u64 kResidentBytes = u64{1} << 31;  // of the host's memory, for workgroups that have started and not ended

// The last step of SplitMix64.
u64 mixed(u64 bits) {
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

// An order of `count` things that takes no memory. With any seed, it starts with another thing than the first.
class Order {
 public:
  Order(u64 count, std::optional<u64> seed, u64 salt) : count_(count) {
    is_shuffled_ = seed && *seed != kReversedSchedule;
    key_ = mixed(mixed(seed.value_or(0) + 1) + salt);
    is_mirrored_ = seed && shuffled(0) == 0;
  }

  u64 operator[](u64 position) const { return is_mirrored_ ? count_ - 1 - shuffled(position) : shuffled(position); }

 private:
  // Each round permutes the numbers below a power of two. Those that fall beyond the count go round again.
  u64 shuffled(u64 position) const {
    const u32 bits = static_cast<u32>(std::bit_width(count_));
    const u64 mask = (u64{1} << bits) - 1;
    if (!is_shuffled_) return position;
    do {
      for (u64 round = 1; round <= 3; ++round) {
        const u64 key = mixed(key_ + round);
        position = (position * (key | 1) + (key >> 32)) & mask;
        position ^= position >> ((bits + 1) / 2);
      }
    } while (position >= count_);
    return position;
  }

  u64 count_, key_;
  bool is_shuffled_, is_mirrored_;
};

class Scheduler {
 public:
  Scheduler(Launch& launch, Worker& worker)
      : launch_(launch),
        request_(launch.request),
        worker_(worker),
        order_(launch.groups, request_.schedule, 0),
        turn_(std::clamp<u64>(request_.step_limit / 256, 16, kTurn)) {
    const Allocations& memory = launch.allocations;
    const u64 wave_bytes = launch.program.rows * (sizeof(Row) + 2 * sizeof(Mask)) + 2 * memory.private_bytes + 2048;
    const u64 group_bytes = launch.thread_ids.size() * wave_bytes + 2 * memory.lds_bytes;
    most_resident_ = std::min(request_.most_resident, std::max<u64>(kResidentBytes / group_bytes, 2));
  }

  void run() {
    admit(1);
    while (!resident_.empty()) {
      bool polling = false;
      for (const auto& group : resident_) polling |= take_turns(*group);
      // Whichever way a chain of waiting workgroups runs, one of two rounds goes along it.
      std::ranges::reverse(resident_);
      for (auto& group : resident_) {
        if (!group->alive) spare_.push_back(std::move(group));
      }
      const bool progress = std::erase(resident_, nullptr) != 0;
      // A wait need not look like polling, so a launch that nears its limit gets the same help.
      const bool late = worker_.steps - last_ending_ > request_.step_limit / 2;
      const bool stuck = polling || (late && launch_.program.has_flags);
      admit(resident_.empty() ? 1 : stuck && !progress ? resident_.size() : 0);
    }
  }

 private:
  void admit(u64 count) {
    for (; count > 0 && started_ < launch_.groups && resident_.size() < most_resident_; --count) {
      if (spare_.empty()) spare_.push_back(make_group());
      start(*resident_.emplace_back(std::move(spare_.back())), static_cast<u32>(order_[started_++]));
      spare_.pop_back();
    }
  }

  std::unique_ptr<Group> make_group() {
    auto group = std::make_unique<Group>();
    group->slot = slots_++;
    group->lds.resize(launch_.allocations.lds_bytes);
    group->is_written.resize(launch_.allocations.lds_arrays.size());
    for (u32 index = 0; index < launch_.thread_ids.size(); ++index) {
      group->order.push_back(&group->waves.emplace_back(launch_, worker_, *group, index));
    }
    return group;
  }

  void start(Group& group, u32 number) {
    const u32 width = static_cast<u32>(request_.grid[0]), height = static_cast<u32>(request_.grid[1]);
    const u32 waves = static_cast<u32>(group.order.size());
    group.number = number;
    group.id = {number % width, number / width % height, number / width / height};
    group.alive = static_cast<u32>(low_lanes(waves));
    group.arrived = group.barriers_completed = 0;
    group.named = {};
    if (request_.schedule) {
      const Order order(waves, request_.schedule, u64{number} + 1);
      for (u32 position = 0; position < waves; ++position) group.order[position] = &group.waves[order[position]];
    }
    for (Wave* wave : group.order) {
      wave->state = Wave::State::kRunning;
      wave->exec = wave->live = low_lanes(std::min(wave->size, launch_.threads - wave->index * wave->size));
      wave->next = launch_.program.code.data();
      wave->barriers_passed = wave->joined = 0;
    }
    for (const auto& observer : worker_.observers.all) observer->group_starts(group);
  }

  // Runs the workgroup until it ends or its waves have used up their turns. Returns whether some wave was polling.
  bool take_turns(Group& group) {
    const u64 enough = worker_.steps + turn_ * group.order.size();
    for (Wave* wave : group.order) wave->idle_looks = 0;
    bool polling = false;
    while (group.alive && !polling && worker_.steps < enough) {
      const u64 before = worker_.steps;
      for (Wave* wave : group.order) {
        if (wave->state != Wave::State::kRunning) continue;
        try {
          take_turn(*wave);
        } catch (const Stop&) {
          look_for_late_writer(*wave);
          throw;
        }
        polling |= wave->is_polling();
      }
      open_barrier_if_full(group, worker_);
      if (worker_.steps == before) {
        const Wave& waiting = group.waves[first_lane(group.alive)];
        worker_.stop({EndlessBarrier{}, waiting.place(*waiting.next)});
      }
    }
    return polling;
  }

  // If a wave that has not had its turn yet writes the bytes that were read unwritten, the fault is the missing
  // barrier. It is enough that the race detector sees that store, for it will have the launch run again.
  void look_for_late_writer(const Wave& reader) {
    std::vector<Finding>& findings = worker_.outcome.findings;
    if (findings.empty() || !std::holds_alternative<Unwritten>(findings.back().cause)) return;
    const Outcome outcome = worker_.outcome;
    for (Wave* wave : reader.group.order) {
      const u64 enough = worker_.steps + kLastLook;
      wave->idle_looks = 0;
      try {
        while (wave != &reader && wave->state == Wave::State::kRunning && !wave->is_polling() && worker_.steps < enough)
          take_turn(*wave);
      } catch (const Stop&) {
      }
    }
    worker_.outcome = outcome;
  }

  void take_turn(Wave& wave) {
    Worker& worker = worker_;
    worker.turn_ends = worker.steps + turn_;
    do {
      const Instruction& instruction = *wave.next++;
      if (wave.marked_rows) [[unlikely]]
        worker.observers.tell<Events::kTrace>(&Observer::trace, wave, instruction);
      instruction.run(wave, instruction);
    } while (++worker.steps < worker.turn_ends);

    if (wave.state == Wave::State::kEnded) last_ending_ = worker.steps;
    // A wave at a barrier is not the one to blame, unless the others get no further either.
    const u64 stalled = worker.steps - last_ending_, limit = request_.step_limit;
    if (stalled > limit && (wave.state == Wave::State::kRunning || stalled - limit > turn_ * kMaxWaves)) give_up(wave);
    if (worker.steps >= next_poll_) {
      next_poll_ = worker.steps + kPollEvery;
      launch_.host.poll();
    }
  }

  [[noreturn]] void give_up(const Wave& wave) {
    const auto polls = [](const Wave* each) { return each->idle_looks > 0; };
    const auto poller = std::ranges::find_if(wave.group.order, polls);
    const bool polling = poller != wave.group.order.end();
    const Place place = polling ? (*poller)->place((*poller)->next[-1]) : wave.place(*wave.next);
    const bool is_full = resident_.size() == most_resident_ && started_ < launch_.groups;
    if (polling && is_full && most_resident_ < request_.most_resident) worker_.stop({TooManyResident{}, place});
    worker_.stop({StepLimit{polling, is_full ? launch_.groups - started_ : 0}, place});
  }

  Launch& launch_;
  const Request& request_;
  Worker& worker_;
  const Order order_;
  const u64 turn_;
  u64 most_resident_;
  u32 slots_ = 0;
  u64 started_ = 0;
  u64 last_ending_ = 0;  // the step at which a wave last ended
  u64 next_poll_ = kPollEvery;
  std::vector<std::unique_ptr<Group>> resident_, spare_;
};

}  // namespace

Wave::Wave(Launch& launch, Worker& worker, Group& group, u32 index)
    : rows(launch.program.rows),
      size(launch.program.wave_size),
      taint(launch.program.rows, marked_rows),
      launch(launch),
      worker(worker),
      group(group),
      index(index),
      private_memory(launch.allocations.private_bytes) {
  std::size_t row = 0;
  for (const u64 argument : launch.request.arguments) rows[row++].fill(static_cast<u32>(argument));
  for (const std::vector<u32>& constant : launch.program.constants) {
    rows[row].fill(constant[0]);
    std::ranges::copy(constant, rows[row++].begin());
  }
}

void open_barrier_if_full(Group& group, Worker& worker) {
  if (!group.arrived || group.alive & ~group.arrived) return;
  worker.observers.tell<Events::kBarrier>(&Observer::barrier_opens, group);
  ++group.barriers_completed;
  group.arrived = 0;
  for (Wave* wave : group.order) {
    if (wave->state == Wave::State::kAtBarrier) wave->state = Wave::State::kRunning;
  }
}

void run_workgroups(Launch& launch, Worker& worker) { Scheduler(launch, worker).run(); }

}  // namespace rocke::emulator
