"""The loop along K that every GEMM here shares, and the way out for its result."""

import contextlib
from collections.abc import Callable, Iterator, Sequence

from rocke import IRBuilder, Value
from rocke.helpers import tiling as t
from rocke.helpers.tiling.tensors import Position
from rocke.instances.common import split
from rocke.instances.matmul.loaders import Loader, Matrix, Staged
from rocke.instances.matmul.tiles import WAVES, copy_tile

Step = Callable[[Value, t.Fragment, t.Fragment, t.Fragment], t.Fragment]  # new sums from k, A, B and the sums


class Workgroup:
    """Four waves that share tiles of A and B in LDS. Each owns a quarter of C's tile, of the shape of `mma`."""

    def __init__(self, b: IRBuilder, mma: t.TileMma, place: Sequence[Value] | None = None) -> None:
        """`place` is the row and the column of its tile among C's, by default the grid's y and x."""
        self.b = b
        self.mma = mma
        *halves, self.depth = mma.shape
        self.tile = [2 * half for half in halves]
        self.threads = b.kernel.attrs["workgroup_size"] = WAVES * mma.wave_size
        wave = split(b, b.div(b.thread_id_x(), b.const_i32(mma.wave_size)), 2)
        # Along M and along N: where the tile starts in C, and where this wave's quarter starts in the tile.
        self.corner = list(map(b.mul, place or (b.block_id_y(), b.block_id_x()), map(b.const_i32, self.tile)))
        self.quarter = list(map(b.mul, wave, map(b.const_i32, halves)))

    def multiply(
        self, load_a: Loader, load_b: Loader, begin: Value, end: Value, buffers: int, step: Step | None = None
    ) -> t.Fragment:
        """This wave's sums over K from `begin` to `end`. From `end` on, the loaders must give zeros.

        With two `buffers`, the next tiles are on their way while these are multiplied, and a trip needs one barrier.
        """
        if buffers not in (1, 2):
            raise ValueError(f"buffers is {buffers!r}, but must be 1 or 2")
        b = self.b
        mma = self.mma
        sides = range(2)
        dtypes = (mma.a_dtype, mma.b_dtype)
        loaders = (load_a, load_b)
        layouts = (mma.a_desc, mma.b_desc)
        copies = [copy_tile(self.tile[side], self.depth, dtypes[side], mma.wave_size) for side in sides]
        uses = [(t.reading(layouts[side]), t.writing(copies[side])) for side in sides]
        staged = [
            Staged.for_uses(b, "ab"[side], mma.target, dtypes[side], (self.tile[side], self.depth), uses[side], buffers)
            for side in sides
        ]

        def fetch(k: Value) -> list[t.Fragment]:
            return [loaders[side](b, copies[side], (self.corner[side], k)) for side in sides]

        def stage(fetched: list[t.Fragment], buffer: Position = 0) -> None:
            for side in sides:
                staged[side].store(b, fetched[side], buffer=buffer)

        def accumulate(k: Value, carried: Value, buffer: Position = 0) -> Value:
            a_part, b_part = (staged[side].load(b, layouts[side], (self.quarter[side], 0), buffer) for side in sides)
            sums = t.make_fragment(mma.c_desc, mma.c_dtype, carried)
            return (step(k, a_part, b_part, sums) if step else mma(b, a_part, b_part, sums)).value

        depth = b.const_i32(self.depth)
        zeros = b.zero_vec(mma.c_dtype, mma.c_desc.register_count)
        if buffers == 1:
            loop = b.scf_for_iter(begin, end, depth, [("sums", zeros)])
            with loop as (k, [sums]):
                stage(fetch(k))
                b.sync_lds_only()
                sums = accumulate(k, sums)
                b.sync_lds_only()
                b.scf_yield(sums)
        else:
            stage(fetch(begin))
            b.sync_lds_only()
            loop = b.scf_for_iter(begin, end, depth, [("sums", zeros), ("current", b.const_i32(0))])
            with loop as (k, [sums, current]):
                fetched = fetch(b.add(k, depth))
                other = b.xor(current, b.const_i32(1))
                sums = accumulate(k, sums, current)
                stage(fetched, other)
                b.sync_lds_only()
                b.scf_yield(sums, other)
        return t.make_fragment(mma.c_desc, mma.c_dtype, loop.results[0])

    @contextlib.contextmanager
    def each_element(self, sums: t.Fragment, c: Matrix) -> Iterator[tuple[Value, Value, Value]]:
        """Run a block for the row, the column and the sum of each element that lies within C.

        The sums pass through LDS, so that neighbouring lanes get neighbouring columns whatever the instruction.
        """
        b = self.b
        (height, width) = self.tile
        uses = t.writing(sums.tile_desc), t.by_lanes("read", lambda lane: divmod(lane, width))
        shuffled = Staged.for_uses(b, "c", self.mma.target, sums.dtype, (height, width), uses)
        shuffled.store(b, sums, (self.quarter[0], self.quarter[1]))
        b.sync_lds_only()
        with self._each_place() as (down, across, column):
            row = b.add(self.corner[0], down)
            with b.scf_if(c.holds(b, row, column)):
                yield row, column, shuffled.element(b, down, across)

    @contextlib.contextmanager
    def _each_place(self) -> Iterator[tuple[Value, Value, Value]]:
        """Share the tile among the threads: run a block for a row and a column in it, and that column of C."""
        b = self.b
        (height, width) = self.tile
        if self.threads % width:
            with b.scf_for(b.thread_id_x(), b.const_i32(height * width), b.const_i32(self.threads), "place") as place:
                down, across = split(b, place, width)
                yield down, across, b.add(self.corner[1], across)
        else:  # a thread can keep to one column
            first, across = split(b, b.thread_id_x(), width)
            column = b.add(self.corner[1], across)
            with b.scf_for(first, b.const_i32(height), b.const_i32(self.threads // width), "down") as down:
                yield down, across, column

    def store(self, sums: t.Fragment, c: Matrix) -> None:
        """The plain epilogue."""
        with self.each_element(sums, c) as (row, column, value):
            c.write(self.b, row, column, value)
