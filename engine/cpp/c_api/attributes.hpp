// Attributes from C. Twin of plain() in rocke/core/signature.py.
#pragma once

#include "c_api/boundary.hpp"

namespace rocke {

Attribute attribute_map(const rocke_attr_t* items, std::size_t count, std::size_t depth = 0);

}  // namespace rocke
