"""One kernel from the builder, so that the engines have something to lower."""

from rocke import F32, Family, IRBuilder, PtrType


def build(arch):
    b = IRBuilder("negate")
    x, i = b.param("x", PtrType(F32, "global")), b.thread_id_x()
    b.store(b.fneg(b.global_load_f32(x, i)), x, i)
    return b.kernel


NEGATE = Family("negate", build, archs=["gfx942"])
