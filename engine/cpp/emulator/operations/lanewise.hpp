// Makes an operation from a function of one lane's values. The function's signature gives the operation's shape:
// a 32-bit parameter reads a register, a 64-bit one reads two, and a class is built from the instruction's fields.
#pragma once

#include <type_traits>

#include "emulator/operations/operations.hpp"

namespace rocke::emulator {

template <class T>
inline constexpr int kRowsOf = std::is_class_v<T> ? 0 : sizeof(T) / 4;

template <class T>
class Input {
 public:
  Input(const Row& low, const Row& high) : low_(low.data()), high_(high.data()) {}
  Input(const Wave& wave, const Instruction& instruction, std::size_t position)
      : Input(wave.input(instruction, position), wave.input(instruction, position + kRowsOf<T> - 1)) {}

  T operator[](std::size_t lane) const {
    if constexpr (sizeof(T) == 4) {
      return std::bit_cast<T>(low_[lane]);
    } else {
      return std::bit_cast<T>((u64{high_[lane]} << 32) | low_[lane]);
    }
  }

 private:
  const u32 *low_, *high_;
};

template <class T>
  requires std::is_class_v<T>
class Input<T> {
 public:
  Input(const Wave&, const Instruction& instruction, std::size_t) : value_(instruction) {}
  T operator[](std::size_t) const { return value_; }

 private:
  T value_;
};

template <class T>
class Output {
 public:
  Output(Wave& wave, const Instruction& instruction, std::size_t position = 0)
      : low_(wave.output(instruction, position).data()),
        high_(wave.output(instruction, position + kRowsOf<T> - 1).data()) {}

  void set(std::size_t lane, T value) const {
    if constexpr (sizeof(T) == 4) {
      low_[lane] = std::bit_cast<u32>(value);
    } else {
      low_[lane] = static_cast<u32>(std::bit_cast<u64>(value));
      high_[lane] = static_cast<u32>(std::bit_cast<u64>(value) >> 32);
    }
  }

  // From this lane on.
  template <std::size_t kCount>
  void set_run(std::size_t lane, std::span<const T, kCount> values) const {
    if constexpr (sizeof(T) == 4) {
      std::memcpy(low_ + lane, values.data(), values.size_bytes());
    } else {
      for (const T value : values) set(lane++, value);
    }
  }

 private:
  u32 *low_, *high_;
};

// `Breaks` takes the function's parameters, and is nonzero in a lane that breaks the checks `kChecks`. `IsSafe` is a
// cheaper test for the whole wave: in place of each operand, it gets the bits that are set in any lane of it.
template <Check kWanted, class Test, class QuickTest>
struct Rule {
  static constexpr Check kChecks = kWanted;
  using Breaks = Test;
  using IsSafe = QuickTest;
};

inline constexpr auto kNeverSure = [](auto...) { return false; };

template <Check kChecks, class Breaks, class IsSafe = decltype(kNeverSure)>
Rule<kChecks, Breaks, IsSafe> rule(Breaks, IsSafe = {}) {
  return {};
}

template <class Function, class = decltype(&Function::operator())>
struct Lanewise;

template <class Function, class Result, class... Parameters>
struct Lanewise<Function, Result (Function::*)(Parameters...) const> {
  static constexpr int kOutputs = kRowsOf<Result>;
  static constexpr int kInputs = (kRowsOf<Parameters> + ...);
  // A conversion hands a NaN on, and never makes one.
  static constexpr bool kMayMakeNan = std::is_floating_point_v<Result> && (std::is_same_v<Result, Parameters> || ...);

  template <class Body>
  static void with_inputs(const Wave& wave, const Instruction& instruction, Body body) {
    int position = 0;
    std::apply(body, std::tuple{Input<Parameters>(wave, instruction,
                                                  std::exchange(position, position + kRowsOf<Parameters>))...});
  }

  static void run(Wave& wave, const Instruction& instruction) {
    with_inputs(wave, instruction, [&](const auto... inputs) {
      const Output<Result> output(wave, instruction);
      u32 has_nan = 0;
      for_all(wave.size, [&](std::size_t lane) {
        const Result result = Function{}(inputs[lane]...);
        if constexpr (kMayMakeNan) has_nan |= 0u - u32{result != result};
        output.set(lane, result);
      });
      if constexpr (kMayMakeNan) {
        if (has_nan) note_nan(wave, instruction);
      }
    });
  }

  // For two operands and a `Width`, which says which of the rules apply.
  template <class... Rules>
  static void run_checked(Wave& wave, const Instruction& instruction) {
    const Check checks = instruction.fields_as<Width>().checks | Check::kDefined;
    if (!has(checks, (Rules::kChecks | ...))) return run(wave, instruction);
    with_inputs(wave, instruction, [&](const auto left, const auto right, const auto... width) {
      const Output<Result> output(wave, instruction);
      Result left_bits = 0, right_bits = 0;
      for_all(wave.size, [&](std::size_t lane) {
        left_bits |= left[lane];
        right_bits |= right[lane];
        output.set(lane, Function{}(left[lane], right[lane], width[lane]...));
      });
      const auto check = [&]<class Each>(Each) {
        if (!has(checks, Each::kChecks) || typename Each::IsSafe{}(left_bits, right_bits, width[0]...)) return;
        const auto breaks = [&](std::size_t lane) {
          return u32{typename Each::Breaks{}(left[lane], right[lane], width[lane]...) != 0};
        };
        if (any_bits(wave.size, breaks)) tell<Each>(wave, instruction, checks & Each::kChecks);
      };
      (check(Rules{}), ...);
    });
  }

  template <class Each>
  ROCKE_OUTLINED static void tell(Wave& wave, const Instruction& instruction, Check broken) {
    with_inputs(wave, instruction, [&](const auto... inputs) {
      const auto breaks = [&](std::size_t lane) { return typename Each::Breaks{}(inputs[lane]...) != 0; };
      const Mask lanes = wave.exec & lanes_where(wave.size, breaks);
      if (lanes) wave.worker.observers.tell<Events::kArithmetic>(&Observer::broke, wave, instruction, broken, lanes);
    });
  }

  ROCKE_OUTLINED static void note_nan(Wave& wave, const Instruction& instruction) {
    with_inputs(wave, instruction, [&](const auto... inputs) {
      const auto is_nan = [](auto value) { return value != value; };
      const Mask lanes = wave.exec & lanes_where(wave.size, [&](std::size_t lane) {
                           return !(is_nan(inputs[lane]) || ...) && is_nan(Function{}(inputs[lane]...));
                         });
      if (lanes) wave.worker.note({MadeNan{}, wave.place(instruction, first_lane(lanes))});
    });
  }
};

template <class Function, class... Rules>
Implementation lanewise(Function, Rules...) {
  using Shape = Lanewise<Function>;
  if constexpr (sizeof...(Rules) == 0) {
    return hot<Shape::run>(Shape::kOutputs, Shape::kInputs);
  } else {
    return hot<Shape::template run_checked<Rules...>>(Shape::kOutputs, Shape::kInputs);
  }
}

// For functions that gain nothing from vector instructions.
template <class Function>
Implementation scalar(Function) {
  using Shape = Lanewise<Function>;
  return {.portable = Shape::run, .outputs = Shape::kOutputs, .inputs = Shape::kInputs};
}

// A parameter that holds an instruction's fields.
template <class Fields>
struct Given : Fields {
  explicit Given(const Instruction& instruction) : Fields(instruction.fields_as<Fields>()) {}
};

}  // namespace rocke::emulator
