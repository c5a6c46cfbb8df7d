// Twin of rocke/core/ir_serialize/reader.py.
#pragma once

#include "engine/nodes.hpp"

namespace rocke {

// Fill an empty kernel from serialized IR, which must outlive it. This checks form alone.
void parse(Text text, Kernel& kernel);
// One type, as serialized IR writes it.
const Type* parse_type(Text text, Kernel& kernel);

}  // namespace rocke
