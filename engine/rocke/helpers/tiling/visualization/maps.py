"""The data behind the pictures, which needs no matplotlib."""

from collections.abc import Callable

from rocke.helpers.tiling.analysis.coalescing import AddressFunction, addr_fn_from_strides
from rocke.helpers.tiling.arguments import refuse
from rocke.helpers.tiling.edges import classify_transform
from rocke.helpers.tiling.encoding import Coordinates, ForwardMap, Layout, WarpDistributionEncoding, forward_map, total
from rocke.helpers.tiling.tiles import TileDesc


def field_inputs(desc: TileDesc) -> tuple[WarpDistributionEncoding, ForwardMap]:
    return desc.layout, forward_map(desc.layout)


def coop_forward_map(desc: TileDesc, *, n_waves: int, wave_size: int = 64) -> dict[tuple[int, int], Coordinates]:
    """The map over all the threads of a workgroup. Waves beyond the layout's own repeat it."""
    held = forward_map(desc.layout)
    threads = total(desc.layout.thread_digits)
    if n_waves * wave_size < threads:
        raise refuse(f"the tile takes {threads} threads, which {n_waves} waves of {wave_size} do not have")
    slots = ((thread, register) for thread in range(n_waves * wave_size) for register in range(desc.register_count))
    return {(thread, register): held[thread % threads, register] for thread, register in slots}


def lds_inputs(
    store_desc: TileDesc, *, stride: int, pad: int = 0, swizzle: Callable[[int, int], tuple[int, int]] | None = None
) -> tuple[ForwardMap, AddressFunction]:
    """For a (free, K) tile whose free axis is the fastest in LDS. `swizzle` maps coordinates to those in memory."""
    plain = addr_fn_from_strides((1, stride + pad))
    return forward_map(store_desc.layout), plain if swizzle is None else lambda free, k: plain(*swizzle(free, k))


def classify_epilogue(c_native: Layout | TileDesc, c_store_desc: Layout | TileDesc) -> tuple[str, str]:
    """What it takes to store an accumulator in a layout: "direct", "reorder", "cross_lane" or "unknown", and why."""
    old, new = (forward_map(each.layout if isinstance(each, TileDesc) else each) for each in (c_native, c_store_desc))
    if old == new:
        return "direct", "the accumulator already has the store's layout"
    try:
        plan = classify_transform(old, new)
    except ValueError as error:
        return "unknown", str(error)
    return plan.tier, plan.reason
