// What the generated rocke_b_<method> wrappers call.
#pragma once

#include <initializer_list>

#include "rocke/ir.h"

namespace rocke {

template <typename Item>
struct Stretch {
  const Item* items;
  size_t count;
};

// rocke_b_op, with the operands and the attributes in pieces.
rocke_status_t build(rocke_kernel_t* kernel, int opcode, std::initializer_list<Stretch<rocke_value_t>> operands,
                     std::initializer_list<rocke_attr_t> attrs, Stretch<rocke_attr_t> options,
                     Stretch<const char*> result_types, rocke_value_t* results, size_t room,
                     const char* hint = nullptr) noexcept;

}  // namespace rocke
