#include "emulator/races.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace rocke::emulator {
namespace {

constexpr u32 kPageBytes = 4096;
constexpr u32 kWidestCell = 16;
constexpr u32 kLaneBits = 6;
constexpr std::size_t kMostListed = 1024;

// Each use has two planes of cells, so these masks have two bits for each.
constexpr u32 planes_of(Use use) { return 3u << 2 * static_cast<u32>(use); }
constexpr u32 kReads = planes_of(Use::kRead), kWrites = planes_of(Use::kWrite);
constexpr u32 kAtomicReads = planes_of(Use::kAtomicRead), kAtomicWrites = planes_of(Use::kAtomicWrite);
constexpr std::array<u32, 4> kRivals = {kWrites | kAtomicWrites, kReads | kWrites | kAtomicReads | kAtomicWrites,
                                        kWrites, kReads | kWrites};
constexpr u32 kFirstWrite = 2, kSecondWrite = 3;

}  // namespace

// One access on its way through the cells.
class Shadow::Visit {
 public:
  Visit(Shadow& shadow, const Access& access, const Clock& clock, const Change* change)
      : shadow_(shadow),
        access_(access),
        clock_(clock),
        change_(change),
        event_(shadow.latest_),
        own_(2 * static_cast<u32>(access.use)),
        rivals_(kRivals[static_cast<u32>(access.use)]) {}

  // The bytes of `lane` and, if there are more, of the lanes after it.
  std::optional<Conflict> run(u32 lane, u32 bytes) {
    const u64 start = access_.base + (*access_.offsets)[lane];
    const u32 shift = static_cast<u32>(std::countr_zero(start | access_.size | kWidestCell));
    for (u32 done = 0; done < bytes;) {
      Page& page = shadow_.page_at(start + done, shift);
      const u32 within = (start + done) % kPageBytes, length = std::min(bytes - done, kPageBytes - within);
      const u32 first = within >> page.shift, count = length >> page.shift;
      if (all_ordered(page, first, count)) {
        take_over(page, first, count, lane, done);
      } else {
        for (u32 step = 0; step < count; ++step) {
          const u32 at = done + (step << page.shift);
          const u32 cell_lane = bytes == access_.size ? lane : lane + at / access_.size;
          if (const Cell rival = visit(page, first + step, cell_lane, start + at)) {
            return Conflict{cell_lane, start + at, event_of(rival), rival % kMaxLanes};
          }
        }
      }
      done += length;
    }
    return {};
  }

 private:
  const Event& event_of(Cell cell) const { return shadow_.events_[cell >> kLaneBits]; }
  static Cell cell_at(const Page& page, u32 plane, u32 index) {
    return page.present >> plane & 1 ? page.planes[plane][index] : 0;
  }

  static Cell* plane_of(Page& page, u32 plane) {
    if (!(page.present >> plane & 1)) page.planes[plane].assign(kPageBytes >> page.shift, 0);
    page.present |= 1u << plane;
    return page.planes[plane].data();
  }

  bool ordered(Cell cell) {
    const u32 number = cell >> kLaneBits;
    if (number == 0 || number == known_ordered_ || number == event_) return true;
    const Event& other = event_of(cell);
    const Times* times = other.group == access_.event.group ? &clock_.near : clock_.far.find(other.group);
    const bool before = times && other.time <= (*times)[other.wave];
    if (before) known_ordered_ = number;
    return before;
  }

  bool all_ordered(const Page& page, u32 first, u32 count) {
    for (u32 planes = page.present & (rivals_ | 3u << own_); planes; planes &= planes - 1) {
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
    const u32 tag = event_ << kLaneBits | lane, size = access_.size, shift = page.shift;
    if (std::has_single_bit(size)) {
      const int per_lane = std::countr_zero(size);
      for (u32 index = 0; index < count; ++index) cells[index] = tag + ((done + (index << shift)) >> per_lane);
    } else {
      for (u32 index = 0; index < count; ++index) cells[index] = tag + (done + (index << shift)) / size;
    }
    if (page.present >> (own_ + 1) & 1) std::fill_n(page.planes[own_ + 1].data() + first, count, 0);
  }

  bool leaves_equal(u32 lane, u64 address, u32 bytes) const {
    const u64 offset = address - access_.base;
    const u32 start = static_cast<u32>(offset - (*access_.offsets)[lane]);
    for (u32 byte = 0; byte < bytes; ++byte) {
      const u32 word = change_->rows[change_->words[(start + byte) / 4]][lane];
      if (change_->memory[offset + byte] != static_cast<u8>(word >> (start + byte) % 4 * 8)) return false;
    }
    return true;
  }

  // Returns the cell that this access races with, or 0.
  Cell visit(Page& page, u32 index, u32 lane, u64 address) {
    u32 rivals = page.present & rivals_;
    Cell excused_from = ~0u;
    if (rivals & kWrites) {
      const Cell first = cell_at(page, kFirstWrite, index), second = cell_at(page, kSecondWrite, index);
      const Cell unordered = !ordered(first) ? first : !ordered(second) ? second : 0;
      const bool early =
          unordered && event_of(unordered).time == Event::kPending && access_.event.time != Event::kPending;
      if (unordered && !early && change_ && leaves_equal(lane, address, 1u << page.shift)) {
        rivals &= ~kWrites;
        excused_from = first;  // reads since then have seen this very value
      } else if (access_.use == Use::kRead && second && (ordered(first) || ordered(second))) {
        rivals &= ~kWrites;  // two writes are kept only if they agree, so following either will do
      }
    }
    for (; rivals; rivals &= rivals - 1) {
      const Cell cell = page.planes[first_lane(rivals)][index];
      if (cell < excused_from && !ordered(cell)) return cell;
    }
    const Cell first = cell_at(page, own_, index), second = cell_at(page, own_ + 1, index);
    const Cell tag = event_ << kLaneBits | lane;
    if (ordered(first)) {
      plane_of(page, own_)[index] = tag;
    } else if (ordered(second) || access_.use == Use::kWrite || event_of(first).group == event_of(second).group) {
      plane_of(page, own_ + 1)[index] = tag;
    }
    return 0;
  }

  Shadow& shadow_;
  const Access& access_;
  const Clock& clock_;
  const Change* change_;
  const u32 event_, own_, rivals_;
  u32 known_ordered_ = 0;
};

std::optional<Conflict> Shadow::touch(const Access& access, const Clock& clock, const Change* change) {
  latest_ = number(access.event);
  Visit visit(*this, access, clock, change);
  if (access.contiguous) return visit.run(0, access.size * static_cast<u32>(std::popcount(access.lanes)));
  const Row& offsets = *access.offsets;
  for (Mask lanes = access.lanes; lanes;) {
    const u32 first = first_lane(lanes);
    u32 end = first + 1;
    while (end < kMaxLanes && has_lane(lanes, end) && offsets[end] == u64{offsets[end - 1]} + access.size) ++end;
    if (auto conflict = visit.run(first, (end - first) * access.size)) return conflict;
    lanes &= ~low_lanes(end);
  }
  return {};
}

void Shadow::clear() {
  if (events_.size() == 1) return;
  for (auto& [key, page] : pages_) page.present = 0;
  events_.resize(1);
  recent_events_ = {};
}

u32 Shadow::number(const Event& event) {
  u32& recent = recent_events_[event.instruction % recent_events_.size()];
  if (event.time == Event::kPending || events_[recent] != event) {
    if (events_.size() >> (32 - kLaneBits))
      throw Finding{"too_many_events", {event.instruction, event.group, event.wave}};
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

std::optional<Conflict> Screen::touch(Shadow& shadow, const Access& access, u32 begin, u32 end, const Clock& clock,
                                      const Change* change) {
  const u32 wave = access.event.wave, others = ~(1u << wave);
  const bool writes = access.use == Use::kWrite || access.use == Use::kAtomicWrite;
  const bool is_pending = access.event.time == Event::kPending;
  bool near = is_pending || pending_.meets(begin, end) || count_ == kMostListed;
  for_each(writers_ & others, [&](u32 other) { near |= writes_[other].meets(begin, end); });
  if (writes) for_each(readers_ & others, [&](u32 other) { near |= reads_[other].meets(begin, end); });

  (writes ? writes_ : reads_)[wave].add(begin, end);
  (writes ? writers_ : readers_) |= 1u << wave;
  if (is_pending) pending_.add(begin, end);
  if (!near) {
    if (count_ == listed_.size()) listed_.emplace_back();
    Listed& listed = listed_[count_++];
    listed.access = access;
    listed.offsets = *access.offsets;
    return {};
  }
  // A listed access came near no rival, so it is enough that it follows its own wave and the last barrier.
  for (Listed& listed : std::span(listed_).first(std::exchange(count_, 0))) {
    Clock then;
    then.near = barrier_;
    then.near[listed.access.event.wave] = listed.access.event.time;
    listed.access.offsets = &listed.offsets;
    shadow.touch(listed.access, then, nullptr);
  }
  return shadow.touch(access, clock, change);
}

void Screen::restart(const Times& barrier) {
  barrier_ = barrier;
  for_each(readers_ | writers_, [&](u32 wave) { reads_[wave] = writes_[wave] = {}; });
  readers_ = writers_ = 0;
  pending_ = {};
  count_ = 0;
}

}  // namespace rocke::emulator
