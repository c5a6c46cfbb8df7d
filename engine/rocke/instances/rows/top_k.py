"""The k largest values of each row, in order, and their columns. Of equal values the leftmost comes first.

Each thread keeps the k best of its share in registers, sorted. Then the team votes k times on the heads of those
lists, and the winner drops its head. A row must hold at least k values above -inf.
"""

import functools
import math
from collections.abc import Iterator

import numpy as np

from rocke import I32, Family, IRBuilder, KernelDef, Value, dtype_to_ir_type
from rocke.data.targets import DEFAULT_TARGETS
from rocke.instances.common import NO_SPILLS, Run, counters, destination, linear, random, source, unwritten
from rocke.instances.parts.access import Span
from rocke.instances.parts.data import assert_equal, exact, table
from rocke.instances.parts.rows import Row, Threads, shapes
from rocke.instances.parts.teams import State

LANES = 4
NO_COLUMN = -1


def choose(b: IRBuilder, condition: Value, one: State, other: State) -> State:
    return [b.select(condition, *pair) for pair in zip(one, other, strict=True)]


def better(b: IRBuilder, left: State, right: State) -> State:
    """Of two entries, each a value and a column."""
    earlier = b.land(b.fcmp("oeq", left[0], right[0]), b.cmp_lt(left[1], right[1]))
    return choose(b, b.lor(b.fcmp("ogt", left[0], right[0]), earlier), left, right)


def insert(b: IRBuilder, ranking: State, entry: State) -> State:
    """A ranking is its entries, end to end. A thread meets its columns in order, so a tie changes nothing."""
    result: list[Value] = []
    arriving = entry
    for place in range(0, len(ranking), 2):
        holder = ranking[place : place + 2]
        beaten = b.fcmp("ogt", entry[0], holder[0])
        result += choose(b, beaten, arriving, holder)
        if place + 2 < len(ranking):
            arriving = choose(b, beaten, holder, entry)
    return result


def build(arch: str, dtype: str, k: int, threads: Threads) -> KernelDef:
    b = IRBuilder(f"top_{k}")
    t = dtype_to_ir_type(dtype)
    x = source(b, "x", t)
    values = destination(b, "values", t)
    columns = destination(b, "indices", I32)
    row = Row(b, arch, threads, LANES)
    [x] = row.of(x)
    nothing = [b.const_f32(-math.inf), b.const_i32(NO_COLUMN)]

    def step(span: Span, *ranking: Value) -> State:
        entries: Iterator[State] = zip(span.load_f32(x), span.indices(), strict=True)
        start: State = ranking
        return functools.reduce(functools.partial(insert, b), entries, start)

    own = [(f"ranking{at}", value) for at, value in enumerate(row.sweep().fold(step, *nothing * k))]
    with b.scf_for_iter(b.const_i32(0), b.const_i32(k), b.const_i32(1), own, "place") as (place, ranking):
        value, column = row.team.merge(better, ranking[:2])
        with row.team.leader():
            at = linear(b, row.index, k, place)
            b.store(b.cast_f32_to(value, t), values, at)
            b.store(column, columns, at)
        row.team.next_trip()
        b.scf_yield(*choose(b, b.cmp_eq(column, ranking[1]), [*ranking[2:], *nothing], ranking))
    return b.kernel


def check(run: Run, arch: str, dtype: str, k: int, threads: Threads) -> None:
    for shape in shapes(arch, threads, LANES):
        x = shape.random(dtype)
        x[0] = np.round(exact(x[0]))  # ties, within threads and between them
        x[1] -= 4
        if shape.columns > 8 * LANES:  # all the winners in one thread
            x[2, np.add.outer([0, shape.team * LANES], range(LANES))] = 5 + random(dtype, 2, LANES)
        values = unwritten(dtype, shape.rows, k)
        columns = np.full((shape.rows, k), NO_COLUMN, np.int32)
        shape.launch(run, shape.pad(x), values, columns)
        order = np.argsort(-exact(x), axis=1, kind="stable")[:, :k]
        assert_equal(columns, order)
        assert_equal(values, np.take_along_axis(x, order, axis=1))


TOP_K = Family(
    "top_k",
    build,
    archs=DEFAULT_TARGETS,
    configs=table(
        "dtype k threads", ("f32", 4, 128), ("f32", 8, "wave"), ("f16", 2, "wave"), ("f16", 5, 256), ("bf16", 3, 512)
    ),
    check=check,
    budget={**NO_SPILLS, "vgprs": 48, "lds_bytes": 128, **counters(conflicts=0, coalescing=0.65, occupancy=7)},
)
