// What the parts of the `rocke_engine` module share.
#pragma once

#include <nanobind/nanobind.h>

namespace rocke {

void bind_engine(nanobind::module_& module);
void bind_emulator(nanobind::module_& parent);

}  // namespace rocke
