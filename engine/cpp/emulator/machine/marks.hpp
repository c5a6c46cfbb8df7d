// Something known about single lanes of a wave's registers, for checks that follow values from one instruction to the
// next.
#pragma once

#include <memory>

#include "emulator/machine/rows.hpp"

namespace rocke::emulator {

template <class Mark>
class Marks {
 public:
  // `total` counts the marked registers of a wave, of every kind.
  Marks(u32 rows, int& total) : total_(&total), lanes_(rows) {}

  bool any() const { return marked_rows_ != 0; }
  Mask lanes(u32 row) const { return lanes_[row]; }
  Mark at(u32 row, u32 lane) const { return has_lane(lanes_[row], lane) ? marks_[row * kMaxLanes + lane] : Mark{}; }

  void set(u32 row, u32 lane, Mark mark) {
    if (!marks_) marks_ = std::make_unique_for_overwrite<Mark[]>(lanes_.size() * kMaxLanes);
    marks_[row * kMaxLanes + lane] = mark;
    assign(row, lanes_[row] | Mask{1} << lane);
  }
  void clear(u32 row, Mask lanes = ~Mask{0}) {
    if (lanes_[row]) assign(row, lanes_[row] & ~lanes);
  }
  void clear() {
    for (u32 row = 0; any(); ++row) clear(row);
  }

 private:
  void assign(u32 row, Mask lanes) {
    const int change = int{lanes != 0} - int{lanes_[row] != 0};
    marked_rows_ += change;
    *total_ += change;
    lanes_[row] = lanes;
  }

  int* total_;
  int marked_rows_ = 0;
  std::vector<Mask> lanes_;
  std::unique_ptr<Mark[]> marks_;
};

}  // namespace rocke::emulator
