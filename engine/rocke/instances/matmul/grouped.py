"""Many products, each with an M, an N and a K of its own, in one launch.

The operands of all groups lie in three arrays. A table has a row for each group, and a workgroup searches it for the
group that owns its tile.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rocke import I32, Family, IRBuilder, KernelDef, Value, dtype_to_ir_type
from rocke.data.targets import DEFAULT_TARGETS
from rocke.helpers.elements import load
from rocke.instances.common import NO_SPILLS, Run, counters, destination, linear, one_text, source
from rocke.instances.matmul.loaders import Matrix
from rocke.instances.matmul.main_loop import Workgroup
from rocke.instances.matmul.operands import operand, output_like, product, shapes
from rocke.instances.matmul.tiles import Tile, accumulator, common_dtypes, launch_shape, longest_run, quarter
from rocke.instances.parts import ragged
from rocke.instances.parts.data import Array, assert_equal

COLUMNS = ("first_tile", "M", "N", "K", "a_start", "b_start", "c_start")


def group_table(sizes: Sequence[tuple[int, int, int]], tile: Tile, dtype: str) -> tuple[Array, int]:
    """The table for groups of (M, N, K) whose operands lie one after another, and the workgroups that they take."""
    run = longest_run(dtype_to_ir_type(dtype))
    if wrong := [size for size in sizes if min(size) < 0 or size[2] % run]:
        raise ValueError(f"a group is {wrong[0]}, but no size may be negative, and K must be a multiple of {run}")
    m, n, k = np.array(sizes, np.int64).T
    amounts = np.array([-(-m // tile[0]) * -(-n // tile[1]), m * k, n * k, m * n])
    if amounts.sum(axis=1).max() >= 2**31:
        raise ValueError("the operands have 2**31 elements or more, but indices have 32 bits; launch fewer groups")
    first_tile, *starts = amounts.cumsum(axis=1) - amounts
    return np.array([first_tile, m, n, k, *starts], np.int32).T.copy(), int(amounts[0].sum())


def build(arch: str, dtype: str, tile: Tile, buffers: int) -> KernelDef:
    mma = quarter(arch, tile, dtype)
    b = IRBuilder("gemm_grouped")
    x = source(b, "A", mma.a_dtype)
    w = source(b, "B", mma.b_dtype)
    out = destination(b, "C", mma.c_dtype)
    table = source(b, "table", I32)
    groups = b.param("groups", I32, ge=1, le=ragged.MOST_ITEMS)

    def entry(group: Value, column: int) -> Value:
        return load(b, table, linear(b, group, len(COLUMNS), column))

    own = ragged.search(b, groups, lambda group: entry(group, 0), b.block_id_x())
    first_tile, m, n, k, a_start, b_start, c_start = (entry(own, column) for column in range(len(COLUMNS)))
    index = b.sub(b.block_id_x(), first_tile)
    across = b.div(b.add(n, b.const_i32(tile[1] - 1)), b.const_i32(tile[1]))
    group = Workgroup(b, mma, (b.div(index, across), b.mod(index, across)))
    load_a = Matrix(x, m, k, k, a_start).loader
    load_b = Matrix(w, n, k, k, b_start).loader
    group.store(group.multiply(load_a, load_b, b.const_i32(0), k, buffers), Matrix(out, m, n, n, c_start))
    return b.kernel


def check(run: Run, arch: str, dtype: str, tile: Tile, buffers: int) -> None:
    first, *others = shapes(dtype)
    sizes = [(0, 9, first[2]), first, (5, 0, first[2]), (3, 4, 0), *others, (0, 0, 0)]
    pairs = [(operand(arch, dtype, m, k), operand(arch, dtype, n, k)) for m, n, k in sizes]
    a, b = (np.concatenate([each.memory.ravel() for each in side]) for side in zip(*pairs, strict=True))
    expected = np.concatenate([product(*pair, accumulator(dtype).name).ravel() for pair in pairs])
    c = output_like(expected)
    (table, workgroups) = group_table(sizes, tile, dtype)
    run(a, b, c, table, len(table), grid=workgroups, block=launch_shape(arch, tile, 1, 1)["block"])
    assert_equal(c, expected)


def configs(arch: str) -> list[dict[str, Any]]:
    return [
        *({"dtype": dtype, "tile": (32, 32), "buffers": 1} for dtype in common_dtypes(arch)),
        *({"dtype": dtype, "tile": (32, 64), "buffers": 2} for dtype in ("bf16", "i8")),
    ]


GEMM_GROUPED = Family(
    "gemm_grouped",
    build,
    archs=DEFAULT_TARGETS,
    configs=configs,
    check=check,
    marks=one_text,
    budget={**NO_SPILLS, "vgprs": 104, **counters(conflicts=0, coalescing=0.3, occupancy=3)},
)
