"""Integer and float arithmetic, comparison and selection."""

from typing import Any

from ..targets import Feature, targets_with
from .common import BITS, FLOATS, HALVES, INTEGERS, LANES, builtin, call, exists_on, not_u8, only, pure
from .intrinsics import both, intrinsic
from .schema import TYPE, VALUE, Form, Forms, Not, Row, choice, need, refuse, types, when

Lowerings = dict[str, Any]  # the `llvm` and `hip` of an entry, for scalar and vector ops to share


def binary(instruction: str) -> str:
    return f"{instruction} {{a.type}} {{a}}, {{b}}"


def by_sign(signed: str, unsigned: str) -> list[Form]:
    return [when(binary(unsigned), a__kind="unsigned"), when(binary(signed))]


def overloaded(name: str, hip: str, operands: str = "a") -> Lowerings:
    """An LLVM intrinsic that is overloaded on the type of `a`, and the clang builtin that becomes it."""
    return {"llvm": call("{a.type}", f"{name}.{{a.mangled}}", *operands), "hip": builtin(hip, *operands)}


def not_f64(fix: str) -> list[Form]:
    return [when(refuse("not_lowered", what="{a.name}", fix=fix), a__elem="f64")]


OPERATORS = {"add": "+", "sub": "-", "mul": "*"}
VECTOR_SHIFT_RIGHT = "__builtin_bit_cast({a.type}, {a as a.unsigned} >> {b as a.unsigned})"
BITWISE: dict[str, Lowerings] = {
    "and": {"llvm": binary("and"), "hip": "{a} & {b}"},
    "or": {"llvm": binary("or"), "hip": "{a} | {b}"},
    "xor": {"llvm": binary("xor"), "hip": "{a} ^ {b}"},
    "shl": {"llvm": binary("shl"), "hip": "{a} << {b}"},
    "lshr": {
        "llvm": binary("lshr"),
        "hip": [
            when("({a.unsigned.type}){a} >> {b}", a__shape="scalar"),
            VECTOR_SHIFT_RIGHT,
        ],
    },
}
EXTREMES = {
    f"{sign}{which}": overloaded(f"{sign}{which}", f"elementwise_{which}", "ab")
    for sign in "su"
    for which in ("max", "min")
}
FLOAT_EXTREMES = {which: overloaded(f"{which}num", f"elementwise_{which}", "ab") for which in ("max", "min")}
FMA = overloaded("fmuladd", "elementwise_fma", "abc")
COMPARISONS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}
INTEGER_COMPARE: Forms = [
    when(binary("icmp {pred}"), pred=("eq", "ne", "ult")),
    *by_sign("icmp s{pred}", "icmp u{pred}"),
]

_FLOAT_COMPARISONS = {
    **{f"o{name}": f"{{a}} {operator} {{b}}" for name, operator in COMPARISONS.items() if name != "ne"},
    "one": "{a} < {b} || {a} > {b}",
    "ord": "{a} == {a} && {b} == {b}",
    "uno": "{a} != {a} || {b} != {b}",
}
_NARROW_FLOATS = types("f16, bf16 or f32", "convert it first", shape=LANES, elem=(*HALVES, "f32"))
_WIDE_ONLY = ("i32", "i64")


def _approximate(opcode: int, name: str, instruction: str) -> Row:
    """The hardware's f32 approximations. Halves go through f32, which every target has."""
    native = call("float", f"amdgcn.{instruction}.f32", "float %s")
    return pure(
        opcode,
        f"math.{name}",
        f"{name}(a: T) -> T",
        T=only(_NARROW_FLOATS, "scalar"),
        llvm=[
            when(native % "{a}", a="f32"),
            f"""{{%wide}} = fpext {{a.type}} {{a}} to float
                {{%exact}} = {native % "{%wide}"}
                fptrunc float {{%exact}} to {{a.type}}""",
        ],
        hip=builtin(f"amdgcn_{instruction}f", "a"),
    )


def _three_way(opcode: int, which: str) -> Row:
    pair = FLOAT_EXTREMES[which]
    return pure(
        opcode,
        f"arith.f{which}3",
        f"f{which}3(a: T, b: T, c: T) -> T",
        T=FLOATS.raising(TYPE),
        error=VALUE,
        refuses=not_f64(f"use f{which} twice"),
        llvm=f"{{%pair}} = {pair['llvm']}\n{pair['llvm'].replace('{a}', '{%pair}').replace('{b}', '{c}')}",
        hip=builtin(f"elementwise_{which}", pair["hip"], "c"),
    )


ROWS = [
    pure(
        100,
        "arith.add",
        "add(a: T, b: T) -> T",
        T=INTEGERS,
        attrs={"wrap": choice(("", "nuw"), "")},
        early=[need("operand 'a' of add_nuw", "a.name", _WIDE_ONLY, wrap="nuw")],
        llvm=[when(binary("add nuw"), wrap="nuw"), *by_sign("add nsw", "add")],
        hip=[when("({a.unsigned.type}){a} + {b}", wrap="nuw"), "{a} + {b}"],
    ),
    *(
        pure(opcode, f"arith.{name}", f"{name}(a: T, b: T) -> T", T=INTEGERS, llvm=llvm, hip=f"{{a}} {operator} {{b}}")
        for opcode, name, llvm, operator in (
            (101, "sub", by_sign("sub nsw", "sub"), "-"),
            (102, "mul", by_sign("mul nsw", "mul"), "*"),
            (103, "div", by_sign("sdiv", "udiv"), "/"),
            (104, "mod", by_sign("srem", "urem"), "%"),
        )
    ),
    pure(105, "arith.smax", "smax(a: T, b: T) -> T", T=INTEGERS, early=[not_u8("a", "umax")], **EXTREMES["smax"]),
    pure(106, "arith.smin", "smin(a: T, b: T) -> T", T=INTEGERS, early=[not_u8("a", "umin")], **EXTREMES["smin"]),
    pure(107, "arith.umax", "umax(a: u8, b: u8) -> u8", **EXTREMES["umax"]),
    pure(108, "arith.umin", "umin(a: u8, b: u8) -> u8", **EXTREMES["umin"]),
    pure(
        109,
        "arith.umul_hi_i32",
        "umul_hi_i32(a: i32, b: i32) -> i32",
        error=VALUE,
        llvm="""{%a} = zext i32 {a} to i64
                {%b} = zext i32 {b} to i64
                {%product} = mul nuw i64 {%a}, {%b}
                {%high} = lshr i64 {%product}, 32
                trunc i64 {%high} to i32""",
        hip="(unsigned long long)(unsigned){a} * (unsigned){b} >> 32",
    ),
    pure(110, "arith.and", "land(a: T, b: T) -> T", T=BITS, **BITWISE["and"]),
    pure(111, "arith.or", "lor(a: T, b: T) -> T", T=BITS, **BITWISE["or"]),
    pure(112, "arith.xor", "xor(a: T, b: T) -> T", T=BITS, **BITWISE["xor"]),
    pure(113, "arith.shl", "shl(a: T, b: T) -> T", T=BITS, **BITWISE["shl"]),
    pure(114, "arith.lshr", "lshr(a: T, b: T) -> T", T=BITS, **BITWISE["lshr"]),
    pure(
        115,
        "arith.not",
        "lnot(a: T) -> T",
        T=BITS,
        llvm=[
            when("xor i1 {a}, true", a="i1"),
            when("xor {a.type} {a}, -1", a__shape="scalar"),
            "xor {a.type} {a}, splat ({a.elem.type} -1)",
        ],
        hip=[when("!{a}", a="i1"), when("{a} ^ (signed char)1", a__elem="i1"), "~{a}"],
    ),
    *(
        pure(
            opcode,
            f"arith.f{name}",
            f"f{name}(a: T, b: T) -> T",
            T=FLOATS,
            llvm=binary(f"f{name}"),
            hip=f"{{a}} {sign} {{b}}",
        )
        for opcode, (name, sign) in enumerate({**OPERATORS, "div": "/"}.items(), 130)
    ),
    pure(134, "arith.fneg", "fneg(a: T) -> T", T=FLOATS, llvm="fneg {a.type} {a}", hip="-{a}"),
    pure(135, "arith.fabs", "fabs(a: T) -> T", T=FLOATS, **overloaded("fabs", "elementwise_abs")),
    pure(
        136,
        "arith.fma",
        "fma(a: T, b: T, c: T) -> T",
        T=FLOATS.raising(TYPE),
        error=VALUE,
        refuses=not_f64("use fmul and fadd"),
        **FMA,
    ),
    pure(
        137,
        "arith.fdot2",
        "fdot2(a: T, b: T, c: f32) -> f32",
        T=types("a vector of two f16 or bf16", name=("vec<f16x2>", "vec<bf16x2>")),
        error=VALUE,
        exists=[
            exists_on("fdot2", targets_with(Feature.DOT2_F16), a__elem="f16"),
            exists_on("fdot2.f32.bf16", targets_with(Feature.DOT2_BF16), a__elem="bf16"),
        ],
        **both(
            intrinsic("fdot2", *"abc", "i1 false", returns="f32").when(a__elem="f16"),
            intrinsic("fdot2.f32.bf16", *"abc", "i1 false", returns="f32", builtin=False),
        ),
    ),
    pure(138, "arith.fmax", "fmax(a: T, b: T) -> T", T=FLOATS, **FLOAT_EXTREMES["max"]),
    pure(139, "arith.fmin", "fmin(a: T, b: T) -> T", T=FLOATS, **FLOAT_EXTREMES["min"]),
    _three_way(140, "max"),
    _three_way(141, "min"),
    pure(
        142,
        "arith.rint_f32",
        "rint_f32(v: f32) -> f32",
        error=VALUE,
        llvm=call("float", "rint.f32", "v"),
        hip=builtin("rintf", "v"),
    ),
    pure(150, "math.exp2", "exp2(a: T) -> T", T=_NARROW_FLOATS, **overloaded("exp2", "elementwise_exp2")),
    pure(151, "math.log2", "log2(a: T) -> T", T=_NARROW_FLOATS, **overloaded("log2", "elementwise_log2")),
    pure(152, "math.sqrt", "sqrt(a: T) -> T", T=FLOATS, **overloaded("sqrt", "elementwise_sqrt")),
    pure(
        153,
        "math.rcp",
        "rcp(a: T) -> T",
        T=FLOATS,
        llvm=[when("fdiv {a.type} 1.0, {a}", a__shape="scalar"), "fdiv {a.type} splat ({a.elem.type} 1.0), {a}"],
        hip="({a.elem.type})1 / {a}",
    ),
    _approximate(154, "exp2_fast", "exp2"),
    _approximate(155, "rcp_fast", "rcp"),
    _approximate(156, "rsqrt", "rsq"),
    pure(
        157,
        "math.ldexp",
        "ldexp(value: f32, exponent: i32) -> f32",
        error=VALUE,
        llvm=call("float", "ldexp.f32.i32", "value", "exponent"),
        hip=builtin("ldexpf", "value", "exponent"),
    ),
    # Below 0.625 the exponential form would lose digits, so there tanh is Lambert's continued fraction, cut to
    # x (945 + 105 x^2 + x^4) / (945 + 420 x^2 + 15 x^4), whose error is far under one f32 ulp.
    pure(
        158,
        "math.tanh",
        "tanh(a: f32) -> f32",
        error=VALUE,
        llvm="""{%size} = call float @llvm.fabs.f32(float {a})
                {%square} = fmul float {a}, {a}
                {%upper} = fadd float {%square}, 105.0
                {%above} = call float @llvm.fma.f32(float {%upper}, float {%square}, float 945.0)
                {%lower} = call float @llvm.fma.f32(float {%square}, float 15.0, float 420.0)
                {%below} = call float @llvm.fma.f32(float {%lower}, float {%square}, float 945.0)
                {%ratio} = fdiv float {%above}, {%below}
                {%near} = fmul float {%size}, {%ratio}
                {%power} = fmul float {%size}, 0x4007154760000000
                {%exp} = call float @llvm.exp2.f32(float {%power})
                {%sum} = fadd float {%exp}, 1.0
                {%gap} = fdiv float 2.0, {%sum}
                {%far} = fsub float 1.0, {%gap}
                {%small} = fcmp olt float {%size}, 0.625
                {%either} = select i1 {%small}, float {%near}, float {%far}
                call float @llvm.copysign.f32(float {%either}, float {a})""",
        hip="""float {%size} = __builtin_fabsf({a}), {%square} = {a} * {a}
               float {%above} = __builtin_fmaf({%square} + 105.0f, {%square}, 945.0f)
               float {%below} = __builtin_fmaf(__builtin_fmaf({%square}, 15.0f, 420.0f), {%square}, 945.0f)
               float {%far} = 1.0f - 2.0f / (__builtin_exp2f({%size} * 0x1.715476p+1f) + 1.0f)
               __builtin_copysignf({%size} < 0.625f ? {%size} * ({%above} / {%below}) : {%far}, {a})""",
    ),
    pure(
        170,
        "arith.cmp",
        "cmp_{pred}(a: T, b: T) -> i1",
        T=only(BITS, "scalar")._replace(fix="floats have fcmp, and vectors vector_cmp"),
        attrs={"pred": choice((*COMPARISONS, "ult"))},
        early=[need("operand 'a'", "a.name", _WIDE_ONLY, pred="ult")],
        checks=[need("the comparison of two i1", "pred", ("eq", "ne"), TYPE, a="i1")],
        llvm=INTEGER_COMPARE,
        hip=[
            *(when(f"{{a}} {operator} {{b}}", pred=name) for name, operator in COMPARISONS.items()),
            "({a.unsigned.type}){a} < ({a.unsigned.type}){b}",
        ],
    ),
    pure(
        171,
        "arith.fcmp",
        "fcmp(a: T, b: T) -> i1",
        T=only(FLOATS, "scalar"),
        attrs={"pred": choice(tuple(_FLOAT_COMPARISONS))},
        llvm=binary("fcmp {pred}"),
        hip=[when(text, pred=name) for name, text in _FLOAT_COMPARISONS.items()],
    ),
    pure(
        172,
        "arith.select",
        "select(cond: i1, lhs: T, rhs: T) -> T",
        T=types("a scalar, a vector or a pointer", "choose an index into one tile", shape=Not("tile")),
        error=VALUE,
        llvm="select i1 {cond}, {lhs.type} {lhs}, {rhs.type} {rhs}",
        hip="{cond} ? {lhs} : {rhs}",
    ),
]
