"""A kernel from the builder."""

import numpy as np

from rocke import F32, I32, Family, IRBuilder, PtrType, assert_close


def build(arch, block):
    b = IRBuilder("double")
    x = b.param("x", PtrType(F32, "global"))
    n = b.param("n", I32)
    i = b.add(b.mul(b.block_id_x(), b.const_i32(block)), b.thread_id_x())
    with b.scf_if(b.cmp_lt(i, n)):
        b.global_store(x, i, b.fmul(b.global_load_f32(x, i), b.const_f32(2.0)), align=4)
    return b.kernel


def check(run, arch, block):
    x = np.arange(1000, dtype=np.float32)
    expected = 2 * x
    run(x, 1000, grid=-(-1000 // block), block=block)
    assert_close(x, expected)


DOUBLE = Family("double", build, archs=["gfx942", "gfx1151"], configs=[{"block": 64}, {"block": 256}], check=check)
