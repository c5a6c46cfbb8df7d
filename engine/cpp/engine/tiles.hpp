// Twin of rocke/core/lowering/tiles.py: tiles share space only where a barrier separates their uses.
#pragma once

#include <limits>

#include "engine/nodes.hpp"

namespace rocke {

struct Tile {
  static constexpr int kForever = std::numeric_limits<int>::max();

  const Op* op;
  Value value;
  std::size_t size;
  int first_phase = kForever, last_phase = -1;
  std::size_t offset = 0;
};

// Tiles that overlap, and so are one array.
struct Block {
  std::vector<Tile> tiles;
  std::size_t offset, size;
};

std::vector<Block> place_tiles(const Kernel& kernel, const Target& target);

}  // namespace rocke
