"""C += A B, for a small C and a long K. The grid's z picks a slice of K, and the slices meet in atomic adds.

Their order is not fixed, so on a GPU the last bits of a float sum may differ from run to run.
"""

from typing import Any

from rocke import Family, IRBuilder, KernelDef
from rocke.data.targets import DEFAULT_TARGETS
from rocke.instances.common import NO_SPILLS, Run, blocks, counters, in_place, size, source
from rocke.instances.matmul.loaders import Matrix
from rocke.instances.matmul.main_loop import Workgroup
from rocke.instances.matmul.operands import operand, product, shapes
from rocke.instances.matmul.tiles import Tile, accumulator, common_dtypes, launch_shape, longest_run, quarter
from rocke.instances.parts.data import assert_equal


def build(arch: str, dtype: str, tile: Tile, buffers: int) -> KernelDef:
    mma = quarter(arch, tile, dtype)
    b = IRBuilder("gemm_split_k")
    x, w = source(b, "A", mma.a_dtype), source(b, "B", mma.b_dtype)
    out = in_place(b, "C", mma.c_dtype)
    m, n = size(b, "M"), size(b, "N")
    k, per_slice = (size(b, name, multiple_of=longest_run(mma.a_dtype)) for name in ("K", "per_slice"))
    c = Matrix(out, m, n, n)

    begin = b.mul(b.block_id_z(), per_slice)
    end = b.smin(b.add(begin, per_slice), k)
    group = Workgroup(b, mma)
    sums = group.multiply(Matrix(x, m, end, k).loader, Matrix(w, n, end, k).loader, begin, end, buffers)
    with group.each_element(sums, c) as (row, column, value):
        b.global_atomic_add(out, c.index(b, row, column), value)
    return b.kernel


def check(run: Run, arch: str, dtype: str, tile: Tile, buffers: int) -> None:
    total = accumulator(dtype).name
    for (m, n, per_slice), whole in zip(shapes(dtype), [1, 4, 2, 1], strict=True):
        k = whole * per_slice + 16  # the last slice is short
        a = operand(arch, dtype, m, k)
        b = operand(arch, dtype, n, k)
        c = operand(arch, total, m, n).memory
        expected = c + product(a, b, total)
        run(a.memory, b.memory, c, m, n, k, per_slice, **launch_shape(arch, tile, m, n, blocks(k, per_slice)))
        assert_equal(c, expected)


def configs(arch: str) -> list[dict[str, Any]]:
    return [
        *({"dtype": dtype, "tile": (32, 32), "buffers": 1} for dtype in common_dtypes(arch)),
        *({"dtype": dtype, "tile": (64, 32), "buffers": 2} for dtype in ("bf16", "i8")),
    ]


GEMM_SPLIT_K = Family(
    "gemm_split_k",
    build,
    archs=DEFAULT_TARGETS,
    configs=configs,
    check=check,
    budget={**NO_SPILLS, "vgprs": 104, **counters(conflicts=0, coalescing=0.3, occupancy=3)},
)
