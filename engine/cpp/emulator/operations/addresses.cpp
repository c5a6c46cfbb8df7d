// Arithmetic on pointers, and the range check of buffer descriptors.
#include "emulator/operations/lanewise.hpp"
#include "emulator/operations/memory.hpp"

namespace rocke::emulator {
namespace {

// A 64-bit address plus a 32-bit index, shifted left. Words with a carry are faster than 64-bit lanes.
template <bool kSigned>
void shifted_index(Wave& wave, const Instruction& instruction) {
  const Row &low = wave.input(instruction, 0), &high = wave.input(instruction, 1), &index = wave.input(instruction, 2);
  Row &new_low = wave.output(instruction, 0), &new_high = wave.output(instruction, 1);
  const u32 shift = instruction.fields[0] % 32, rest = std::min(32 - shift, 31u);
  for_all(wave.size, [&](std::size_t lane) {
    const u32 sum = low[lane] + (index[lane] << shift);
    const u32 above =
        kSigned ? static_cast<u32>(static_cast<i32>(index[lane]) >> rest) : index[lane] >> 1 >> (31 - shift);
    new_high[lane] = high[lane] + above + (sum < low[lane]);
    new_low[lane] = sum;
  });
}

void resolve(Wave& wave, const Instruction& instruction) {
  Row& numbers = wave.output(instruction);
  broadcast(wave, 0, numbers);
  for_each(wave.exec, [&](u32 lane) {
    numbers[lane] = wave.launch.allocations.at_address(address_of(wave, instruction, lane)).number;
  });
}

void device_address(Wave& wave, const Instruction& instruction) {
  const Input<u64> addresses(wave, instruction, 0);
  const Output<u64> results(wave, instruction);
  const Row& numbers = wave.input(instruction, MemoryInput::kExtent);
  const auto distance = [&](std::size_t lane) {
    const Allocation& allocation = wave.launch.allocations[numbers[lane]];
    return allocation.device_address ? allocation.device_address - allocation.address : 0;
  };
  if (any_bits(wave.size, [&](std::size_t lane) { return numbers[lane] ^ numbers[0]; })) {
    for (u32 lane = 0; lane < wave.size; ++lane) results.set(lane, addresses[lane] + distance(lane));
  } else {
    const u64 shared = distance(0);
    for_all(wave.size, [&](std::size_t lane) { results.set(lane, addresses[lane] + shared); });
  }
}

ROCKE_OUTLINED void note_clipped(Wave& wave, const Instruction& instruction, u32 lane, u64 records) {
  const u32 vector = wave.input(instruction, 5)[lane], scalar = wave.input(instruction, 6)[lane];
  const Clipped cause{allocation_of(wave, instruction, lane).number, vector, scalar, records};
  wave.worker.note({cause, wave.place(instruction, lane)});
}

constexpr u32 kMaskedOffset = 1u << 31;  // how Triton turns a lane off, which is no news

void locate(Wave& wave, const Instruction& instruction) {
  const auto [size, checks_scalar, margin] = instruction.fields_as<Descriptor>();
  const Input<u64> records(wave, instruction, 3);
  const Row &vector = wave.input(instruction, 5), &scalar = wave.input(instruction, 6);
  Row &low = wave.output(instruction, 0), &high = wave.output(instruction, 1), &kept = wave.output(instruction, 2);
  const u32 counted = checks_scalar ? ~0u : 0, whole = static_cast<u32>(size);
  // In words with carries, which is faster than 64-bit lanes.
  const Row &base_low = wave.input(instruction, 0), &base_high = wave.input(instruction, 1);
  for_all(wave.size, [&](std::size_t lane) {
    const u32 offset = vector[lane] + scalar[lane], sum = base_low[lane] + offset;
    high[lane] = base_high[lane] + (offset < vector[lane]) + (sum < offset);
    low[lane] = sum;
    kept[lane] = whole;
  });
  const Row& few_records = wave.input(instruction, 3);
  const Mask doubtful =
      wave.exec & lanes_where(wave.size, [&](std::size_t lane) -> bool {
        const u32 used = vector[lane] + (scalar[lane] & counted);
        return (used < vector[lane]) | (used > few_records[lane]) | (few_records[lane] - used < whole);
      });
  Mask cut = 0;
  for_each(doubtful, [&](u32 lane) {
    const i64 room = static_cast<i64>(records[lane]) - vector[lane] - (scalar[lane] & counted);
    if (room >= whole) return;
    kept[lane] = static_cast<u32>(std::max<i64>(room - static_cast<i64>(margin), 0));
    if (vector[lane] != kMaskedOffset) cut |= Mask{1} << lane;
  });
  if (cut) note_clipped(wave, instruction, first_lane(cut), records[first_lane(cut)]);
}

}  // namespace

void add_addresses(Implementations& table) {
  table[Op::kIndex] =
      lanewise([](u32 base, u32 index, Given<Number> scale) { return base + index * static_cast<u32>(scale.value); });
  table[Op::kIndex64] = hot<shifted_index<true>>();
  table[Op::kIndex64Unsigned] = hot<shifted_index<false>>();
  table[Op::kResolve] = {resolve};
  table[Op::kDeviceAddress] = hot<device_address>();
  table[Op::kLocate] = hot<locate>();
}

}  // namespace rocke::emulator
