// The program's end of its connection to the emulator. runtime/hip_host/program.py is the other, and has the protocol.
#pragma once

#pragma GCC visibility push(default)
#include <hip/detail/host_functions.h>
#pragma GCC visibility pop

#include <cstdint>
#include <type_traits>

#define ROCKE_ENTRY extern "C" __attribute__((visibility("default")))

namespace rocke::hip_host {

using Word = std::uint64_t;

// A call as it is sent. A signed argument is extended, and a struct becomes one word for each member.
struct Call {
  template <class... Arguments>
  explicit Call(const char* function, Arguments... arguments) {
    __builtin_strncpy(name, function, sizeof name - 1);
    (add(arguments), ...);
  }

  template <class Scalar>
  void add(Scalar value) {
    if constexpr (std::is_pointer_v<Scalar>) {
      words[count++] = reinterpret_cast<std::uintptr_t>(value);
    } else {
      words[count++] = static_cast<Word>(value);
    }
  }
  void add(dim3 sides) { add(sides.x), add(sides.y), add(sides.z); }
  void add(hipExtent sides) { add(sides.width), add(sides.height), add(sides.depth); }
  void add(hipPitchedPtr pitched) { add(pitched.ptr), add(pitched.pitch), add(pitched.xsize), add(pitched.ysize); }

  char name[96] = {};
  Word thread = 0;
  Word count = 0;
  Word words[16] = {};
  void* callers[6] = {};
  Word is_answered = 1;
  Word attached = 0;  // the bytes of a kernel's arguments that follow
};

// Serves the emulator until it has the result. One thread's call ends before another's begins.
Word ask(Call call);

// For what needs no answer. It is sent before the next call that does, so a program that makes none starts no emulator.
void tell(const Call& call);

hipError_t& last_error();
const char* name_of(hipError_t error);

template <class Result, class... Arguments>
Result forward(const char* function, Arguments... arguments) {
  const auto result = static_cast<Result>(ask(Call(function, arguments...)));
  if constexpr (std::is_same_v<Result, hipError_t>) {
    if (result != hipSuccess && result != hipErrorNotReady) last_error() = result;
  }
  return result;
}

}  // namespace rocke::hip_host
