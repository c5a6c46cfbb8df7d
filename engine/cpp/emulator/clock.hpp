// Happens-before, wave by wave. Each wave counts its own time, and knows how far it has seen every other.
#pragma once

#include "emulator/rows.hpp"

namespace rocke::emulator {

using Times = std::array<u32, kMaxWaves>;  // of the waves of one workgroup

// Times for any number of workgroups. Histories are immutable and share their nodes, so that thousands of
// workgroups passing one counter along cost a few nodes each.
class History {
 public:
  History() = default;
  History(u32 group, const Times& times);

  explicit operator bool() const { return root_ != nullptr; }
  const Times* find(u32 group) const;
  void join(const History& other) {
    if (other.root_ && other.root_ != root_) root_ = joined(root_, other.root_, false);
  }
  // The same, for the one history that many waves add to and then learn. Any two of its states join at once.
  void extend(const History& other) { root_ = joined(root_, other.root_, true); }

 private:
  struct Node;
  using Link = std::shared_ptr<const Node>;
  static Link joined(const Link& left, const Link& right, bool extends);
  Link root_;
};

struct Clock {
  Times near{};  // the wave's own workgroup
  History far;
  // A release fence leaves its history for later atomic writes to publish, and atomic reads gather histories for a
  // later acquire fence. Those of device scope also pass through a barrier, since kernels leave the flag to one thread.
  History released_to_group, released_to_device;
  History seen_in_group, seen_in_device;

  void learn(u32 group, const History& history);
  void meet(const Clock& other);
  History snapshot(u32 group) const;
};

}  // namespace rocke::emulator
