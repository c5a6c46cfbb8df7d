"""Add to each bin the number of keys that equal its index, or the sum of their weights. Other keys are ignored.

A workgroup counts in LDS with atomics, and then adds its bins to the global ones. With several `copies` of the bins,
neighbouring lanes that hold the same key do not queue for one address.
"""

import functools

import numpy as np

from rocke import F32, I32, Family, KernelDef, dtype_to_ir_type
from rocke.data.targets import DEFAULT_TARGETS
from rocke.instances.common import NO_SPILLS, Run, counters, in_place, linear, source
from rocke.instances.parts.access import Span, full_vector, read_tile
from rocke.instances.parts.data import Array, assert_equal, ragged_count, table
from rocke.instances.parts.teams import add, grid_sweep, kernel

BLOCK = 128


def lanes_for(dtype: str, weighted: bool) -> int:
    return full_vector("f32" if weighted else dtype)


def build(arch: str, dtype: str, bins: int, copies: int, weighted: bool) -> KernelDef:
    b = kernel("histogram", BLOCK)
    t, zero = (F32, b.const_f32(0)) if weighted else (I32, b.const_i32(0))
    keys = source(b, "keys", dtype_to_ir_type(dtype))
    out = in_place(b, "out", t)
    weights = source(b, "weights", F32) if weighted else None
    counts = b.smem_alloc(t, [bins * copies], "counts")
    thread = b.thread_id_x()
    stride = b.const_i32(BLOCK)

    with b.scf_for(thread, b.const_i32(bins * copies), stride, "slot") as slot:
        b.smem_store_vN(counts, [slot], zero, 1)
    b.sync_lds_only()

    copy = b.mod(thread, b.const_i32(copies)) if copies > 1 else None
    limit = b.const_i32(bins)
    for span in grid_sweep(b, BLOCK, lanes_for(dtype, weighted)):
        amounts = [b.const_i32(1)] * span.width if weights is None else span.load(weights)
        for narrow, amount in zip(span.load(keys), amounts, strict=True):
            key = narrow if narrow.type is I32 else b.zext(narrow, I32)
            with b.scf_if(b.cmp_ult(key, limit)):
                b.lds_atomic_add(counts, [key if copy is None else linear(b, key, copies, copy)], amount)
    b.sync_lds_only()

    with b.scf_for(thread, limit, stride, "bin") as key:
        parts = [read_tile(b, counts, slot) for slot in Span(b, b.mul(key, b.const_i32(copies)), copies).indices()]
        b.global_atomic_add(out, key, functools.reduce(functools.partial(add, b), parts))
    return b.kernel


def check(run: Run, arch: str, dtype: str, bins: int, copies: int, weighted: bool) -> None:
    grid = 3
    generator = np.random.default_rng(bins)
    count = ragged_count(grid * BLOCK, lanes_for(dtype, weighted))
    keys: Array = generator.integers(-5, bins + 5, count).astype(np.uint8 if dtype == "u8" else np.int32)
    keys[-3:] = 1, 2, bins - 1
    # Sums of eighths are exact in f32, in any order.
    weights = (generator.integers(1, 99, count) / 8).astype(np.float32)
    out = generator.integers(99, size=bins).astype(np.float32 if weighted else np.int32)
    inside = (keys >= 0) & (keys < bins)
    expected = out + np.bincount(keys[inside], weights[inside] if weighted else None, bins)
    arrays = (keys, out, weights) if weighted else (keys, out)
    run(*arrays, count, grid * BLOCK, grid=grid, block=BLOCK)
    assert_equal(out, expected)


HISTOGRAM = Family(
    "histogram",
    build,
    archs=DEFAULT_TARGETS,
    configs=table(
        "dtype bins copies weighted",
        ("i32", 300, 4, False),
        ("i32", 1000, 1, False),
        ("i32", 300, 2, True),
        ("u8", 200, 4, False),
        ("u8", 200, 1, True),
    ),
    check=check,
    budget={**NO_SPILLS, "vgprs": 24, "lds_bytes": 4800, **counters(conflicts=1180, coalescing=0.95, occupancy=6)},
)
