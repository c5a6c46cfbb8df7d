// The table of operations. Each file of handlers adds its rows.
#pragma once

#include <string_view>
#include <utility>

#include "emulator/taint.hpp"

namespace rocke::emulator {

struct Operation {
  static constexpr int kAny = -1;

  int outputs, inputs, fields;  // how many of each, or kAny
  Handler spread;
  Handler portable;
  Handler vectorized = portable;
};

using Operations = std::unordered_map<std::string, Operation>;

void add_control(Operations& table);
void add_integers(Operations& table);
void add_floats(Operations& table);
void add_lanes(Operations& table);
void add_matrix(Operations& table);
void add_memory(Operations& table);
void add_atomics(Operations& table);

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
Operation hot(int outputs, int inputs, int fields, Handler spread) {
  return {outputs, inputs, fields, spread, kRun, with_vectors<kRun>};
}

}  // namespace rocke::emulator
