"""Transpose a matrix through an LDS tile, so that both the reads and the writes run along rows."""

from collections.abc import Iterator

from rocke import Family, IRBuilder, KernelDef, Value, assert_close, dtype_to_ir_type, type_bytes
from rocke.data.targets import DEFAULT_TARGETS
from rocke.instances.common import NO_SPILLS, Run, blocks, destination, linear, random, size, source, split, unwritten

TILE, BLOCK = 32, 256


def build(arch: str, dtype: str) -> KernelDef:
    b = IRBuilder(f"transpose_{dtype}")
    b.kernel.attrs["workgroup_size"] = BLOCK
    t = dtype_to_ir_type(dtype)
    x, out, rows, columns = source(b, "x", t), destination(b, "out", t), size(b, "rows"), size(b, "columns")
    # One word of padding puts the elements of a column into different banks.
    tile = b.smem_alloc(t, [TILE, TILE + 4 // type_bytes(t)], "tile")
    first_line, across = split(b, b.thread_id_x(), TILE)

    def sweep(block_row: Value, block_column: Value, height: Value, width: Value) -> Iterator[tuple[Value, Value]]:
        """For the thread's share of one tile of a matrix: the line in the tile, and the index in the matrix."""
        column = linear(b, block_column, TILE, across)
        with b.scf_for(first_line, b.const_i32(TILE), b.const_i32(BLOCK // TILE), "line") as line:
            row = linear(b, block_row, TILE, line)
            with b.scf_if(b.land(b.cmp_lt(row, height), b.cmp_lt(column, width))):
                yield line, linear(b, row, width, column)

    block_row, block_column = b.block_id_y(), b.block_id_x()
    for line, index in sweep(block_row, block_column, rows, columns):
        b.smem_store_vN(tile, [line, across], b.global_load(x, index, t, align=type_bytes(t)), 1)
    b.sync()
    for line, index in sweep(block_column, block_row, columns, rows):
        b.store(b.vec_extract(b.smem_load_vN(tile, across, line, dtype=t, n=1), 0), out, index)
    return b.kernel


def check(run: Run, arch: str, dtype: str) -> None:
    rows, columns = 70, 101
    x, out = random(dtype, rows, columns), unwritten(dtype, columns, rows)
    run(x, out, rows, columns, grid=(blocks(columns, TILE), blocks(rows, TILE)), block=BLOCK)
    assert_close(out, x.T, rtol=0, atol=0)


TRANSPOSE = Family(
    "transpose",
    build,
    archs=DEFAULT_TARGETS,
    configs=[{"dtype": "f32"}, {"dtype": "f16"}],
    check=check,
    budget={**NO_SPILLS, "vgprs": 32},
)
