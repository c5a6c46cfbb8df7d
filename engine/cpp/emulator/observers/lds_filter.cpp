#include "emulator/observers/lds_filter.hpp"

#include <span>
#include <utility>

namespace rocke::emulator {

void LdsAccessFilter::flush(Shadow& shadow, const Knowledge& barrier) {
  // A listed access came near no rival, so it is enough that it follows its own wave and the last barrier.
  Knowledge then = barrier;
  Verdict ignored;
  for (Listed& listed : std::span(listed_).first(std::exchange(count_, 0))) {
    const Event& event = listed.touch.event;
    then.near[event.wave] = Progress::at(event.time);
    listed.touch.offsets = &listed.offsets;
    shadow.touch(listed.touch, then, nullptr, ignored);
    then.near[event.wave] = barrier.near[event.wave];
  }
}

void LdsAccessFilter::restart() {
  for_each(readers_ | writers_, [&](u32 wave) { reads_[wave] = writes_[wave] = {}; });
  readers_ = writers_ = 0;
  pending_ = {};
  count_ = 0;
}

}  // namespace rocke::emulator
