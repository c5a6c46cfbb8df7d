#include "emulator/observers/shadow.hpp"

#include <algorithm>
#include <numeric>

namespace rocke::emulator {
namespace {

constexpr u32 kPageBytes = 4096;
constexpr u32 kWidestCell = 16;
constexpr u32 kLaneBits = 6;

// Each use has two planes of cells, so these masks have two bits for each. Writes come first.
constexpr u32 planes_of(Use use) { return 3u << 2 * static_cast<u32>(use); }
constexpr u32 kReads = planes_of(Use::kRead), kWrites = planes_of(Use::kWrite);
constexpr u32 kAtomicReads = planes_of(Use::kAtomicRead), kAtomicWrites = planes_of(Use::kAtomicWrite);
constexpr u32 kFirstWrite = 0, kSecondWrite = 1;

// By use: the planes that it races with, and those that it races with only if a scope is too narrow.
constexpr std::array<u32, 4> kRivals = {kWrites | kAtomicWrites | kReads | kAtomicReads, kWrites | kReads,
                                        kWrites | kAtomicWrites, kWrites};
constexpr std::array<u32, 4> kScopedRivals = {0, kAtomicWrites | kAtomicReads, 0, kAtomicWrites};

}  // namespace

// One access on its way through the cells.
class Shadow::Visit {
 public:
  Visit(Shadow& shadow, const Touch& touch, const Knowledge& known, const Change* change, Verdict& verdict)
      : shadow_(shadow),
        touch_(touch),
        known_(known),
        change_(change),
        verdict_(verdict),
        event_(shadow.latest_),
        own_(2 * static_cast<u32>(touch.event.use)),
        rivals_(kRivals[own_ / 2] | (touch.is_update ? kAtomicWrites : 0)),
        scoped_rivals_(kScopedRivals[own_ / 2]) {}

  // The bytes of `lane` and, if there are more, of the lanes after it.
  void run(u32 lane, u32 bytes) {
    const u64 start = touch_.base + (*touch_.offsets)[lane];
    const u32 shift = static_cast<u32>(std::countr_zero(start | touch_.size | kWidestCell));
    for (u32 done = 0; done < bytes;) {
      Page& page = shadow_.page_at(start + done, shift);
      const u32 within = (start + done) % kPageBytes, length = std::min(bytes - done, kPageBytes - within);
      const u32 first = within >> page.shift, count = length >> page.shift;
      verdict_.is_near_reads |= (page.present & (kReads | kAtomicReads)) != 0;
      if (all_ordered(page, first, count)) {
        take_over(page, first, count, lane, done);
      } else {
        for (u32 step = 0; step < count; ++step) {
          const u32 at = done + (step << page.shift);
          const u32 cell_lane = bytes == touch_.size ? lane : lane + at / touch_.size;
          if (const Cell rival = rival_at(page, first + step, cell_lane, start + at)) {
            verdict_.conflicts.push_back({cell_lane, start + at, 1u << page.shift, event_of(rival), rival % kMaxLanes});
          }
          remember(page, first + step, cell_lane);
        }
      }
      done += length;
    }
  }

 private:
  const Event& event_of(Cell cell) const { return shadow_.events_[cell >> kLaneBits]; }
  static Cell cell_at(const Page& page, u32 plane, u32 index) {
    return (page.present >> plane) & 1 ? page.planes[plane][index] : 0;
  }

  static Cell* plane_of(Page& page, u32 plane) {
    if (!((page.present >> plane) & 1)) page.planes[plane].assign(kPageBytes >> page.shift, 0);
    page.present |= 1u << plane;
    return page.planes[plane].data();
  }

  bool ordered(Cell cell) {
    const u32 number = cell >> kLaneBits;
    if (number == 0 || number == known_ordered_ || number == event_) return true;
    const bool before = known_.follows(event_of(cell), touch_.event.group, shadow_.space_);
    if (before) known_ordered_ = number;
    return before;
  }

  bool all_ordered(const Page& page, u32 first, u32 count) {
    for (u32 planes = page.present & (rivals_ | scoped_rivals_ | (3u << own_)); planes; planes &= planes - 1) {
      const Cell* cells = page.planes[first_lane(planes)].data() + first;
      if (!ordered(cells[0])) return false;
      Cell differences = 0;
      for (std::size_t index = 1; index < count; ++index) differences |= cells[index] ^ cells[0];
      if (differences >= kMaxLanes && !std::all_of(cells, cells + count, [&](Cell cell) { return ordered(cell); })) {
        return false;
      }
    }
    return true;
  }

  void take_over(Page& page, u32 first, u32 count, u32 lane, u32 done) {
    Cell* cells = plane_of(page, own_) + first;
    const u32 tag = (event_ << kLaneBits) | lane, size = touch_.size, shift = page.shift;
    if (size == 1u << shift) {
      std::iota(cells, cells + count, tag + (done >> shift));
    } else if (std::has_single_bit(size)) {
      const int per_lane = std::countr_zero(size);
      for (u32 index = 0; index < count; ++index) cells[index] = tag + ((done + (index << shift)) >> per_lane);
    } else {
      for (u32 index = 0; index < count; ++index) cells[index] = tag + (done + (index << shift)) / size;
    }
    if (page.present >> (own_ + 1) & 1) std::fill_n(page.planes[own_ + 1].data() + first, count, 0);
  }

  bool leaves_equal(u32 lane, u64 address, u32 bytes) const {
    const u64 offset = address - touch_.base;
    const u32 start = static_cast<u32>(offset - (*touch_.offsets)[lane]);
    for (u32 byte = 0; byte < bytes; ++byte) {
      const u32 word = change_->rows[change_->words[(start + byte) / 4]][lane];
      if (change_->memory[offset + byte] != static_cast<u8>(word >> (start + byte) % 4 * 8)) return false;
    }
    return true;
  }

  // The cell that this access races with, or 0.
  Cell rival_at(const Page& page, u32 index, u32 lane, u64 address) {
    const Event& own = touch_.event;
    u32 rivals = page.present & rivals_;
    Cell excused_from = ~0u;
    if (rivals & kWrites) {
      const Cell first = cell_at(page, kFirstWrite, index), second = cell_at(page, kSecondWrite, index);
      const Cell unordered = !ordered(first) ? first : !ordered(second) ? second : 0;
      const bool early = unordered && event_of(unordered).time == Event::kPending && own.time != Event::kPending;
      if (unordered && !early && change_ && leaves_equal(lane, address, 1u << page.shift)) {
        rivals &= ~kWrites;
        excused_from = first;  // reads since then have seen this very value
      } else if (!own.writes() && second && (ordered(first) || ordered(second))) {
        rivals &= ~kWrites;  // two writes are kept only if they agree, so following either will do
      }
    }
    for (u32 planes = rivals | (page.present & scoped_rivals_); planes; planes &= planes - 1) {
      const u32 plane = first_lane(planes);
      const Cell cell = page.planes[plane][index];
      const Event& other = event_of(cell);
      const bool is_out_of_scope = other.group != own.group && (other.is_narrow || own.is_narrow);
      if ((((rivals >> plane) & 1) || is_out_of_scope) && cell < excused_from && !ordered(cell)) return cell;
    }
    return 0;
  }

  void remember(Page& page, u32 index, u32 lane) {
    const Cell first = cell_at(page, own_, index), second = cell_at(page, own_ + 1, index);
    const Cell tag = (event_ << kLaneBits) | lane;
    if (touch_.observes && second) plane_of(page, own_ + 1)[index] = 0;
    if (touch_.observes || ordered(first)) {
      plane_of(page, own_)[index] = tag;
    } else if (ordered(second) || touch_.event.use == Use::kWrite || event_of(first).group == event_of(second).group) {
      plane_of(page, own_ + 1)[index] = tag;
    }
  }

  Shadow& shadow_;
  const Touch& touch_;
  const Knowledge& known_;
  const Change* change_;
  Verdict& verdict_;
  const u32 event_, own_, rivals_, scoped_rivals_;
  u32 known_ordered_ = 0;
};

void Shadow::touch(const Touch& touch, const Knowledge& known, const Change* change, Verdict& verdict) {
  latest_ = number(touch.event);
  Visit visit(*this, touch, known, change, verdict);
  if (touch.contiguous) return visit.run(0, touch.size * static_cast<u32>(std::popcount(touch.lanes)));
  const Row& offsets = *touch.offsets;
  for (Mask lanes = touch.lanes; lanes;) {
    const u32 first = first_lane(lanes);
    u32 end = first + 1;
    while (end < kMaxLanes && has_lane(lanes, end) && offsets[end] == u64{offsets[end - 1]} + touch.size) ++end;
    visit.run(first, (end - first) * touch.size);
    lanes &= ~low_lanes(end);
  }
}

// This leaves room for the accesses that a filter has listed.
bool Shadow::is_full() const { return events_.size() > (std::size_t{1} << (32 - kLaneBits)) - (1 << 16); }

void Shadow::clear() {
  if (events_.size() == 1) return;
  for (auto& [key, page] : pages_) page.present = 0;
  events_.resize(1);
  recent_events_ = {};
}

u32 Shadow::number(const Event& event) {
  u32& recent = recent_events_[event.instruction % recent_events_.size()];
  if (event.time == Event::kPending || events_[recent] != event) {
    recent = static_cast<u32>(events_.size());
    events_.push_back(event);
  }
  return recent;
}

Shadow::Page& Shadow::page_at(u64 address, u32 shift) {
  const u64 key = address / kPageBytes;
  if (!recent_page_ || key != recent_key_) {
    recent_page_ = &pages_.try_emplace(key, Page{shift}).first->second;
    recent_key_ = key;
  }
  Page& page = *recent_page_;
  if (shift < page.shift) {
    for_each(page.present, [&](u32 plane) {
      std::vector<Cell>& cells = page.planes[plane];
      cells.resize(kPageBytes >> shift);
      for (std::size_t index = cells.size(); index-- > 0;) cells[index] = cells[index >> (page.shift - shift)];
    });
    page.shift = shift;
  }
  return page;
}

}  // namespace rocke::emulator
