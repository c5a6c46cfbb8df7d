import ml_dtypes
import numpy as np

from rocke import BF16, F16, F32

from .sample import NUMPY, Sample, ir_type, method, unsigned

WITH_FP8 = ("cdna3", "cdna4", "rdna4", "gfx1250")
# gfx942 has the FNUZ dialect, and the later targets OCP's.
EIGHT_BIT = {
    "fp8": ("fp8e4m3", ml_dtypes.float8_e4m3fnuz, ml_dtypes.float8_e4m3fn),
    "bf8": ("bf8e5m2", ml_dtypes.float8_e5m2fnuz, ml_dtypes.float8_e5m2),
}


def as_type(name):
    return lambda v: v.astype(NUMPY[name.partition("x")[0]])


def saturate(name):
    limits = np.iinfo(NUMPY[name])
    return lambda v: np.clip(np.rint(np.nan_to_num(v, nan=0)), limits.min, limits.max).astype(NUMPY[name])


def to_tf32(v):
    """The nearest number with 11 significant bits, ties to even."""
    fraction, exponent = np.frexp(v.astype(np.float64))
    rounded = np.ldexp(np.rint(fraction * 2048) / 2048, exponent).astype(np.float32)
    return np.where(np.isnan(v), v, rounded).view(np.uint32)


def eight_bit(short):
    name, *dialects = EIGHT_BIT[short]

    def decode(v, arch):
        return v.view(dialects[arch != "gfx942"]).astype(np.float32)

    def encode(v, arch):
        return v.astype(dialects[arch != "gfx942"]).view(np.uint8)

    def sample(called, source, expected):
        return Sample(called, f"{source} arch", lambda b, v, arch: getattr(b, called)(v), expected, on=WITH_FP8)

    return [
        sample(f"cvt_{short}_to_f32", name, decode),
        sample(f"cvt_pk_f32_{short}x4", f"{name}x4", decode),
        sample(f"cvt_f32_to_{short}", "f32:small", encode),
        sample(f"cvt_pk_{short}_f32x4", "f32x4:small", encode),
        method(
            f"cvt_scalef32_pk_f32_{short}x4",
            f"{name}x4 f32:positive",
            lambda v, scale: decode(v, "gfx950") * np.exp2(np.floor(np.log2(scale)))[:, None],
            on=("cdna4",),
        ),
    ]


WIDENINGS = [("i8", "i32"), ("i16", "i32"), ("i32", "i64"), ("i8x4", "i16x4")]

SAMPLES = [
    *(
        method("zext", source, lambda v, target=target: as_type(target)(unsigned(v)), ir_type(target))
        for source, target in (*WIDENINGS, ("u8", "i64"), ("i1", "i32"), ("i1x2", "i32x2"))
    ),
    *(method("sext", source, as_type(target), ir_type(target)) for source, target in WIDENINGS),
    *(
        method("sext", source, lambda v: -v.astype(np.int32), ir_type(target))
        for source, target in (("i1", "i32"), ("i1x2", "i32x2"))
    ),
    *(method("trunc", source, as_type(target), ir_type(target)) for target, source in (*WIDENINGS, ("u8", "i32"))),
    *(
        method("trunc", source, lambda v: v % 2 == 1, ir_type(target))
        for source, target in (("i32", "i1"), ("i16x4", "i1x4"))
    ),
    *(
        method("bitcast", source, lambda v, target=target: v.view(NUMPY[target]), ir_type(target))
        for source, target in (("f32", "i32"), ("i64", "f64"), ("bf16", "i16"), ("i8", "u8"), ("u8", "fp8e4m3"))
    ),
    method("trunc_f32_to_f16", "f32", as_type("f16")),
    method("trunc_f32_to_bf16", "f32", as_type("bf16")),
    *(method("cast_to_f32", source, as_type("f32")) for source in ("f16", "bf16", "f32")),
    *(method("cast_f32_to", "f32", as_type(target.name), target) for target in (F16, BF16, F32)),
    method("cvt_f32_to_f64", "f32", as_type("f64")),
    method("cvt_f64_to_f32", "f64", as_type("f32")),
    method("cvt_f32_to_tf32", "f32", to_tf32),
    method("sitofp_f32", "i32", as_type("f32")),
    method("uitofp_f32", "u8", as_type("f32")),
    method("cvt_f32_to_i8_sat", "f32", saturate("i8")),
    method("cvt_f32_to_u8_sat", "f32", saturate("u8")),
    method("cvt_pk_i8_f32x4", "f32x4", saturate("i8")),
    *eight_bit("fp8"),
    *eight_bit("bf8"),
]
