// Bits that came from unwritten memory, from poison or from a racing load. They are no fault until they are used.
#pragma once

#include "emulator/machine/machine.hpp"

namespace rocke::emulator {

inline bool is_unset(const Origin& origin) {
  const auto& cause = origin.finding.cause;
  return std::holds_alternative<Unwritten>(cause) || std::holds_alternative<Undefined>(cause);
}

// Returns the number by which tainted bits refer to the finding. It is never 0.
u32 add_origin(Wave& wave, const Finding& finding, Origin::State state = Origin::State::kFault);

// The origin of bits that come from both. `first` may be 0.
u32 combined(Wave& wave, u32 first, u32 second);

void add_taint(Wave& wave, u32 row, u32 lane, TaintedBits taint);

// The instruction uses these `bits` of `row` in these `lanes`. Reports the origins of any that are tainted.
void require_clean(Wave& wave, const Instruction& instruction, u32 row, Mask lanes, u32 bits = ~0u);

// Taints bytes of a load's result, with one origin for each lane.
class LaneTainter {
 public:
  LaneTainter(Wave& wave, const Instruction& instruction, const Span& span)
      : wave_(wave),
        span_(span),
        state_(instruction.fields_as<Access>().seeds ? Origin::State::kSeed : Origin::State::kFault) {}

  // `explain` makes the finding, which costs too much to do for each byte. A lane's calls must follow one another.
  template <class Explain>
  void taint(u32 lane, u32 first_byte, u32 count, Explain explain) {
    if (lane != lane_) origin_ = add_origin(wave_, explain(), state_);
    lane_ = lane;
    for (u32 byte = first_byte; byte < first_byte + count; ++byte) {
      const u32 row = span_.words[byte / 4];
      const u32 bits = 0xFFu << (8 * (byte % 4));
      add_taint(wave_, row, lane, {bits, origin_});
    }
  }

 private:
  Wave& wave_;
  const Span& span_;
  const Origin::State state_;
  u32 lane_ = kMaxLanes;  // the lane that has `origin_`; at first there is none
  u32 origin_ = 0;
};

}  // namespace rocke::emulator
