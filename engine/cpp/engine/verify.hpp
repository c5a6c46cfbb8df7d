// Twin of rocke/core/verify.py.
#pragma once

#include <functional>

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

// The builder makes these checks too.
void check_name(Text what, Text name, bool is_sound);
// `earlier` gives the type of the earlier parameter with a name, or null.
void check_bounds(Kernel& kernel, const Attribute& attrs, const std::function<const Type*(Symbol)>& earlier);
void check_yield(Text method, Text label, const TypeList& found, const TypeList& needed);
void check_branch_results(Text method, const TypeList& results);
Refusal iter_args_misfit();
Refusal carried_type_misfit();

}  // namespace rocke
