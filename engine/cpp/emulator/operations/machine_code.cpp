// What only machine code needs. There a wave never diverges: it computes its active lanes, and may have none.
#include <algorithm>

#include "emulator/operations/operations.hpp"

namespace rocke::emulator {
namespace {

void activate(Wave& wave, const Instruction& instruction) {
  const Row& is_active = wave.input(instruction, 0);
  wave.live = low_lanes(wave.size);  // code may turn on lanes that hold no thread
  wave.exec = lanes_where(wave.size, [&](std::size_t lane) { return is_active[lane] != 0; });
}

void branch_scalar(Wave& wave, const Instruction& instruction) {
  wave.next = &instruction - instruction.index + instruction.fields[wave.input(instruction, 0)[0] ? 0 : 1];
}

void copy(Wave& wave, const Instruction& instruction) {
  const std::size_t count = std::min(instruction.outputs.size(), instruction.inputs.size());
  for (std::size_t position = 0; position < count; ++position) {
    const Row& from = wave.input(instruction, position);
    Row& to = wave.output(instruction, position);
    for_all(wave.size, [&](std::size_t lane) { to[lane] = from[lane]; });
  }
}

void lane_bits(Wave& wave, const Instruction& instruction) {
  Row& row = wave.output(instruction);
  for (std::size_t half = 0; half < wave.size; half += 32) {
    const u32 bits = wave.input(instruction, half / 32)[0];
    for (std::size_t lane = 0; lane < 32; ++lane) row[half + lane] = (bits & kLaneBit[lane]) != 0;
  }
}

void refuse(Wave& wave, const Instruction& instruction) {
  if (wave.input(instruction, 0)[0]) wave.worker.stop({Refused{}, wave.place(instruction)});
}

void beyond_registers(Wave& wave, const Instruction& instruction) {
  wave.worker.stop({BeyondRegisters{}, wave.place(instruction)});
}

void forget_registers(Wave& wave, const Instruction& instruction) {
  wave.written_lanes.assign(instruction.fields_as<Number>().value, 0);
}

void write_registers(Wave& wave, const Instruction& instruction) {
  const Mask lanes = instruction.fields[1] ? ~Mask{0} : wave.exec;
  for (const u64 part : std::span(instruction.fields + 2, instruction.fields[0])) wave.written_lanes.at(part) |= lanes;
}

void read_register(Wave& wave, const Instruction& instruction) {
  const auto [number, bits, is_scalar] = instruction.fields_as<RegisterPart>();
  Mask& written = wave.written_lanes.at(number);
  const Mask unwritten = (is_scalar ? low_lanes(wave.size) : wave.exec) & ~written;
  if (!unwritten) return;
  written |= unwritten;  // from now on the taint says it
  const Finding finding{Undefined{}, wave.place(instruction, first_lane(unwritten))};
  wave.worker.observers.tell<Events::kArithmetic>(&Observer::spoiled, wave, instruction.inputs[0], unwritten,
                                                  static_cast<u32>(bits), finding);
}

void require_arrived(Wave& wave, const Instruction& instruction) {
  const auto [load, is_scalar] = instruction.fields_as<Pending>();
  const Row& tickets = wave.input(instruction, 0);
  const u32 done = wave.input(instruction, 1)[0], issued = wave.input(instruction, 2)[0];
  const Mask early =
      (is_scalar ? 1 : wave.exec) & lanes_where(wave.size, [&](std::size_t lane) { return tickets[lane] > done; });
  if (!early) return;
  const Place place = wave.place(instruction, first_lane(early));
  Place earlier = place;
  earlier.instruction = load;
  wave.worker.report({MissingWait{issued - tickets[place.lane]}, place, earlier});
}

}  // namespace

void add_machine_code(Implementations& table) {
  table[Op::kActivate] = hot<activate>();
  table[Op::kBranchScalar] = {branch_scalar};
  table[Op::kCopy] = hot<copy>();
  table[Op::kLaneBits] = hot<lane_bits>();
  table[Op::kRefuse] = {refuse};
  table[Op::kRegistersBeyond] = {beyond_registers};
  table[Op::kRegistersForget] = {forget_registers};
  table[Op::kRegistersWrite] = {write_registers};
  table[Op::kRegistersRead] = {read_register};
  table[Op::kRequireArrived] = {require_arrived};
}

}  // namespace rocke::emulator
