#include "emulator/observers/lds_filter.hpp"

#include <span>
#include <utility>

namespace rocke::emulator {
namespace {

constexpr u32 kPair = 2;         // bytes that share a mark
constexpr u32 kMarksAtOnce = 8;  // in a u64
constexpr u64 kEachByte = 0x0101010101010101;

// Each has four bits set, so none is part of another: a mark shows any other wave that has been ORed into it.
constexpr std::array<u8, kMaxWaves> kMarkOfWave = [] {
  std::array<u8, kMaxWaves> marks{};
  u32 bits = 0;
  for (u8& mark : marks) {
    while (std::popcount(++bits) != 4) continue;
    mark = static_cast<u8>(bits);
  }
  return marks;
}();

// Calls `body` with the place of some marks, and a mask of those among the next eight that the access covers.
template <class Body>
void for_each_mark(const Touch& touch, const Row& offsets, Body body) {
  for_each(touch.lanes, [&](u32 lane) {
    const u64 start = touch.base + offsets[lane], end = (start + touch.size + kPair - 1) / kPair;
    for (u64 place = start / kPair; place < end; place += kMarksAtOnce) {
      body(place, low_lanes(8 * static_cast<u32>(end - place)));
    }
  });
}

}  // namespace

void LdsAccessFilter::mark(const Listed& listed) {
  const bool writes = listed.touch.event.writes();
  const u64 own = kMarkOfWave[listed.touch.event.wave] * kEachByte;
  marked_ranges_[writes].add(listed.range);
  for_each_mark(listed.touch, listed.offsets, [own, marks = marks_[writes].data()](u64 place, u64 covered) {
    const u64 marked = read_as<u64>(marks + place) | (own & covered);
    std::memcpy(marks + place, &marked, sizeof marked);
  });
}

bool LdsAccessFilter::meets_marks(const Touch& touch, Range range) {
  const auto make_room = [&](Range within) {
    for (std::vector<u8>& marks : marks_) marks.resize(std::max<u64>(marks.size(), within.end / kPair + kMarksAtOnce));
  };
  for (; marked_ < count_; ++marked_) {
    make_room(listed_[marked_].range);
    mark(listed_[marked_]);
  }
  make_room(range);
  const u8 *const written = marks_[true].data(), *const rivals = marks_[!touch.event.writes()].data();
  u64 found = 0;
  for_each_mark(touch, *touch.offsets, [&](u64 place, u64 covered) {
    found |= (read_as<u64>(written + place) | read_as<u64>(rivals + place)) & covered;
  });
  return found & ~(kMarkOfWave[touch.event.wave] * kEachByte);
}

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
  count_ = marked_ = 0;
  has_overflowed_ = false;
  for (const bool writes : {false, true}) {
    const Range range = std::exchange(marked_ranges_[writes], {});
    if (range.end) std::fill(&marks_[writes][range.begin / kPair], &marks_[writes][range.end / kPair + 1], 0);
  }
}

}  // namespace rocke::emulator
