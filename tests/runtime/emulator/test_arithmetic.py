"""Arithmetic against Python's integers, NumPy and ml_dtypes, with the host's vector instructions and without."""

import itertools
import operator
import re

import ml_dtypes
import numpy as np
import pytest

from rocke.runtime import KernelFault
from tests.runtime.emulator.support import EMULATOR, llvm, per_lane, zeros

pytestmark = EMULATOR
EITHER_BUILD = pytest.mark.parametrize("vectors", [512, 256, 0])
FLOATS = {"half": np.float16, "bfloat": ml_dtypes.bfloat16, "float": np.float32, "double": np.float64}


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def clamp(value, low, count):
    return min(max(value, low), low + count - 1)


# The expression of %x and %y, whether Python gets them signed, and what it is for a width of n bits.
INTEGERS = [
    *(
        (f"{name} T %x, %y", False, lambda a, b, n, name=name: getattr(a, f"__{name}__")(b))
        for name in ("add", "sub", "mul", "and", "or", "xor")
    ),
    ("udiv T %x, %y", False, lambda a, b, n: a // b if b else None),
    ("urem T %x, %y", False, lambda a, b, n: a % b if b else None),
    ("sdiv T %x, %y", True, lambda a, b, n: quotient(a, b) if b and quotient(a, b) < 1 << n - 1 else None),
    ("srem T %x, %y", True, lambda a, b, n: a - quotient(a, b) * b if b and quotient(a, b) < 1 << n - 1 else None),
    ("shl T %x, %y", False, lambda a, b, n: a << b if b < n else None),
    ("lshr T %x, %y", False, lambda a, b, n: a >> b if b < n else None),
    ("ashr T %x, %y", True, lambda a, b, n: a >> b if 0 <= b < n else None),
    ("call T @llvm.smax(T %x, T %y)", True, lambda a, b, n: max(a, b)),
    ("call T @llvm.umin(T %x, T %y)", False, lambda a, b, n: min(a, b)),
    ("call T @llvm.abs(T %x, i1 false)", True, lambda a, b, n: abs(a)),
    ("call T @llvm.uadd.sat(T %x, T %y)", False, lambda a, b, n: clamp(a + b, 0, 1 << n)),
    ("call T @llvm.usub.sat(T %x, T %y)", False, lambda a, b, n: clamp(a - b, 0, 1 << n)),
    ("call T @llvm.sadd.sat(T %x, T %y)", True, lambda a, b, n: clamp(a + b, -1 << n - 1, 1 << n)),
    ("call T @llvm.ssub.sat(T %x, T %y)", True, lambda a, b, n: clamp(a - b, -1 << n - 1, 1 << n)),
    ("call T @llvm.ctpop(T %x)", False, lambda a, b, n: a.bit_count()),
    ("call T @llvm.ctlz(T %x, i1 false)", False, lambda a, b, n: n - a.bit_length()),
    ("call T @llvm.cttz(T %x, i1 false)", False, lambda a, b, n: (a & -a).bit_length() - 1 if a else n),
    ("call T @llvm.bitreverse(T %x)", False, lambda a, b, n: int(f"{a:0{n}b}"[::-1], 2)),
    ("call T @llvm.fshl(T %x, T %y, T %y)", False, lambda a, b, n: (a << n | b) << b % n >> n),
    ("call T @llvm.fshr(T %x, T %y, T %y)", False, lambda a, b, n: (a << n | b) >> b % n),
]


def edge_pairs(bits, signed):
    top, root = 1 << bits - 1, round(2 ** ((bits - 1) / 2))
    edges = [
        0,
        1,
        2,
        5,
        bits - 1,
        bits,
        root - 1,
        root + 1,
        -root,
        top - 1,
        top,
        top + 1,
        -1,
        -2,
        0x123456789ABCDEF,
        top // 3,
    ]
    values = [(edge + signed * top) % (1 << bits) - signed * top for edge in edges]
    return list(itertools.product(values, values))


def compute(expression, bits, pairs, result=None, vectors=512):
    type = f"i{bits}"
    body = f"%x = trunc i128 %a to T\n%y = trunc i128 %b to T\n%z = {expression}\n%r = zext {result or 'T'} %z to i128"
    pairs = np.resize(
        np.array([[[value % 2**64, (value >> 64) % 2**64] for value in pair] for pair in pairs], np.uint64), (256, 2, 2)
    )
    inputs = ("i128", pairs[:, 0]), ("i128", pairs[:, 1])
    words = per_lane(body.replace("T", type), "i128", (np.uint64, 2), *inputs, vectors=vectors).tolist()
    return [high << 64 | low for low, high in words]


@EITHER_BUILD
@pytest.mark.parametrize("bits", [7, 16, 32, 48, 64, 65, 128])
def test_integer_operations(bits, vectors):
    for expression, signed, reference in INTEGERS:
        if bits > 64 and re.search(r"div|rem|\.ct|reverse|fsh", expression):
            continue
        pairs = [pair for pair in edge_pairs(bits, signed) if reference(*pair, bits) is not None]
        expected = [reference(*pair, bits) % (1 << bits) for pair in pairs]
        assert compute(expression, bits, pairs, vectors=vectors)[: len(pairs)] == expected, expression


@pytest.mark.parametrize("bits", [7, 32, 64, 100, 128])
def test_integer_comparisons(bits):
    for predicate in ("eq", "ne", *map("".join, itertools.product("su", ("lt", "le", "gt", "ge")))):
        pairs = edge_pairs(bits, predicate[0] == "s")
        expected = [getattr(operator, predicate[-2:])(*pair) for pair in pairs]
        assert compute(f"icmp {predicate} T %x, %y", bits, pairs, "i1") == expected, predicate


@pytest.mark.parametrize("bits", [8, 32, 64])
@pytest.mark.parametrize("flag", ["nsw", "nuw"])
@pytest.mark.parametrize("name", ["add", "sub", "mul"])
def test_exactly_the_results_that_do_not_fit_are_poison(name, flag, bits):
    type, low = f"i{bits}", -(1 << bits - 1) if flag == "nsw" else 0
    run = llvm(f"%r = {name} {flag} {type} %a, %b\nstore {type} %r, ptr %out", f"ptr %out, {type} %a, {type} %b")
    for a, b in edge_pairs(bits, flag == "nsw"):
        try:
            run(zeros(2), a, b, grid=1, block=1)
            kind = None
        except KernelFault as fault:
            kind = fault.kind
        assert kind == (None if low <= getattr(operator, name)(a, b) < low + (1 << bits) else "overflow"), (a, b)


def samples(dtype, seed):
    random, info = np.random.default_rng(seed), ml_dtypes.finfo(dtype)
    special = [0.0, -0.0, 1, -1, 0.5, 2.5, np.inf, -np.inf, np.nan, float(info.max), float(info.smallest_subnormal)]
    ordinary = random.normal(size=512) * 2.0 ** random.integers(-12, 12, 512)
    return np.concatenate([random.choice(special, 512), ordinary]).astype(dtype)


def assert_same_floats(actual, expected):
    with np.errstate(invalid="ignore"):
        actual, expected = actual.astype(np.float64), expected.astype(np.float64)
    np.testing.assert_array_equal(actual, expected)
    np.testing.assert_array_equal(np.signbit(actual[actual == 0]), np.signbit(expected[expected == 0]))


EXACT = {
    "fadd T %a, %b": np.add,
    "fsub T %a, %b": np.subtract,
    "fmul T %a, %b": np.multiply,
    "fdiv T %a, %b": np.divide,
    "frem T %a, %b": np.fmod,
    "fneg T %a": lambda a, b: -a,
    "call T @llvm.fabs(T %a)": lambda a, b: abs(a),
    "call T @llvm.copysign(T %a, T %b)": np.copysign,
    "call T @llvm.sqrt(T %a)": lambda a, b: np.sqrt(a),
    "call T @llvm.rint(T %a)": lambda a, b: np.rint(a),
    "call T @llvm.floor(T %a)": lambda a, b: np.floor(a),
    "call T @llvm.amdgcn.rcp(T %a)": lambda a, b: 1 / a,
    "call T @llvm.maxnum(T %a, T %b)": lambda a, b: np.where((a == 0) & (b == 0), a + b, np.fmax(a, b)),
    "call T @llvm.minimum(T %a, T %b)": lambda a, b: np.where((a == 0) & (b == 0), -(-a - b), np.minimum(a, b)),
    "call T @llvm.ldexp(T %a, i32 -3)": lambda a, b: a / 8,
}


@EITHER_BUILD
@pytest.mark.parametrize("type", FLOATS)
def test_float_operations_round_correctly(type, vectors):
    dtype = FLOATS[type]
    a, b = samples(dtype, 1), samples(dtype, 2)
    for expression, reference in EXACT.items():
        actual = per_lane(f"%r = {expression}".replace("T", type), type, dtype, (type, a), (type, b), vectors=vectors)
        with np.errstate(all="ignore"):
            assert_same_floats(actual, reference(a.astype(np.float64), b.astype(np.float64)).astype(dtype))


@EITHER_BUILD
@pytest.mark.parametrize(("type", "step"), [("half", 2**-10), ("float", 2**-23), ("double", 2**-52)])
def test_a_fused_product_is_not_rounded(type, step, vectors):
    a = np.full(64, 1 + 8 * step, FLOATS[type])
    body = "%n = fmul T %a, %a\n%m = fneg T %n\n%r = call T @llvm.fmuladd(T %a, T %a, T %m)".replace("T", type)
    assert (per_lane(body, type, a.dtype, (type, a), vectors=vectors) == 64 * step**2).all()


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        *((f"llvm.{name}.f32", getattr(np, name)) for name in ("exp", "exp2", "log", "log2", "sin", "cos", "tanh")),
        ("llvm.amdgcn.log.f32", np.log2),
        ("llvm.amdgcn.rsq.f32", lambda x: x**-0.5),
        ("llvm.exp2.float", np.exp2),
        ("__ocml_log1p_f32", np.log1p),
    ],
)
def test_functions(name, reference):
    x = np.linspace(0.1, 20, 64, dtype=np.float32)
    actual = per_lane(f"%r = call float @{name}(float %a)", "float", np.float32, ("float", x))
    np.testing.assert_allclose(actual, reference(x.astype(np.float64)), rtol=1e-7)


@pytest.mark.parametrize("type", FLOATS)
def test_float_comparisons_and_classes(type):
    a, b = samples(FLOATS[type], 1), samples(FLOATS[type], 2)
    x, y = a.astype(np.float64), b.astype(np.float64)
    unordered = np.isnan(x) | np.isnan(y)
    expected = {
        f"fcmp o{name} T %a, %b": getattr(operator, name)(x, y) & ~unordered for name in ("eq", "ne", "lt", "ge")
    }
    expected |= {f"fcmp u{name} T %a, %b": getattr(operator, name)(x, y) | unordered for name in ("eq", "gt", "le")}
    expected |= {"fcmp uno T %a, %b": unordered, "call i1 @llvm.is.fpclass(T %a, i32 504)": np.isfinite(x)}
    expected["call i1 @llvm.is.fpclass(T %a, i32 35)"] = np.isnan(x) | (x == 0) & np.signbit(x)
    for expression, wanted in expected.items():
        body = f"%t = {expression}\n%r = zext i1 %t to i8".replace("T", type)
        np.testing.assert_array_equal(per_lane(body, "i8", bool, (type, a), (type, b)), wanted, expression)


@EITHER_BUILD
@pytest.mark.parametrize("type", ["half", "bfloat"])
def test_every_16_bit_float_and_every_tie_converts(type, vectors):
    narrow = np.arange(1 << 16, dtype=np.uint16).view(FLOATS[type])
    with np.errstate(all="ignore"):
        wide = narrow.astype(np.float32)
        ties = wide / 2 + np.roll(wide, 1) / 2
        near = np.concatenate([wide, ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf), np.full(64, 65520, "f4")])
        rounded, double = near.astype(narrow.dtype), near.astype(np.float64)
    assert_same_floats(per_lane(f"%r = fpext {type} %a to float", "float", "f4", (type, narrow), vectors=vectors), wide)
    for source in (("float", near), ("double", double)):
        body = f"%r = fptrunc {source[0]} %a to {type}"
        assert_same_floats(per_lane(body, type, narrow.dtype, source, vectors=vectors), rounded)


@pytest.mark.parametrize("integer", ["int8", "uint8", "int32", "uint32", "int64", "uint64"])
def test_conversions_between_integers_and_floats(integer):
    info, sign = np.iinfo(integer), "u" if integer[0] == "u" else "s"
    type, values = f"i{info.bits}", np.random.default_rng(0).integers(info.min, info.max, 64, integer)
    for name in ("float", "double"):
        converted = per_lane(f"%r = {sign}itofp {type} %a to {name}", name, FLOATS[name], (type, values))
        np.testing.assert_array_equal(converted, values.astype(FLOATS[name]))
    floats = np.resize([0.9, -0.9, 100.7, -100.7, np.inf, -np.inf, np.nan, 1e30], 64)
    expected = [0, 0, 100, max(-100, info.min), info.max, info.min, 0, info.max]
    saturating = f"%r = call {type} @llvm.fpto{sign}i.sat.{type}.f64(double %a)"
    assert per_lane(saturating, type, integer, ("double", floats))[:8].tolist() == expected
    plain, count = f"%r = fpto{sign}i double %a to {type}", 8 if info.bits == 32 else 3  # the others would be poison
    assert (
        per_lane(plain, type, integer, ("double", np.resize(floats[:count], 64)))[:count].tolist() == expected[:count]
    )


@pytest.mark.parametrize(
    ("arch", "name", "dtype"),
    [
        ("gfx942", "fp8", "float8_e4m3fnuz"),
        ("gfx942", "bf8", "float8_e5m2fnuz"),
        ("gfx950", "fp8", "float8_e4m3fn"),
        ("gfx1201", "bf8", "float8_e5m2"),
    ],
)
def test_fp8_is_in_the_dialect_of_the_target(arch, name, dtype):
    codes = np.arange(256, dtype=np.uint32)
    values = codes.astype(np.uint8).view(dtype).astype(np.float32)
    body = f"%r = call float @llvm.amdgcn.cvt.f32.{name}(i32 %a, i32 2)"
    assert_same_floats(per_lane(body, "float", "f4", ("i32", codes << 16 | 0x1100_2233), arch=arch), values)
    with np.errstate(all="ignore"):
        ties = (values + np.roll(values, 1)) / 2
        x = np.concatenate([values, ties, ties * 1.001, values * 1.034, values * 3])
        expected = x.astype(dtype)
    body = f"%r = call i32 @llvm.amdgcn.cvt.pk.{name}.f32(float 0.0, float %a, i32 -1, i1 true)"
    packed = per_lane(body, "i32", (np.uint8, 4), ("float", x), arch=arch)
    assert (packed[:, :3] == [0xFF, 0xFF, 0]).all()
    assert_same_floats(packed[:, 3].view(dtype), expected)


def test_the_overflow_mode_saturates():
    x = np.resize(np.float32([1e9, -1e9, np.inf, 1]), 64)
    mode = "call void @llvm.amdgcn.s.setreg(i32 1473, i32 1)\n"
    body = mode + "%r = call i32 @llvm.amdgcn.cvt.pk.fp8.f32(float %a, float 0.0, i32 0, i1 false)"
    assert per_lane(body, "i32", "i4", ("float", x), arch="gfx950")[:4].tolist() == [0x7E, 0xFE, 0x7E, 0x38]
    halves = per_lane(mode + "%r = fptrunc float %a to half", "half", "f2", ("float", x))
    assert halves[:4].tolist() == [65504, -65504, np.inf, 1]


@pytest.mark.parametrize(
    ("result", "expression", "expected"),
    [
        ("i32", "call i32 @llvm.amdgcn.perm(i32 287454020, i32 -2122219135, i32 218892551)", 0xFF00FF11),
        ("i32", "call i32 @llvm.amdgcn.alignbyte(i32 287454020, i32 1432778632, i32 5)", 0x44556677),
        ("i32", "call i32 @llvm.bswap.i32(i32 287454020)", 0x44332211),
        ("i32", "call i32 @llvm.amdgcn.s.wqm.i32.i32(i32 -2147417824)", 0xF00F0FF0),
        ("i32", "bitcast <4 x i8> <i8 1, i8 2, i8 3, i8 -1> to i32", 0xFF030201),
        ("i32", "call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> splat (i32 3))", 12),
        (
            "float",
            "call float @llvm.amdgcn.fdot2(<2 x half> <half 1.0, half 0xH4000>, "
            "<2 x half> splat (half 3.0), float f0x3F800000, i1 false)",
            0x41200000,
        ),
        (
            "<2 x i16>",
            "call <2 x i16> @llvm.amdgcn.cvt.scalef32.pk.fp8.f32(<2 x i16> splat (i16 7), "
            "float 4.0, float 8.0, float 5.0, i1 true)",
            0x40380007,
        ),
        ("float", "fadd float -inf, 0x3FF0000000000000", 0xFF800000),
        ("float", "bitcast float +nan(0x3F) to float", 0x7FC0003F),
    ],
)
def test_single_values(result, expression, expected):
    assert per_lane(f"%r = {expression}", result, np.uint32, ("i32", zeros(64)), arch="gfx950")[0] == expected


def test_a_scaled_decode_uses_only_the_exponent_of_its_scale():
    body = "%r = call <2 x float> @llvm.amdgcn.cvt.scalef32.pk.f32.fp8(i32 1077411840, float 5.0, i1 true)"
    assert per_lane(body, "<2 x float>", ("f4", 2), ("i32", zeros(64)), arch="gfx950")[0].tolist() == [4, 8]


@pytest.mark.parametrize("type", ["<32 x i3>", "<16 x i6>", "<96 x i1>", "<2 x i48>", "<6 x half>", "i96"])
def test_bits_survive_a_trip_through_any_shape(type):
    words = np.random.default_rng(0).integers(0, 2**32, (64, 4), np.uint32) * np.uint32([1, 1, 1, 0])
    body = f"%x = bitcast <3 x i32> %a to {type}\n%y = freeze {type} %x\n%r = bitcast {type} %y to <3 x i32>"
    np.testing.assert_array_equal(per_lane(body, "<3 x i32>", (np.uint32, 4), ("<3 x i32>", words)), words)
