"""C = A times B transposed, on the matrix cores: four waves share LDS tiles, and each owns a quarter of C's tile."""

import functools
import itertools

import numpy as np

from rocke import F32, Family, IRBuilder, KernelDef, Value, assert_close, dtype_to_ir_type
from rocke.core.arch import ArchTarget
from rocke.data.targets import DEFAULT_TARGETS
from rocke.instances.common import NO_SPILLS, Run, blocks, destination, linear, random, size, source, split, unwritten

TILE, DEPTH = 64, 32  # a workgroup makes TILE x TILE of C, DEPTH values of K at a time
ATOM, WAVES, VECTOR = 16, 4, 8
ATOMS = range(TILE // 2 // ATOM)  # the instructions along each side of a wave's quarter


def build(arch: str, dtype: str) -> KernelDef:
    target, t = ArchTarget.from_gfx(arch), dtype_to_ir_type(dtype)
    family = "mma" if target.has_mfma else "wmma"
    op = target.mma.select_largest_k(family=family, a_dtype=t, b_dtype=t, c_dtype=F32, m=ATOM, n=ATOM, k_max=DEPTH)
    assert op is not None
    layout, threads = op.row.layout_params, WAVES * target.wave_size

    b = IRBuilder(f"gemm_{dtype}")
    b.kernel.attrs["workgroup_size"] = threads
    constant = b.const_i32
    a_matrix, b_matrix, c_matrix = source(b, "A", t), source(b, "B", t), destination(b, "C", F32)
    m, n, k = size(b, "M"), size(b, "N"), size(b, "K", multiple_of=VECTOR)
    # Padding each row by one vector spreads a column over the banks.
    a_tile, b_tile = (b.smem_alloc(t, [TILE, DEPTH + VECTOR], name) for name in ("a_tile", "b_tile"))

    thread = b.thread_id_x()
    wave, lane = split(b, thread, target.wave_size)
    wave_row, wave_column = split(b, wave, 2)
    group, across = split(b, lane, ATOM)
    first_row, first_column = b.mul(b.block_id_y(), constant(TILE)), b.mul(b.block_id_x(), constant(TILE))

    def stage(matrix: Value, tile: Value, first: Value, rows: Value, k0: Value) -> None:
        """Copy TILE x DEPTH of a matrix into LDS, with zeros beyond its edges."""
        for offset in range(0, TILE * DEPTH // VECTOR, threads):
            line, piece = split(b, b.add(thread, constant(offset)), DEPTH // VECTOR)
            depth = b.mul(piece, constant(VECTOR))
            row, column = b.add(first, line), b.add(k0, depth)
            inside = b.land(b.cmp_lt(row, rows), b.cmp_lt(column, k))
            loaded = b.global_load_vN(matrix, b.select(inside, linear(b, row, k, column), constant(0)), t, VECTOR)
            b.smem_store_vN(tile, [line, depth], b.select(inside, loaded, b.zero_vec(t, VECTOR)), VECTOR)

    def fragment(tile: Value, half: Value, atom: int, k0: int) -> Value:
        """A lane's share of one instruction's input: runs of K, at which the groups of lanes take turns."""
        run, groups = layout.ABK // layout.AKN, op.k // layout.ABK
        line = b.add(linear(b, half, TILE // 2, atom * ATOM), across)
        turn, width = b.mod(group, constant(groups)), min(run, VECTOR)
        starts = [k0 + slot // run * groups * run + slot % run for slot in range(0, layout.ABK, width)]
        pieces = [b.smem_load_vN(tile, line, linear(b, turn, run, start), dtype=t, n=width) for start in starts]
        return functools.reduce(b.vec_concat, pieces)

    atoms = list(itertools.product(ATOMS, ATOMS))
    zeros = [(f"acc_{i}{j}", b.zero_vec(F32, layout.CM)) for i, j in atoms]
    loop = b.scf_for_iter(constant(0), k, constant(DEPTH), zeros)
    with loop as (k0, sums):
        stage(a_matrix, a_tile, first_row, m, k0)
        stage(b_matrix, b_tile, first_column, n, k0)
        b.sync()
        for step in range(0, DEPTH, op.k):
            a_parts = [fragment(a_tile, wave_row, atom, step) for atom in ATOMS]
            b_parts = [fragment(b_tile, wave_column, atom, step) for atom in ATOMS]
            sums = [b.mma(op, a_parts[i], b_parts[j], total) for (i, j), total in zip(atoms, sums, strict=True)]
        b.sync()
        b.scf_yield(*sums)

    run, groups = layout.CM // layout.CMN, ATOM // layout.CM
    top = b.add(linear(b, wave_row, TILE // 2, first_row), b.mul(group, constant(run)))
    left = b.add(linear(b, wave_column, TILE // 2, first_column), across)
    for (i, j), total in zip(atoms, loop.results, strict=True):
        column = b.add(left, constant(j * ATOM))
        with b.scf_if(b.cmp_lt(column, n)):
            for slot in range(layout.CM):
                row = b.add(top, constant(i * ATOM + slot // run * groups * run + slot % run))
                with b.scf_if(b.cmp_lt(row, m)):
                    b.store(b.vec_extract(total, slot), c_matrix, linear(b, row, n, column))
    return b.kernel


def check(run: Run, arch: str, dtype: str) -> None:
    m, n, k = 100, 70, 88
    a, b, c = random(dtype, m, k), random(dtype, n, k), unwritten("f32", m, n)
    run(a, b, c, m, n, k, grid=(blocks(n, TILE), blocks(m, TILE)), block=WAVES * ArchTarget.from_gfx(arch).wave_size)
    assert_close(c, (a.astype(np.float64) @ b.astype(np.float64).T).astype(np.float32), atol=1e-4)


GEMM = Family(
    "gemm",
    build,
    archs=DEFAULT_TARGETS,
    configs=[{"dtype": "f16"}, {"dtype": "bf16"}],
    check=check,
    budget={**NO_SPILLS, "vgprs": 128},
)
