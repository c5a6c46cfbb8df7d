#include "emulator/observers/spread.hpp"

#include "emulator/observers/taint.hpp"
#include "emulator/operations/lanes.hpp"
#include "emulator/operations/matrix.hpp"

namespace rocke::emulator {
namespace {

void put(Wave& wave, u32 row, u32 lane, TaintedBits taint) {
  if (taint.bits) wave.taint.set(row, lane, taint);
}

TaintedBits whole_word(TaintedBits taint) { return {~0u, taint.origin}; }

u32 origin_of(Wave& wave, std::span<const u32> rows, u32 lane) {
  u32 origin = 0;
  for (const u32 row : rows) {
    if (has_lane(wave.taint.lanes(row), lane)) origin = combined(wave, origin, wave.taint.at(row, lane).origin);
  }
  return origin;
}

// One of the two operands of a binary instruction, in one lane.
struct Operand {
  u64 value = 0;
  u64 undefined = 0;
};

Operand operand(const Wave& wave, std::span<const u32> rows, u32 lane) {
  Operand result{wave.value(rows, lane)};
  for (std::size_t word = 0; word < rows.size(); ++word) {
    const u64 bits = wave.taint.at(rows[word], lane).bits;
    result.undefined |= bits << (32 * word);
  }
  return result;
}

// A rule gives the undefined bits of the result. It gets the two operands, and a mask of the bits that the type has.
template <class Rule>
void spread_binary(Wave& wave, const Instruction& instruction, Rule rule) {
  const std::size_t words = instruction.outputs.size();
  const bool has_width = instruction.operation->fields != 0;
  const u32 width = has_width ? static_cast<u32>(instruction.fields_as<Width>().bits) : 32;
  const u64 all_bits = low_lanes(width);
  for_each(tainted_lanes(wave, instruction.inputs), [&](u32 lane) {
    const Operand left = operand(wave, instruction.inputs.first(words), lane);
    const Operand right = operand(wave, instruction.inputs.last(words), lane);
    const u64 bits = rule(left, right, all_bits) & all_bits;
    const u32 origin = origin_of(wave, instruction.inputs, lane);
    for (std::size_t word = 0; word < words; ++word) {
      put(wave, instruction.outputs[word], lane, {static_cast<u32>(bits >> (32 * word)), origin});
    }
  });
}

u64 may_be_one(Operand operand) { return operand.value | operand.undefined; }
u64 may_be_zero(Operand operand) { return ~operand.value | operand.undefined; }
u64 lowest_bit(u64 bits) { return bits & (0 - bits); }
u64 from_lowest_bit_up(u64 bits) { return bits | (0 - bits); }

// A bit that is known to be 0 in either operand settles the result.
u64 through_and(Operand left, Operand right, u64) {
  return (left.undefined | right.undefined) & may_be_one(left) & may_be_one(right);
}

// Here a known 1 does.
u64 through_or(Operand left, Operand right, u64) {
  return (left.undefined | right.undefined) & may_be_zero(left) & may_be_zero(right);
}

u64 through_xor(Operand left, Operand right, u64) { return left.undefined | right.undefined; }

u64 through_carries(Operand left, Operand right, u64) { return from_lowest_bit_up(left.undefined | right.undefined); }

// Compilers leave the bits of a factor unwritten that the other factor's low zeros shift out.
u64 through_product(Operand left, Operand right, u64) {
  const u64 from_left = left.undefined * lowest_bit(may_be_one(right));
  const u64 from_right = right.undefined * lowest_bit(may_be_one(left));
  return from_lowest_bit_up(from_left | from_right);
}

u64 through_left(Operand shifted, Operand count, u64 all_bits) {
  if (count.undefined) return all_bits;
  return shifted.undefined << (count.value % 64);
}

u64 through_right(Operand shifted, Operand count, u64 all_bits) {
  if (count.undefined) return all_bits;
  return (shifted.undefined & all_bits) >> (count.value % 64);
}

u64 through_signed_right(Operand shifted, Operand count, u64 all_bits) {
  const u64 sign = all_bits & ~(all_bits >> 1);
  const u64 copies_of_sign = ~(all_bits >> (count.value % 64));
  const u64 moved = through_right(shifted, count, all_bits);
  return (shifted.undefined & sign) ? moved | copies_of_sign : moved;
}

void spread_everywhere(Wave& wave, const Instruction& instruction) {
  const u32 bits = static_cast<u32>(low_lanes(instruction.operation->result_bits));
  for_each(tainted_lanes(wave, instruction.inputs), [&](u32 lane) {
    const TaintedBits taint{bits, origin_of(wave, instruction.inputs, lane)};
    for (const u32 row : instruction.outputs) wave.taint.set(row, lane, taint);
  });
}

void spread_rows(Wave& wave, const Instruction& instruction, Mask lanes) {
  const std::span<const u32> sources = instruction.inputs.last(instruction.outputs.size());
  for (std::size_t position = 0; position < sources.size(); ++position) {
    const u32 from = sources[position];
    const u32 to = instruction.outputs[position];
    for_each(wave.taint.lanes(from) & lanes, [&](u32 lane) { wave.taint.set(to, lane, wave.taint.at(from, lane)); });
  }
}

void spread_select(Wave& wave, const Instruction& instruction) {
  for_each(tainted_lanes(wave, instruction.inputs), [&](u32 lane) {
    const TaintedBits condition = wave.taint.at(instruction.inputs[0], lane);
    const bool is_true = wave.input(instruction, 0)[lane] != 0;
    const TaintedBits chosen = wave.taint.at(instruction.inputs[is_true ? 1 : 2], lane);
    put(wave, instruction.outputs[0], lane, (condition.bits & 1) ? whole_word(condition) : chosen);
  });
}

void spread_bytes(Wave& wave, const Instruction& instruction) {
  const std::span<const u32> rows = instruction.inputs;
  for_each(tainted_lanes(wave, rows), [&](u32 lane) {
    const u64 source = operand(wave, rows.first(2), lane).undefined;
    u32 bits = wave.taint.at(rows[2], lane).bits;
    for (u32 shift = 0; shift < 32; shift += 8) {
      const u32 selector = (wave.rows[rows[2]][lane] >> shift) & 0xFF;
      // Selectors from 8 to 11 repeat the sign of an odd byte, and those above give constants.
      if (selector > 11) continue;
      const u32 byte = selector < 8 ? selector : 2 * (selector - 8) + 1;
      const bool is_tainted = ((source >> (8 * byte)) & 0xFF) != 0;
      if (is_tainted) bits |= 0xFFu << shift;
    }
    put(wave, instruction.outputs[0], lane, {bits, origin_of(wave, rows, lane)});
  });
}

void spread_first_active(Wave& wave, const Instruction& instruction) {
  const TaintedBits taint = wave.taint.at(instruction.inputs[0], wave.leader());
  for (u32 lane = 0; lane < wave.size; ++lane) put(wave, instruction.outputs[0], lane, taint);
}

void spread_shuffle(Wave& wave, const Instruction& instruction) {
  for (u32 lane = 0; lane < wave.size; ++lane) {
    const auto [row, source] = shuffled(wave, instruction, lane);
    const TaintedBits choice = wave.taint.at(instruction.inputs[0], lane);
    put(wave, instruction.outputs[0], lane, choice.bits ? whole_word(choice) : wave.taint.at(row, source));
  }
}

void spread_ballot(Wave& wave, const Instruction& instruction) {
  const u32 votes = instruction.inputs[0];
  for (u32 half = 0; half < 2; ++half) {
    const Mask voters = wave.taint.lanes(votes) & wave.exec;
    const u32 bits = static_cast<u32>(voters >> (32 * half));
    if (!bits) continue;
    const u32 first_voter = 32 * half + first_lane(bits);
    const TaintedBits taint{bits, wave.taint.at(votes, first_voter).origin};
    for (u32 lane = 0; lane < wave.size; ++lane) wave.taint.set(instruction.outputs[half], lane, taint);
  }
}

void spread_lane_bits(Wave& wave, const Instruction& instruction) {
  for (u32 lane = 0; lane < wave.size; ++lane) {
    const TaintedBits taint = wave.taint.at(instruction.inputs[lane / 32], lane);
    put(wave, instruction.outputs[0], lane, {(taint.bits >> (lane % 32)) & 1, taint.origin});
  }
}

// An element of D is tainted by its own row of A and column of B alone: kernels leave the rest of a ragged tile
// unwritten.
void spread_matrix(Wave& wave, const Instruction& instruction) {
  const Plan plan(instruction);
  const std::size_t blocks = plan.counts.blocks;
  const std::size_t m = plan.counts.m;
  const std::size_t n = plan.counts.n;
  // A place is a register and a lane, and an element of doubles has two registers.
  const std::size_t words = instruction.outputs.size() * wave.size / plan.c.size();
  const auto first_word_of = [&](u64 place) { return place / kMaxLanes * words; };
  const auto taint_at = [&](u64 place) {
    return wave.taint.at(instruction.inputs[first_word_of(place)], place % kMaxLanes);
  };

  std::vector<TaintedBits> rows(blocks * m);
  for (const auto places : {plan.a, plan.index, plan.a_scales}) {
    const std::size_t per_row = places.size() / rows.size();
    for (std::size_t element = 0; element < places.size(); ++element) {
      const TaintedBits taint = taint_at(places[element]);
      if (taint.bits) rows[element / per_row] = taint;
    }
  }

  std::vector<TaintedBits> columns(blocks * n);
  const auto column_of = [&](std::size_t element, std::size_t per_block) {
    const std::size_t block = element / per_block;
    return block * n + element % n;
  };
  for (const auto places : {plan.b, plan.b_scales}) {
    for (std::size_t element = 0; element < places.size(); ++element) {
      const TaintedBits taint = taint_at(places[element]);
      if (taint.bits) columns[column_of(element, places.size() / blocks)] = taint;
    }
  }

  for (std::size_t element = 0; element < plan.c.size(); ++element) {
    const u64 place = plan.place_in_d(element);
    const TaintedBits from_a = rows[element / n];
    const TaintedBits from_b = columns[column_of(element, m * n)];
    const TaintedBits from_c = taint_at(plan.c[element]);
    for (const TaintedBits taint : {from_a, from_b, from_c}) {
      if (!taint.bits) continue;
      for (const u32 output : instruction.outputs.subspan(first_word_of(place), words)) {
        wave.taint.set(output, place % kMaxLanes, whole_word(taint));
      }
    }
  }
}

void use(Wave& wave, const Instruction& instruction, std::span<const u32> rows) {
  for (const u32 row : rows) require_clean(wave, instruction, row, wave.exec);
}

}  // namespace

void spread(Wave& wave, const Instruction& instruction) {
  switch (instruction.operation->spread) {
      // clang-format off
    case Spread::kNowhere: return;
    case Spread::kEverywhere: return spread_everywhere(wave, instruction);
    case Spread::kUse: return use(wave, instruction, instruction.inputs);
    case Spread::kBranch: return;  // which the observer follows itself
    case Spread::kAddress: return use(wave, instruction, instruction.inputs.first(std::size_t(MemoryInput::kValues)));
    case Spread::kMove: return spread_rows(wave, instruction, wave.exec);
    case Spread::kPass: return spread_rows(wave, instruction, ~Mask{0});
    case Spread::kSelect: return spread_select(wave, instruction);
    case Spread::kAnd: return spread_binary(wave, instruction, through_and);
    case Spread::kOr: return spread_binary(wave, instruction, through_or);
    case Spread::kXor: return spread_binary(wave, instruction, through_xor);
    case Spread::kCarry: return spread_binary(wave, instruction, through_carries);
    case Spread::kProduct: return spread_binary(wave, instruction, through_product);
    case Spread::kLeft: return spread_binary(wave, instruction, through_left);
    case Spread::kRight: return spread_binary(wave, instruction, through_right);
    case Spread::kSignedRight: return spread_binary(wave, instruction, through_signed_right);
    case Spread::kBytes: return spread_bytes(wave, instruction);
    case Spread::kFirstActive: return spread_first_active(wave, instruction);
    case Spread::kShuffle: return spread_shuffle(wave, instruction);
    case Spread::kBallot: return spread_ballot(wave, instruction);
    case Spread::kLaneBits: return spread_lane_bits(wave, instruction);
    case Spread::kMatrix: return spread_matrix(wave, instruction);
      // clang-format on
  }
}

}  // namespace rocke::emulator
