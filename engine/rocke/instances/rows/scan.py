"""The running sum along each row, which includes each element or, if `exclusive`, stops before it.

A workgroup walks its row a tile at a time. Each thread sums its own vector, the team turns those sums into offsets,
and the tile's total is carried to the next. One thread finishes the few elements that fill no vector.
"""

import functools
import itertools

import numpy as np

from rocke import I32, Family, IRBuilder, KernelDef, Value, dtype_to_ir_type
from rocke.data.targets import DEFAULT_TARGETS
from rocke.instances.common import NO_SPILLS, NUMPY_TYPES, Run, counters, destination, source
from rocke.instances.parts.access import Span, full_vector, guarded
from rocke.instances.parts.data import assert_equal, exact, table
from rocke.instances.parts.rows import Row, shapes
from rocke.instances.parts.teams import State, add


def build(arch: str, dtype: str, threads: int, exclusive: bool) -> KernelDef:
    b = IRBuilder("exclusive_scan" if exclusive else "inclusive_scan")
    t = dtype_to_ir_type(dtype)
    lanes = full_vector(dtype)
    x = source(b, "x", t)
    out = destination(b, "out", t)
    row = Row(b, arch, threads, lanes)
    (x, out) = row.of(x, out)
    team = row.team
    read, write = (Span.load, Span.store) if t is I32 else (Span.load_f32, Span.store_f32)
    zero = b.const_i32(0) if t is I32 else b.const_f32(0)
    sum_of = functools.partial(add, b)

    def write_sums(span: Span, values: State, before: Value) -> None:
        sums = list(itertools.accumulate(values[:-1] if exclusive else values, sum_of, initial=before))
        write(span, out, sums[-span.width :])

    width = b.const_i32(lanes)
    vectors = b.div(row.columns, width)
    tiles = b.scf_for_iter(b.const_i32(0), vectors, b.const_i32(threads), [("carry", zero)], "tile")
    with tiles as (tile, (carry,)):
        vector = b.add(tile, team.rank)
        span = Span(b, b.mul(vector, width), lanes)
        inside = b.cmp_lt(vector, vectors)
        loaded = guarded(b, inside, lambda: read(span, x), [zero] * lanes)
        before, total = team.prefix_sum(functools.reduce(sum_of, loaded))
        with b.scf_if(inside):
            write_sums(span, loaded, sum_of(carry, before))
        team.next_trip()
        b.scf_yield(sum_of(carry, total))

    with team.leader():
        first = b.sub(row.columns, b.mod(row.columns, width))
        rest = b.scf_for_iter(first, row.columns, b.const_i32(1), [("sum", tiles.results[0])], "column")
        with rest as (column, (before,)):
            span = Span(b, column, 1)
            values = read(span, x)
            write_sums(span, values, before)
            b.scf_yield(sum_of(before, *values))
    return b.kernel


def check(run: Run, arch: str, dtype: str, threads: int, exclusive: bool) -> None:
    for shape in shapes(arch, threads, full_vector(dtype)):
        # Sums of 64ths are exact in f32, in any order.
        steps = np.round(64 * shape.random("f32"))
        x = steps.astype(np.int32) if dtype == "i32" else (steps / 64).astype(NUMPY_TYPES[dtype])
        out = shape.output(x.dtype)
        shape.launch(run, shape.pad(x), out)
        assert_equal(out, shape.pad(np.cumsum(exact(x), axis=1) - exclusive * exact(x)).astype(x.dtype))


SCAN = Family(
    "scan",
    build,
    archs=DEFAULT_TARGETS,
    configs=table(
        "dtype threads exclusive",
        ("f32", 256, False),
        ("f32", 128, True),
        ("i32", 256, True),
        ("i32", 512, False),
        ("f16", 128, False),
        ("bf16", 256, True),
    ),
    check=check,
    budget={**NO_SPILLS, "vgprs": 48, "lds_bytes": 64, **counters(conflicts=0, coalescing=0.75, occupancy=7)},
)
