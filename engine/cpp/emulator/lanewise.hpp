// Makes an operation from a function of one lane's values. The function's signature gives the operation's shape:
// a 32-bit parameter reads a row, a 64-bit one reads two, and a class is built from the instruction's fields.
#pragma once

#include <type_traits>

#include "emulator/operations.hpp"

namespace rocke::emulator {

template <class T>
inline constexpr int kRowsOf = std::is_class_v<T> ? 0 : sizeof(T) / 4;

template <class T>
class Input {
 public:
  Input(const Wave& wave, const Instruction& instruction, std::size_t position)
      : low_(wave.input(instruction, position).data()),
        high_(wave.input(instruction, position + kRowsOf<T> - 1).data()) {}

  T operator[](std::size_t lane) const {
    if constexpr (sizeof(T) == 4) {
      return std::bit_cast<T>(low_[lane]);
    } else {
      return std::bit_cast<T>(u64{high_[lane]} << 32 | low_[lane]);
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

 private:
  u32 *low_, *high_;
};

// `Poisons`, unless void, takes the same parameters and is nonzero where the result is poison.
template <class Function, class Poisons, class = decltype(&Function::operator())>
struct Lanewise;

template <class Function, class Poisons, class Result, class... Parameters>
struct Lanewise<Function, Poisons, Result (Function::*)(Parameters...) const> {
  static constexpr int kOutputs = kRowsOf<Result>;
  static constexpr int kInputs = (kRowsOf<Parameters> + ...);
  static constexpr int kFields = (std::is_class_v<Parameters> || ...) ? Operation::kAny : 0;

  template <class Body>
  static void with_inputs(const Wave& wave, const Instruction& instruction, Body body) {
    int position = 0;
    std::apply(body, std::tuple{Input<Parameters>(wave, instruction,
                                                  std::exchange(position, position + kRowsOf<Parameters>))...});
  }

  static void run(Wave& wave, const Instruction& instruction) {
    with_inputs(wave, instruction, [&](const auto... inputs) {
      const Output<Result> output(wave, instruction);
      Result poisoned{};
      for_all(wave.size, [&](std::size_t lane) {
        if constexpr (!std::is_void_v<Poisons>) poisoned |= Poisons{}(inputs[lane]...);
        output.set(lane, Function{}(inputs[lane]...));
      });
      if constexpr (!std::is_void_v<Poisons>) {
        if (poisoned) mark(wave, instruction);
      }
    });
  }

  ROCKE_OUTLINED static void mark(Wave& wave, const Instruction& instruction) {
    with_inputs(wave, instruction, [&](const auto... inputs) {
      for_each(wave.exec, [&](u32 lane) {
        if (Poisons{}(inputs[lane]...)) poison(wave, instruction, lane);
      });
    });
  }
};

template <class Function, class Poisons = void>
Operation lanewise(Function, Handler spread = spread_to_all) {
  using Shape = Lanewise<Function, Poisons>;
  return hot<Shape::run>(Shape::kOutputs, Shape::kInputs, Shape::kFields, spread);
}

template <class Function, class Poisons>
Operation poisoning(Function function, Poisons, Handler spread = spread_to_all) {
  return lanewise<Function, Poisons>(function, spread);
}

// For functions that gain nothing from vector instructions.
template <class Function>
Operation scalar(Function) {
  using Shape = Lanewise<Function, void>;
  return {Shape::kOutputs, Shape::kInputs, Shape::kFields, spread_to_all, Shape::run};
}

}  // namespace rocke::emulator
