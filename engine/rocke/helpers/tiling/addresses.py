"""Emit the index arithmetic of a layout: a part for the thread, computed once, plus a constant for each register."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, cast

from rocke.core.ir import I32, IRBuilder, Value
from rocke.core.storage import storage_group
from rocke.helpers.elements import as_value, scaled, summed
from rocke.helpers.tiling.access import Access
from rocke.helpers.tiling.arguments import integer, refuse
from rocke.helpers.tiling.encoding import WarpDistributionEncoding, fragment_length, offsets
from rocke.helpers.tiling.row_swizzle import RowSwizzle
from rocke.helpers.tiling.swizzle import xor_swizzle
from rocke.helpers.tiling.tensors import Position


class Address(NamedTuple):
    first: int  # the access's first lane in the fragment's vector
    at: Value  # its index in memory, in storage elements
    inside: Value | None  # whether it lies before every limit; None if it always does


def _thread_terms(b: IRBuilder, layout: WarpDistributionEncoding, thread: Value) -> list[list[Position]]:
    """For each axis, what each digit of the thread adds to the coordinate."""
    if not isinstance(thread, Value) or thread.type is not I32:
        raise refuse(f"thread is {thread!r}, but must be an i32 Value such as b.thread_id_x()", TypeError)
    terms: list[list[Position]] = [[] for _ in layout.shape]
    below = 1
    for digit in reversed(layout.thread_digits):
        if digit.axis is not None:
            shifted = b.div(thread, b.const_i32(below)) if below > 1 else thread
            terms[digit.axis].append(scaled(b, b.mod(shifted, b.const_i32(digit.size)), digit.place))
        below *= digit.size
    return terms


def emit_tensor_coordinates(
    b: IRBuilder, encoding: WarpDistributionEncoding, thread: Value, register_index: int
) -> tuple[Value, ...]:
    """The coordinates in the tile of the element that this thread holds in this register."""
    if integer("register_index", register_index, 0) >= fragment_length(encoding):
        raise refuse(f"register_index is {register_index}, but the layout has {fragment_length(encoding)} registers")
    steps = offsets(encoding.register_digits, register_index, len(encoding.shape))
    pairs = zip(_thread_terms(b, encoding, thread), steps, strict=True)
    return tuple(as_value(b, summed(b, [*terms, step])) for terms, step in pairs)


def emit_positions(
    b: IRBuilder, encoding: WarpDistributionEncoding, thread: Value, origin: Sequence[Position], every: int = 1
) -> list[tuple[Value, ...]]:
    """`origin` plus the coordinates in registers 0, `every`, 2 * `every` and so on. Equal positions are one Value."""
    starts = [summed(b, [at, *terms]) for at, terms in zip(origin, _thread_terms(b, encoding, thread), strict=True)]
    position = functools.cache(lambda axis, step: as_value(b, summed(b, [starts[axis], step])))
    registers = range(0, fragment_length(encoding), every)
    steps = (offsets(encoding.register_digits, register, len(starts)) for register in registers)
    return [tuple(position(axis, step) for axis, step in enumerate(each)) for each in steps]


def addresses(b: IRBuilder, access: Access, thread: Value) -> Iterator[Address]:
    """Each access of the thread, in register order. Values are shared, so advance it in one region only."""
    window = access.window
    layout = access.tile.layout
    tensor = window.tensor
    leading = window.tensor.rank - len(layout.shape)
    terms = [*([] for _ in range(leading)), *_thread_terms(b, layout, thread)]
    starts = [summed(b, [origin, *parts]) for origin, parts in zip(window.origin, terms, strict=True)]
    elements, words = storage_group(tensor.dtype.name)

    @functools.cache
    def position(axis: int, step: int) -> Value:
        return as_value(b, summed(b, [starts[axis], step]))

    @functools.cache
    def is_before_limit(axis: int, step: int) -> Value:
        return b.cmp_lt(position(axis, step), as_value(b, window.limit(axis)))

    def in_elements(positions: Iterable[Position]) -> Position:
        pairs = zip(positions, tensor.strides, strict=True)
        return summed(b, (scaled(b, at, stride) for at, stride in pairs if at != 0))

    def index(positions: Iterable[Position]) -> Position:
        return in_storage(in_elements(positions))

    def in_storage(flat: Position) -> Position:
        if elements == 1:
            return flat
        return scaled(b, b.div(flat, b.const_i32(elements)) if isinstance(flat, Value) else flat // elements, words)

    swizzle = xor_swizzle if access.swizzle is True else access.swizzle
    base = 0 if swizzle else index(starts)
    by_rows = swizzle and isinstance(swizzle, RowSwizzle) and swizzle.indexer(b, starts[-2], in_elements(starts))
    for register in range(0, access.tile.register_count, access.width):
        steps = (0,) * leading + offsets(layout.register_digits, register, len(layout.shape))
        if by_rows:
            at = in_storage(by_rows(steps[-2], cast(int, in_elements(steps))))
        elif callable(swizzle):
            moved = list(swizzle(b, [position(axis, step) for axis, step in enumerate(steps)]))
            if len(moved) != tensor.rank:
                raise refuse(f"lds_swizzle gave {len(moved)} positions, but the tensor has {tensor.rank} axes")
            at = index(moved)
        else:
            at = summed(b, [base, index(steps)])
        tests = [is_before_limit(axis, steps[axis]) for axis in access.clipped]
        yield Address(register // elements * words, as_value(b, at), functools.reduce(b.land, tests) if tests else None)
