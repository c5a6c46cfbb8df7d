// Moves a span's bytes to and from registers. The memory may be the span's own, or an observer's shadow of it.
#pragma once

#include "emulator/machine/machine.hpp"

namespace rocke::emulator {

// Calls `body(T{}, word, byte)` for each piece of a lane's bytes: whole words, then what is left.
template <class Body>
void for_each_piece(u32 size, Body body) {
  u32 word = 0;
  for (; word < size / 4; ++word) body(u32{}, word, 0u);
  if (size & 2) body(std::uint16_t{}, word, 0u);
  if (size & 1) body(u8{}, word, size & 2);
}

// Calls `body` with each lane in turn, whether it takes part or not, and the place of its `kBytes` bytes.
template <std::size_t kBytes, class Byte, class Body>
void for_each_address(u32 wave_size, const Span& span, Byte* start, Body body) {
  const Row& offsets = *span.offsets;
  if (span.stride == kBytes) {
    for_each_run(wave_size, [&](std::size_t first) {
      Byte* const run = start + offsets[first];
      for_all_of_run([&](std::size_t step) { body(first + step, run + step * kBytes); });
    });
  } else {
    for (std::size_t first = 0; first < wave_size; first += kRun) {
      ROCKE_UNROLLED
      for (std::size_t lane = first; lane < first + kRun; ++lane) body(lane, start + offsets[lane]);
    }
  }
}

// The same, for those that take part.
template <std::size_t kBytes, class Body>
void for_each_writer(u32 wave_size, const Span& span, u8* start, Body body) {
  if (span.lanes == low_lanes(wave_size)) return for_each_address<kBytes>(wave_size, span, start, body);
  for_each(span.lanes, [&](u32 lane) { body(lane, start + (*span.offsets)[lane]); });
}

// `value(word)` gives the register to write. Of lanes with one address, the highest wins.
template <class Value>
void write(u32 wave_size, const Span& span, u8* start, Value value) {
  for_each_piece(span.size, [&]<class T>(T, u32 word, u32 byte) {
    const Row& row = value(word);
    for_each_writer<sizeof(T)>(wave_size, span, start + 4 * word + byte, [&](std::size_t lane, u8* at) {
      const T piece = static_cast<T>(row[lane] >> 8 * byte);
      std::memcpy(at, &piece, sizeof piece);
    });
  });
}

}  // namespace rocke::emulator
