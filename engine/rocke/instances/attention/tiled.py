"""What the attention kernels over packed sequences share: two products on the matrix cores, and a running softmax.

As in `flash`, each wave keeps 16 rows in registers, tiles of 32 other rows stream through LDS, and both products are
made transposed. So a lane serves one resident row throughout, and the first result feeds the second product in place.
"""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from rocke import F32, I64, IRBuilder, Value, dtype_to_ir_type, lane_count
from rocke.helpers import tiling as t
from rocke.helpers import tree_reduce
from rocke.helpers.activations import LN2, LOG2E
from rocke.helpers.attention import softmax_share, softmax_shift
from rocke.helpers.elements import add, guarded, load_run, pointee, store_run, unpack
from rocke.helpers.tiling.registers import join, lanes_of
from rocke.instances.attention.flash import KEYS, QUERIES, as_operand, layout_of_values, over_a_query
from rocke.instances.common import linear, specs, split
from rocke.instances.matmul.loaders import Staged, gathering, run_length
from rocke.instances.matmul.tiles import RUNS_SIDE_BY_SIDE, deepest, instructions

RESIDENT, STREAMED = QUERIES, KEYS  # the rows of a wave, and of a tile in LDS
RUN = 8  # elements in one access
DTYPES = ("f16", "fp16", "bf16")
HEAD_SIZES = (32, 64, 128, 256)


def matrix_problem(arch: str, dtype: str) -> str | None:
    if problem := specs.target_problem(arch) or specs.one_of("dtype", dtype, DTYPES):
        return problem
    return specs.unless(bool(instructions(arch, dtype)), f"{arch} has no 16 x 16 matrix instruction for {dtype}")


def heads_problem(query_heads: int, kv_heads: int) -> str | None:
    reason = f"{query_heads} query heads cannot share {kv_heads} heads of K and V evenly"
    return specs.unless(1 <= kv_heads <= query_heads and query_heads % kv_heads == 0, reason)


def times(b: IRBuilder, vector: Value, factor: Value) -> Value:
    return b.vector_mul(vector, b.vector_splat(factor, lane_count(vector.type)))


def read_or_zero(b: IRBuilder, pointer: Value, index: Value, inside: Value, count: int = RUN) -> Value:
    """A run that starts at a multiple of `count`."""
    dtype = pointee(pointer)
    return guarded(
        b, inside, lambda: [load_run(b, pointer, index, dtype, count, is_aligned=True)], [b.zero_vec(dtype, count)]
    )[0]


def _runs_side_by_side(columns: int) -> int:
    return math.gcd(columns // RUN, RUNS_SIDE_BY_SIDE)


def runs_along(columns: int) -> t.LdsUse:
    """The writes of threads that take the runs of `each_run` in turn."""
    return t.by_lanes("write", lambda lane: divmod(lane * RUN, _runs_side_by_side(columns) * RUN), RUN)


class Products:
    """`first` sums over `depth`, for each pair of rows. `second` sums over the streamed rows, for `width` columns."""

    def __init__(self, b: IRBuilder, arch: str, dtype: str, depth: int, width: int, waves: int) -> None:
        self.b = b
        self.dtype = dtype_to_ir_type(dtype)
        self.depth = depth
        self.width = width
        self.first = deepest(arch, (STREAMED, RESIDENT, depth), dtype)
        self.second = deepest(arch, (width, RESIDENT, STREAMED), dtype)
        self.thread = b.thread_id_x()
        self.threads = waves * self.first.wave_size
        self.wave, self.lane = split(b, self.thread, self.first.wave_size)
        self.row = linear(b, self.wave, RESIDENT, b.mod(self.lane, b.const_i32(RESIDENT)))  # in the workgroup

    def resident(self, pointer: Value, first: Value, inside: Value) -> t.Fragment:
        """This lane's row, which starts at element `first`, as an operand of the first product."""

        def read(b: IRBuilder, row: Value, column: Value, count: int) -> Value:
            return load_run(b, pointer, b.add(first, column), self.dtype, count, is_aligned=True)

        def load() -> list[Value]:
            return [gathering(self.dtype, read)(self.b, self.first.b_desc, (0, 0)).value]

        [value] = guarded(self.b, inside, load, [self.b.zero_vec(self.dtype, self.first.b_desc.register_count)])
        return t.make_fragment(self.first.b_desc, self.dtype, value)

    def rows_in_lds(self, name: str, *writes: t.LdsUse) -> Staged:
        """It is filled by `writes`, or else by `put` for `each_run`."""
        uses = t.reading(self.first.a_desc), *(writes or [runs_along(self.depth)])
        return Staged.for_uses(self.b, name, self.first.target, self.dtype, (STREAMED, self.depth), uses)

    def columns_in_lds(self, name: str, *writes: t.LdsUse) -> Staged:
        """It is filled by `writes`, or else by `put_down` for `each_run`."""
        down = t.LdsUse("write", 1, tuple(place[::-1] for place in runs_along(self.width).places))
        uses = t.reading(layout_of_values(self.first, self.second)), *(writes or [down])
        return Staged.for_uses(self.b, name, self.first.target, self.dtype, (self.width, STREAMED), uses)

    @contextlib.contextmanager
    def each_run(self, columns: int) -> Iterator[tuple[Value, Value]]:
        """Share a streamed tile among the threads: run a block for the row and the first column of each run."""
        b = self.b
        runs = STREAMED * columns // RUN
        across = _runs_side_by_side(columns)
        with b.scf_for(self.thread, b.const_i32(runs), b.const_i32(self.threads), "run") as index:
            row, run = split(b, index, across)
            if across < columns // RUN:
                panel, row = split(b, row, STREAMED)
                run = linear(b, panel, across, run)
            yield row, b.mul(run, b.const_i32(RUN))

    def streamed_rows(self, first: Value) -> list[Value]:
        """For each of this lane's `dots`, the number of its streamed row, in a tile that starts at `first`."""
        return [row for row, _ in t.emit_positions(self.b, self.first.c_layout, self.thread, (first, 0))]

    def dots(self, rows: Staged, resident: t.Fragment) -> list[Value]:
        """This lane's share of the dot products of its resident row with the streamed ones."""
        b, mma = self.b, self.first
        zeros = t.make_fragment(mma.c_desc, F32, b.zero_vec(F32, mma.c_desc.register_count))
        return unpack(b, mma(b, rows.load(b, mma.a_desc), resident, zeros).value)

    def no_sums(self) -> Value:
        return self.b.zero_vec(F32, self.second.c_desc.register_count)

    def accumulate(self, sums: Value, weights: Sequence[Value], columns: Staged) -> Value:
        """`sums` plus the streamed rows, each times its weight. The weights are laid out as `dots` are."""
        b, mma = self.b, self.second
        layout, operand = as_operand(b, b.vec_cast_f32_to(join(b, weights), self.dtype), self.first, mma)
        return mma(b, columns.load(b, layout), operand, t.make_fragment(mma.c_desc, F32, sums)).value

    def over_the_row(self, value: Value, combine: Callable[[Value, Value], Value]) -> Value:
        return over_a_query(self.b, value, combine, self.first.wave_size)

    def speaks_for_row(self) -> Value:
        return self.b.cmp_lt(self.lane, self.b.const_i32(RESIDENT))

    def runs_of_sums(self, first: Value) -> Iterator[tuple[int, int, Value]]:
        """For each run of this lane's sums: its first register, its length, and its index in a row at `first`."""
        length = run_length(self.second.c_desc, 0, self.dtype)
        starts = t.emit_positions(self.b, self.second.c_layout, self.thread, (first, 0), every=length)
        return ((number * length, length, index) for number, (index, _) in enumerate(starts))

    def store(self, pointer: Value, first: Value, sums: Value) -> None:
        """Write this lane's share of its row of sums, which starts at element `first`."""
        b = self.b
        dtype = pointee(pointer)
        vector = sums if dtype is F32 else b.vec_cast_f32_to(sums, dtype)
        for register, length, index in self.runs_of_sums(first):
            store_run(b, pointer, index, lanes_of(b, vector, register, length), is_aligned=True)


class Softmax(NamedTuple):
    """With weights exp2(score - largest), the sum of a row's weights, and this lane's share of its weighted values."""

    largest: Value
    total: Value
    sums: Value

    def with_sink(self, b: IRBuilder, logit: Value) -> "Softmax":
        """With one more key, whose value is zero. A logit of -inf changes nothing."""
        score = b.fmul(logit, b.const_f32(LOG2E))
        largest = b.fmax(self.largest, score)
        shift = softmax_shift(b, largest)
        fade, weight = b.exp2(b.fsub(self.largest, shift)), b.exp2(b.fsub(score, shift))
        return Softmax(largest, b.fma(self.total, fade, weight), times(b, self.sums, fade))

    def output(self, b: IRBuilder, scale: Value | None = None) -> Value:
        share = softmax_share(b, self.total)
        return times(b, self.sums, share if scale is None else b.fmul(share, scale))

    def log_sum_exp(self, b: IRBuilder) -> Value:
        return b.fmul(b.fadd(self.largest, b.log2(self.total)), b.const_f32(LN2))


Stage = Callable[[Value], None]  # fills K and the transpose of V, from the first key of the tile on
Score = Callable[[Value, Value], tuple[Value, Value]]  # from a key and its dot product: the logit, and if it is seen


def attend(
    tiles: Products,
    query: t.Fragment,
    keys: Staged,
    values: Staged,
    begin: Value,
    end: Value,
    stage: Stage,
    score: Score,
) -> Softmax:
    """The softmax over the keys from `begin` to `end`. Past `end`, `stage` must give zeros and `score` see nothing."""
    b = tiles.b
    unseen, to_base_2 = b.const_f32(-math.inf), b.const_f32(LOG2E)
    state = [("largest", unseen), ("total", b.const_f32(0)), ("sums", tiles.no_sums())]
    loop = b.scf_for_iter(begin, end, b.const_i32(STREAMED), state, "key0")
    with loop as (first, [largest, total, sums]):
        stage(first)
        b.sync_lds_only()
        logits = map(score, tiles.streamed_rows(first), tiles.dots(keys, query))
        scores = [b.select(seen, b.fmul(logit, to_base_2), unseen) for logit, seen in logits]
        raised = b.fmax(largest, tiles.over_the_row(tree_reduce(b, b.fmax, scores), b.fmax))
        shift = softmax_shift(b, raised)
        fade, *weights = (b.exp2_fast(b.fsub(each, shift)) for each in (largest, *scores))
        sums = tiles.accumulate(times(b, sums, fade), weights, values)
        b.sync_lds_only()
        b.scf_yield(raised, b.fma(total, fade, tree_reduce(b, b.fadd, weights)), sums)
    largest, total, sums = loop.results
    return Softmax(largest, tiles.over_the_row(total, b.fadd), sums)


def paged_row(b: IRBuilder, table: Value, first_entry: Value, key: Value, page_size: int) -> Value:
    """The i64 number of a key's row in a cache of pages, whose table has this sequence's from `first_entry` on."""
    page, slot = split(b, key, page_size)
    physical = b.sext(b.global_load_i32(table, add(b, first_entry, page)), I64)
    return b.add(b.mul(physical, b.const_i64(page_size)), b.sext(slot, I64))


def read_paged(b: IRBuilder, cache: Value, row: Value, row_length: int, column: Value, count: int = RUN) -> Value:
    """A run of a row of a cache, which may be of any size."""
    index = b.add(b.mul(row, b.const_i64(row_length)), b.sext(column, I64))
    return b.global_load_vN(cache, index, pointee(cache), count)
