import operator

import numpy as np

from rocke import F16, F32

from .sample import FLOATS, GFX9, INTEGERS, LANE, NUMPY, SIGNED, Sample, in_double, ir_type, method, unsigned

COMPARISONS = ("lt", "le", "gt", "ge", "eq", "ne")
ULP = {"f16": 2**-10, "bf16": 2**-7, "f32": 2**-23, "f64": 2**-52}


def pair(name, pool=""):
    return f"{name}:{pool} {name}:{pool}"


def toward_zero(a, b):
    return (a - np.fmod(a, b)) // b


def shift_right(a, b):
    return (unsigned(a) >> unsigned(b)).view(a.dtype)


def compared(name, predicate):
    """Also with itself, since random values are seldom equal."""
    compare = getattr(operator, predicate)
    return Sample(
        f"cmp_{predicate}({name})",
        pair(name),
        lambda b, x, y: [getattr(b, f"cmp_{predicate}")(x, other) for other in (y, x)],
        lambda x, y: [compare(x, y), compare(x, x)],
    )


def float_compared(name, predicate, compare):
    return Sample(
        f"fcmp({predicate}, {name})",
        pair(name),
        lambda b, x, y: [b.fcmp(predicate, x, other) for other in (y, x)],
        lambda x, y: [compare(x, y), compare(x, x)],
    )


def constants(name, make, values):
    return Sample(
        f"const_{name}",
        "",
        lambda b: [getattr(b, make)(value) for value in values],
        lambda: [np.array(value).astype(NUMPY[name]) for value in values],
    )


def constant_bits(name, make, words):
    """NaNs too keep their bits, which comparing floats would not see."""
    integer = name.replace("f", "i")
    patterns = np.array(words, f"u{int(name[1:]) // 8}")
    return Sample(
        f"const_{name} bits",
        "",
        lambda b: [b.bitcast(getattr(b, make)(float(value)), ir_type(integer)) for value in patterns.view(NUMPY[name])],
        lambda: list(patterns.view(NUMPY[integer])),
    )


def dot(a, b, c):
    return (np.sum(a.astype(np.float64) * b.astype(np.float64), axis=1) + c).astype(np.float32)


FLOAT_TESTS = {
    **{f"o{name}": getattr(operator, name) for name in COMPARISONS[:-1]},
    "one": lambda x, y: (x < y) | (x > y),
    "ord": lambda x, y: ~np.isnan(x) & ~np.isnan(y),
    "uno": lambda x, y: np.isnan(x) | np.isnan(y),
}
BITWISE = {"land": operator.and_, "lor": operator.or_, "xor": operator.xor}

SAMPLES = [
    constants("i32", "const_i32", [0, -1, 2**31 - 1, -(2**31), 0xFFFF0000]),
    constants("i64", "const_i64", [0, -1, 2**63 - 1, -(2**63), 2**64 - 2]),
    constants(
        "f32", "const_f32", [0.0, -0.0, 0.1, -1e30, 1e-45, 1e-50, 3.4028235e38, 1e39, -np.inf, 1 + 2**-24, 16777216]
    ),
    constants("f64", "const_f64", [0.0, -0.0, 0.1, -1e300, 5e-324, np.inf, 1e22]),
    constant_bits("f32", "const_f32", [0x7FC00000, 0xFFC12345]),
    constant_bits("f64", "const_f64", [0x7FF8000000000000, 0xFFF8000000012345]),
    method("fp16_zero", "", lambda: np.float16(0)),
    *(
        method("zero_vec", "", lambda name=name: NUMPY[name](0), ir_type(name), 4)
        for name in ("bf16", "f64", "u8", "i16")
    ),
    method("zero_vec_f32", "", lambda: np.float32(0), 3),
    method("zero_vec_f32_4", "", lambda: np.float32(0)),
    method("zero_vec_f16", "", lambda: np.float16(0), 8),
    Sample("undef_vec", "f32", lambda b, x: b.vec_extract(b.vec_insert(b.undef_vec(F32, 4), x, 2), 2), lambda x: x),
    method("thread_id_x", "", lambda: LANE),
    *(method(f"block_id_{axis}", "", lambda: np.int32(0)) for axis in "xyz"),
    Sample("lane_id", "wave", lambda b, wave: b.lane_id(), lambda wave: LANE % np.int32(wave)),
    *(
        method(name, pair(t, "" if t == "u8" else "small"), getattr(operator, name))
        for name in ("add", "sub", "mul")
        for t in (*INTEGERS, "i32x4")
    ),
    *(
        Sample(f"add_nuw({t})", pair(t, "positive"), lambda b, x, y: b.add_nuw(b.add(x, x), y), lambda x, y: x + x + y)
        for t in ("i32", "i64")
    ),
    *(method("div", f"{t} {t}:positive", toward_zero) for t in INTEGERS),
    *(method("mod", f"{t} {t}:positive", np.fmod) for t in INTEGERS),
    Sample(
        "div and mod by a negative",
        "i32:small",
        lambda b, x: [b.div(x, b.const_i32(-7)), b.mod(x, b.const_i32(-7))],
        lambda x: [toward_zero(x, np.int32(-7)), np.fmod(x, np.int32(-7))],
    ),
    *(
        method(name, pair(t), function)
        for name, function in (("smax", np.maximum), ("smin", np.minimum))
        for t in SIGNED
    ),
    Sample("smax of a literal", "i64", lambda b, x: b.smax(x, b.const_i64(-3)), lambda x: np.maximum(x, -3)),
    method("umax", pair("u8"), np.maximum),
    method("umin", pair("u8"), np.minimum),
    method(
        "umul_hi_i32", pair("i32"), lambda a, b: ((unsigned(a).astype(np.uint64) * unsigned(b)) >> 32).astype(np.int32)
    ),
    *(method(name, pair(t), function) for name, function in BITWISE.items() for t in ("i1", "u8", "i32", "i64")),
    *(method("lnot", t, np.invert) for t in ("i1", "u8", "i16", "i32", "i64", "i1x4", "i16x4")),
    *(method("shl", f"{t} {t}:shift", operator.lshift) for t in INTEGERS),
    *(method("lshr", f"{t} {t}:shift", shift_right) for t in (*INTEGERS, "i16x2")),
    *(
        method(f"f{name}", pair(t), in_double(function))
        for name, function in {"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide}.items()
        for t in (*FLOATS, "f16x2", "bf16x2")
    ),
    *(method("fneg", t, np.negative) for t in (*FLOATS, "f32x2")),
    *(method("fabs", t, np.abs) for t in (*FLOATS, "f16x2")),
    *(method("fma", f"{t}:whole " * 3, in_double(lambda a, b, c: a * b + c), tolerance=0) for t in FLOATS[:3]),
    Sample(
        "fmul is not fused",
        "f32:small f32:small",
        lambda b, x, y: b.fadd(b.fmul(x, x), y),
        lambda x, y: x * x + y,
    ),
    method("fdot2", "f16x2:whole f16x2:whole f32:whole", dot, tolerance=0, on=(*GFX9, "rdna3", "rdna4")),
    method("fdot2", "bf16x2:whole bf16x2:whole f32:whole", dot, tolerance=0, on=("cdna4", "rdna3", "rdna4")),
    *(
        method(name, pair(t), in_double(function), tolerance=0)
        for name, function in (("fmax", np.fmax), ("fmin", np.fmin))
        for t in FLOATS
    ),
    *(
        method("fmax3", f"{t} " * 3, in_double(lambda a, b, c: np.fmax(np.fmax(a, b), c)), tolerance=0)
        for t in FLOATS[:3]
    ),
    *(
        method("fmin3", f"{t} " * 3, in_double(lambda a, b, c: np.fmin(np.fmin(a, b), c)), tolerance=0)
        for t in FLOATS[:3]
    ),
    Sample(
        "clamp_f32",
        "f32:small",
        lambda b, x: b.clamp_f32(x, b.const_f32(-1), b.const_f32(2)),
        lambda x: np.clip(x, -1, 2),
    ),
    method("rint_f32", "f32", np.rint),
    *(
        method(name, f"{t}:{pool}", in_double(function), tolerance=4 * ULP[t])
        for name, pool, function in (
            ("exp2", "small", np.exp2),
            ("exp2_fast", "small", np.exp2),
            ("log2", "positive", np.log2),
            ("rcp_fast", "positive", np.reciprocal),
            ("rsqrt", "positive", lambda a: a**-0.5),
        )
        for t in FLOATS[:3]
    ),
    *(method("sqrt", t, in_double(np.sqrt), tolerance=ULP[t]) for t in FLOATS),
    *(method("rcp", t, in_double(np.reciprocal)) for t in (*FLOATS, "f32x2")),
    method("ldexp", "f32 i32:shift", np.ldexp),
    *(method("tanh", f"f32:{pool}", in_double(np.tanh), tolerance=4 * ULP["f32"]) for pool in ("", "small")),
    *(compared(t, predicate) for t in ("i8", "u8", "i32", "i64") for predicate in COMPARISONS),
    *(compared("i1", predicate) for predicate in ("eq", "ne")),
    *(method("cmp_ult", pair(t), lambda a, b: unsigned(a) < unsigned(b)) for t in ("i32", "i64")),
    *(float_compared(t, name, compare) for t in ("f32", "bf16") for name, compare in FLOAT_TESTS.items()),
    *(float_compared(t, "olt", operator.lt) for t in ("f16", "f64")),
    *(method("select", f"i1 {t} {t}", np.where) for t in ("i1", "u8", "i64", "f16", "bf16", "f32")),
    method("masked_select", "i1 f32x4 f32x4", lambda cond, a, b: np.where(cond[:, None], a, b)),
    Sample(
        "select over pointers",
        "i1 *f16 *f16 tid",
        lambda b, cond, one, other, tid: b.global_load(b.select(cond, one, other), tid, F16, align=2),
        lambda cond, one, other, tid: np.where(cond, one[tid], other[tid]),
    ),
]
