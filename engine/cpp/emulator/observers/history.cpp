#include "emulator/observers/history.hpp"

#include <algorithm>
#include <utility>

namespace rocke::emulator {
namespace {

constexpr u32 kDigitBits = 3;
constexpr std::size_t kRemembered = 1 << 12;

using Children = std::array<History, 1 << kDigitBits>;

u32 digit(u32 group, u32 height) { return (group >> ((height - 1) * kDigitBits)) & ((1 << kDigitBits) - 1); }

}  // namespace

struct HistoryNode {
  u64 serial;
  u32 height;  // 0 for a leaf
  std::variant<Times, Children> content;
};

struct UnjoinedNode {
  static constexpr u32 kDeepest = 2048;  // both joining and freeing recurse

  History history;
  Unjoined left, right;
  u32 depth = 0;
};

const Times* times_of(const History& history, u32 group) {
  const HistoryNode* node = history.get();
  while (node && node->height) node = std::get<Children>(node->content)[digit(group, node->height)].get();
  return node ? &std::get<Times>(node->content) : nullptr;
}

Histories::Histories(u64 groups) {
  while ((groups - 1) >> (height_ * kDigitBits)) ++height_;
}

History Histories::of_one(u32 group, const Times& times) {
  History history = std::make_shared<const HistoryNode>(HistoryNode{++made_, 0, times});
  for (u32 height = 1; height <= height_; ++height) {
    Children children;
    children[digit(group, height)] = std::move(history);
    history = std::make_shared<const HistoryNode>(HistoryNode{++made_, height, std::move(children)});
  }
  return history;
}

void Histories::add(Unjoined& all, const History& history) {
  if (!history || (all && all->history == history)) return;
  if (all && all->depth >= UnjoinedNode::kDeepest) joined(all);
  all = std::make_shared<UnjoinedNode>(UnjoinedNode{history, all, nullptr, all ? all->depth + 1 : 0});
}

void Histories::add(Unjoined& all, const Unjoined& more) {
  if (!more || more == all) return;
  if (!all) return void(all = more);
  all = std::make_shared<UnjoinedNode>(UnjoinedNode{nullptr, all, more, std::max(all->depth, more->depth) + 1});
  if (all->depth >= UnjoinedNode::kDeepest) joined(all);
}

History Histories::joined(const Unjoined& all) {
  if (!all) return nullptr;
  if (all->left) join(all->history, joined(std::exchange(all->left, nullptr)));
  if (all->right) join(all->history, joined(std::exchange(all->right, nullptr)));
  all->depth = 0;
  return all->history;
}

History Histories::joined(const History& left, const History& right) {
  if (!left || !right || left == right) return left ? left : right;
  if (left->serial > right->serial) return joined(right, left);
  if (left->height == 0) return merged(left, right);
  remembered_.resize(kRemembered);
  Remembered& slot = remembered_[(left->serial * 0x9E3779B1 + right->serial) % kRemembered];
  if (slot.older != left->serial || slot.newer != right->serial) {
    History result = merged(left, right);
    slot = {left->serial, right->serial, std::move(result)};
  }
  return slot.result;
}

History Histories::merged(const History& older, const History& newer) {
  HistoryNode node{0, older->height, Times{}};
  if (node.height == 0) {
    std::ranges::transform(std::get<Times>(older->content), std::get<Times>(newer->content),
                           std::get<Times>(node.content).begin(), std::ranges::max);
  } else {
    std::ranges::transform(std::get<Children>(older->content), std::get<Children>(newer->content),
                           node.content.emplace<Children>().begin(),
                           [&](const History& one, const History& other) { return joined(one, other); });
  }
  if (node.content == older->content) return older;
  if (node.content == newer->content) return newer;
  node.serial = ++made_;
  return std::make_shared<const HistoryNode>(std::move(node));
}

}  // namespace rocke::emulator
