"""Stream-K: a fixed number of workgroups share all the steps along K of all the tiles evenly, so that none idles.

A workgroup's steps may start inside one tile and end inside another. It stores a tile that it makes alone, and adds its
part of a shared one with atomics. So the caller zeroes C, and on a GPU the last bits of a float may vary.
"""

from typing import Any

import numpy as np

from rocke import I32, Family, IRBuilder, KernelDef, Value
from rocke.data.targets import DEFAULT_TARGETS
from rocke.instances.common import NO_SPILLS, Run, counters, in_place, one_text, size, source
from rocke.instances.matmul.loaders import Matrix
from rocke.instances.matmul.main_loop import Workgroup
from rocke.instances.matmul.operands import operand, product, shapes
from rocke.instances.matmul.tiles import Tile, accumulator, common_dtypes, launch_shape, longest_run, quarter
from rocke.instances.parts.data import assert_equal


def divide_up(b: IRBuilder, total: Value, each: Value) -> Value:
    return b.div(b.sub(b.add(total, each), b.const_i32(1)), each)


def build(arch: str, dtype: str, tile: Tile, buffers: int) -> KernelDef:
    mma = quarter(arch, tile, dtype)
    b = IRBuilder("gemm_stream_k")
    x = source(b, "A", mma.a_dtype)
    w = source(b, "B", mma.b_dtype)
    out = in_place(b, "C", mma.c_dtype)
    m = size(b, "M")
    n = size(b, "N")
    k = b.param("K", I32, ge=1, multiple_of=longest_run(mma.a_dtype))
    workgroups = b.param("workgroups", I32, ge=1)
    c = Matrix(out, m, n, n)
    zero = b.const_i32(0)

    depth = b.const_i32(mma.shape[2])
    down = divide_up(b, m, b.const_i32(tile[0]))
    across = divide_up(b, n, b.const_i32(tile[1]))
    steps = divide_up(b, k, depth)
    total = b.mul(b.mul(down, across), steps)
    share = divide_up(b, total, workgroups)
    first = b.mul(b.block_id_x(), share)
    last = b.smin(b.add(first, share), total)
    with b.scf_for(b.div(first, steps), divide_up(b, last, steps), b.const_i32(1), "tile") as index:
        start = b.mul(index, steps)
        begin = b.mul(b.smax(b.sub(first, start), zero), depth)
        end = b.smin(b.mul(b.smin(b.sub(last, start), steps), depth), k)
        group = Workgroup(b, mma, (b.div(index, across), b.mod(index, across)))
        sums = group.multiply(Matrix(x, m, end, k).loader, Matrix(w, n, end, k).loader, begin, end, buffers)
        is_alone = b.land(b.cmp_eq(begin, zero), b.cmp_eq(end, k))
        with group.each_element(sums, c) as (row, column, value), b.scf_if_else(is_alone) as (alone, shared):
            with alone:
                c.write(b, row, column, value)
            with shared:
                b.global_atomic_add(out, c.index(b, row, column), value)
    return b.kernel


def check(run: Run, arch: str, dtype: str, tile: Tile, buffers: int) -> None:
    for (m, n, k), workgroups in zip(shapes(dtype), [5, 7, 23, 1], strict=True):
        a, b = operand(arch, dtype, m, k), operand(arch, dtype, n, k)
        expected = product(a, b, accumulator(dtype).name)
        c = np.zeros_like(expected)
        run(a.memory, b.memory, c, m, n, k, workgroups, **launch_shape(arch, tile, m, n) | {"grid": workgroups})
        assert_equal(c, expected)


def configs(arch: str) -> list[dict[str, Any]]:
    return [
        *({"dtype": dtype, "tile": (32, 32), "buffers": 1} for dtype in common_dtypes(arch)),
        *({"dtype": dtype, "tile": (64, 32), "buffers": 2} for dtype in ("f16", "i8")),
    ]


GEMM_STREAM_K = Family(
    "gemm_stream_k",
    build,
    archs=DEFAULT_TARGETS,
    configs=configs,
    check=check,
    marks=one_text,
    budget={**NO_SPILLS, "vgprs": 112, **counters(conflicts=0, coalescing=0.35, occupancy=3)},
)
