#include "emulator/clock.hpp"

#include <algorithm>

namespace rocke::emulator {
namespace {

constexpr u32 kFanOut = 8;

void raise(Times& times, const Times& other) {
  for (u32 wave = 0; wave < kMaxWaves; ++wave) times[wave] = std::max(times[wave], other[wave]);
}

}  // namespace

// Workgroup 0 is at the root, and workgroup n is workgroup (n - 1) / kFanOut of child (n - 1) % kFanOut.
struct History::Node {
  Times times{};
  std::array<Link, kFanOut> children;
  bool operator==(const Node&) const = default;
};

History::History(u32 group, const Times& times) {
  Node node;
  if (group == 0) {
    node.times = times;
  } else {
    node.children[(group - 1) % kFanOut] = History((group - 1) / kFanOut, times).root_;
  }
  root_ = std::make_shared<const Node>(std::move(node));
}

const Times* History::find(u32 group) const {
  const Node* node = root_.get();
  for (; node && group; group = (group - 1) / kFanOut) node = node->children[(group - 1) % kFanOut].get();
  return node ? &node->times : nullptr;
}

History::Link History::joined(const Link& left, const Link& right) {
  if (!left || !right || left == right) return left ? left : right;
  Node node{left->times, {}};
  raise(node.times, right->times);
  for (u32 child = 0; child < kFanOut; ++child) {
    node.children[child] = joined(left->children[child], right->children[child]);
  }
  if (node == *right) return right;
  return node == *left ? left : std::make_shared<const Node>(std::move(node));
}

void Clock::learn(u32 group, const History& history) {
  far.join(history);
  if (const Times* times = history.find(group)) raise(near, *times);
}

void Clock::meet(const Clock& other) {
  raise(near, other.near);
  far.join(other.far);
  released_to_device.join(other.released_to_device);
  seen_in_device.join(other.seen_in_device);
}

History Clock::snapshot(u32 group) const {
  History history(group, near);
  history.join(far);
  return history;
}

}  // namespace rocke::emulator
