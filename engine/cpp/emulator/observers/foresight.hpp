// What one run of a launch tells the next.
//
// A read that races is a fault only if its value is used. When the write comes second, that is no longer known. So the
// write is listed here, the memory is put back, and the launch runs again. It takes the same course, and this time
// the read is tainted as it happens.
#pragma once

#include <set>
#include <unordered_map>

#include "emulator/machine/observer.hpp"
#include "emulator/observers/knowledge.hpp"

namespace rocke::emulator {

// A write that came after a read, with nothing to order the two.
struct LateWrite {
  u64 sequence;  // how many accesses the run had made
  Event event;
  Knowledge known;
};

class Foresight {
 public:
  struct Word {
    u64 address;  // divided by 4
    u32 owner;    // the workgroup plus 1 in LDS, and 0 in global memory
    bool operator==(const Word&) const = default;
  };
  struct Entry {
    std::shared_ptr<const LateWrite> write;
    u32 lane;
    u32 bytes;  // a bit for each byte of the word
  };

  bool is_news(u64 sequence) const { return sequence > covered_; }
  bool expects_writes(u64 sequence) const { return sequence < covered_; }
  void add(Word word, const Entry& entry);
  // A real race is found sooner, and with less memory, if a run that has many of these ends early.
  bool has_enough() const { return added_ >= enough_; }
  // The first write to any of these bytes that comes after the access of this number.
  const Entry* next_write(Word word, u32 bytes, u64 sequence) const;

  // Of the LDS array's accesses, in its filter. This too has the launch run again.
  void require_list(u32 array) {
    listed_arrays_.insert(array);
    lacks_list_ = true;
  }
  bool requires_list(u32 array) const { return listed_arrays_.contains(array); }

  // Saves the pages of global memory that the span is about to change.
  void save(const Span& span);
  // Whether the launch must run again. If so, its memory is as it was at the start, wherever that can matter.
  bool rewind();

 private:
  struct Hash {
    std::size_t operator()(const Word& word) const { return word.address * 0x9E3779B1 + word.owner; }
  };
  struct Saved {
    u8* from;
    std::vector<u8> bytes;
  };

  void save_page(const Allocation& allocation, u64 page);

  std::unordered_map<Word, std::vector<Entry>, Hash> writes_;
  u64 covered_ = 0;  // the last access up to which an earlier run has listed all late writes
  u64 latest_ = 0;
  u64 added_ = 0;
  u64 enough_ = 1 << 16;
  std::set<u32> listed_arrays_;
  bool lacks_list_ = false;
  std::vector<Saved> journal_;
  std::vector<std::vector<bool>> is_saved_;  // by allocation and page
};

}  // namespace rocke::emulator
