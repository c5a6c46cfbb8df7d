// Twin of rocke/core/signature.py: hold one use of an op to its entry.
#pragma once

#include "engine/facts.hpp"

namespace rocke {

// An op that fits its entry. Ops with the same name, operand types and attributes share one.
struct Resolved {
  const Row* row;
  TypeList operands;
  const Attribute* attrs;
  TypeList results;       // what they really are; the IR shows their declared types
  std::size_t index = 0;  // among the kernel's distinct ones

  Facts facts(Types& types, Destination to = {}) const { return {types, *row, operands, *attrs, results, to}; }
};

// `given` are the result types that the caller chose or the IR declares; null leaves them to the entry.
Resolved apply_row(Types& types, const Row& row, const TypeList& operands, const Attribute& attrs,
                   const TypeList* given);

// A method's name may depend on attributes and results, so until those are sound the op goes by its own.
inline Text plain_name(const Row& row) { return row.method.find('{') == Text::npos ? row.method : row.name; }

}  // namespace rocke
