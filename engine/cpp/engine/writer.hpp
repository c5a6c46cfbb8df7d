// Twin of rocke/core/ir_serialize/writer.py.
#pragma once

#include "engine/nodes.hpp"

namespace rocke {

// The kernel as text that `parse` reads.
std::string serialize(Kernel& kernel);
std::string serialize(const Attribute& value);

}  // namespace rocke
