// Twin of rocke/core/verify.py.
#pragma once

#include "engine/signature.hpp"

namespace rocke {

// What the verifier found, and what lowering needs to know of a sound kernel.
struct Checked {
  std::vector<Refusal> errors;
  std::deque<Resolved> distinct;
  std::vector<const Resolved*> resolved;  // by the op's position
  std::vector<Resolved> parameters, attributes;
  std::size_t tile_count = 0;
};

// With `stop_at_first` an error is thrown, and otherwise listed.
Checked verify(Kernel& kernel, bool stop_at_first);

void check_name(Text what, Text name, bool is_sound);

}  // namespace rocke
