"""Rules of the rarer vector families: sums of differences, clamping packs, and gfx9's older float arithmetic."""

import functools

from ..program.code import Rows
from ..semantics import floats, types
from ..semantics.integers import resize
from ..semantics.turns import part_of_two_over_pi
from .arithmetic import RULES, Formula, add_rule, pair_of, without_denormals
from .lifter import FLOATS, Lifter


def _differences(bits: int, shift: int, skips_zeros: bool, code: Lifter, left: Rows, right: Rows, start: Rows) -> Rows:
    integers = code.integers(32)
    total = code.word(*start)
    for first in range(0, 32, bits):
        pair = [(((code.word(*each) >> first) & ((1 << bits) - 1)).row,) for each in (left, right)]
        distance = integers.apply("sub", integers.extreme("ugt", *pair), integers.extreme("ult", *pair))
        if skips_zeros:
            distance = code.choose(pair[1], distance, pair[1])
        total = total.plus(code.word(*distance) << shift)
    return (total.row,)


def _averages(code: Lifter, *sources: Rows) -> Rows:
    result = code.word(code.constant(0))
    for first in range(0, 32, 8):
        left, right, rounding = ((code.word(*each) >> first) & 0xFF for each in sources)
        result |= (left.plus(right).plus(rounding & 1) >> 1) << first
    return (result.row,)


def _clamped(code: Lifter, value: Rows, bits: int, signed: bool, from_signed: bool = True) -> Rows:
    integers = code.integers(32)
    least = -(1 << (bits - 1)) if signed else 0
    most = integers.number(least + (1 << bits) - 1)
    if not from_signed:
        return integers.extreme("ult", value, most)
    return resize(code, integers.extreme("slt", integers.extreme("sgt", value, integers.number(least)), most), 32, bits)


def _bytes(code: Lifter, signed: bool, low: Rows, high: Rows) -> Rows:
    return ((code.word(*_clamped(code, low, 8, signed)) | (code.word(*_clamped(code, high, 8, signed)) << 8)).row,)


def _shifted_bytes(signed: bool, code: Lifter, low: Rows, high: Rows, count: Rows) -> Rows:
    return _bytes(code, signed, *(RULES["ashrrev_i32"].formula(code, count, each) for each in (low, high)))


def _halves_as_bytes(code: Lifter, value: Rows) -> Rows:
    low, high = (resize(code, (code.half_of(value[0], half),), 16, 32, signed=True) for half in (0, 1))
    return _bytes(code, False, low, high)


def _normalised(kind: str, signed: bool, code: Lifter, value: Rows) -> Rows:
    wide = code.floats("f64")
    most = (1 << (16 - signed)) - 1
    scaled = wide.apply("rint", wide.apply("fmul", code.floats(kind).widen(value), wide.number(most)))
    return floats.saturated(code, wide.keeping_nan("maxnum", scaled, wide.number(-most)), 16, signed)


def _truncated(signed: bool, code: Lifter, value: Rows) -> Rows:
    return floats.saturated(code, code.floats("f32").widen(value), 16, signed)


def _of_both(formula: Formula) -> Formula:
    return lambda code, low, high: pair_of(code, formula(code, low), formula(code, high))


def _floored(offset: float, code: Lifter, value: Rows) -> Rows:
    wide = code.floats("f64")
    moved = wide.apply("fadd", code.floats("f32").widen(value), wide.number(offset))
    return floats.saturated(code, wide.apply("floor", moved), 32, True)


def _legacy(name: str, code: Lifter, left: Rows, right: Rows, *addend: Rows) -> Rows:
    """Zero times anything is zero, even times a NaN."""
    numbers = code.floats("f32")
    zero = numbers.number(0)
    has_zero = code.compute("or", numbers.compare("oeq", left, zero) + numbers.compare("oeq", right, zero))
    return code.choose(has_zero, addend[0] if addend else zero, numbers.apply(name, left, right, *addend))


def _unfused(kind: str, code: Lifter, left: Rows, right: Rows, addend: Rows) -> Rows:
    """It flushes denormals in every mode."""
    numbers = code.floats(kind)
    flushed = functools.partial(without_denormals, code, kind=kind)
    product = flushed(numbers.apply("fmul", flushed(left), flushed(right)))
    return flushed(numbers.apply("fadd", product, flushed(addend)))


def _narrow_dot(kind: str, code: Lifter, left: Rows, right: Rows, addend: Rows) -> Rows:
    numbers, wide = code.floats(kind), code.floats("f64")
    total = numbers.widen(addend)
    for half in (0, 1):
        total = wide.apply("fma", *(numbers.widen((code.half_of(each[0], half),)) for each in (left, right)), total)
    return floats.convert(code, total, types.DOUBLE, FLOATS[kind])


for _name, _shape in {"sad_u8": (8, 0), "sad_hi_u8": (8, 16), "sad_u16": (16, 0), "sad_u32": (32, 0)}.items():
    add_rule(_name, "b32 b32 b32 b32", functools.partial(_differences, *_shape, False))
add_rule("msad_u8", "b32 b32 b32 b32", functools.partial(_differences, 8, 0, True))
add_rule("lerp_u8", "b32 b32 b32 b32", _averages)
add_rule("sat_pk_u8_i16", "b16 b32", _halves_as_bytes)
for _sign, _signed in {"i": True, "u": False}.items():
    _to_half = functools.partial(_clamped, bits=16, signed=_signed, from_signed=_signed)
    add_rule(f"cvt_pk_{_sign}16_{_sign}32", "b32 b32 b32", _of_both(_to_half))
    add_rule(f"cvt_pk_{_sign}16_f32", "b32 f32 f32", _of_both(functools.partial(_truncated, _signed)))
    add_rule(f"ashr_pk_{_sign}8_i32", "b16 b32 b32 b32", functools.partial(_shifted_bytes, _signed))
    add_rule(f"cvt_norm_{_sign}16_f16", "b16 f16", functools.partial(_normalised, "f16", _signed))
    for _kind in ("f16", "f32"):
        _names = f"cvt_pknorm_{_sign}16_{_kind} cvt_pk_norm_{_sign}16_{_kind}"
        add_rule(_names, f"b32 {_kind} {_kind}", _of_both(functools.partial(_normalised, _kind, _signed)))
add_rule("cvt_flr_i32_f32 cvt_floor_i32_f32", "i32 f32", functools.partial(_floored, 0))
add_rule("cvt_rpi_i32_f32 cvt_nearest_i32_f32", "i32 f32", functools.partial(_floored, 0.5))
add_rule("mul_legacy_f32 mul_dx9_zero_f32", "f32 f32 f32", functools.partial(_legacy, "fmul"))
add_rule("fma_dx9_zero_f32 fmac_dx9_zero_f32", "f32 f32 f32 f32", functools.partial(_legacy, "fma"))
for _kind in ("f16", "f32"):
    _names = " ".join(f"{name}_{_kind}" for name in ("mad", "mac", "madak", "madmk"))
    add_rule(_names, " ".join([_kind] * 4), functools.partial(_unfused, _kind))
for _kind in ("f16", "bf16"):
    add_rule(f"dot2_{_kind}_{_kind}", f"{_kind} b32 b32 {_kind}", functools.partial(_narrow_dot, _kind))
for _name in ("mad", "fma", "div_fixup"):  # these differ only in that they clear the other half
    RULES[f"{_name}_legacy_f16"] = RULES[f"{_name}_f16"]
add_rule("trig_preop_f64", "f64 f64 b32", part_of_two_over_pi)
