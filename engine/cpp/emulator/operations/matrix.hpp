// Where a matrix instruction finds the elements of its operands.
#pragma once

#include "emulator/machine/machine.hpp"

namespace rocke::emulator {

// An instruction's fields: these counts, then the place of each element of A, B and C, block by block and row by row;
// pairs of places that must hold equal values; and the places of a sparse A's index fields, or of A's and B's scales.
// A place is a value's position times kMaxLanes plus a lane. In C the columns of a row lie in neighbouring lanes, and
// in B each 16 of them do. D is laid out as C is.
struct Plan {
  struct Counts {
    u64 blocks, m, n, k, twins;
    u64 stored_k;  // half of k where A is sparse
    u64 scales;    // along K
  };

  explicit Plan(const Instruction& instruction)
      : counts(instruction.fields_as<Counts>()),
        a(instruction.fields + sizeof(Counts) / sizeof(u64), counts.blocks * counts.m * counts.stored_k),
        b(a.data() + a.size(), counts.blocks * counts.k * counts.n),
        c(b.data() + b.size(), counts.blocks * counts.m * counts.n),
        twins(c.data() + c.size(), 2 * counts.twins),
        index(twins.data() + twins.size(), counts.stored_k < counts.k ? a.size() : 0),
        a_scales(index.data() + index.size(), counts.m * counts.scales),
        b_scales(a_scales.data() + a_scales.size(), counts.scales * counts.n) {}

  u64 place_in_d(std::size_t element) const { return c[element] - c[0]; }

  Counts counts;
  std::span<const u64> a, b, c, twins, index, a_scales, b_scales;
};

}  // namespace rocke::emulator
