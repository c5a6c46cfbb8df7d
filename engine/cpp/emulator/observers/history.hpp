// How far the waves of any number of workgroups are known to have come.
//
// A history is an immutable trie over workgroup numbers, the highest digit first. Workgroups start in some order and
// news spreads, so two histories mostly differ in a few recent subtrees and share the rest. A join keeps that sharing:
// of two equal subtrees it returns the older, and it remembers its latest results. Its cost then follows what is new,
// and not the number of workgroups.
#pragma once

#include <memory>

#include "emulator/machine/rows.hpp"

namespace rocke::emulator {

using Times = std::array<u32, kMaxWaves>;  // of the waves of one workgroup

struct HistoryNode;
using History = std::shared_ptr<const HistoryNode>;  // null if nothing is known

const Times* times_of(const History& history, u32 group);

// Histories that are joined only if someone asks. Most atomic reads are never followed by an acquire.
struct UnjoinedNode;
using Unjoined = std::shared_ptr<UnjoinedNode>;

// Makes the histories of one launch.
class Histories {
 public:
  explicit Histories(u64 groups);

  History of_one(u32 group, const Times& times);
  void join(History& history, const History& other) {
    if (other && other != history) history = joined(history, other);
  }

  void add(Unjoined& all, const History& history);
  void add(Unjoined& all, const Unjoined& more);
  History joined(const Unjoined& all);

 private:
  struct Remembered {
    u64 older = 0, newer = 0;
    History result;
  };

  History joined(const History& left, const History& right);
  History merged(const History& older, const History& newer);

  u32 height_ = 0;
  u64 made_ = 0;
  std::vector<Remembered> remembered_;
};

}  // namespace rocke::emulator
