// Stands before the shadow of one LDS array. Between two barriers most waves only read, or keep to a range of their
// own; such accesses are merely listed, and reach the shadow only if a later one comes near them.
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

  // Whether the access, which lies within the range, was listed. If not, it must go to the shadow, which has by then
  // seen all that were listed. `barrier` is what every wave has known since the last restart.
  bool absorbs(const Touch& touch, Range range, Shadow& shadow, const Knowledge& barrier);
  void add_pending(Range range) { pending_.add(range); }
  void restart();

 private:
  struct Listed {
    Touch touch;
    Row offsets;
  };

  std::array<Range, kMaxWaves> reads_, writes_;
  u32 readers_ = 0, writers_ = 0;  // a bit for each wave
  Range pending_;                  // of copies, which are rivals even to their own wave
  std::vector<Listed> listed_;
  std::size_t count_ = 0;
};

}  // namespace rocke::emulator
