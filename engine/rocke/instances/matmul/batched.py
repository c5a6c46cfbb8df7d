"""Many products of one shape in one launch. The grid's z picks the product, and each operand has a batch stride.

A stride of 0 shares an operand, such as a layer's weights, among the whole batch.
"""

from typing import Any

import numpy as np

from rocke import Family, IRBuilder, KernelDef
from rocke.data.targets import DEFAULT_TARGETS
from rocke.instances.common import NO_SPILLS, Run, counters, destination, size, source
from rocke.instances.matmul.loaders import Matrix
from rocke.instances.matmul.main_loop import Workgroup
from rocke.instances.matmul.operands import operand, output_like, product, shapes, spread
from rocke.instances.matmul.tiles import Tile, accumulator, common_dtypes, launch_shape, longest_run, quarter
from rocke.instances.parts.data import JUNK, assert_equal


def build(arch: str, dtype: str, tile: Tile, buffers: int) -> KernelDef:
    mma = quarter(arch, tile, dtype)
    b = IRBuilder("gemm_batched")
    x = source(b, "A", mma.a_dtype)
    w = source(b, "B", mma.b_dtype)
    out = destination(b, "C", mma.c_dtype)
    m, n = size(b, "M"), size(b, "N")
    k, *strides = (size(b, name, multiple_of=longest_run(mma.a_dtype)) for name in ("K", "stride_a", "stride_b"))
    a_start, b_start, c_start = (b.mul(b.block_id_z(), stride) for stride in (*strides, size(b, "stride_c")))

    group = Workgroup(b, mma)
    load_a = Matrix(x, m, k, k, a_start).loader
    load_b = Matrix(w, n, k, k, b_start).loader
    group.store(group.multiply(load_a, load_b, b.const_i32(0), k, buffers), Matrix(out, m, n, n, c_start))
    return b.kernel


def check(run: Run, arch: str, dtype: str, tile: Tile, buffers: int) -> None:
    for (m, n, k), (batch, weights) in zip(shapes(dtype), [(2, 2), (5, 5), (3, 1), (2, 2)], strict=True):
        a, b = operand(arch, dtype, batch, m, k), operand(arch, dtype, weights, n, k)
        stride_a = m * k + 16400
        stride_b = n * k + 16448
        stride_c = m * n + 16411
        expected = spread(product(a, b, accumulator(dtype).name), stride_c)
        c = output_like(expected)
        c[np.arange(c.size) % stride_c >= m * n] = JUNK
        arrays = spread(a.memory, stride_a), spread(b.memory, stride_b), c
        run(
            *arrays,
            m,
            n,
            k,
            stride_a,
            stride_b if weights > 1 else 0,
            stride_c,
            **launch_shape(arch, tile, m, n, batch),
        )
        assert_equal(c, expected)


def configs(arch: str) -> list[dict[str, Any]]:
    return [
        *({"dtype": dtype, "tile": (32, 32), "buffers": 1} for dtype in common_dtypes(arch)),
        *({"dtype": dtype, "tile": (32, 64), "buffers": 2} for dtype in ("f16", "i8")),
    ]


GEMM_BATCHED = Family(
    "gemm_batched",
    build,
    archs=DEFAULT_TARGETS,
    configs=configs,
    check=check,
    budget={**NO_SPILLS, "vgprs": 104, **counters(conflicts=0, coalescing=0.35, occupancy=3)},
)
