#include "engine/tiles.hpp"

#include <numeric>

#include "engine/refusal.hpp"

namespace rocke {
namespace {

std::vector<Tile> used_tiles(const Kernel& kernel) {
  std::vector<Tile> tiles;
  std::vector<int> by_name(kernel.symbols.size(), -1);
  int phase = 0;
  const auto visit = [&](const Op& op) {
    for (const Symbol operand : kernel.operands(op)) {
      if (by_name[operand] < 0) continue;
      Tile& tile = tiles[by_name[operand]];
      const bool exclusive = tile.op->attrs->is_true("exclusive");
      tile.first_phase = std::min(tile.first_phase, exclusive ? 0 : phase);
      tile.last_phase = std::max(tile.last_phase, exclusive || op.row->has("escapes") ? Tile::kForever : phase);
    }
    if (op.row->handler != Handler::tile) return;
    const Value value = kernel.results(op)[0];
    const auto& lengths = value.type->lengths;
    by_name[value.name] = static_cast<int>(tiles.size());
    tiles.push_back(
        {&op, value, std::reduce(lengths.begin(), lengths.end(), value.type->elem->bits() / 8, std::multiplies{})});
  };
  for (const Op& outer : kernel.body.ops) {
    walk(outer, visit);
    phase += outer.row->has("barrier");
  }
  std::erase_if(tiles, [](const Tile& tile) { return tile.last_phase < 0; });
  return tiles;
}

}  // namespace

std::vector<Block> place_tiles(const Kernel& kernel, const Target& target) {
  const std::vector<Tile> tiles = used_tiles(kernel);
  std::vector<Tile> placed;
  for (Tile tile : tiles) {
    for (const Tile& other : placed) {
      const bool together = other.first_phase <= tile.last_phase && tile.first_phase <= other.last_phase;
      if (together && other.offset < tile.offset + tile.size) {
        tile.offset =
            std::max(tile.offset, (other.offset + other.size + kTileAlignment - 1) / kTileAlignment * kTileAlignment);
      }
    }
    placed.insert(std::ranges::upper_bound(placed, tile.offset, {}, &Tile::offset), tile);
  }

  std::vector<Block> blocks;
  std::size_t total = 0;
  for (const Tile& tile : placed) {
    if (tile.offset >= total) blocks.push_back({{}, tile.offset, 0});
    total = std::max(total, tile.offset + tile.size);
    blocks.back().tiles.push_back(tile);
    blocks.back().size = total - blocks.back().offset;
  }

  if (std::cmp_less_equal(total, target.lds_bytes)) return blocks;
  const auto spell = [&](const Tile& tile) {
    return cat(kernel.name_of(tile.value.name), " (", tile.value.type->name, ", ", tile.size, " bytes)");
  };
  throw refusal("lds_overflow", {{"kernel", kernel.name},
                                 {"bytes", cat(total)},
                                 {"target", cat(target.name)},
                                 {"limit", cat(target.lds_bytes)},
                                 {"tiles", join(tiles, ", ", spell)}});
}

}  // namespace rocke
