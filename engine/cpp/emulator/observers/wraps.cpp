// Names the 32-bit sum or product that wrapped, and so moved an access.
//
// The front end marks the arithmetic that leads to an address. Where that wraps, the lane is given the result that
// wide arithmetic would have, and later steps carry it on. It may come back into range, and then all is well. A mask,
// a division or a right shift shows that the wrap was meant, as in a hash: its result is no longer followed, and its
// operand is blamed only for an access that is out of bounds.
#include "emulator/observers/observers.hpp"
#include "emulator/operations/memory.hpp"

namespace rocke::emulator {
namespace {

// It stands on the low register of a number of 32 or 64 bits.
struct Wide {
  i64 value;
  i64 left, right;  // the operands of the first instruction that wrapped
  u32 instruction;
  bool is_doubtful;
};

using WideValues = Marks<Wide>;

constexpr i64 kWord = i64{1} << 32;

// Unsigned arithmetic still adds and multiplies by small negative numbers.
i64 number_in(u32 word, bool is_unsigned) {
  const i64 value = static_cast<i32>(word);
  return is_unsigned && value < -kWord / 4 ? value + kWord : value;
}

i64 apply(Role role, i64 left, i64 right) {
  const u64 a = static_cast<u64>(left), b = static_cast<u64>(right);
  if (role == Role::kShift) return static_cast<i64>(a << (b % 64));
  return static_cast<i64>(role == Role::kAdd ? a + b : role == Role::kSubtract ? a - b : a * b);
}

// One lane of one instruction.
class Step {
 public:
  Step(const Wave& wave, const Instruction& instruction, WideValues& marks, u32 lane)
      : wave_(wave), instruction_(instruction), marks_(marks), lane_(lane) {}

  void arithmetic() {
    const Role role = instruction_.operation->role;
    if (instruction_.outputs.size() == 2) {
      const i64 actual = apply(role, actual_pair(0), actual_pair(2));
      const i64 left = wide(0, actual_pair(0)), right = wide(2, actual_pair(2));
      return finish(apply(role, left, right), actual);
    }
    const Width& width = instruction_.fields_as<Width>();
    if (width.bits != 32) return;
    const bool is_unsigned = has(width.checks, Check::kUnsignedIndex);
    const i64 left = wide_word(0, is_unsigned), right = wide_word(1, is_unsigned);
    const i64 result = apply(role, left, right);
    if (!cause_) cause_ = Wide{0, left, right, instruction_.index, false};
    finish(result, number_in(static_cast<u32>(result), is_unsigned));
  }

  // Adds the word at this position, shifted left, to the address in the first two registers.
  void offset(std::size_t position, bool is_unsigned, u64 shift, i64 more) {
    const i64 actual = is_unsigned ? i64{word(position)} : i64{static_cast<i32>(word(position))};
    const i64 index = wide(position, actual), base = wide(0, actual_pair(0));
    finish(base + (index << shift) + more, actual_pair(0) + (actual << shift) + more);
  }

  u32 word(std::size_t position) const { return wave_.input(instruction_, position)[lane_]; }

 private:
  i64 actual_pair(std::size_t position) const {
    return static_cast<i64>(wave_.value(instruction_.inputs.subspan(position, 2), lane_));
  }

  const Wide* take(std::size_t position) {
    const u32 row = instruction_.inputs[position];
    if (!has_lane(marks_.lanes(row), lane_)) return nullptr;
    taken_ = marks_.at(row, lane_);
    if (!cause_) cause_ = taken_;
    cause_->is_doubtful |= taken_.is_doubtful;
    return &taken_;
  }

  i64 wide_word(std::size_t position, bool is_unsigned) {
    const Wide* mark = take(position);
    return mark ? mark->value : number_in(word(position), is_unsigned);
  }

  // A negative result that was extended with zeros may be the difference of two large unsigned numbers.
  i64 wide(std::size_t position, i64 actual) {
    const Wide* mark = take(position);
    return !mark || (mark->value < 0 && mark->value + kWord == actual) ? actual : mark->value;
  }

  void finish(i64 result, i64 actual) {
    if (result == actual || !cause_) return;
    cause_->value = result;
    marks_.set(instruction_.outputs[0], lane_, *cause_);
  }

  const Wave& wave_;
  const Instruction& instruction_;
  WideValues& marks_;
  const u32 lane_;
  std::optional<Wide> cause_;
  Wide taken_{};
};

class Wraps final : public Observer {
 public:
  void group_starts(Group& group) override {
    for (std::optional<WideValues>& marks : groups_.make(group, group.order.size())) {
      if (marks) marks->clear();
    }
  }

  void broke(Wave& wave, const Instruction& instruction, Check broken, Mask lanes) override {
    if (!has(broken, Check::kIndex | Check::kUnsignedIndex)) return;
    std::optional<WideValues>& marks = groups_[wave.group][wave.index];
    if (!marks) marks.emplace(wave.launch.program.rows, wave.marked_rows);
    for_each(lanes, [&](u32 lane) { Step(wave, instruction, *marks, lane).arithmetic(); });
  }

  void trace(Wave& wave, const Instruction& instruction) override {
    WideValues* marks = marks_of(wave);
    if (!marks) return;
    for (const u32 row : instruction.outputs) marks->clear(row, wave.overwritten(instruction));
    Mask lanes = 0;
    for (const u32 row : instruction.inputs) lanes |= marks->lanes(row);
    for_each(lanes & wave.exec, [&](u32 lane) { carry(wave, instruction, *marks, lane); });
  }

  void addresses(Wave& wave, const Instruction& instruction, const Allocation& allocation, Mask lanes) override {
    WideValues* marks = marks_of(wave);
    if (!marks || allocation.space != Space::kGlobal) return;
    const u32 row = instruction.row(MemoryInput::kLow);
    for_each(marks->lanes(row) & lanes, [&](u32 lane) {
      const Wide mark = marks->at(row, lane);
      const u64 offset = address_of(wave, instruction, lane) - allocation.address;
      const u64 wide_offset = static_cast<u64>(mark.value) - allocation.address;
      const bool is_inside = allocation.holds(offset, static_cast<u32>(instruction.fields_as<Access>().size));
      if (offset == wide_offset || (mark.is_doubtful && is_inside)) return;
      const Wrapped cause{mark.left, mark.right, allocation.number, static_cast<i64>(offset),
                          static_cast<i64>(wide_offset)};
      const Place use = wave.place(instruction, lane);
      wave.worker.report({cause, {mark.instruction, use.group, use.wave, use.lane}, {}, use});
    });
  }

 private:
  WideValues* marks_of(const Wave& wave) {
    std::optional<WideValues>& marks = groups_[wave.group][wave.index];
    return marks && marks->any() ? &*marks : nullptr;
  }

  static void carry(const Wave& wave, const Instruction& instruction, WideValues& marks, u32 lane) {
    const auto copy = [&](u32 from, u32 to) {
      if (has_lane(marks.lanes(from), lane)) marks.set(to, lane, marks.at(from, lane));
    };
    const std::span<const u32> inputs = instruction.inputs, outputs = instruction.outputs;
    Step step(wave, instruction, marks, lane);
    switch (instruction.operation->role) {
      case Role::kNone:
        return;
      case Role::kMove:
      case Role::kPass:
        for (std::size_t word = 0; word < outputs.size(); ++word)
          copy(inputs.last(outputs.size())[word], outputs[word]);
        return;
      case Role::kSelect:
        return copy(inputs[step.word(0) ? 1 : 2], outputs[0]);
      case Role::kAdd:
      case Role::kSubtract:
      case Role::kMultiply:
      case Role::kShift:
        return step.arithmetic();
      case Role::kSignedOffset:
      case Role::kUnsignedOffset:
        return step.offset(2, instruction.operation->role == Role::kUnsignedOffset, instruction.fields[0] % 32, 0);
      case Role::kLocate:
        return step.offset(5, true, 0, step.word(6));
      case Role::kScramble:
        for (const u32 row : inputs) {
          if (!has_lane(marks.lanes(row), lane)) continue;
          Wide mark = marks.at(row, lane);
          mark.is_doubtful = true;
          marks.set(row, lane, mark);
        }
    }
  }

  BySlot<std::vector<std::optional<WideValues>>> groups_;
};

}  // namespace

void watch_wraps(Worker& worker) {
  worker.observers.add(std::make_unique<Wraps>(), Events::kTrace | Events::kArithmetic | Events::kAddress);
}

}  // namespace rocke::emulator
