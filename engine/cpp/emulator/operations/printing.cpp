// Gathers the parts of printf's messages. The front end formats them.
#include "emulator/operations/memory.hpp"

namespace rocke::emulator {
namespace {

constexpr u64 kMostBytes = 1 << 25;  // for the messages of one launch; later ones are only counted
constexpr u64 kBytesOfPart = 64;
constexpr u32 kDropped = ~0u;

void begin(Wave& wave, const Instruction& instruction) {
  Worker& worker = wave.worker;
  std::vector<Message>& messages = worker.outcome.messages;
  const Stream stream = instruction.fields_as<Print>().stream;
  // The message of a failed assert must not be lost to earlier chatter.
  const u64 room = stream == Stream::kError ? 2 * kMostBytes : kMostBytes;
  for_each(wave.exec, [&](u32 lane) {
    const bool fits = worker.printed_bytes < room;
    wave.output(instruction)[lane] = fits ? static_cast<u32>(messages.size()) : kDropped;
    if (fits) {
      messages.push_back({wave.place(instruction, lane), wave.barriers_passed, stream});
    } else {
      ++worker.outcome.dropped_messages;
    }
  });
}

template <class Part>
void append(Worker& worker, u32 message, const Part& part, u64 length = 0) {
  if (message >= worker.outcome.messages.size()) return;
  worker.printed_bytes += kBytesOfPart + length;
  worker.outcome.messages[message].parts.emplace_back(part);
}

void word(Wave& wave, const Instruction& instruction) {
  for_each(wave.exec, [&](u32 lane) {
    append(wave.worker, wave.input(instruction, 0)[lane], wave.value(instruction.inputs.last(2), lane));
  });
}

// Up to the first zero, or so many bytes.
std::string read_text(Wave& wave, const Instruction& instruction, u32 lane, u32 most) {
  std::string text;
  bool has_ended = address_of(wave, instruction, lane) == 0;
  while (!has_ended && text.size() < most) {
    has_ended = true;
    for_each_span(wave, instruction, Mask{1} << lane, static_cast<u32>(text.size()), 1, [&](const Span& span) {
      const char letter = static_cast<char>(span.data[(*span.offsets)[lane]]);
      has_ended = letter == 0;
      if (letter) text.push_back(letter);
    });
  }
  return text;
}

void text(Wave& wave, const Instruction& instruction) {
  const Row &messages = wave.rows[instruction.values()[0]], &most = wave.rows[instruction.values()[1]];
  for_each(wave.exec, [&](u32 lane) {
    if (messages[lane] == kDropped) return;
    const std::string part = read_text(wave, instruction, lane, most[lane]);
    append(wave.worker, messages[lane], part, part.size());
  });
}

}  // namespace

void add_printing(Implementations& table) {
  table[Op::kPrintBegin] = {begin};
  table[Op::kPrintWord] = {word};
  table[Op::kPrintText] = {text};
}

}  // namespace rocke::emulator
