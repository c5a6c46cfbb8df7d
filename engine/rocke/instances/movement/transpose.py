"""Transpose a matrix through an LDS tile, so that both the reads and the writes run along rows."""

from collections.abc import Iterator

from rocke import Family, KernelDef, Value, dtype_to_ir_type, type_bytes
from rocke.data import banks
from rocke.data.targets import DEFAULT_TARGETS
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
    split,
    unwritten,
)
from rocke.instances.parts.access import load, read_tile
from rocke.instances.parts.data import assert_equal, table
from rocke.instances.parts.teams import kernel

BLOCK = 256


def build(arch: str, dtype: str, side: int) -> KernelDef:
    b = kernel("transpose", BLOCK)
    t = dtype_to_ir_type(dtype)
    x = source(b, "x", t)
    out = destination(b, "out", t)
    rows = size(b, "rows")
    columns = size(b, "columns")
    # Padding puts the elements of a column into different banks. It takes a word, or the columns that are read at once.
    together = len(banks.rule_for(arch, "read", type_bytes(t)).groups[0])
    tile = b.smem_alloc(t, [side, side + max(4 // type_bytes(t), together // side)], "tile")
    first_line, across = split(b, b.thread_id_x(), side)

    def sweep(block_row: Value, block_column: Value, height: Value, width: Value) -> Iterator[tuple[Value, Value]]:
        """For the thread's share of one tile of a matrix: the line in the tile, and the index in the matrix."""
        column = linear(b, block_column, side, across)
        with b.scf_for(first_line, b.const_i32(side), b.const_i32(BLOCK // side), "line") as line:
            row = linear(b, block_row, side, line)
            with b.scf_if(b.land(b.cmp_lt(row, height), b.cmp_lt(column, width))):
                yield line, linear(b, row, width, column)

    block_row = b.block_id_y()
    block_column = b.block_id_x()
    for line, index in sweep(block_row, block_column, rows, columns):
        b.smem_store_vN(tile, [line, across], load(b, x, index), 1)
    b.sync()
    for line, index in sweep(block_column, block_row, columns, rows):
        b.store(read_tile(b, tile, across, line), out, index)
    return b.kernel


def check(run: Run, arch: str, dtype: str, side: int) -> None:
    rows, columns = 2 * side + 6, 3 * side + 5
    x = random(dtype, rows, columns)
    out = unwritten(dtype, columns, rows)
    run(x, out, rows, columns, grid=(blocks(columns, side), blocks(rows, side)), block=BLOCK)
    assert_equal(out, x.T)


TRANSPOSE = Family(
    "transpose",
    build,
    archs=DEFAULT_TARGETS,
    configs=table("dtype side", ("f32", 32), ("f32", 64), ("f16", 32), ("f16", 64), ("bf16", 64)),
    check=check,
    budget={**NO_SPILLS, "vgprs": 16, "lds_bytes": 16640, **counters(conflicts=0, coalescing=0.35, occupancy=3)},
)
