#include "emulator/taint.hpp"

namespace rocke::emulator {
namespace {

// A kernel may make poison in every lane and discard it. Past this many, an instruction's origins share one finding.
constexpr std::size_t kMostOrigins = 1 << 17;

Mask stained_lanes(const Wave& wave, std::span<const u32> rows) {
  Mask lanes = 0;
  for (const u32 row : rows) lanes |= wave.taint.lanes(row);
  return lanes;
}

u32 first_origin(const Wave& wave, std::span<const u32> rows, u32 lane) {
  for (const u32 row : rows) {
    if (has_lane(wave.taint.lanes(row), lane)) return wave.taint.at(row, lane).origin;
  }
  return 0;
}

// One of the two operands of a binary instruction, in one lane.
struct Operand {
  u64 value = 0;
  u64 undefined = 0;
};

Operand operand(const Wave& wave, std::span<const u32> rows, u32 lane) {
  Operand result;
  for (std::size_t word = 0; word < rows.size(); ++word) {
    result.value |= u64{wave.rows[rows[word]][lane]} << 32 * word;
    result.undefined |= u64{wave.taint.at(rows[word], lane).bits} << 32 * word;
  }
  return result;
}

template <class Rule>
void spread_binary(Wave& wave, const Instruction& instruction, Rule rule) {
  const std::size_t words = instruction.outputs.size();
  for_each(stained_lanes(wave, instruction.inputs), [&](u32 lane) {
    const u64 bits =
        rule(operand(wave, instruction.inputs.first(words), lane), operand(wave, instruction.inputs.last(words), lane));
    const u32 origin = first_origin(wave, instruction.inputs, lane);
    for (std::size_t word = 0; word < words; ++word) {
      wave.taint.set(instruction.outputs[word], lane, {static_cast<u32>(bits >> 32 * word), origin});
    }
  });
}

}  // namespace

u32 add_origin(Launch& launch, Finding origin) {
  const u32 number = static_cast<u32>(launch.origins.size());
  if (number >= kMostOrigins) {
    const auto [shared, is_new] = launch.shared_origins.try_emplace(origin.place.instruction, number);
    if (!is_new) return shared->second;
  }
  launch.origins.push_back(std::move(origin));
  return number;
}

void poison(Wave& wave, const Instruction& instruction, u32 lane) {
  // An operand that is stained already is the first cause.
  if (!wave.launch.request.checks || has_lane(stained_lanes(wave, instruction.inputs), lane)) return;
  const std::size_t words = instruction.outputs.size();
  Finding finding{"poison", wave.place(instruction, lane)};
  finding.values = {operand(wave, instruction.inputs.first(words), lane).value,
                    operand(wave, instruction.inputs.last(words), lane).value};
  const u32 origin = add_origin(wave.launch, std::move(finding));
  for (const u32 row : instruction.outputs) wave.taint.set(row, lane, {~0u, origin});
}

void require_clean(const Wave& wave, const Instruction& instruction, u32 row, Mask lanes) {
  const Mask stained = wave.taint.lanes(row) & lanes;
  if (!stained) return;
  Finding finding = wave.launch.origins[wave.taint.at(row, first_lane(stained)).origin];
  finding.other = wave.place(instruction, first_lane(stained));
  throw finding;
}

void track(Wave& wave, const Instruction& instruction) {
  const Mask written = instruction.masked && wave.exec != wave.live ? wave.exec : ~Mask{0};
  for (const u32 row : instruction.outputs) wave.taint.clear(row, written);
  if (stained_lanes(wave, instruction.inputs)) instruction.spread(wave, instruction);
}

void spread_nowhere(Wave&, const Instruction&) {}

void spread_to_all(Wave& wave, const Instruction& instruction) {
  for_each(stained_lanes(wave, instruction.inputs), [&](u32 lane) {
    const Stain stain{~0u, first_origin(wave, instruction.inputs, lane)};
    for (const u32 row : instruction.outputs) wave.taint.set(row, lane, stain);
  });
}

void spread_is_fault(Wave& wave, const Instruction& instruction) {
  for (const u32 row : instruction.inputs) require_clean(wave, instruction, row, wave.exec);
}

void spread_move(Wave& wave, const Instruction& instruction) {
  for (std::size_t position = 0; position < instruction.inputs.size(); ++position) {
    const u32 from = instruction.inputs[position], to = instruction.outputs[position];
    for_each(wave.taint.lanes(from) & wave.exec,
             [&](u32 lane) { wave.taint.set(to, lane, wave.taint.at(from, lane)); });
  }
}

void spread_select(Wave& wave, const Instruction& instruction) {
  for_each(stained_lanes(wave, instruction.inputs), [&](u32 lane) {
    const Stain condition = wave.taint.at(instruction.inputs[0], lane);
    const Stain chosen = wave.taint.at(instruction.inputs[wave.input(instruction, 0)[lane] ? 1 : 2], lane);
    wave.taint.set(instruction.outputs[0], lane, condition.bits & 1 ? Stain{~0u, condition.origin} : chosen);
  });
}

void spread_and(Wave& wave, const Instruction& instruction) {
  spread_binary(wave, instruction, [](Operand a, Operand b) {
    return (a.undefined | b.undefined) & (a.value | a.undefined) & (b.value | b.undefined);
  });
}

void spread_or(Wave& wave, const Instruction& instruction) {
  spread_binary(wave, instruction, [](Operand a, Operand b) {
    return (a.undefined | b.undefined) & (~a.value | a.undefined) & (~b.value | b.undefined);
  });
}

void spread_xor(Wave& wave, const Instruction& instruction) {
  spread_binary(wave, instruction, [](Operand a, Operand b) { return a.undefined | b.undefined; });
}

void spread_left(Wave& wave, const Instruction& instruction) {
  spread_binary(wave, instruction,
                [](Operand a, Operand b) { return b.undefined ? ~u64{0} : a.undefined << b.value % 64; });
}

void spread_right(Wave& wave, const Instruction& instruction) {
  spread_binary(wave, instruction,
                [](Operand a, Operand b) { return b.undefined ? ~u64{0} : a.undefined >> b.value % 64; });
}

void spread_permuted_bytes(Wave& wave, const Instruction& instruction) {
  const std::span<const u32> rows = instruction.inputs;
  for_each(stained_lanes(wave, rows), [&](u32 lane) {
    const u64 source = operand(wave, rows.first(2), lane).undefined;
    u32 bits = wave.taint.at(rows[2], lane).bits;
    for (u32 shift = 0; shift < 32; shift += 8) {
      const u32 selector = wave.rows[rows[2]][lane] >> shift & 0xFF;
      const u32 byte = selector < 8 ? selector : 2 * (selector - 8) + 1;
      if (byte < 8 && source >> 8 * byte & 0xFF) bits |= 0xFFu << shift;
    }
    wave.taint.set(instruction.outputs[0], lane, {bits, first_origin(wave, rows, lane)});
  });
}

}  // namespace rocke::emulator
