// The state of a running launch: its workgroups and their waves.
#pragma once

#include <set>
#include <span>

#include "emulator/machine/marks.hpp"
#include "emulator/machine/observer.hpp"

namespace rocke::emulator {

using Cause = decltype(Finding::cause);
using Handler = void (*)(Wave&, const Instruction&);

// Outputs never share a register with inputs. Only `move` honours the exec mask when it writes a register: the front
// end copies through it whatever an inactive lane may still need.
struct Instruction {
  Handler run;
  std::span<const u32> outputs;
  std::span<const u32> inputs;
  const u64* fields;
  const Operation* operation;
  Trait traits;  // its operation's, which every access asks for
  u32 index;
  u32 uniform_inputs;  // a bit for each of the first inputs that is sure to be equal in all lanes

  template <class Fields>
  const Fields& fields_as() const {
    return *reinterpret_cast<const Fields*>(fields);
  }
  bool is(Trait trait) const { return has(traits, trait); }
  bool is_uniform(MemoryInput input) const { return uniform_inputs >> static_cast<u32>(input) & 1; }
  u32 row(MemoryInput input) const { return inputs[static_cast<std::size_t>(input)]; }
  std::span<const u32> values() const { return inputs.subspan(static_cast<std::size_t>(MemoryInput::kValues)); }
};

// Bits that came from unwritten memory, from poison or from a racing load. They are no fault until they are used.
struct TaintedBits {
  u32 bits;
  u32 origin;  // in Group::origins
};

// Why some bits are tainted.
struct Origin {
  enum class State : u8 {
    kFault,
    kSeed,     // of a compare-and-swap loop: it may decide branches until the swap checks it
    kSettled,  // reported already, or checked by its swap
  };

  Finding finding;
  State state = State::kFault;
  bool is_shared = false;  // it stands for other lanes and addresses too
  u32 next = 0;            // a further origin of the same bits
  bool is_copied = false;  // unwritten bytes of a local, which may be a struct's padding
};

// What stays the same through a launch, even when it runs a second time.
struct Launch {
  Launch(const Program& program, const Request& request, Host& host);

  const Program& program;
  const Request& request;
  Host& host;
  Allocations allocations;
  const u64 groups;
  const u32 threads;
  std::vector<std::array<Row, 3>> thread_ids;  // by wave
};

// Thrown to end a run.
struct Stop {};

// One run through a launch's workgroups.
class Worker {
 public:
  explicit Worker(Launch& launch) : launch_(launch) {}

  // Returns only if the launch is to go on.
  void report(const Finding& finding);
  [[noreturn]] void stop(const Finding& finding);
  bool has_reported(const Finding& finding) const { return seen_.contains(key_of(finding, false)); }
  void note(const Finding& finding);

  Observers observers;
  Outcome outcome;
  u64 steps = 0;      // slow operations add more than one, so that the step limit is reached in seconds
  u64 turn_ends = 0;  // the step at which the running wave gives way
  u64 printed_bytes = 0;
  std::vector<u64> tallies, samples;  // for the program's probes

 private:
  using Key = std::array<u64, 4>;
  static Key key_of(const Finding& finding, bool with_use);

  Launch& launch_;
  std::set<Key> seen_;
};

inline constexpr std::size_t kCounters = static_cast<std::size_t>(Counter::kFences) + 1;
using Counts = std::array<u64, kCounters>;

struct Wave {
  enum class State { kRunning, kAtBarrier, kAtNamedBarrier, kEnded };
  struct Parked {
    const Instruction* at;
    Mask lanes;
  };

  Wave(Launch& launch, Worker& worker, Group& group, u32 index);

  const Row& input(const Instruction& instruction, std::size_t position) const {
    return rows[instruction.inputs[position]];
  }
  const Row& input(const Instruction& instruction, MemoryInput input) const { return rows[instruction.row(input)]; }
  Row& output(const Instruction& instruction, std::size_t position = 0) { return rows[instruction.outputs[position]]; }
  // The number in one or two registers.
  u64 value(std::span<const u32> words, u32 lane) const;
  Place place(const Instruction& instruction, u32 lane) const;
  Place place(const Instruction& instruction) const { return place(instruction, leader()); }
  // The first active lane. Machine code may run with none, and then it is lane 0.
  u32 leader() const { return first_lane(exec) % kMaxLanes; }
  // The lanes of its outputs that an instruction replaces.
  Mask overwritten(const Instruction& instruction) const {
    return instruction.is(Trait::kMasked) && exec != live ? exec : ~Mask{0};
  }
  u64& issued(Counter counter) { return counts[static_cast<std::size_t>(counter) % kCounters]; }
  void pause(State until) {
    state = until;
    worker.turn_ends = 0;
  }
  // For a look at a flag that found nothing new.
  void idle() {
    if (++idle_looks >= kPatience) worker.turn_ends = 0;
  }
  bool is_polling() const { return idle_looks >= kPatience; }

  static constexpr u32 kPatience = 8;

  std::vector<Row> rows;
  const u32 size;
  State state = State::kRunning;
  Mask exec = 0;
  Mask live = 0;  // lanes that exist and have not returned
  const Instruction* next = nullptr;
  int marked_rows = 0;
  u32 idle_looks = 0;          // in this turn
  std::vector<Parked> parked;  // the other live lanes, latest instruction first
  Marks<TaintedBits> taint;
  Launch& launch;
  Worker& worker;
  Group& group;
  const u32 index;
  u32 barriers_passed = 0;
  u32 joined = 0;               // a named barrier, or 0
  bool has_completion = false;  // of that barrier, which no wait has used yet
  std::vector<u8> private_memory;
  Counts counts{};
  std::vector<Mask> written_lanes;  // for parts of machine code's registers
};

struct NamedBarrier {
  u32 expected = 0, arrived = 0;  // counts of waves
};

struct Group {
  u32 slot = 0;  // tells it from the other resident ones, for observers to keep their state by
  u32 number = 0;
  std::array<u32, 3> id{};
  u32 alive = 0;    // a bit for each wave
  u32 arrived = 0;  // likewise, at the barrier
  u32 barriers_completed = 0;
  std::array<NamedBarrier, kMaxNamedBarriers + 1> named;
  std::deque<Wave> waves;
  std::vector<Wave*> order;  // in which the waves take turns
  std::vector<u8> lds;
  std::vector<u8> is_written;  // for each LDS array: wholly, as far as an observer has found
  std::vector<Origin> origins;
  std::map<u64, u32> shared_origins;  // by instruction and cause
};

// What an observer keeps for each resident workgroup.
template <class State>
class BySlot {
 public:
  State& operator[](const Group& group) { return *states_[group.slot]; }
  template <class... Arguments>
  State& make(const Group& group, Arguments&&... arguments) {
    if (group.slot == states_.size()) states_.push_back(std::make_unique<State>(arguments...));
    return (*this)[group];
  }

 private:
  std::vector<std::unique_ptr<State>> states_;
};

// The hardware counts waves, and stops expecting one that has ended.
void open_barrier_if_full(Group& group, Worker& worker);

// Runs every workgroup, or throws Stop.
void run_workgroups(Launch& launch, Worker& worker);

inline u64 Wave::value(std::span<const u32> words, u32 lane) const {
  const u64 high = words.size() > 1 ? rows[words[1]][lane] : 0;
  return words.empty() ? 0 : (high << 32) | rows[words[0]][lane];
}

inline Place Wave::place(const Instruction& instruction, u32 lane) const {
  return {instruction.index, group.number, index, lane};
}

}  // namespace rocke::emulator
