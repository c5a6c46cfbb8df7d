"""Many time steps of a stencil on rings of cells, with a workgroup to a ring and a thread to a cell.

In a step each cell becomes a weighted sum of itself and its neighbours, which it reads from LDS. Steps alternate
between two stages, so one barrier a step is enough. gfx12 can split it: a wave signals that its cells are written,
does what needs no neighbour, and only then waits for the others.
"""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from rocke import F32, I32, Family, IRBuilder, KernelDef, dtype_to_ir_type
from rocke.data.targets import DEFAULT_TARGETS, TARGETS
from rocke.instances.common import NO_SPILLS, Run, counters, in_place, linear, random, size, source
from rocke.instances.parts.access import guarded, load, read_tile
from rocke.instances.parts.data import assert_rounded, exact, table
from rocke.instances.parts.teams import kernel

BLOCK = 256
WORKGROUP_SIGNAL, WORKGROUP_WAIT = 0xFFFFFFFF, 0xFFFF  # the workgroup's barrier is number -1, in 32 bits and in 16


@contextlib.contextmanager
def around_barrier(b: IRBuilder, barrier: str) -> Iterator[None]:
    """Work that may overlap the barrier."""
    if barrier == "split":
        b.fence(scope="workgroup", ordering="release")
        b.s_barrier_signal(WORKGROUP_SIGNAL)
        yield
        b.s_barrier_wait(WORKGROUP_WAIT)
        b.fence(scope="workgroup", ordering="acquire")
    elif barrier == "lds_only":
        yield
        b.sync_lds_only()
    else:
        yield
        b.sync()


def build(arch: str, barrier: str, dtype: str, radius: int) -> KernelDef:
    b = kernel("stencil", BLOCK)
    t = dtype_to_ir_type(dtype)
    distances = range(-radius, radius + 1)
    rings = in_place(b, "rings", t)
    weights = source(b, "weights", F32)
    cells = b.param("cells", I32, ge=radius, le=BLOCK)
    steps = size(b, "steps")
    stages = b.smem_alloc(F32, [2, BLOCK], "stages")
    cell = b.thread_id_x()

    weight = {distance: load(b, weights, b.const_i32(radius + distance)) for distance in distances}
    wrapped = b.add(cell, cells)
    neighbours = {distance: b.mod(b.add(wrapped, b.const_i32(distance)), cells) for distance in distances if distance}
    # Threads beyond the ring still pass every barrier, and compute what nobody reads.
    inside = b.cmp_lt(cell, cells)
    index = linear(b, b.block_id_x(), cells, cell)
    [start] = guarded(b, inside, lambda: [b.cast_to_f32(load(b, rings, index))], [b.const_f32(0)])

    loop = b.scf_for_iter(b.const_i32(0), steps, b.const_i32(1), [("value", start)], "step")
    with loop as (step, (value,)):
        stage = b.mod(step, b.const_i32(2))
        b.smem_store_vN(stages, [stage, cell], value, 1)
        with around_barrier(b, barrier):
            total = b.fmul(weight[0], value)
        for distance, neighbour in neighbours.items():
            total = b.fma(weight[distance], read_tile(b, stages, stage, neighbour), total)
        b.scf_yield(total)
    with b.scf_if(inside):
        b.store(b.cast_f32_to(loop.results[0], t), rings, index)
    return b.kernel


def check(run: Run, arch: str, barrier: str, dtype: str, radius: int) -> None:
    count = 3
    cells = BLOCK - 21
    steps = 5
    rings, weights = random(dtype, count, cells), random("f32", 2 * radius + 1)
    weights /= np.linalg.norm(weights)
    expected = exact(rings)
    for _ in range(steps):
        expected = np.sum(
            [weight * np.roll(expected, radius - at, axis=1) for at, weight in enumerate(weights)], axis=0
        )
    run(rings, weights, cells, steps, grid=count, block=BLOCK)
    assert_rounded(rings, expected)


def configs(arch: str) -> list[dict[str, Any]]:
    split_ones = [("split", "f32", 1), ("split", "f16", 2)] if TARGETS[arch].split_counters else []
    whole_ones = [
        ("sync", "f32", 1),
        ("sync", "bf16", 2),
        ("lds_only", "f32", 2),
        ("lds_only", "f16", 1),
        ("lds_only", "f32", 4),
    ]
    return table("barrier dtype radius", *split_ones, *whole_ones)


STENCIL = Family(
    "stencil",
    build,
    archs=DEFAULT_TARGETS,
    configs=configs,
    check=check,
    budget={**NO_SPILLS, "vgprs": 48, "lds_bytes": 2048, **counters(conflicts=200, coalescing=0.55, occupancy=7)},
)
