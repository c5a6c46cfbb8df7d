#include "emulator/observers/shadow.hpp"

#include <algorithm>
#include <numeric>

namespace rocke::emulator {

// The planes that an access races with.
struct Rivals {
  u32 always;
  u32 out_of_scope;  // only if one of the two atomics has too narrow a scope
};

namespace {

constexpr u32 kPageBytes = 4096;
constexpr u32 kWidestCell = 16;
constexpr u32 kLaneBits = 6;  // the low bits of a cell

// A page has two planes of cells for each use, and a set of planes is a mask.
constexpr u32 first_plane_of(Use use) { return 2 * static_cast<u32>(use); }
constexpr u32 two_planes_from(u32 plane) { return 3u << plane; }
constexpr u32 planes_of(Use use) { return two_planes_from(first_plane_of(use)); }
constexpr bool has_plane(u32 planes, u32 plane) { return (planes >> plane) & 1; }

constexpr u32 kWrites = planes_of(Use::kWrite);
constexpr u32 kAtomicWrites = planes_of(Use::kAtomicWrite);
constexpr u32 kReads = planes_of(Use::kRead);
constexpr u32 kAtomicReads = planes_of(Use::kAtomicRead);
constexpr u32 kFirstWrite = first_plane_of(Use::kWrite);
constexpr u32 kSecondWrite = kFirstWrite + 1;

constexpr std::array kRivalsByUse = {
    Rivals{kWrites | kAtomicWrites | kReads | kAtomicReads, 0},  // a write
    Rivals{kWrites | kReads, kAtomicWrites | kAtomicReads},      // an atomic write
    Rivals{kWrites | kAtomicWrites, 0},                          // a read
    Rivals{kWrites, kAtomicWrites},                              // an atomic read
};

Rivals rivals_of(const Touch& touch) {
  Rivals rivals = kRivalsByUse[static_cast<u32>(touch.event.use)];
  if (touch.is_update) rivals.always |= kAtomicWrites;
  return rivals;
}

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
        own_plane_(first_plane_of(touch.event.use)),
        rivals_(rivals_of(touch)) {}

  // The bytes of `lane` and, if there are more, of the lanes after it.
  void run(u32 lane, u32 bytes) {
    const u64 start = touch_.base + (*touch_.offsets)[lane];
    // No cell may be wider than the alignment of this access, or it would cover bytes of two lanes.
    const u32 shift = static_cast<u32>(std::countr_zero(start | touch_.size | kWidestCell));
    for (u32 done = 0; done < bytes;) {
      Page& page = shadow_.page_at(start + done, shift);
      const u32 within = (start + done) % kPageBytes;
      const u32 length = std::min(bytes - done, kPageBytes - within);
      const u32 first = within >> page.shift;
      const u32 count = length >> page.shift;
      verdict_.is_near_reads |= (page.present & (kReads | kAtomicReads)) != 0;
      if (all_ordered(page, first, count)) {
        take_over(page, first, count, lane, done);
      } else {
        for (u32 step = 0; step < count; ++step) {
          const u32 offset = done + (step << page.shift);
          const u32 cell_lane = bytes == touch_.size ? lane : lane + offset / touch_.size;
          check_and_remember(page, first + step, cell_lane, start + offset);
        }
      }
      done += length;
    }
  }

 private:
  const Event& event_of(Cell cell) const { return shadow_.events_[cell >> kLaneBits]; }
  Cell own_cell(u32 lane) const { return (event_ << kLaneBits) | lane; }

  static Cell cell_at(const Page& page, u32 plane, u32 index) {
    return has_plane(page.present, plane) ? page.planes[plane][index] : 0;
  }

  static Cell* plane_of(Page& page, u32 plane) {
    if (!has_plane(page.present, plane)) page.planes[plane].assign(kPageBytes >> page.shift, 0);
    page.present |= 1u << plane;
    return page.planes[plane].data();
  }

  // Whether the cell's access, if it has one, happens before this one.
  bool ordered(Cell cell) {
    const u32 number = cell >> kLaneBits;
    if (number == 0 || number == known_ordered_ || number == event_) return true;
    const bool is_before = known_.follows(event_of(cell), touch_.event.group, shadow_.space_);
    if (is_before) known_ordered_ = number;
    return is_before;
  }

  // Neighbouring cells mostly come from one event, which is then asked about only once.
  bool all_ordered(const Page& page, u32 first, u32 count) {
    const u32 relevant = rivals_.always | rivals_.out_of_scope | two_planes_from(own_plane_);
    for (u32 planes = page.present & relevant; planes; planes &= planes - 1) {
      const Cell* cells = page.planes[std::countr_zero(planes)].data() + first;
      if (!ordered(cells[0])) return false;
      Cell differences = 0;
      for (std::size_t index = 1; index < count; ++index) differences |= cells[index] ^ cells[0];
      const bool has_one_event = (differences >> kLaneBits) == 0;
      if (has_one_event) continue;
      if (!std::all_of(cells, cells + count, [&](Cell cell) { return ordered(cell); })) return false;
    }
    return true;
  }

  // This access follows all that the cells hold, and so takes their place. It has had `done` bytes on earlier pages.
  void take_over(Page& page, u32 first, u32 count, u32 lane, u32 done) {
    Cell* cells = plane_of(page, own_plane_) + first;
    const Cell own = own_cell(lane);
    const u32 size = touch_.size;
    const u32 shift = page.shift;
    const auto offset_of = [&](u32 index) { return done + (index << shift); };
    // The first two cases only spare the division of the third.
    if (size == (1u << shift)) {
      std::iota(cells, cells + count, own + (done >> shift));
    } else if (std::has_single_bit(size)) {
      const int size_shift = std::countr_zero(size);
      for (u32 index = 0; index < count; ++index) cells[index] = own + (offset_of(index) >> size_shift);
    } else {
      for (u32 index = 0; index < count; ++index) cells[index] = own + offset_of(index) / size;
    }
    const u32 second_plane = own_plane_ + 1;
    if (has_plane(page.present, second_plane)) std::fill_n(page.planes[second_plane].data() + first, count, 0);
  }

  void check_and_remember(Page& page, u32 index, u32 lane, u64 address) {
    if (const Cell rival = rival_at(page, index, lane, address)) {
      verdict_.conflicts.push_back({lane, address, 1u << page.shift, event_of(rival), rival % kMaxLanes});
    }
    remember(page, index, lane);
  }

  // Whether memory already holds what this store is about to put into these bytes.
  bool leaves_equal(u32 lane, u64 address, u32 bytes) const {
    const u64 offset = address - touch_.base;
    const u32 start = static_cast<u32>(offset - (*touch_.offsets)[lane]);
    for (u32 byte = 0; byte < bytes; ++byte) {
      const u32 in_value = start + byte;
      const u32 word = change_->rows[change_->words[in_value / 4]][lane];
      const u8 stored = static_cast<u8>(word >> (8 * (in_value % 4)));
      if (change_->memory[offset + byte] != stored) return false;
    }
    return true;
  }

  // The first of the two that does not happen before this access, or 0.
  Cell first_unordered(Cell first, Cell second) {
    if (!ordered(first)) return first;
    return ordered(second) ? 0 : second;
  }

  // Whether this is a plain store of the value that an unordered write has left.
  bool repeats(Cell write, u32 lane, u64 address, u32 bytes) const {
    // On a GPU, a copy that nobody has waited for may not have left its value yet.
    const bool overtakes = event_of(write).time == Event::kPending && touch_.event.time != Event::kPending;
    return !overtakes && change_ && leaves_equal(lane, address, bytes);
  }

  // The cell that this access races with, or 0.
  Cell rival_at(const Page& page, u32 index, u32 lane, u64 address) {
    const Event& own = touch_.event;
    u32 rivals = page.present & rivals_.always;
    Cell excused_from = ~0u;  // a later event has a greater number, and so greater cells
    if (rivals & kWrites) {
      const Cell first = cell_at(page, kFirstWrite, index);
      const Cell second = cell_at(page, kSecondWrite, index);
      const Cell unordered = first_unordered(first, second);
      if (unordered && repeats(unordered, lane, address, 1u << page.shift)) {
        rivals &= ~kWrites;
        excused_from = first;  // reads since then have seen this very value
      } else if (!own.writes() && second && (ordered(first) || ordered(second))) {
        rivals &= ~kWrites;  // two writes are kept only if they agree, so following either will do
      }
    }
    // Writes have the lowest planes, so one of them is named if any races.
    for (u32 planes = rivals | (page.present & rivals_.out_of_scope); planes; planes &= planes - 1) {
      const u32 plane = static_cast<u32>(std::countr_zero(planes));
      const Cell cell = page.planes[plane][index];
      const Event& other = event_of(cell);
      const bool is_out_of_scope = other.group != own.group && (other.is_narrow || own.is_narrow);
      const bool is_rival = has_plane(rivals, plane) || is_out_of_scope;
      if (is_rival && cell < excused_from && !ordered(cell)) return cell;
    }
    return 0;
  }

  // This access replaces one that it follows. If it follows neither, two from different workgroups are worth more.
  void remember(Page& page, u32 index, u32 lane) {
    const u32 second_plane = own_plane_ + 1;
    const Cell first = cell_at(page, own_plane_, index);
    const Cell second = cell_at(page, second_plane, index);
    const Cell own = own_cell(lane);
    if (touch_.observes && second) plane_of(page, second_plane)[index] = 0;
    if (touch_.observes || ordered(first)) {
      plane_of(page, own_plane_)[index] = own;
    } else if (ordered(second) || touch_.event.use == Use::kWrite || event_of(first).group == event_of(second).group) {
      plane_of(page, second_plane)[index] = own;
    }
  }

  Shadow& shadow_;
  const Touch& touch_;
  const Knowledge& known_;
  const Change* change_;
  Verdict& verdict_;
  const u32 event_;
  const u32 own_plane_;  // the first of the two
  const Rivals rivals_;
  u32 known_ordered_ = 0;  // the event for which `ordered` last had to ask
};

void Shadow::touch(const Touch& touch, const Knowledge& known, const Change* change, Verdict& verdict) {
  latest_ = number(touch.event);
  Visit visit(*this, touch, known, change, verdict);
  if (touch.contiguous) return visit.run(0, touch.size * static_cast<u32>(std::popcount(touch.lanes)));
  // Lanes whose bytes follow one another are visited as one run.
  const Row& offsets = *touch.offsets;
  const auto follows = [&](u32 lane) { return offsets[lane] == u64{offsets[lane - 1]} + touch.size; };
  for (Mask lanes = touch.lanes; lanes;) {
    const u32 first = first_lane(lanes);
    u32 end = first + 1;
    while (end < kMaxLanes && has_lane(lanes, end) && follows(end)) ++end;
    visit.run(first, (end - first) * touch.size);
    lanes &= ~low_lanes(end);
  }
}

bool Shadow::is_full() const {
  constexpr std::size_t kMostEvents = std::size_t{1} << (32 - kLaneBits);
  constexpr std::size_t kReserve = 1 << 16;  // for the accesses that a filter has listed
  return events_.size() > kMostEvents - kReserve;
}

void Shadow::clear() {
  if (events_.size() == 1) return;
  for (auto& [key, page] : pages_) page.present = 0;
  events_.resize(1);
  recent_events_ = {};
}

// The turns of a loop share a number until the wave's time moves on. A pending copy needs its own, for `finish`.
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
    // Each cell is split in place, so the last goes first.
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
