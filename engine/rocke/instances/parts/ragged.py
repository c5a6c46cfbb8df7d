"""A grid over items of different sizes, such as sequences or experts, whose rows are packed one after another."""

from collections.abc import Callable
from typing import NamedTuple

from rocke import IRBuilder, Value
from rocke.helpers.elements import add, load

SEARCH_STEPS = 16
MOST_ITEMS = 1 << SEARCH_STEPS
ITEM_COUNT = {"ge": 1, "le": MOST_ITEMS}  # the bounds of a parameter that counts items


def search(b: IRBuilder, count: Value, start_of: Callable[[Value], Value], position: Value) -> Value:
    """The last of `count` items that starts at or before `position`. The starts ascend from 0."""
    bounds = [("low", b.const_i32(0)), ("high", count)]
    loop = b.scf_for_iter(b.const_i32(0), b.const_i32(SEARCH_STEPS), b.const_i32(1), bounds, "halving")
    with loop as (_, [low, high]):
        middle = b.lshr(b.add(low, high), b.const_i32(1))
        has_started = b.cmp_le(start_of(middle), position)
        b.scf_yield(b.select(has_started, middle, low), b.select(has_started, high, middle))
    return loop.results[0]


class Block(NamedTuple):
    """A workgroup's share of the rows."""

    item: Value
    start: Value  # the item's first row among all
    length: Value  # the item's count of rows
    corner: Value  # the workgroup's first row within the item


def block_count(total_rows: int, items: int, rows: int) -> int:
    """Enough workgroups of `rows` rows, however the rows fall into items. The host needs no item's length."""
    return total_rows // rows + items


def extent(b: IRBuilder, starts: Value, item: Value) -> tuple[Value, Value]:
    """An item's start and length, from a table that also has the end of the last."""
    start = load(b, starts, item)
    return start, b.sub(load(b, starts, add(b, item, 1)), start)


def own_block(
    b: IRBuilder, index: Value, count: Value, rows: int, starts: Value, lengths: Value | None = None
) -> Block:
    """The rows of workgroup `index` among `block_count`. A workgroup that has none ends here.

    Without a table of `lengths`, `starts` has one more entry, for the end of the last item.
    """

    def first_block(item: Value) -> Value:
        return b.add(b.div(load(b, starts, item), b.const_i32(rows)), item)

    item = search(b, count, first_block, index)
    start, length = extent(b, starts, item) if lengths is None else (load(b, starts, item), load(b, lengths, item))
    corner = b.mul(b.sub(index, first_block(item)), b.const_i32(rows))
    with b.scf_if(b.cmp_ge(corner, length)):
        b.ret()
    return Block(item, start, length, corner)
