// The handlers of the contract's operations. Each file adds its own.
#pragma once

#include <algorithm>
#include <utility>

#include "emulator/machine/machine.hpp"

namespace rocke::emulator {

struct Implementation {
  // The build for the widest vectors that both the host and the caller allow.
  Handler within(u32 vector_bits) const;

  Handler portable = nullptr;
  Handler avx2 = portable;
  Handler avx512 = avx2;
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
void add_named_barriers(Implementations& table);
void add_integers(Implementations& table);
void add_floats(Implementations& table);
void add_lanes(Implementations& table);
void add_matrix(Implementations& table);
void add_addresses(Implementations& table);
void add_memory(Implementations& table);
void add_atomics(Implementations& table);
void add_printing(Implementations& table);
void add_machine_code(Implementations& table);

// Further builds of a handler, with all that it calls. Each is chosen only on a host that has its instructions.
#if defined(__GNUC__) && defined(__x86_64__)
template <Handler kRun>
[[gnu::target("avx2,fma,bmi,bmi2,popcnt"), gnu::flatten]] void with_avx2(Wave& wave, const Instruction& instruction) {
  kRun(wave, instruction);
}
template <Handler kRun>
[[gnu::target("avx512vl,avx512bw,avx512dq,fma,bmi,bmi2,popcnt"), gnu::flatten]] void with_avx512(
    Wave& wave, const Instruction& instruction) {
  kRun(wave, instruction);
}
inline u32 host_vector_bits() {
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2")) return 0;
  const bool is_wide =
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
  return is_wide ? 512 : 256;
}
#else
template <Handler kRun>
constexpr Handler with_avx2 = kRun;
template <Handler kRun>
constexpr Handler with_avx512 = kRun;
inline u32 host_vector_bits() { return 0; }
#endif

inline Handler Implementation::within(u32 vector_bits) const {
  const u32 bits = std::min(vector_bits, host_vector_bits());
  return bits >= 512 ? avx512 : bits >= 256 ? avx2 : portable;
}

template <Handler kRun>
Implementation hot(int outputs = kAny, int inputs = kAny) {
  return {kRun, with_avx2<kRun>, with_avx512<kRun>, outputs, inputs};
}

inline void broadcast(const Wave& wave, u32 value, Row& row) {
  for_all(wave.size, [&](std::size_t lane) { row[lane] = value; });
}

}  // namespace rocke::emulator
