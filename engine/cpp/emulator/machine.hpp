// The state of a running launch: its workgroups and their waves.
#pragma once

#include <map>
#include <span>

#include "emulator/races.hpp"

namespace rocke::emulator {

struct Wave;
using Handler = void (*)(Wave&, const Instruction&);

// Outputs never share a row with inputs. Only `move` honours the exec mask when it writes a row: the front end copies
// through it whatever an inactive lane may still need.
struct Instruction {
  Handler run;
  Handler spread;  // carries taint from inputs to outputs; called first, and only if some input has any
  std::span<const u32> outputs;
  std::span<const u32> inputs;
  const u64* fields;
  u32 index;
  bool masked;

  template <class Fields>
  const Fields& fields_as() const {
    return *reinterpret_cast<const Fields*>(fields);
  }
};

// Bits that came from unwritten memory or from poison. They are no fault until they are used.
struct Stain {
  u32 bits;
  u32 origin;  // in Launch::origins
};

class Taint {
 public:
  explicit Taint(u32 rows) : lanes_(rows), stains_(new Stain[std::size_t{rows} * kMaxLanes]) {}

  bool any() const { return stained_rows_ != 0; }
  Mask lanes(u32 row) const { return lanes_[row]; }
  Stain at(u32 row, u32 lane) const { return has_lane(lanes_[row], lane) ? stains_[row * kMaxLanes + lane] : Stain{}; }

  void set(u32 row, u32 lane, Stain stain) {
    stains_[row * kMaxLanes + lane] = stain;
    assign(row, (lanes_[row] & ~(Mask{1} << lane)) | Mask{stain.bits != 0} << lane);
  }
  void clear(u32 row, Mask lanes = ~Mask{0}) { assign(row, lanes_[row] & ~lanes); }
  void clear() {
    for (u32 row = 0; any(); ++row) clear(row);
  }

 private:
  void assign(u32 row, Mask lanes) {
    stained_rows_ += int{lanes != 0} - int{lanes_[row] != 0};
    lanes_[row] = lanes;
  }

  int stained_rows_ = 0;
  std::vector<Mask> lanes_;
  std::unique_ptr<Stain[]> stains_;  // left untouched, and so unmapped, until something is stained
};

// LDS or private memory, which starts out unwritten.
struct Scratch {
  std::vector<u8> data;
  std::vector<u8> undefined;  // bit for bit
  std::vector<u32> origins;   // byte for byte, once a stained value has been stored; 0 is "never written"

  void reset(std::size_t bytes) {
    data.resize(bytes);
    undefined.assign(bytes, 0xFF);
    origins.clear();
  }
};

// What a wave counts, so that a wait can tell which copies it covers.
enum Counter : u32 { kVectorMemory, kAsync, kMarks, kFences, kCounters };

struct Copy {
  Shadow* shadow;
  u32 event;
  u64 counters;  // a bit for each counter that covers it
  std::array<u64, kCounters> issued;
  Screen* screen;  // null on the global side
  u32 begin, end;
};

struct Group;
struct Launch;

struct Wave {
  Wave(Launch& launch, Group& group, u32 index);

  const Row& input(const Instruction& instruction, std::size_t position) const {
    return rows[instruction.inputs[position]];
  }
  Row& output(const Instruction& instruction, std::size_t position = 0) { return rows[instruction.outputs[position]]; }
  Place place(const Instruction& instruction, u32 lane) const;
  Place place(const Instruction& instruction) const { return place(instruction, first_lane(exec)); }

  enum class State { kRunning, kAtBarrier, kEnded };
  struct Parked {
    const Instruction* at;
    Mask lanes;
  };

  std::vector<Row> rows;
  const u32 size;
  State state = State::kRunning;
  Mask exec = 0;
  Mask live = 0;  // lanes that exist and have not returned
  const Instruction* next = nullptr;
  std::vector<Parked> parked;  // the other live lanes, latest instruction first
  Taint taint;
  Launch& launch;
  Group& group;
  const u32 index;
  u32 barriers_passed = 0;
  u32 idle_atomics = 0;  // in this turn, that changed nothing: the mark of polling
  Clock clock;
  Scratch memory;
  std::array<u64, kCounters> issued{};
  std::vector<Copy> copies;  // not yet waited for
};

struct Barrier {
  u32 arrived = 0;  // a bit for each wave
  u32 completed = 0;
  bool split = false;           // some wave went on between its arrival and its wait
  std::optional<Place> fenced;  // the first arrival at a barrier that all waves must share
  Clock gathering, outcome;
};

struct LdsArray {
  Screen screen;
  bool defined = false;  // wholly, so that accesses can skip `Scratch::undefined`
};

struct Group {
  u32 number = 0;
  std::array<u32, 3> id{};
  u32 alive = 0;  // a bit for each wave
  std::vector<Wave> waves;
  Barrier barrier;
  Scratch lds;
  std::vector<LdsArray> arrays;
  Shadow shadow;
  std::unordered_map<const u8*, History> released;  // at each address of an atomic, to this workgroup
};

// Where an LDS or private object lies in its Scratch.
struct Placement {
  u32 start = 0;
  u32 array = 0;
};

struct Launch {
  const Program& program;
  const Request& request;
  std::vector<Placement> placements = {};
  std::vector<u32> lds_objects = {};
  std::size_t lds_bytes = 0, private_bytes = 0;
  std::vector<std::array<Row, 3>> thread_ids = {};  // by wave
  Shadow shadow = {};
  std::unordered_map<const u8*, History> released = {};
  std::vector<Finding> origins = {Finding{}};
  std::unordered_map<u32, u32> shared_origins = {};  // by instruction, once `origins` is full
  std::map<u32, Finding> clipped = {};
  u64 steps = 0;        // slow operations add more than one, so that the step limit is reached in seconds
  u64 last_ending = 0;  // the step at which a wave last ended
};

inline Place Wave::place(const Instruction& instruction, u32 lane) const {
  return {instruction.index, group.number, index, lane};
}

}  // namespace rocke::emulator
