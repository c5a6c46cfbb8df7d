#include "emulator/observers/history.hpp"

#include <algorithm>

namespace rocke::emulator {
namespace {

constexpr u32 kDigitBits = 3;
constexpr std::size_t kRemembered = 1 << 12;

using Children = std::array<History, 1 << kDigitBits>;

u32 digit(u32 group, u32 height) { return group >> (height - 1) * kDigitBits & ((1 << kDigitBits) - 1); }

}  // namespace

struct HistoryNode {
  u64 serial;
  u32 height;  // 0 for a leaf
  std::variant<Times, Children> content;
};

const Times* times_of(const History& history, u32 group) {
  const HistoryNode* node = history.get();
  while (node && node->height) node = std::get<Children>(node->content)[digit(group, node->height)].get();
  return node ? &std::get<Times>(node->content) : nullptr;
}

Histories::Histories(u64 groups) {
  while ((groups - 1) >> height_ * kDigitBits) ++height_;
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
