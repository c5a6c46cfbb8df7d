// Stands before the shadow of one LDS array. Between two barriers most waves only read, or keep to a range of their
// own; such accesses are merely listed, and reach the shadow only if a later one comes near them.
//
// For many arrays that never happens, so at first not even the list is kept. If it does happen, the launch runs again.
#pragma once

#include <algorithm>

#include "emulator/observers/shadow.hpp"

namespace rocke::emulator {

class LdsAccessFilter {
 public:
  struct Range {
    void add(Range other) { *this = {std::min(begin, other.begin), std::max(end, other.end)}; }
    bool meets(Range other) const { return other.begin < end && begin < other.end; }

    u32 begin = ~0u;
    u32 end = 0;
  };

  enum class Result { kAbsorbed, kForShadow, kNeedsList };

  // The access lies within the range. If it is for the shadow, that has by then seen all that were listed. `barrier`
  // is what every wave has known since the last restart.
  ROCKE_INLINED Result take(const Touch& touch, Range range, Shadow& shadow, const Knowledge& barrier) {
    const u32 wave = touch.event.wave, others = ~(1u << wave);
    const bool writes = touch.event.writes();
    const bool is_pending = touch.event.time == Event::kPending;
    bool near = is_pending || pending_.meets(range) || (keeps_list && count_ == kMostListed);
    for_each(writers_ & others, [&](u32 other) { near |= writes_[other].meets(range); });
    if (writes) for_each(readers_ & others, [&](u32 other) { near |= reads_[other].meets(range); });

    (writes ? writes_ : reads_)[wave].add(range);
    (writes ? writers_ : readers_) |= 1u << wave;
    if (is_pending) pending_.add(range);
    if (near && count_ && !keeps_list) return Result::kNeedsList;
    if (near && count_) flush(shadow, barrier);
    if (near) return Result::kForShadow;
    if (keeps_list) {
      if (count_ == listed_.size()) listed_.emplace_back();
      listed_[count_] = {touch, *touch.offsets};
    }
    ++count_;
    return Result::kAbsorbed;
  }
  void add_pending(Range range) { pending_.add(range); }
  void restart();

  bool keeps_list = false;

 private:
  static constexpr std::size_t kMostListed = 1024;

  struct Listed {
    Touch touch;
    Row offsets;
  };

  void flush(Shadow& shadow, const Knowledge& barrier);

  std::array<Range, kMaxWaves> reads_, writes_;
  u32 readers_ = 0, writers_ = 0;  // a bit for each wave
  Range pending_;                  // of copies, which are rivals even to their own wave
  std::vector<Listed> listed_;
  std::size_t count_ = 0;
};

}  // namespace rocke::emulator
