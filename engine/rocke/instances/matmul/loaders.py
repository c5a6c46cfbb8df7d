"""Fetch tiles from global memory, where sizes and strides are known only at run time, and stage them in LDS."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rocke import F32, IRBuilder, Type, Value, lane_count, type_bytes
from rocke.core.storage import elements_to_storage, storage_group
from rocke.helpers import tiling as t
from rocke.helpers.elements import unpack, weighted_sum
from rocke.helpers.tiling.emit import load_or_zero
from rocke.helpers.tiling.fragments import storage_element
from rocke.helpers.tiling.registers import join, lanes_of
from rocke.helpers.tiling.tensors import Position
from rocke.instances.common import linear
from rocke.instances.matmul.tiles import Tile, longest_run
from rocke.instances.parts.access import VECTOR_BYTES, pointee, read_tile

Origin = tuple[Position, Position]
Loader = Callable[[IRBuilder, t.TileDesc, Origin], t.Fragment]
Reader = Callable[[IRBuilder, Value, Value, int], Value]  # so many elements of a row, from a column on


def run_length(tile: t.TileDesc, axis: int, dtype: Type) -> int:
    """How many of a thread's registers one access can move, where memory is contiguous along `axis`."""
    along = [digit.size for digit in tile.layout.register_digits[-1:] if (digit.axis, digit.place) == (axis, 1)]
    return min(math.prod(along), longest_run(dtype))


def gathering(dtype: Type, read: Reader) -> Loader:
    """A loader that reads each of a thread's runs."""

    def load(b: IRBuilder, tile: t.TileDesc, origin: Origin) -> t.Fragment:
        run = run_length(tile, 1, dtype)
        starts = t.emit_positions(b, tile.layout, b.thread_id_x(), origin, every=run)
        return t.make_fragment(tile, dtype, join(b, [read(b, row, column, run) for row, column in starts]))

    return load


def read_run(b: IRBuilder, pointer: Value, index: Value, inside: Value, count: int) -> Value:
    """`count` elements from `index` on, which is a multiple of `count`; or zeros, unless `inside` holds."""
    dtype = pointee(pointer)
    element = storage_element(dtype)
    stored = elements_to_storage(dtype.name, count)
    group, words = storage_group(dtype.name)
    if group > 1:
        index = b.div(index, b.const_i32(group))
    if words > 1:
        index = b.mul(index, b.const_i32(words))
    return load_or_zero(
        b, pointer, index, inside, element, stored, math.gcd(VECTOR_BYTES, stored * type_bytes(element))
    )


@dataclass(frozen=True)
class Matrix:
    """Rows in global memory. To be loaded, `columns`, `stride` and `start` must be multiples of the longest run."""

    pointer: Value
    rows: Value
    columns: Value | None  # None where no tile reaches past the end of a row
    stride: Value
    start: Value | None = None

    def index(self, b: IRBuilder, row: Value, column: Value) -> Value:
        return linear(b, row, self.stride, column if self.start is None else b.add(self.start, column))

    def holds(self, b: IRBuilder, row: Value, column: Value) -> Value:
        inside = b.cmp_lt(row, self.rows)
        return inside if self.columns is None else b.land(inside, b.cmp_lt(column, self.columns))

    def read(self, b: IRBuilder, row: Value, column: Value, count: int) -> Value:
        return read_run(b, self.pointer, self.index(b, row, column), self.holds(b, row, column), count)

    def write(self, b: IRBuilder, row: Value, column: Value, value: Value) -> None:
        """Store one element that the matrix holds. An f32 is rounded to the matrix's dtype."""
        value = b.cast_f32_to(value, pointee(self.pointer)) if value.type is F32 else value
        b.store(value, self.pointer, self.index(b, row, column))

    @property
    def loader(self) -> Loader:
        return gathering(pointee(self.pointer), self.read)


class Staged:
    """A tile in LDS, in one or more buffers. Unless told otherwise, it pads each row by one access."""

    def __init__(
        self,
        b: IRBuilder,
        name: str,
        dtype: Type,
        rows: int,
        columns: int,
        buffers: int = 1,
        padding: int | None = None,
        swizzle: t.RowSwizzle | None = None,
    ) -> None:
        self.pitch = columns + (longest_run(dtype) if padding is None else padding)
        self.swizzle = swizzle or t.RowSwizzle(())
        self.tensor = t.make_tensor_desc((buffers, rows, columns), (rows * self.pitch, self.pitch, 1), dtype)
        element, count = t.lds_allocation(self.tensor, self.swizzle)
        self.memory = b.smem_alloc(element, [count], name)

    @classmethod
    def for_uses(
        cls, b: IRBuilder, name: str, arch: str, dtype: Type, shape: Tile, uses: Sequence[t.LdsUse], buffers: int = 1
    ) -> "Staged":
        """One whose `uses` have no bank conflict on the target.

        It is padded where that is enough, because a swizzle takes a register for each column that a lane starts at.
        """
        swizzle = t.conflict_free_swizzle(arch, dtype, shape, uses)
        if swizzle and (padding := t.conflict_free_padding(arch, dtype, shape, uses, swizzle.vw_elems)):
            return cls(b, name, dtype, *shape, buffers, padding)
        return cls(b, name, dtype, *shape, buffers, 0, swizzle)

    def store(self, b: IRBuilder, fragment: t.Fragment, origin: Origin = (0, 0), buffer: Position = 0) -> None:
        window = t.make_window(self.tensor, (buffer, *origin))
        t.store_fragment(b, self.memory, window, fragment, b.thread_id_x(), lds_swizzle=self.swizzle)

    def load(self, b: IRBuilder, tile: t.TileDesc, origin: Origin = (0, 0), buffer: Position = 0) -> t.Fragment:
        window = t.make_window(self.tensor, (buffer, *origin))
        return t.load_fragment(b, self.memory, window, tile, b.thread_id_x(), lds_swizzle=self.swizzle)

    def put(self, b: IRBuilder, row: Position, column: Position, value: Value) -> None:
        """Write one element, or a vector of them along a row from a multiple of its length."""
        index = self._indexer(b, row, column)
        count = lane_count(value.type)
        run = math.gcd(count, self.pitch, self.swizzle.vw_elems)
        for first in range(0, count, run):
            piece = value if run == count else lanes_of(b, value, first, run)
            b.smem_store_vN(self.memory, [index(0, first)], piece, run, align=run * type_bytes(self.tensor.dtype))

    def put_down(self, b: IRBuilder, row: Value, column: Value, vector: Value) -> None:
        """Write a vector down a column."""
        index = self._indexer(b, row, column)
        for step, value in enumerate(unpack(b, vector)):
            b.smem_store_vN(self.memory, [index(step, step * self.pitch)], value, 1)

    def element(self, b: IRBuilder, row: Value, column: Value) -> Value:
        return read_tile(b, self.memory, self._indexer(b, row, column)(0, 0))

    def elements_down(self, b: IRBuilder, row: Value, column: Value, count: int) -> list[Value]:
        index = self._indexer(b, row, column)
        return [read_tile(b, self.memory, index(step, step * self.pitch)) for step in range(count)]

    def _indexer(self, b: IRBuilder, row: Position, column: Position) -> Callable[[int, int], Value]:
        return self.swizzle.indexer(b, row, weighted_sum(b, [row], [self.pitch], column))
