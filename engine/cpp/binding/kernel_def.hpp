// Take a kernel straight from Python's objects, with no serialized text between.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>

#include "engine/nodes.hpp"

namespace rocke {

// Fill an empty kernel with what `parse` would make of the serialized KernelDef, given the attributes and the choice
// of locations that the writer would use. False if the KernelDef is malformed, or holds a value of a type that only
// the writer can convert, such as a NumPy integer: the writer has the words for the one and the rules for the other.
bool read_kernel_def(nanobind::handle kernel_def, nanobind::handle attrs, std::optional<bool> locations,
                     Kernel& kernel);

}  // namespace rocke
