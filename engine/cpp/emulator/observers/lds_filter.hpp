// Stands before the shadow of one LDS array. Between two barriers most waves only read, or keep to a range of their
// own; such accesses are merely listed. Where ranges meet, as those of a swizzled tile do, each pair of bytes is marked
// with the waves that touch it. The accesses reach the shadow only if the marks meet too.
//
// Often ranges never meet, so at first not even the list is kept. If they do meet, the launch runs again.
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
    const bool is_beyond_marks = is_pending || pending_.meets(range) || (keeps_list && count_ == kMostListed);
    bool near = is_beyond_marks;
    for_each(writers_ & others, [&](u32 other) { near |= writes_[other].meets(range); });
    if (writes) for_each(readers_ & others, [&](u32 other) { near |= reads_[other].meets(range); });

    (writes ? writes_ : reads_)[wave].add(range);
    (writes ? writers_ : readers_) |= 1u << wave;
    if (is_pending) pending_.add(range);
    if (near && count_ && !keeps_list) return Result::kNeedsList;
    if (near && !is_beyond_marks && !has_overflowed_ && count_) near = meets_marks(touch, range);
    if (near && count_) flush(shadow, barrier);
    has_overflowed_ |= near;
    if (near) return Result::kForShadow;
    if (keeps_list) {
      if (count_ == listed_.size()) listed_.emplace_back();
      listed_[count_] = {touch, range, *touch.offsets};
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
    Range range;
    Row offsets;
  };

  // Whether the access is a rival of one that is listed, or at least shares a pair of bytes with it.
  bool meets_marks(const Touch& touch, Range range);
  void mark(const Listed& listed);
  void flush(Shadow& shadow, const Knowledge& barrier);

  std::array<Range, kMaxWaves> reads_, writes_;
  u32 readers_ = 0, writers_ = 0;  // a bit for each wave
  Range pending_;                  // of copies, which are rivals even to their own wave
  std::vector<Listed> listed_;
  std::size_t count_ = 0;
  std::size_t marked_ = 0;                // of those listed
  std::array<std::vector<u8>, 2> marks_;  // of reads and of writes
  std::array<Range, 2> marked_ranges_;
  bool has_overflowed_ = false;  // some access has gone to the shadow, so the marks do not tell all
};

}  // namespace rocke::emulator
