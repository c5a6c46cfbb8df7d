import numpy as np

from rocke import F32, I32, Family, IRBuilder, PtrType, assert_close


def build(arch, terms):
    b = IRBuilder("sums")
    x = b.param("x", PtrType(F32, "global"), align=4)
    n = b.param("n", I32, ge=0)
    i = b.thread_id_x()
    loop = b.scf_for_iter(b.const_i32(0), b.const_i32(terms), b.const_i32(1), [("total", b.const_f32(0.5))])
    with loop as (_, [total]):
        b.scf_yield(b.fadd(total, b.global_load_f32(x, i)))
    b.sync()
    with b.scf_if(b.cmp_lt(i, n)):
        b.global_store(x, i, loop.results[0], align=4)
    return b.kernel


def check(run, arch, terms):
    x = np.arange(64, dtype=np.float32)
    expected = terms * x + 0.5
    run(x, 64, grid=1, block=64)
    assert_close(x, expected)


SUMS = Family("sums", build, archs=["gfx942", "gfx1201"], configs=[{"terms": 3}], check=check)
