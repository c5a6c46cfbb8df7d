"""Conversions between scalar types, the 8-bit floats included."""

from ..targets import TARGETS, Feature, targets_with
from .arithmetic import Lowerings
from .common import BITS, HALVES, INTEGERS, LANES, STORABLE, exists_on, not_u8, one_of, pure
from .schema import TYPE, VALUE, Form, Not, Row, derived, misfit, need, when

_TARGET = {"target": derived("result.name")}
_WIDTHS = (1, 8, 16, 32, 64)


# HIP holds an i1 as 0 or 1, so sign extension negates and truncation masks.
_PREDICATE_CASTS = {"sext": ("v__elem", "-%s"), "trunc": ("result__elem", "%s & (signed char)1")}


def cast(instruction: str, shapes: tuple[str, ...] = ("scalar",)) -> Lowerings:
    """An LLVM cast, and the C++ conversion that equals it."""
    source = "{v as v.unsigned}" if instruction == "zext" else "{v}"
    hip = []
    for shape in shapes:
        text = (
            f"({{result.type}}){source}" if shape == "scalar" else f"__builtin_convertvector({source}, {{result.type}})"
        )
        if instruction in _PREDICATE_CASTS:
            fact, wrapped = _PREDICATE_CASTS[instruction]
            masked = "{v} & 1" if (instruction, shape) == ("trunc", "scalar") else wrapped % text
            hip.append(when(masked, v__shape=shape, **{fact: "i1"}))
        hip.append(when(text, v__shape=shape))
    return {"llvm": f"{instruction} {{v.type}} {{v}} to {{result.type}}", "hip": hip}


def resizing(wider: bool, only_vectors: bool = False) -> list[Form]:
    needed = f"{'wider' if wider else 'narrower'} than {{v.name}}"
    return [
        *([] if only_vectors else [need("the result's shape", "result.shape", "{v.shape}", TYPE)]),
        need("the result's lane count", "result.lanes", "{v.lanes}", TYPE),
        *(
            when(misfit(TYPE, "the result", "{result.name}", needed), v__elem__bits=bits, result__elem__bits=wrong)
            for bits in _WIDTHS
            for wrong in [range(bits + 1) if wider else range(bits, 65)]
        ),
    ]


def bitcast(opcode: int, name: str, method: str) -> Row:
    both = STORABLE._replace(fix="pointers and predicates have no bits to reuse")
    widths = misfit(VALUE, "the result", "{result.name} ({result.bits} bits)", "as wide as {v.name} ({v.bits} bits)")
    return pure(
        opcode,
        name,
        f"{method}(v: T) -> R",
        T=both,
        R=both,
        attrs=_TARGET,
        checks=[when(widths, result__bits=Not("{v.bits}"))],
        llvm="bitcast {v.type} {v} to {result.type}",
        hip="__builtin_bit_cast({result.type}, {v})",
    )


def _plain(opcode: int, method: str, source: str, result: str, instruction: str) -> Row:
    return pure(opcode, f"arith.{method}", f"{method}(v: {source}) -> {result}", error=VALUE, **cast(instruction))


def _saturating(opcode: int, method: str, source: str, result: str, low: int, high: int) -> Row:
    """Round, then clamp in f32. maxnum drops a NaN, so a select makes it 0 first."""

    def limit(which: str, value: str, bound: int) -> str:
        literal = f"{bound}.0" if source == "f32" else f"splat (float {bound}.0)"
        return f"call {{v.type}} @llvm.{which}.{{v.mangled}}({{v.type}} {value}, {{v.type}} {literal})"

    mask = "i1" if source == "f32" else "<{v.lanes} x i1>"
    clamped = f"__builtin_fminf(__builtin_fmaxf(__builtin_rintf(%(v)s), {low}.0f), {high}.0f)"
    each_lane = "{result.type} {result}\nfor (int i = 0; i < 4; ++i) {result}[i] = "
    one = f"({{result.elem.type}})(%(v)s == %(v)s ? {clamped} : 0.0f)"
    return pure(
        opcode,
        f"arith.{method}",
        f"{method}(v: {source}) -> {result}",
        error=VALUE,
        llvm=f"""{{%ordered}} = fcmp ord {{v.type}} {{v}}, {{v}}
                 {{%number}} = select {mask} {{%ordered}}, {{v.type}} {{v}}, {{v.type}} zeroinitializer
                 {{%whole}} = call {{v.type}} @llvm.rint.{{v.mangled}}({{v.type}} {{%number}})
                 {{%raised}} = {limit("maxnum", "{%whole}", low)}
                 {{%clamped}} = {limit("minnum", "{%raised}", high)}
                 {"fptosi" if low else "fptoui"} {{v.type}} {{%clamped}} to {{result.type}}""",
        hip=one % {"v": "{v}"} if source == "f32" else each_lane + one % {"v": "{v}[i]"},
    )


def _eight_bit(first_opcode: int, short: str, dtype: str) -> list[Row]:
    """The hardware converts bytes of a word, one or two at a time, in the target's own dialect."""
    targets = [target.name for target in TARGETS.values() if target.fp8]
    four = f"vec<{dtype}x4>"
    encode, one, pair, scaled = (
        f"cvt.{name}" % short for name in ("pk.%s.f32", "f32.%s", "pk.f32.%s", "scalef32.pk.f32.%s")
    )
    hip = {name: f"__builtin_amdgcn_{name.replace('.', '_')}" for name in (encode, one, pair, scaled)}

    def decode_four(intrinsic: str, llvm_scale: str = "", hip_scale: str = "") -> Lowerings:
        half = f"call <2 x float> @llvm.amdgcn.{intrinsic}(i32 {{v as i32}}, {llvm_scale}i1"
        hip_half = f"{hip[intrinsic]}({{v as i32}}, {hip_scale}"
        return {
            "llvm": f"""{{%low}} = {half} false)
                {{%high}} = {half} true)
                shufflevector <2 x float> {{%low}}, <2 x float> {{%high}}, <4 x i32> <i32 0, i32 1, i32 2, i32 3>""",
            "hip": f"__builtin_shufflevector({hip_half}false), {hip_half}true), 0, 1, 2, 3)",
        }

    rows: list[tuple[str, str, str, Lowerings]] = [
        (
            f"cvt_{short}_to_f32",
            f"(v: {dtype}) -> f32",
            one,
            {
                "llvm": f"{{%word}} = zext i8 {{v}} to i32\ncall float @llvm.amdgcn.{one}(i32 {{%word}}, i32 0)",
                "hip": f"{hip[one]}({{v}}, 0)",
            },
        ),
        (f"cvt_pk_f32_{short}x4", f"(v: {four}) -> vec<f32x4>", pair, decode_four(pair)),
        (
            f"cvt_scalef32_pk_f32_{short}x4",
            f"(v: {four}, scale_f32: f32) -> vec<f32x4>",
            scaled,
            decode_four(scaled, "float {scale_f32}, ", "{scale_f32}, "),
        ),
        (
            f"cvt_f32_to_{short}",
            f"(v: f32) -> {dtype}",
            encode,
            {
                "llvm": f"""{{%word}} = call i32 @llvm.amdgcn.{encode}(float {{v}}, float {{v}}, i32 0, i1 false)
                            trunc i32 {{%word}} to i8""",
                "hip": f"{hip[encode]}({{v}}, {{v}}, 0, false)",
            },
        ),
        (
            f"cvt_pk_{short}_f32x4",
            f"(v: vec<f32x4>) -> {four}",
            encode,
            {
                "llvm": "".join(f"{{%x{lane}}} = extractelement <4 x float> {{v}}, i32 {lane}\n" for lane in range(4))
                + f"""{{%low}} = call i32 @llvm.amdgcn.{encode}(float {{%x0}}, float {{%x1}}, i32 0, i1 false)
                      {{%word}} = call i32 @llvm.amdgcn.{encode}(float {{%x2}}, float {{%x3}}, i32 {{%low}}, i1 true)
                      bitcast i32 {{%word}} to <4 x i8>""",
                "hip": f"""int {{%low}} = {hip[encode]}({{v}}[0], {{v}}[1], 0, false)
                           __builtin_bit_cast({{result.type}}, {hip[encode]}({{v}}[2], {{v}}[3], {{%low}}, true))""",
            },
        ),
    ]
    return [
        pure(
            opcode,
            f"arith.{method.removesuffix('x4') if intrinsic == scaled else method}",
            method + signature,
            error=VALUE,
            refuses=[need("the target", "target", targets_with(Feature.SCALED_FP8))] if intrinsic == scaled else [],
            exists=[] if intrinsic == scaled else [exists_on(intrinsic, targets)],
            **lowerings,
        )
        for opcode, (method, signature, intrinsic, lowerings) in enumerate(rows, first_opcode)
    ]


_HALF = one_of(*HALVES)

ROWS = [
    pure(200, "arith.zext", "zext(v: T) -> R", T=BITS, R=INTEGERS, checks=resizing(wider=True), **cast("zext", LANES)),
    pure(
        201,
        "arith.sext",
        "sext(v: T) -> R",
        T=BITS,
        R=INTEGERS,
        early=[not_u8("v", "zext")],
        checks=resizing(wider=True),
        **cast("sext", LANES),
    ),
    pure(
        202, "arith.trunc", "trunc(v: T) -> R", T=INTEGERS, R=BITS, checks=resizing(wider=False), **cast("trunc", LANES)
    ),
    bitcast(203, "arith.bitcast", "bitcast"),
    _plain(204, "trunc_f32_to_f16", "f32", "f16", "fptrunc"),
    _plain(205, "trunc_f32_to_bf16", "f32", "bf16", "fptrunc"),
    pure(206, "arith.cast_to_f32", "cast_to_f32(v: T) -> f32", T=_HALF, error=VALUE, **cast("fpext")),
    pure(207, "arith.cast_f32_to", "cast_f32_to(v: f32) -> R", R=_HALF, attrs=_TARGET, error=VALUE, **cast("fptrunc")),
    _plain(208, "cvt_f32_to_f64", "f32", "f64", "fpext"),
    _plain(209, "cvt_f64_to_f32", "f64", "f32", "fptrunc"),
    _plain(210, "sitofp_f32", "i32", "f32", "sitofp"),
    # rocKE refuses parsed IR here with a TypeError, but its builder, like ours, raises ValueError first.
    pure(211, "arith.uitofp_f32", "uitofp_f32(v: u8) -> f32", **cast("uitofp")),
    _saturating(212, "cvt_f32_to_i8_sat", "f32", "i8", -128, 127),
    _saturating(213, "cvt_f32_to_u8_sat", "f32", "u8", 0, 255),
    _saturating(214, "cvt_pk_i8_f32x4", "vec<f32x4>", "vec<i8x4>", -128, 127),
    *_eight_bit(220, "fp8", "fp8e4m3"),
    *_eight_bit(230, "bf8", "bf8e5m2"),
]
