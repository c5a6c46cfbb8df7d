#include "emulator/observers/foresight.hpp"

#include <algorithm>

namespace rocke::emulator {

constexpr u64 kSavedBytes = 4096;

void Foresight::add(Word word, const Entry& entry) {
  writes_[word].push_back(entry);
  latest_ = entry.write->sequence;
  ++added_;
}

const Foresight::Entry* Foresight::next_write(Word word, u32 bytes, u64 sequence) const {
  const auto found = writes_.find(word);
  if (found == writes_.end()) return nullptr;
  const std::vector<Entry>& entries = found->second;
  const auto later =
      std::ranges::upper_bound(entries, sequence, {}, [](const Entry& each) { return each.write->sequence; });
  const auto next = std::find_if(later, entries.end(), [&](const Entry& each) { return each.bytes & bytes; });
  return next == entries.end() ? nullptr : &*next;
}

void Foresight::save(const Span& span) {
  const auto save_range = [&](u32 first, u32 last) {
    const u64 end = span.position + last + span.size;
    for (u64 page = (span.position + first) / kSavedBytes; page * kSavedBytes < end; ++page) {
      save_page(*span.allocation, page);
    }
  };
  if (span.greatest - span.least <= kSavedBytes) return save_range(span.least, span.greatest);
  for_each(span.lanes, [&](u32 lane) { save_range((*span.offsets)[lane], (*span.offsets)[lane]); });
}

void Foresight::save_page(const Allocation& allocation, u64 page) {
  if (is_saved_.size() <= allocation.number) is_saved_.resize(allocation.number + 1);
  std::vector<bool>& is_saved = is_saved_[allocation.number];
  if (is_saved.empty()) is_saved.resize(allocation.size / kSavedBytes + 1);
  if (is_saved[page]) return;
  is_saved[page] = true;
  const u64 begin = page * kSavedBytes, end = std::min(begin + kSavedBytes, allocation.size);
  for (u8* memory : {allocation.bytes(), allocation.written_flags()}) {
    if (memory) journal_.push_back({memory + begin, {memory + begin, memory + end}});
  }
}

bool Foresight::rewind() {
  if (added_ == 0 && !lacks_list_) return false;
  // Two views may share a page, and then the first copy is the oldest.
  for (; !journal_.empty(); journal_.pop_back()) std::ranges::copy(journal_.back().bytes, journal_.back().from);
  is_saved_.clear();
  covered_ = latest_;
  if (has_enough()) enough_ *= 8;
  added_ = 0;
  lacks_list_ = false;
  return true;
}

}  // namespace rocke::emulator
