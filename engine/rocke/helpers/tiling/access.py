"""Plan a tile's accesses to memory: which axes are clipped, how wide each access is, and how well aligned."""

import math
from dataclasses import dataclass

from rocke.core.builder.alignment import proven_divisor
from rocke.core.ir import IRBuilder, PtrType, SmemType, Value, type_bits
from rocke.core.storage import elements_to_storage, is_register_packed, storage_group
from rocke.helpers.elements import VECTOR_BYTES, base_alignment
from rocke.helpers.tiling.arguments import refuse
from rocke.helpers.tiling.fragments import storage_element
from rocke.helpers.tiling.swizzle import Swizzle, kept_together, lds_allocation
from rocke.helpers.tiling.tensors import Position, TensorWindow
from rocke.helpers.tiling.tiles import TileDesc

WIDEST = VECTOR_BYTES


@dataclass(frozen=True)
class Access:
    """One tile's accesses, each of which moves `width` adjacent registers."""

    window: TensorWindow
    tile: TileDesc
    swizzle: Swizzle
    clipped: tuple[int, ...]  # the tensor's axes on which a position may reach the limit
    width: int
    align: int  # bytes

    @property
    def stored_width(self) -> int:
        """`width` in storage elements, which differs for packed words."""
        return elements_to_storage(self.window.tensor.dtype.name, self.width)


def plan_access(
    b: IRBuilder, ptr: Value, window: TensorWindow, tile: TileDesc, swizzle: Swizzle, trusted: bool, *, store: bool
) -> Access:
    """`trusted` is the caller's `packed_runs_aligned`."""
    tensor = window.tensor
    in_lds = isinstance(ptr.type, SmemType)
    _check_ranks(window, tile)
    _check_memory(ptr, window, swizzle)
    swizzle = swizzle if in_lds else False
    clipped = () if in_lds else _clipped_axes(window, tile)
    axis, run = _run(window, tile)
    strides = [stride for other, stride in enumerate(tensor.strides) if other != axis]
    group, _ = storage_group(tensor.dtype.name)
    _check_packing(window, axis, run, strides, trusted, in_lds)

    def divisor(position: Position) -> int:
        return math.lcm(group, proven_divisor(b, position)) if isinstance(position, Value) else position

    start = 0 if axis is None else divisor(window.origin[axis])
    most = 1 if store and not in_lds else _power_of_two_within(8 * WIDEST // type_bits(tensor.dtype))
    width = math.gcd(max(most, group), run, *map(divisor, strides))
    if axis is not None and axis in clipped:  # an access must lie wholly on one side of the limit
        width = math.gcd(width, start, divisor(window.limit(axis)))
    if swizzle:
        width = math.gcd(width, start, _power_of_two_within(kept_together(swizzle, tensor.dtype)))

    # Every access starts at a multiple of this many elements, but for what a user's swizzle does.
    step = 1 if callable(swizzle) else math.gcd(width, start)
    align = math.gcd(step * type_bits(tensor.dtype) // 8, base_alignment(ptr, storage_element(tensor.dtype)))
    return Access(window, tile, swizzle, clipped, width, align)


def _power_of_two_within(limit: int) -> int:
    return 1 << (limit.bit_length() - 1)


def _check_ranks(window: TensorWindow, tile: TileDesc) -> None:
    leading = window.tensor.rank - len(tile.shape)
    if leading < 0:
        raise refuse(f"the tile {tile.shape} has more axes than the tensor {window.tensor.lengths}")
    for axis in range(leading):
        if window.bounds and window.bounds[axis] is not None:
            raise refuse(f"axis {axis} lies outside the tile and is never clipped; make its bound None, and use scf_if")


def _check_memory(ptr: Value, window: TensorWindow, swizzle: Swizzle) -> None:
    if isinstance(ptr.type, SmemType):
        element, count = lds_allocation(window.tensor, swizzle)
        if ptr.type.elem is not element or len(ptr.type.shape) != 1 or ptr.type.shape[0] < count:
            raise refuse(
                f"the LDS buffer is {ptr.type}, but this tensor needs one axis of at least {count} {element}; "
                "take the element type and the count from lds_allocation"
            )
    elif not isinstance(ptr.type, PtrType):
        raise refuse(f"ptr is {ptr.type}, but must be a global pointer or the result of smem_alloc", TypeError)
    elif window.bounds is None and window.tensor.is_known:
        _, strides = window.tensor.known("a span")
        if min(strides) >= 0 and (span := window.tensor.element_span) > 1 << 31:
            fix = "move the pointer with global_ptr_add"
            raise refuse(f"the tensor spans {span} elements, but indices are i32; {fix}")


def _clipped_axes(window: TensorWindow, tile: TileDesc) -> tuple[int, ...]:
    def is_inside(axis: int, extent: int) -> bool:
        origin = window.origin[axis]
        limit = window.limit(axis)
        if isinstance(limit, Value):
            return False
        # As in rocKE, a run-time origin is trusted to lie on the grid of tiles.
        return limit > 0 and limit % extent == 0 if isinstance(origin, Value) else origin + extent <= limit

    axes = enumerate(tile.shape, window.tensor.rank - len(tile.shape))
    return tuple(axis for axis, extent in axes if not is_inside(axis, extent))


def _run(window: TensorWindow, tile: TileDesc) -> tuple[int | None, int]:
    """The tensor's axis along which adjacent registers are adjacent in memory, and for how many that holds."""
    for digit in [digit for digit in tile.layout.register_digits if digit.size > 1][-1:]:
        if digit.axis is not None and digit.place == 1:
            axis = digit.axis + window.tensor.rank - len(tile.shape)
            if window.tensor.strides[axis] == 1:
                return axis, digit.size
    return None, 1


def _check_packing(
    window: TensorWindow, axis: int | None, run: int, strides: list[Position], trusted: bool, in_lds: bool
) -> None:
    dtype = window.tensor.dtype
    if not is_register_packed(dtype.name):
        if trusted:
            raise refuse(f"packed_runs_aligned is for dtypes below 8 bits, not for {dtype}; leave it out")
        return
    group, _ = storage_group(dtype.name)
    rule = f"{dtype} moves as whole words, so"
    if axis is None or run % group:
        fix = f"give the tile's fastest registers a multiple of {group} elements along the axis of stride 1"
        raise refuse(f"{rule} a run of {run} is too short or uneven; {fix}")
    amounts: list[tuple[str, Position]] = [("stride", stride) for stride in strides]
    amounts += [("origin", window.origin[axis]), *([] if in_lds else [("limit", window.limit(axis))])]
    for name, amount in amounts:
        if isinstance(amount, Value) and not trusted:
            fix = "pass packed_runs_aligned=True to promise that it is"
            raise refuse(f"{rule} the run-time {name} on axis {axis} must be a multiple of {group}; {fix}")
        if not isinstance(amount, Value) and amount % group:
            raise refuse(f"{rule} the {name} {amount} must be a multiple of {group}; pad the tensor with zeros")
