#include "emulator/observers/taint.hpp"

#include <algorithm>
#include <utility>

#include "emulator/observers/observers.hpp"
#include "emulator/observers/spread.hpp"
#include "emulator/operations/memory.hpp"

namespace rocke::emulator {
namespace {

// A kernel may make poison in every lane and discard it. Past this many in a workgroup, an instruction's origins share
// one finding.
constexpr std::size_t kMostOrigins = 1 << 14;
constexpr Check kPoisoning = Check::kDefined | Check::kNoSignedWrap | Check::kNoUnsignedWrap | Check::kExact;

u64 key_of(const Finding& finding) {
  const u64 other = finding.other ? finding.other->instruction : 0;
  return ((other << 28) ^ finding.place.instruction) * std::variant_size_v<Cause> + finding.cause.index();
}

u32 shared_origin(Wave& wave, const Finding& finding, Origin::State state) {
  Group& group = wave.group;
  const auto [shared, is_new] =
      group.shared_origins.try_emplace(key_of(finding), static_cast<u32>(group.origins.size()));
  if (is_new) group.origins.push_back({finding, state, true});
  return shared->second;
}

bool crosses_lanes(const Instruction& instruction) {
  const Spread spread = instruction.operation->spread;
  return spread == Spread::kShuffle || spread == Spread::kBallot || spread == Spread::kFirstActive ||
         spread == Spread::kMatrix;
}

// Where the two ways of a branch meet again, if all that either does is to compute. Otherwise null.
const Instruction* end_of_detour(const Instruction& branch) {
  const Instruction* const code = &branch - branch.index;
  u64 end = 0;
  for (const Instruction* at = &branch; at == &branch || at->index < end; ++at) {
    const bool only_reads = is(*at, Op::kLoad) || is(*at, Op::kLocate);
    if (at->is(Trait::kEffect) && !at->is(Trait::kJumps) && !only_reads) return nullptr;
    for (const u64 target : std::span(at->fields, at->is(Trait::kJumps) ? at->operation->fields : 0)) {
      if (target <= branch.index) return nullptr;  // the branch may decide whether a loop goes on
      end = std::max(end, target);
    }
  }
  return code + end;
}

// A lane has taken such a branch on a racing or an unset value. That is no more than a select: it taints what either
// way assigns.
struct Detour {
  const Instruction *start, *end;
  u32 lane;
  u32 origin;
};

// A copy of the origin that keeps this use of it, for the report that a later one may cause.
u32 with_use(Wave& wave, u32 origin, const Place& use) {
  std::vector<Origin>& origins = wave.group.origins;
  if (origins[origin].finding.use || origins.size() >= 4 * kMostOrigins) return origin;
  origins.push_back(origins[origin]);
  origins.back().finding.use = use;
  return static_cast<u32>(origins.size() - 1);
}

// `a < b ? b : a` chooses between the addresses of two locals. A load from a lane's own memory has no effect but its
// result, so that inherits the taint of the address.
void load_through_taint(Wave& wave, const Instruction& load) {
  for (const u32 row : load.inputs.first(std::size_t(MemoryInput::kValues))) {
    Mask used = 0;
    for_each(wave.taint.lanes(row) & wave.exec, [&](u32 lane) {
      const u32 origin = wave.taint.at(row, lane).origin;
      const Allocation* const local = is_unset(wave.group.origins[origin]) ? &allocation_of(wave, load, lane) : nullptr;
      if (local && local->space == Space::kPrivate && address_of(wave, load, lane) - local->address < local->size) {
        const u32 chosen = with_use(wave, origin, wave.place(load, lane));
        for (const u32 output : load.outputs) add_taint(wave, output, lane, {~0u, chosen});
      } else {
        used |= Mask{1} << lane;
      }
    });
    require_clean(wave, load, row, used);
  }
}

class Taint final : public Observer {
 public:
  void group_starts(Group& group) override {
    group.origins.resize(1);
    group.shared_origins.clear();
    for (Wave* wave : group.order) wave->taint.clear();
  }

  void trace(Wave& wave, const Instruction& instruction) override {
    if (!detours_.empty()) end_detours(wave, instruction);
    if (!wave.taint.any()) return;
    for (const u32 row : instruction.outputs) wave.taint.clear(row, wave.overwritten(instruction));
    if (!tainted_lanes(wave, instruction.inputs)) return;
    for (const u32 row : instruction.inputs) drop_settled(wave, row);
    if (instruction.operation->spread == Spread::kBranch) return branch(wave, instruction);
    if (is(instruction, Op::kLoad)) return load_through_taint(wave, instruction);
    spread(wave, instruction);
  }

  void undefined(Wave& wave, const Instruction& instruction) override {
    const u32 origin = shared_origin(wave, {Undefined{}, wave.place(instruction)}, Origin::State::kFault);
    for_each(wave.exec, [&](u32 lane) { wave.taint.set(instruction.outputs[0], lane, {~0u, origin}); });
  }

  void spoiled(Wave& wave, u32 row, Mask lanes, u32 bits, const Finding& finding) override {
    const u32 origin = shared_origin(wave, finding, Origin::State::kFault);
    for_each(lanes, [&](u32 lane) { add_taint(wave, row, lane, {bits, origin}); });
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
  void branch(Wave& wave, const Instruction& instruction) {
    const u32 row = instruction.inputs[0];
    const Instruction* const end = is(instruction, Op::kBranch) ? end_of_detour(instruction) : nullptr;
    // Machine code steers the whole wave, with its inactive lanes.
    const Mask steered = is(instruction, Op::kBranch) ? wave.exec : ~Mask{0};
    // A shuffle or a ballot on the way shows every lane which way this one went.
    const bool is_seen_by_all = end && std::any_of(&instruction, end, crosses_lanes);
    Mask used = 0, detouring = 0;
    for_each(wave.taint.lanes(row) & steered, [&](u32 lane) {
      const TaintedBits taint = wave.taint.at(row, lane);
      const Origin& origin = wave.group.origins[taint.origin];
      if (origin.state == Origin::State::kSeed || !(taint.bits & 1)) return;
      const bool races = std::holds_alternative<Race>(origin.finding.cause);
      if (end && (races || is_unset(origin))) {
        const u32 decider = races ? taint.origin : with_use(wave, taint.origin, wave.place(instruction, lane));
        const Mask affected = (is_seen_by_all ? wave.exec : Mask{1} << lane) & ~detouring;
        for_each(affected, [&](u32 each) { detours_[&wave].push_back({&instruction, end, each, decider}); });
        wave.marked_rows += std::popcount(affected);
        detouring |= affected;
      } else {
        used |= Mask{1} << lane;
      }
    });
    require_clean(wave, instruction, row, used);
  }

  void end_detours(Wave& wave, const Instruction& instruction) {
    const auto found = detours_.find(&wave);
    if (found == detours_.end()) return;
    wave.marked_rows -= static_cast<int>(std::erase_if(found->second, [&](const Detour& detour) {
      if (detour.end != &instruction || !has_lane(wave.exec, detour.lane)) return false;
      for (const Instruction& passed : std::span(detour.start, detour.end)) {
        if (!passed.is(Trait::kMasked)) continue;
        for (const u32 row : passed.outputs) add_taint(wave, row, detour.lane, {~0u, detour.origin});
      }
      return true;
    }));
    if (found->second.empty()) detours_.erase(found);
  }

  static void drop_settled(Wave& wave, u32 row) {
    for_each(wave.taint.lanes(row), [&](u32 lane) {
      const Origin& origin = wave.group.origins[wave.taint.at(row, lane).origin];
      if (origin.state == Origin::State::kSettled && !origin.next) wave.taint.clear(row, Mask{1} << lane);
    });
  }

  std::map<const Wave*, std::vector<Detour>> detours_;
};

}  // namespace

u32 add_origin(Wave& wave, const Finding& finding, Origin::State state) {
  std::vector<Origin>& origins = wave.group.origins;
  if (origins.size() >= kMostOrigins) return shared_origin(wave, finding, state);
  origins.push_back({finding, state});
  return static_cast<u32>(origins.size() - 1);
}

u32 combined(Wave& wave, u32 first, u32 second) {
  std::vector<Origin>& origins = wave.group.origins;
  const auto is_fault = [&](u32 origin) { return origin && origins[origin].state == Origin::State::kFault; };
  // A seed may yet be excused, so it must not hide another origin. Nor may a fault that turns out to be allowed.
  if (!is_fault(first)) return second;
  if (!is_fault(second) || !wave.launch.request.may_go_on) return first;
  for (; second && origins.size() < 4 * kMostOrigins; second = origins[second].next) {
    u32 same = first;
    while (same && key_of(origins[same].finding) != key_of(origins[second].finding)) same = origins[same].next;
    if (same) continue;
    origins.push_back(origins[second]);
    origins.back().next = std::exchange(first, static_cast<u32>(origins.size() - 1));
  }
  return first;
}

void add_taint(Wave& wave, u32 row, u32 lane, TaintedBits taint) {
  const TaintedBits before = wave.taint.at(row, lane);
  wave.taint.set(row, lane, {before.bits | taint.bits, combined(wave, before.origin, taint.origin)});
}

void require_clean(Wave& wave, const Instruction& instruction, u32 row, Mask lanes, u32 bits) {
  const auto origin_of = [&](u32 lane) -> Origin& { return wave.group.origins[wave.taint.at(row, lane).origin]; };
  const auto report = [&](u32 lane) {
    for (u32 number = wave.taint.at(row, lane).origin; number; number = wave.group.origins[number].next) {
      Origin& origin = wave.group.origins[number];
      if (origin.state == Origin::State::kSettled) continue;
      Finding finding = origin.finding;
      if (!finding.use) finding.use = wave.place(instruction, lane);
      if (!origin.is_shared) origin.state = Origin::State::kSettled;
      wave.worker.report(finding);
    }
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
