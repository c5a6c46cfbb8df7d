"""Stage a (free, K) operand through LDS: the whole workgroup loads it, and each wave reads its part back."""

from collections.abc import Sequence

from rocke.core.ir import IRBuilder, Type, Value
from rocke.helpers.tiling.arguments import integer, integers, refuse
from rocke.helpers.tiling.emit import load_fragment, store_fragment
from rocke.helpers.tiling.encoding import forward_map, total
from rocke.helpers.tiling.fragments import Fragment
from rocke.helpers.tiling.tensors import Position, TensorDesc, TensorWindow, make_window
from rocke.helpers.tiling.tiles import TileDesc, make_tile_desc


def _obstacle(tile_free: int, tile_k: int, n_waves: int, vw: int, wave_size: int) -> str | None:
    integers("(tile_free, tile_k, n_waves, vw, wave_size)", (tile_free, tile_k, n_waves, vw, wave_size))
    if tile_free % vw:
        return f"vw = {vw} does not divide tile_free = {tile_free}"
    if wave_size % (across := tile_free // vw):
        return f"the {across} lanes along the free axis do not divide a wave of {wave_size}"
    if tile_k % (deep := wave_size // across * n_waves):
        return f"the {deep} threads along K do not divide tile_k = {tile_k}"
    return None


def cooperative_load_width(tile_free: int, tile_k: int, n_waves: int, *, wave_size: int = 64) -> int | None:
    """The largest `vw` that `cooperative_load_desc` accepts."""
    return next((vw for vw in (8, 4, 2, 1) if not _obstacle(tile_free, tile_k, n_waves, vw, wave_size)), None)


def cooperative_load_desc(tile_free: int, tile_k: int, n_waves: int, *, vw: int, wave_size: int = 64) -> TileDesc:
    """A (free, K) tile for the whole workgroup, in which each lane holds runs of `vw` along the free axis."""
    if obstacle := _obstacle(tile_free, tile_k, n_waves, vw, wave_size):
        raise refuse(f"{obstacle}; cooperative_load_width finds a vw that fits, if there is one")
    lanes = (tile_free // vw, wave_size * vw // tile_free)
    return make_tile_desc(
        shape=(tile_free, tile_k),
        thread_tile=(vw, 1),
        thread_dist=lanes,
        thread_order=[axis for axis in (1, 0) if lanes[axis] > 1],
        wave_dist=(1, n_waves),
        block_repeat=(1, tile_k // (lanes[1] * n_waves)),
        wave_size=wave_size,
    )


def lds_tile_desc(coop_desc: TileDesc, dtype: Type, *, buffers: int, n_waves: int, wave_size: int = 64) -> TensorDesc:
    """Room for `buffers` such tiles side by side, the free axis fastest. Buffer j starts at free position j * free."""
    needed = total(coop_desc.layout.thread_digits)
    if integer("n_waves", n_waves) * integer("wave_size", wave_size) < needed:
        raise refuse(f"the tile takes {needed} threads, so {n_waves} waves of {wave_size} would leave part of it unset")
    free, depth = coop_desc.shape
    row = integer("buffers", buffers) * free
    return TensorDesc((row, depth), (1, row), dtype)


def _reach(tile: TileDesc, threads: int) -> tuple[int, ...]:
    """The extents of what the first `threads` threads hold."""
    if threads >= total(tile.layout.thread_digits):
        return tile.shape
    held = [element for (thread, _), element in forward_map(tile.layout).items() if thread < threads]
    return tuple(max(coordinates) + 1 for coordinates in zip(*held, strict=True))


def _window(tensor: TensorDesc, origin: Sequence[Position], tile: TileDesc, n_lanes: int) -> TensorWindow:
    reach = _reach(tile, integer("n_lanes", n_lanes))
    lengths, _ = tensor.known("LDS")
    if any(extent > length for extent, length in zip(reach[::-1], lengths[::-1], strict=False)):
        raise refuse(f"{n_lanes} threads cover {reach} of the tile, but LDS holds {tensor.lengths} and is not clipped")
    return make_window(tensor, origin)


def lds_store(
    b: IRBuilder,
    ptr: Value,
    lds_tensor_desc: TensorDesc,
    origin: Sequence[Position],
    fragment: Fragment,
    thread: Value,
    *,
    n_lanes: int,
) -> None:
    """`store_fragment` for a tile that must fit the tensor. It emits no barrier."""
    store_fragment(b, ptr, _window(lds_tensor_desc, origin, fragment.tile_desc, n_lanes), fragment, thread)


def lds_read(
    b: IRBuilder,
    ptr: Value,
    lds_tensor_desc: TensorDesc,
    origin: Sequence[Position],
    tile_desc: TileDesc,
    thread: Value,
    *,
    n_lanes: int,
) -> Fragment:
    """`load_fragment` for a tile that must fit the tensor. It emits no barrier."""
    return load_fragment(b, ptr, _window(lds_tensor_desc, origin, tile_desc, n_lanes), tile_desc, thread)
