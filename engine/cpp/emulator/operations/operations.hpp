// The handlers of the contract's operations. Each file adds its own.
#pragma once

#include <utility>

#include "emulator/machine/machine.hpp"

namespace rocke::emulator {

struct Implementation {
  Handler portable = nullptr;
  Handler vectorized = portable;
  int outputs = kAny, inputs = kAny;  // where the handler's signature shows them, to be held against the contract
};

class Implementations {
 public:
  Implementation& operator[](Op op) { return all_[static_cast<std::size_t>(op)]; }
  // The contract lists the variants of an operation right after it.
  Implementation& variant(Op op, std::size_t distance) { return all_[static_cast<std::size_t>(op) + distance]; }

 private:
  std::array<Implementation, std::size(kOperations)> all_;
};

inline const Operation& operation_of(Op op) { return kOperations[static_cast<std::size_t>(op)]; }
inline bool is(const Instruction& instruction, Op op) { return instruction.operation == &operation_of(op); }

void add_control(Implementations& table);
void add_integers(Implementations& table);
void add_floats(Implementations& table);
void add_lanes(Implementations& table);
void add_matrix(Implementations& table);
void add_addresses(Implementations& table);
void add_memory(Implementations& table);
void add_atomics(Implementations& table);
void add_printing(Implementations& table);

// A second copy of a handler, with all that it calls, built for AVX2. It is chosen only on a host that has it.
#if defined(__GNUC__) && defined(__x86_64__)
template <Handler kRun>
[[gnu::target("avx2,fma,bmi,bmi2,popcnt"), gnu::flatten]] void with_vectors(Wave& wave,
                                                                            const Instruction& instruction) {
  kRun(wave, instruction);
}
inline bool host_has_vectors() {
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
}
#else
template <Handler kRun>
constexpr Handler with_vectors = kRun;
inline bool host_has_vectors() { return false; }
#endif

template <Handler kRun>
Implementation hot(int outputs = kAny, int inputs = kAny) {
  return {kRun, with_vectors<kRun>, outputs, inputs};
}

inline void broadcast(const Wave& wave, u32 value, Row& row) {
  for_all(wave.size, [&](std::size_t lane) { row[lane] = value; });
}

}  // namespace rocke::emulator
