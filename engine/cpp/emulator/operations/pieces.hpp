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

// `value(word)` gives the register to write. Of lanes with one address, the highest wins.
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

}  // namespace rocke::emulator
