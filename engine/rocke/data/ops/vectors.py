"""Lane-wise arithmetic, and moving lanes about."""

from .arithmetic import (
    BITWISE,
    COMPARISONS,
    EXTREMES,
    FLOAT_EXTREMES,
    FMA,
    INTEGER_COMPARE,
    OPERATORS,
    VECTOR_SHIFT_RIGHT,
    binary,
)
from .common import BITS, FLOATS, HALVES, INTEGER_KINDS, INTEGERS, SCALAR, VECTOR, call, not_u8, only, pure
from .conversions import bitcast, cast, resizing
from .schema import VALUE, Attribute, choice, derived, misfit, types, unless, when

_NUMBERS = types("a vector of integers or floats", shape="vector", kind=(*INTEGER_KINDS, "float"))
_INTEGERS, _BITS = only(INTEGERS, "vector"), only(BITS, "vector")
_SHAPE = {"elem": derived("result.elem"), "vec": derived("result.lanes")}
_ELEMENT = {"target": derived("result.elem")}
_LANE = {"index": Attribute("int")}
_NO_SUCH_LANE = misfit(VALUE, "the lane", "outside the vector", "inside the vector", "{v.name} has no lane {index}")
_LANE_CHECK = [unless("lane_fit", _NO_SUCH_LANE)]
_HIP_FOLD = "{result.type} {result} = {v}[0]\nfor (int i = 1; i < {v.lanes}; ++i) {result} = %s"


def _reduction(operation: str, *start: str) -> str:
    return call("{result.type}", f"vector.reduce.{operation}.{{v.mangled}}", *start, "v")


ROWS = [
    *(
        pure(
            opcode,
            f"vector.{name}",
            f"vector_{name}(a: T, b: T) -> T",
            T=_NUMBERS,
            llvm=[when(binary(f"f{name}"), a__kind="float"), binary(name)],
            # Integer lanes wrap, which only unsigned C++ promises.
            hip=[
                when(
                    f"__builtin_bit_cast({{a.type}}, {{a as a.unsigned}} {sign} {{b as a.unsigned}})", a__kind="signed"
                ),
                f"{{a}} {sign} {{b}}",
            ],
        )
        for opcode, (name, sign) in enumerate(OPERATORS.items(), 300)
    ),
    *(
        pure(opcode, f"vector.{name}", f"vector_{name}(a: T, b: T) -> T", T=_BITS, **BITWISE[name])
        for opcode, name in enumerate(("and", "or", "shl"), 303)
    ),
    pure(306, "vector.lshr", "vector_lshr(a: T, b: T) -> T", T=_BITS, llvm=binary("lshr"), hip=VECTOR_SHIFT_RIGHT),
    *(
        pure(
            opcode,
            f"vector.s{which}",
            f"vector_s{which}(a: T, b: T) -> T",
            T=_INTEGERS,
            early=[not_u8("a", f"u{which} on each lane")],
            **EXTREMES[f"s{which}"],
        )
        for opcode, which in ((307, "max"), (308, "min"))
    ),
    pure(
        309,
        "vector.max",
        "vector_max(a: T, b: T) -> T",
        T=_NUMBERS,
        llvm=[
            when(FLOAT_EXTREMES["max"]["llvm"], a__kind="float"),
            when(EXTREMES["umax"]["llvm"], a__kind="unsigned"),
            EXTREMES["smax"]["llvm"],
        ],
        hip=[when(FLOAT_EXTREMES["max"]["hip"], a__kind="float"), EXTREMES["smax"]["hip"]],
    ),
    pure(310, "vector.fma", "vector_fma(a: T, b: T, c: T) -> T", T=only(FLOATS, "vector"), **FMA),
    pure(
        311,
        "vector.sum",
        "vector_sum(v: T) -> {v.elem}",
        T=_NUMBERS,
        error=VALUE,
        llvm=[when(_reduction("fadd", "{result.type} -0.0"), v__kind="float"), _reduction("add")],
        hip=[
            when(_HIP_FOLD % "{result} + {v}[i]", v__kind="float"),
            _HIP_FOLD % "({result.unsigned.type}){result} + {v}[i]",
        ],
    ),
    pure(
        312,
        "vector.reduce_max",
        "vector_reduce_max(v: T) -> {v.elem}",
        T=_NUMBERS,
        error=VALUE,
        llvm=[
            when(_reduction("fmax"), v__kind="float"),
            when(_reduction("umax"), v__kind="unsigned"),
            _reduction("smax"),
        ],
        hip="__builtin_reduce_max({v})",
    ),
    pure(
        313,
        "vector.splat",
        "vector_splat(scalar: T) -> R",
        T=SCALAR,
        R=types("a vector of {scalar.name}", shape="vector", elem="{scalar.name}"),
        attrs={"vec": derived("result.lanes")},
        llvm="""{%first} = insertelement {result.type} poison, {scalar.type} {scalar}, i32 0
                shufflevector {result.type} {%first}, {result.type} poison, <{vec} x i32> zeroinitializer""",
        hip=[when("(signed char){scalar}", scalar="i1"), "{scalar}"],
    ),
    pure(
        314,
        "vector.select",
        "vector_select(mask: M, lhs: T, rhs: T) -> T",
        M=types("i1, or a vector of as many i1 as 'lhs' has lanes", name=("i1", "vec<i1x{lhs.lanes}>")),
        T=VECTOR,
        error=VALUE,
        llvm="select {mask.type} {mask}, {lhs.type} {lhs}, {rhs.type} {rhs}",
        hip=[
            when("{mask} ? {lhs} : {rhs}", mask="i1"),
            """{result.type} {result}
               for (int i = 0; i < {lhs.lanes}; ++i) {result}[i] = {mask}[i] ? {lhs}[i] : {rhs}[i]""",
        ],
    ),
    pure(
        315,
        "vector.cmp",
        "vector_cmp(a: T, b: T) -> vec<i1x{a.lanes}>",
        T=_INTEGERS,
        attrs={"pred": choice(tuple(COMPARISONS))},
        llvm=INTEGER_COMPARE,
        hip=[
            when(f"-__builtin_convertvector({{a}} {operator} {{b}}, {{result.type}})", pred=name)
            for name, operator in COMPARISONS.items()
        ],
    ),
    pure(
        316,
        "vector.trunc",
        "vector_trunc(v: T) -> R",
        T=_INTEGERS,
        R=_BITS,
        attrs=_ELEMENT,
        error=VALUE,
        checks=resizing(wider=False, only_vectors=True),
        **cast("trunc", ("vector",)),
    ),
    pure(
        317,
        "vector.sext",
        "vector_sext(v: T) -> R",
        T=_BITS,
        R=_INTEGERS,
        attrs=_ELEMENT,
        error=VALUE,
        early=[not_u8("v", "zext")],
        checks=resizing(wider=True, only_vectors=True),
        **cast("sext", ("vector",)),
    ),
    bitcast(318, "vector.bitcast", "vec_bitcast"),
    pure(
        319,
        "vector.extract",
        "vec_extract(v: T) -> {v.elem}",
        T=VECTOR,
        attrs=_LANE,
        error=VALUE,
        checks=_LANE_CHECK,
        llvm="extractelement {v.type} {v}, i32 {index}",
        hip="{v}[{index}]",
    ),
    pure(
        320,
        "vector.insert",
        "vec_insert(v: T, scalar: {v.elem}) -> T",
        T=VECTOR,
        attrs=_LANE,
        error=VALUE,
        checks=_LANE_CHECK,
        llvm="insertelement {v.type} {v}, {scalar.type} {scalar}, i32 {index}",
        hip="{result.type} {result} = {v}\n{result}[{index}] = {scalar}",
    ),
    pure(
        321,
        "vector.pack",
        "vec_pack(*components: {result.elem}) -> R",
        R=types("a vector of {components.count} lanes", shape="vector", lanes="{components.count}"),
        attrs=_SHAPE,
        error=VALUE,
        llvm="{@pack}",
        hip="{@pack}",
    ),
    pure(
        322,
        "vector.concat",
        "vec_concat(a: A, b: B) -> vec<{a.elem}x{@total_lanes}>",
        A=VECTOR,
        B=types("a vector of {a.elem}", shape="vector", elem="{a.elem}"),
        attrs=_SHAPE,
        error=VALUE,
        llvm="{@concat}",
        hip="{@concat}",
    ),
    pure(
        323,
        "vector.trunc_f32_to",
        "vec_cast_f32_to(v: T) -> R",
        T=types("a vector of f32", shape="vector", elem="f32"),
        R=types("a vector of {v.lanes} f16 or bf16", shape="vector", elem=HALVES, lanes="{v.lanes}"),
        attrs=_ELEMENT,
        error=VALUE,
        **cast("fptrunc", ("vector",)),
    ),
]
