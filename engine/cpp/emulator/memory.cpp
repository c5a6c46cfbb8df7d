// Plain loads and stores, and the range check of buffer descriptors.
#include "emulator/memory.hpp"

#include "emulator/lanewise.hpp"

namespace rocke::emulator {
namespace {

// Calls `body(T{}, word, byte)` for each piece of a lane's bytes: whole words, then what is left.
template <class Body>
void for_each_piece(u32 size, Body body) {
  u32 word = 0;
  for (; word < size / 4; ++word) body(u32{}, word, 0u);
  if (size & 2) body(std::uint16_t{}, word, 0u);
  if (size & 1) body(u8{}, word, size & 2);
}

void read(Wave& wave, const Span& span, const u32* words) {
  const Row& offsets = *span.offsets;
  for_each_piece(span.size, [&]<class T>(T, u32 word, u32 byte) {
    Row& row = wave.rows[words[word]];
    const u8* data = span.data + 4 * word + byte;
    if (span.lanes != wave.exec || byte != 0) {
      for_each(span.lanes, [&](u32 lane) {
        row[lane] = (byte ? row[lane] : 0) | u32{read_as<T>(data + offsets[lane])} << 8 * byte;
      });
    } else if (span.contiguous && span.size == sizeof(T)) {
      data += offsets[0];
      for_all(wave.size, [&](std::size_t lane) { row[lane] = read_as<T>(data + lane * sizeof(T)); });
    } else {
      for_all(wave.size, [&](std::size_t lane) { row[lane] = read_as<T>(data + offsets[lane]); });
    }
  });
}

// `value(word)` gives the row to write. Of lanes with one address, the highest wins.
template <class Value>
void write(u32 wave_size, const Span& span, u8* start, Value value) {
  const Row& offsets = *span.offsets;
  for_each_piece(span.size, [&]<class T>(T, u32 word, u32 byte) {
    u8* data = start + 4 * word + byte;
    const Row& row = value(word);
    const auto put = [&](u8* to, std::size_t lane) {
      const T piece = static_cast<T>(row[lane] >> 8 * byte);
      std::memcpy(to, &piece, sizeof piece);
    };
    if (span.contiguous && span.size == sizeof(T)) {
      data += offsets[0];
      for_all(wave_size, [&](std::size_t lane) { put(data + lane * sizeof(T), lane); });
    } else if (span.lanes == low_lanes(wave_size)) {
      for (std::size_t lane = 0; lane < wave_size; ++lane) put(data + offsets[lane], lane);
    } else {
      for_each(span.lanes, [&](u32 lane) { put(data + offsets[lane], lane); });
    }
  });
}

u8* undefined_of(const Span& span) { return span.scratch->undefined.data() + (span.data - span.scratch->data.data()); }
bool may_be_undefined(const Span& span) { return span.scratch && !(span.array && span.array->defined); }

bool any_undefined(u32 wave_size, const Span& span) {
  const Row& offsets = *span.offsets;
  u32 bits = 0;
  for_each_piece(span.size, [&]<class T>(T, u32 word, u32 byte) {
    const u8* undefined = undefined_of(span) + 4 * word + byte;
    for_all(wave_size, [&](std::size_t lane) { bits |= read_as<T>(undefined + offsets[lane]); });
  });
  return bits != 0;
}

// Calls `body(span, first word)`. A descriptor may cut a lane's access short, so those lanes go word by word.
template <class Body>
void access(Wave& wave, const Instruction& instruction, bool writes, Body body) {
  const u32 size = static_cast<u32>(instruction.fields_as<MemoryFields>().size);
  const Mask whole = lanes_keeping(wave, instruction, size);
  bool is_global = whole != wave.exec;
  const u32 cut_words = whole == wave.exec ? 0 : (size - 1) / 4;
  for (u32 pass = 0; pass <= cut_words; ++pass) {
    const u32 word = pass ? pass - 1 : 0;
    const Mask lanes = pass ? lanes_keeping(wave, instruction, 4 * pass) & ~whole : whole;
    for_each_span(wave, instruction, lanes, 4 * word, pass ? 4 : size, writes, [&](const Span& span) {
      is_global |= !span.scratch;
      body(span, word);
    });
  }
  if (is_global) wave.issued[kVectorMemory] += (size + 15) / 16;  // the widest instruction moves 16 bytes
}

void load(Wave& wave, const Instruction& instruction) {
  if (instruction.fields_as<MemoryFields>().clipped) {
    for (const u32 row : instruction.outputs) wave.rows[row].fill(0);
  }
  access(wave, instruction, false, [&](const Span& span, u32 word) {
    const u32* words = &instruction.outputs[word];
    read(wave, span, words);
    if (!wave.launch.request.checks) return;
    if (span.object->watched) check_races(wave, instruction, span, Use::kRead, nullptr);
    if (may_be_undefined(span) && any_undefined(wave.size, span)) load_taint(wave, instruction, span, words);
  });
}

void store(Wave& wave, const Instruction& instruction) {
  static constexpr Row kZeros{};
  access(wave, instruction, true, [&](const Span& span, u32 word) {
    const u32* words = &instruction.inputs[kValues + word];
    if (wave.launch.request.checks) {
      if (may_be_undefined(span)) write(wave.size, span, undefined_of(span), [](u32) -> const Row& { return kZeros; });
      if (wave.taint.any()) store_taint(wave, instruction, span, words);
      if (span.object->watched) check_races(wave, instruction, span, Use::kWrite, words);
    }
    write(wave.size, span, span.data, [&](u32 index) -> const Row& { return wave.rows[words[index]]; });
  });
}

ROCKE_OUTLINED void note_clipped(Wave& wave, const Instruction& instruction, u32 lane, u64 base, u64 records) {
  const u64 number = (base + (u64{1} << (kObjectShift - 1))) >> kObjectShift;
  const u32 scalar = wave.input(instruction, 5)[lane];
  wave.launch.clipped.try_emplace(
      instruction.index,
      Finding{
          "clipped", wave.place(instruction, lane), {}, number, wave.input(instruction, 4)[lane], {scalar, records}});
}

constexpr u32 kMaskedOffset = 1u << 31;  // how Triton turns a lane off, which is no news

// Inputs: base and num_records (two rows each), voffset and soffset. Outputs: the address, and how many bytes pass.
void locate(Wave& wave, const Instruction& instruction) {
  struct Fields {
    u64 size;
    u64 checks_scalar;  // whether soffset counts towards the range
    u64 margin;         // further bytes that each word of an access that is cut short needs
  };
  const auto [size, checks_scalar, margin] = instruction.fields_as<Fields>();
  const Input<u64> base(wave, instruction, 0), records(wave, instruction, 2);
  const Row &vector = wave.input(instruction, 4), &scalar = wave.input(instruction, 5);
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
  const Row& few_records = wave.input(instruction, 2);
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
  if (cut) note_clipped(wave, instruction, first_lane(cut), base[first_lane(cut)], records[first_lane(cut)]);
}

}  // namespace

void add_memory(Operations& table) {
  constexpr int kAny = Operation::kAny, kFields = sizeof(MemoryFields) / sizeof(u64);
  table.insert({
      {"load", hot<load>(kAny, kValues, kFields, spread_address)},
      {"store", hot<store>(0, kAny, kFields, spread_address)},
      {"locate", hot<locate>(3, 6, 3, spread_is_fault)},
  });
}

}  // namespace rocke::emulator
