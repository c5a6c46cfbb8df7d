// Twin of rocke/core/literals.py: which values a type can hold, and how each language writes them.
#pragma once

#include "engine/nodes.hpp"

namespace rocke {

std::uint64_t constant_bits(const Type& type, const Attribute& value);
std::int64_t to_signed(std::uint64_t bits, int width);
std::string llvm_literal(const Type& type, std::uint64_t bits);
std::string hip_literal(Types& types, const Type& type, std::uint64_t bits);

}  // namespace rocke
