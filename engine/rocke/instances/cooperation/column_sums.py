"""Column sums on gfx1250, with waves that have different jobs.

The last wave is the producer: it fetches tiles by tensor transfers, into two stages of LDS in turn. The others are
consumers, with a thread for each column. A transfer fills what lies past the matrix with zeros, so they need no bounds.

Every wave signals both named barriers in each trip, but waits only at the one that it has joined:

| Barrier | Completes once | Joined by |
|---|---|---|
| full | this trip's tile has landed | the consumers |
| empty | the consumers have finished with the tile before | the producer |
"""

import numpy as np

from rocke import F32, I64, Family, IRBuilder, KernelDef, Value
from rocke.instances.common import (
    NO_SPILLS,
    Run,
    blocks,
    counters,
    destination,
    linear,
    random,
    size,
    source,
    unwritten,
)
from rocke.instances.parts.data import assert_equal, table
from rocke.instances.parts.teams import kernel

WAVE = 32
STAGES = 2
ANY_NAMED = 1  # a wait with any named barrier's number is for the joined one


def arrive(b: IRBuilder, barrier: Value) -> None:
    b.fence(scope="workgroup", ordering="release")
    b.s_barrier_signal_var(barrier, b.const_i32(0))


def wait(b: IRBuilder) -> None:
    b.s_barrier_wait(ANY_NAMED)
    b.fence(scope="workgroup", ordering="acquire")


def build(arch: str, width: int, height: int) -> KernelDef:
    b = kernel("column_sums", width + WAVE)
    x = source(b, "x", F32)
    out = destination(b, "out", F32)
    rows, columns, pitch = size(b, "rows"), size(b, "columns"), size(b, "pitch")
    stages = b.smem_alloc(F32, [STAGES * height, width], "stages")
    full, empty = b.named_barrier(0), b.named_barrier(1)
    zero, one, step = b.const_i32(0), b.const_i32(1), b.const_i32(height)
    thread = b.thread_id_x()
    left = b.mul(b.block_id_x(), b.const_i32(width))
    is_producer = b.cmp_ge(b.readfirstlane(thread), b.const_i32(width))
    is_consumer = b.cmp_lt(b.readfirstlane(thread), b.const_i32(width))

    def fetch(top: Value, stage: Value) -> None:
        with b.scf_if(b.cmp_lt(top, rows)):
            corner = b.global_ptr_add(x, b.mul(linear(b, top, pitch, left), b.const_i32(4)))
            place = b.add(b.smem_addr_of(stages), b.zext(b.mul(stage, b.const_i32(4 * height * width)), I64))
            descriptor = b.tdm_descriptor_2d(
                corner,
                place,
                elem_bytes=4,
                tensor_dim0=b.sub(columns, left),
                tensor_dim1=b.sub(rows, top),
                row_stride=pitch,
                tile_dim0=width,
                tile_dim1=height,
            )
            b.tensor_load_to_lds(*descriptor)

    with b.scf_if(is_producer):
        for barrier in (full, empty):
            b.s_barrier_init(barrier, b.const_i32(width // WAVE + 1))
    b.sync_lds_only()

    with b.scf_if(is_producer):
        b.s_barrier_join(empty)
        fetch(zero, zero)
        with b.scf_for_iter(zero, rows, step, [("filling", zero)], "next") as (top, (stage,)):
            b.s_wait_tensorcnt(0)
            arrive(b, full)
            arrive(b, empty)
            wait(b)
            other = b.xor(stage, one)
            fetch(b.add(top, step), other)
            b.scf_yield(other)

    with b.scf_if(is_consumer):
        b.s_barrier_join(full)
        loop = b.scf_for_iter(zero, rows, step, [("stage", zero), ("total", b.const_f32(0))], "top")
        with loop as (_, (stage, total)):
            arrive(b, full)
            wait(b)
            arrive(b, empty)
            for row in range(height):
                value = b.smem_load_vN_f32(stages, linear(b, stage, height, row), thread, n=1)
                total = b.fadd(total, b.vec_extract(value, 0))
            b.scf_yield(b.xor(stage, one), total)
        column = b.add(left, thread)
        with b.scf_if(b.cmp_lt(column, columns)):
            b.global_store(out, column, loop.results[1], align=4)
    return b.kernel


def check(run: Run, arch: str, width: int, height: int) -> None:
    for rows, columns in ((3 * height + 1, width + 5), (height, width)):
        x = np.rint(9 * random("f32", rows, columns + 3))[:, :columns]
        out = unwritten("f32", columns)
        run(x, out, rows, columns, columns + 3, grid=blocks(columns, width), block=width + WAVE)
        assert_equal(out, x.sum(axis=0))


def refusals(arch: str, flavor: str, **config: int) -> type[Exception] | None:
    return ValueError if flavor in ("llvm20", "llvm22") else None


COLUMN_SUMS = Family(
    "column_sums",
    build,
    archs=["gfx1250"],
    configs=table("width height", (64, 8), (32, 4), (128, 16)),
    check=check,
    budget={**NO_SPILLS, "vgprs": 32, "lds_bytes": 16384, **counters(conflicts=0, coalescing=0.95, occupancy=8)},
    refusals=refusals,
)
