#include "emulator/observers/lds_filter.hpp"

#include <span>
#include <utility>

namespace rocke::emulator {

constexpr std::size_t kMostListed = 1024;

bool LdsAccessFilter::absorbs(const Touch& touch, Range range, Shadow& shadow, const Knowledge& barrier) {
  const u32 wave = touch.event.wave, others = ~(1u << wave);
  const bool writes = touch.event.writes();
  const bool is_pending = touch.event.time == Event::kPending;
  bool near = is_pending || pending_.meets(range) || count_ == kMostListed;
  for_each(writers_ & others, [&](u32 other) { near |= writes_[other].meets(range); });
  if (writes) for_each(readers_ & others, [&](u32 other) { near |= reads_[other].meets(range); });

  (writes ? writes_ : reads_)[wave].add(range);
  (writes ? writers_ : readers_) |= 1u << wave;
  if (is_pending) pending_.add(range);
  if (!near) {
    if (count_ == listed_.size()) listed_.emplace_back();
    Listed& listed = listed_[count_++];
    listed.touch = touch;
    listed.offsets = *touch.offsets;
    return true;
  }
  if (count_ == 0) return false;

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
  return false;
}

void LdsAccessFilter::restart() {
  for_each(readers_ | writers_, [&](u32 wave) { reads_[wave] = writes_[wave] = {}; });
  readers_ = writers_ = 0;
  pending_ = {};
  count_ = 0;
}

}  // namespace rocke::emulator
