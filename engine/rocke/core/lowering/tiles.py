"""Place a kernel's LDS tiles. Tiles share space only where a barrier separates all uses of one from the other's."""

import math
from dataclasses import dataclass
from typing import cast

from rocke.core.nodes import KernelDef, Op, Region
from rocke.core.refusal import refusal
from rocke.core.types import SmemType, type_bytes
from rocke.data.limits import TILE_ALIGNMENT
from rocke.data.ops import OPS
from rocke.data.targets import TARGETS

FOREVER = 1 << 62


@dataclass(eq=False)
class Tile:
    op: Op
    size: int
    # Phases are the stretches between the barriers that every wave passes exactly once: those at the top level.
    first_phase: int = FOREVER
    last_phase: int = -1
    offset: int = 0


@dataclass
class Block:
    """Tiles that overlap, and so are one array. Keeping the others apart lets the emulator see an overrun."""

    tiles: list[Tile]
    offset: int
    size: int


def _used_tiles(kernel: KernelDef) -> list[Tile]:
    tiles: list[Tile] = []
    by_name: dict[str, Tile] = {}
    phase = 0
    for outer in kernel.body.ops:
        for op in Region("", [outer]).walk():
            for tile in filter(None, (by_name.get(operand.name) for operand in op.operands)):
                exclusive = tile.op.attrs.get("exclusive")
                tile.first_phase = min(tile.first_phase, 0 if exclusive else phase)
                tile.last_phase = max(
                    tile.last_phase, FOREVER if exclusive or "escapes" in OPS[op.name].traits else phase
                )
            if OPS[op.name].handler == "tile":
                t = cast(SmemType, op.result.type)
                tiles.append(Tile(op, math.prod(t.shape) * type_bytes(t.elem)))
                by_name[op.result.name] = tiles[-1]
        phase += "barrier" in OPS[outer.name].traits
    return [tile for tile in tiles if tile.last_phase >= 0]


def place_tiles(kernel: KernelDef, target: str) -> list[Block]:
    tiles = _used_tiles(kernel)
    placed: list[Tile] = []
    for tile in tiles:
        for other in placed:
            together = other.first_phase <= tile.last_phase and tile.first_phase <= other.last_phase
            if together and other.offset < tile.offset + tile.size:
                tile.offset = max(tile.offset, -(-(other.offset + other.size) // TILE_ALIGNMENT) * TILE_ALIGNMENT)
        placed.append(tile)
        placed.sort(key=lambda each: each.offset)

    blocks: list[Block] = []
    for tile in placed:
        if not blocks or tile.offset >= blocks[-1].offset + blocks[-1].size:
            blocks.append(Block([], tile.offset, 0))
        blocks[-1].tiles.append(tile)
        blocks[-1].size = max(blocks[-1].size, tile.offset + tile.size - blocks[-1].offset)

    total = blocks[-1].offset + blocks[-1].size if blocks else 0
    limit = TARGETS[target].lds_bytes
    if total > limit:
        listed = ", ".join(f"{tile.op.result.name} ({tile.op.result.type.name}, {tile.size} bytes)" for tile in tiles)
        raise refusal("lds_overflow", kernel=kernel.name, bytes=total, target=target, limit=limit, tiles=listed)
    return blocks
