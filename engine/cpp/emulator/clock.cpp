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
  // The nodes of one line each hold all that the ones before them do, so joining two of them needs no descent.
  std::shared_ptr<u64> line = {};  // its latest version
  u64 version = 0;

  bool operator==(const Node& other) const { return times == other.times && children == other.children; }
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

History::Link History::joined(const Link& left, const Link& right, bool extends) {
  if (!left || !right || left == right) return left ? left : right;
  if (left->line && left->line == right->line) return left->version > right->version ? left : right;
  Node node{left->times, {}};
  raise(node.times, right->times);
  for (u32 child = 0; child < kFanOut; ++child) {
    node.children[child] = joined(left->children[child], right->children[child], extends);
  }
  if (!extends && node == *right) return right;
  if (node == *left) return left;
  if (extends) {
    node.line = left->line && *left->line == left->version ? left->line : std::make_shared<u64>();
    node.version = ++*node.line;
  }
  return std::make_shared<const Node>(std::move(node));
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
  History history = far;
  history.join(History(group, near));
  return history;
}

}  // namespace rocke::emulator
