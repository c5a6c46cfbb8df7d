"""The three kernels, for the builder. The other files have the same ones at the same tile sizes."""

import numpy as np

from rocke import F16, F32, I32, IRBuilder, PtrType
from rocke.instances.common import linear, split

ELEMENTS, SIDE, THREADS = 1 << 20, 256, 256


def start(name, dtype):
    b = IRBuilder(name)
    return (
        b,
        b.param("a", PtrType(dtype, "global")),
        b.param("b", PtrType(dtype, "global")),
        b.param("c", PtrType(F32, "global")),
        b.param("n", I32),
    )


def add():
    b, x, y, total, n = start("add", F32)
    index = linear(b, b.block_id_x(), THREADS, b.thread_id_x())
    with b.scf_if(b.cmp_lt(index, n)):
        b.global_store(total, index, b.fadd(b.global_load_f32(x, index), b.global_load_f32(y, index)), align=4)
    return b.kernel


def scalar(tile=16):
    """C = A B, a thread for each element, through LDS tiles."""
    b, left, right, product, n = start("scalar", F32)
    left_tile, right_tile = b.smem_alloc(F32, [tile, tile]), b.smem_alloc(F32, [tile, tile])
    y, x = split(b, b.thread_id_x(), tile)
    row, column = linear(b, b.block_id_y(), tile, y), linear(b, b.block_id_x(), tile, x)
    zero, one, step = b.const_i32(0), b.const_i32(1), b.const_i32(tile)
    outer = b.scf_for_iter(zero, n, step, [("total", b.const_f32(0.0))])
    with outer as (k0, (total,)):
        b.smem_store_vN(left_tile, [y, x], b.global_load_f32(left, linear(b, row, n, b.add(k0, x))), 1)
        b.smem_store_vN(right_tile, [y, x], b.global_load_f32(right, linear(b, b.add(k0, y), n, column)), 1)
        b.sync()
        inner = b.scf_for_iter(zero, step, one, [("partial", total)], iv_name="k")
        with inner as (k, (partial,)):
            factors = b.smem_load_vN(left_tile, y, k, dtype=F32, n=1), b.smem_load_vN(right_tile, k, x, dtype=F32, n=1)
            b.scf_yield(b.fma(*(b.vec_extract(factor, 0) for factor in factors), partial))
        b.sync()
        b.scf_yield(*inner.results)
    b.global_store(product, linear(b, row, n, column), outer.results[0], align=4)
    return b.kernel


def mfma(tile=32):
    """C = A times B transposed. Each of four waves has one 16 x 16 x 16 MFMA's worth of the tile."""
    b, left, right, product, n = start("mfma", F16)
    tiles = b.smem_alloc(F16, [tile, tile]), b.smem_alloc(F16, [tile, tile])
    firsts = b.mul(b.block_id_y(), b.const_i32(tile)), b.mul(b.block_id_x(), b.const_i32(tile))
    line, piece = split(b, b.thread_id_x(), tile // 4)
    depth = b.mul(piece, b.const_i32(4))
    wave, lane = split(b, b.thread_id_x(), 64)
    group, across = split(b, lane, 16)
    halves = split(b, wave, 2)
    lines = [linear(b, half, 16, across) for half in halves]
    loop = b.scf_for_iter(b.const_i32(0), n, b.const_i32(tile), [("total", b.zero_vec(F32, 4))])
    with loop as (k0, (total,)):
        for matrix, shared, first in zip((left, right), tiles, firsts, strict=True):
            values = b.global_load_vN(matrix, linear(b, b.add(first, line), n, b.add(k0, depth)), F16, 4)
            b.smem_store_vN(shared, [line, depth], values, 4)
        b.sync()
        for step in range(0, tile, 16):
            k = linear(b, group, 4, step)
            parts = [b.smem_load_vN(shared, at, k, dtype=F16, n=4) for shared, at in zip(tiles, lines, strict=True)]
            total = b.mfma_f32_16x16x16_f16(*parts, total)
        b.sync()
        b.scf_yield(total)
    top, column = linear(b, group, 4, linear(b, halves[0], 16, firsts[0])), b.add(firsts[1], lines[1])
    for slot in range(4):
        index = linear(b, b.add(top, b.const_i32(slot)), n, column)
        b.global_store(product, index, b.vec_extract(loop.results[0], slot), align=4)
    return b.kernel


def problems():
    """For each kernel: its builder, its inputs, the answer, n and the grid. Small integers keep every sum exact."""
    random = np.random.default_rng(0)
    x, y = random.integers(-4, 5, (2, ELEMENTS)).astype(np.float32)
    a, b = random.integers(-4, 5, (2, SIDE, SIDE)).astype(np.float32)
    return {
        "add": (add, x, y, x + y, ELEMENTS, ELEMENTS // THREADS),
        "mfma": (mfma, a.astype(np.float16), b.astype(np.float16), a @ b.T, SIDE, (SIDE // 32,) * 2),
        "scalar": (scalar, a, b, a @ b, SIDE, (SIDE // 16,) * 2),
    }
