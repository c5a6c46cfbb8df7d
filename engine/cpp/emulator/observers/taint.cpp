#include "emulator/observers/taint.hpp"

#include "emulator/observers/observers.hpp"
#include "emulator/observers/spread.hpp"
#include "emulator/operations/operations.hpp"

namespace rocke::emulator {
namespace {

// A kernel may make poison in every lane and discard it. Past this many in a workgroup, an instruction's origins share
// one finding.
constexpr std::size_t kMostOrigins = 1 << 14;
constexpr Check kPoisoning = Check::kDefined | Check::kNoSignedWrap | Check::kNoUnsignedWrap | Check::kExact;

u32 shared_origin(Wave& wave, const Finding& finding, Origin::State state) {
  Group& group = wave.group;
  const u64 key = finding.place.instruction * std::variant_size_v<Cause> + finding.cause.index();
  const auto [shared, is_new] = group.shared_origins.try_emplace(key, static_cast<u32>(group.origins.size()));
  if (is_new) group.origins.push_back({finding, state, true});
  return shared->second;
}

class Taint final : public Observer {
 public:
  void group_starts(Group& group) override {
    group.origins.resize(1);
    group.shared_origins.clear();
    for (Wave* wave : group.order) wave->taint.clear();
  }

  void trace(Wave& wave, const Instruction& instruction) override {
    if (!wave.taint.any()) return;
    for (const u32 row : instruction.outputs) wave.taint.clear(row, wave.overwritten(instruction));
    if (!tainted_lanes(wave, instruction.inputs)) return;
    for (const u32 row : instruction.inputs) drop_settled(wave, row);
    spread(wave, instruction);
  }

  void undefined(Wave& wave, const Instruction& instruction) override {
    const u32 origin = shared_origin(wave, {Undefined{}, wave.place(instruction)}, Origin::State::kFault);
    for_each(wave.exec, [&](u32 lane) { wave.taint.set(instruction.outputs[0], lane, {~0u, origin}); });
  }

  void broke(Wave& wave, const Instruction& instruction, Check broken, Mask lanes) override {
    if (!has(broken, kPoisoning)) return;
    const std::size_t words = instruction.outputs.size();
    const bool is_explicit = is(instruction, Op::kPoisonIf);
    const std::span<const u32> left = is_explicit ? instruction.inputs.subspan(1, 2) : instruction.inputs.first(words);
    const std::span<const u32> right = instruction.inputs.last(is_explicit ? 0 : words);
    // An operand that is tainted already is the first cause.
    const Mask excused = tainted_lanes(wave, instruction.inputs) | tainted_lanes(wave, instruction.outputs);
    for_each(lanes & ~excused, [&](u32 lane) {
      const Poison cause{broken & kPoisoning, wave.value(left, lane), wave.value(right, lane)};
      const u32 origin = add_origin(wave, {cause, wave.place(instruction, lane)});
      for (const u32 row : instruction.outputs) wave.taint.set(row, lane, {~0u, origin});
    });
  }

 private:
  static void drop_settled(Wave& wave, u32 row) {
    for_each(wave.taint.lanes(row), [&](u32 lane) {
      const Origin& origin = wave.group.origins[wave.taint.at(row, lane).origin];
      if (origin.state == Origin::State::kSettled) wave.taint.clear(row, Mask{1} << lane);
    });
  }
};

}  // namespace

u32 add_origin(Wave& wave, const Finding& finding, Origin::State state) {
  std::vector<Origin>& origins = wave.group.origins;
  if (origins.size() >= kMostOrigins) return shared_origin(wave, finding, state);
  origins.push_back({finding, state});
  return static_cast<u32>(origins.size() - 1);
}

void add_taint(Wave& wave, u32 row, u32 lane, TaintedBits taint) {
  const TaintedBits before = wave.taint.at(row, lane);
  wave.taint.set(row, lane, {before.bits | taint.bits, before.bits ? before.origin : taint.origin});
}

void require_clean(Wave& wave, const Instruction& instruction, u32 row, Mask lanes, u32 bits) {
  const auto origin_of = [&](u32 lane) -> Origin& { return wave.group.origins[wave.taint.at(row, lane).origin]; };
  const auto report = [&](u32 lane) {
    Origin& origin = origin_of(lane);
    if (origin.state == Origin::State::kSettled) return;
    Finding finding = origin.finding;
    finding.use = wave.place(instruction, lane);
    if (!origin.is_shared) origin.state = Origin::State::kSettled;
    wave.worker.report(finding);
  };
  lanes &= wave.taint.lanes(row);
  if (lanes) lanes &= lanes_where(wave.size, [&](u32 lane) { return (wave.taint.at(row, lane).bits & bits) != 0; });
  if (!lanes) return;
  // A race is shown at the first lane of its later access, as it is when two stores race.
  u32 first = first_lane(lanes);
  for_each(lanes, [&](u32 lane) {
    const Finding& finding = origin_of(lane).finding;
    if (finding.other && finding.place.lane < origin_of(first).finding.place.lane) first = lane;
  });
  report(first);
  for_each(lanes, report);
}

void watch_taint(Worker& worker) {
  worker.observers.add(std::make_unique<Taint>(), Events::kTrace | Events::kArithmetic);
}

}  // namespace rocke::emulator
