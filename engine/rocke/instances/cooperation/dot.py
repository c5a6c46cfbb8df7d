"""The dot product of two long arrays in one launch, with the same rounding on every run.

Each workgroup stores its partial sum and takes a ticket. The one with the last ticket adds up the partial sums, and
clears the counter for the next launch. Either the atomic itself releases and acquires, or fences around it do.
"""

import numpy as np

from rocke import F32, I32, Family, IRBuilder, KernelDef, Value, dtype_to_ir_type
from rocke.data.targets import DEFAULT_TARGETS
from rocke.instances.common import NO_SPILLS, NUMPY_TYPES, Run, counters, destination, shared, size, source, unwritten
from rocke.instances.parts.access import Span, full_vector, load
from rocke.instances.parts.data import assert_equal, ragged_count
from rocke.instances.parts.teams import State, Team, grid_sweep, kernel

BLOCK = 128


def build(arch: str, dtype: str, ordered_by: str) -> KernelDef:
    b = kernel("dot", BLOCK)
    t = dtype_to_ir_type(dtype)
    team = Team(b, arch, BLOCK)
    zero = b.const_i32(0)
    x = source(b, "x", t)
    y = source(b, "y", t)
    out = destination(b, "out", F32)
    partials = shared(b, "partials", F32)
    counter = shared(b, "counter", I32)
    workgroups = size(b, "workgroups")

    def multiply_add(span: Span, total: Value) -> State:
        for left, right in zip(span.load_f32(x), span.load_f32(y), strict=True):
            total = b.fma(left, right, total)
        return [total]

    own = grid_sweep(b, BLOCK, full_vector(dtype)).fold(multiply_add, b.const_f32(0))
    partial = team.reduce(IRBuilder.fadd, *own)

    def take_ticket() -> Value:
        b.store(partial, partials, b.block_id_x())
        if ordered_by == "atomic":
            return b.global_atomic_add(counter, zero, b.const_i32(1), ordering="acq_rel")
        b.fence(ordering="release")
        ticket = b.global_atomic_add(counter, zero, b.const_i32(1))
        b.fence(ordering="acquire")
        return ticket

    with b.scf_if(b.cmp_eq(team.broadcast(take_ticket), b.sub(workgroups, b.const_i32(1)))):
        loop = b.scf_for_iter(team.rank, workgroups, b.const_i32(BLOCK), [("total", b.const_f32(0))], "workgroup")
        with loop as (workgroup, (total,)):
            b.scf_yield(b.fadd(total, load(b, partials, workgroup)))
        result = team.reduce(IRBuilder.fadd, loop.results[0])
        with team.leader():
            b.store(result, out)
            b.global_flag_store(counter, zero, zero, ordering="monotonic")
    return b.kernel


def check(run: Run, arch: str, dtype: str, ordered_by: str) -> None:
    counter = np.zeros(1, np.int32)
    lanes = full_vector(dtype)
    # Several trips through the arrays; then several through the partial sums.
    for grid, count in ((3, ragged_count(3 * BLOCK, lanes)), (BLOCK + 5, (BLOCK + 5) * BLOCK * lanes - 1)):
        # Sums of 16ths are exact in f32, in any order.
        x, y = (np.random.default_rng(seed).integers(-4, 5, count, np.int8) for seed in (1, 2))
        arrays = [(each / np.float32(4)).astype(NUMPY_TYPES[dtype]) for each in (x, y)]
        out = unwritten("f32", 1)
        run(*arrays, out, unwritten("f32", grid), counter, grid, count, grid * BLOCK, grid=grid, block=BLOCK)
        assert_equal(out, np.sum(x * y, keepdims=True) / 16)


DOT = Family(
    "dot",
    build,
    archs=DEFAULT_TARGETS,
    configs=[{"dtype": dtype, "ordered_by": by} for dtype in ("f32", "f16", "bf16") for by in ("fences", "atomic")],
    check=check,
    budget={**NO_SPILLS, "vgprs": 32, "lds_bytes": 20, **counters(conflicts=0, coalescing=0.95, occupancy=8)},
)
