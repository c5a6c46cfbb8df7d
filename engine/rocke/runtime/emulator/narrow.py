"""Conversions to and from fp8, bf8 and fp4, several values to a word. A scale counts by its exponent field alone."""

import functools
from collections.abc import Sequence

from .bits import from_words, to_words
from .code import Rows
from .context import Context, Value
from .floats import Floats, convert, decode, format_of, fp8_format
from .llvm import types
from .llvm.operands import FLOAT_NAMES
from .llvm.types import DOUBLE, FLOAT
from .registry import intrinsic

_FP8 = {"fp8": "fp8e4m3", "bf8": "bf8e5m2"}  # in the target's dialect


def _exponent(context: Context, scale: Value) -> int:
    return (context.code.word(*scale.rows) >> 23 & 0xFF).minus(127).row


def _decode(name: str, context: Context, words: Value, first: int, scale: Value | None = None) -> Rows:
    """As many values as the result has, from the field `first` on."""
    result, bits = context.instruction.type, 4 if name == "fp4" else 8
    fields = from_words(context, words.rows, types.vector(words.type.bits // bits, types.integer(bits)))
    dtype = fp8_format(context, _FP8[name]) if name in _FP8 else "float4_e2m1fn"
    numbers = [decode(context, field, dtype) for field in fields[first % len(fields) :][: result.count]]
    if scale:
        numbers = [Floats(context, FLOAT).scale(number, (_exponent(context, scale),)) for number in numbers]
    return tuple(convert(context, number, FLOAT, result.element)[0] for number in numbers)


def _decode_pair(name: str, context: Context, word: Value, pair: int) -> Rows:
    return _decode(name, context, word, 2 * pair)


def _decode_scaled_pair(name: str, context: Context, word: Value, scale: Value, pair: int) -> Rows:
    return _decode(name, context, word, 2 * pair, scale)


def _decode_eight(name: str, context: Context, words: Value, scale: int, selector: int) -> Rows:
    if (scale, selector) != (127, 0):
        context.unsupported("cvt.scale.pk8 with a scale other than 1")
    return _decode(name, context, words, 0)


def _encode(name: str, context: Context, values: Sequence[Value], scale: Value | None) -> Rows:
    code, format, encoded = context.code, format_of(fp8_format(context, _FP8[name])), list[int]()
    for value in values:
        for element in value.elements:
            wide = convert(context, element, value.type.element, DOUBLE)
            if scale:
                wide = code.compute(
                    "ldexp", (*wide, code.word(code.constant(0)).minus(code.word(_exponent(context, scale))).row), 2
                )
            encoded += code.compute("encode", (*wide, context.saturates), 1, *format)
    return to_words(context, Value(types.vector(len(encoded), types.I8), tuple(encoded)))


def _replace_half(context: Context, old: Value, pair: Rows, high: int) -> Rows:
    kept = context.code.word(*to_words(context, old)) & (0xFFFF if high else 0xFFFF0000)
    return from_words(context, ((kept | context.code.word(*pair) << (16 if high else 0)).row,), old.type)


def _encode_pair(name: str, context: Context, first: Value, second: Value, old: Value, high: int) -> Rows:
    return _replace_half(context, old, _encode(name, context, (first, second), None), high)


def _encode_scaled_floats(
    name: str, context: Context, old: Value, first: Value, second: Value, scale: Value, high: int
) -> Rows:
    return _replace_half(context, old, _encode(name, context, (first, second), scale), high)


def _encode_scaled_pair(name: str, context: Context, old: Value, pair: Value, scale: Value, high: int) -> Rows:
    return _replace_half(context, old, _encode(name, context, (pair,), scale), high)


def _encode_eight(name: str, context: Context, values: Value, scale: Value) -> Rows:
    return _encode(name, context, (values,), scale)


_SINGLE, _HALVES = (FLOAT,), (types.HALF, types.BFLOAT)
# A name, with the narrow and the wide format to fill in; the formats that it has; its signature; and its handler.
for _pattern, _narrow, _wide, _signature, _handler in (
    ("{wide}.{narrow}", _FP8, _SINGLE, "{} (i32, imm)", _decode),
    ("pk.{wide}.{narrow}", _FP8, _SINGLE, "<2 x {}> (i32, imm)", _decode_pair),
    (
        "scalef32.pk.{wide}.{narrow}",
        (*_FP8, "fp4"),
        _SINGLE + _HALVES,
        "<2 x {}> (i32, float, imm)",
        _decode_scaled_pair,
    ),
    ("scale.pk8.{wide}.{narrow}", _FP8, _SINGLE + _HALVES, "<8 x {}> (<2 x i32>, imm, imm)", _decode_eight),
    ("pk.{narrow}.{wide}", _FP8, _SINGLE, "i32 (float, float, i32, imm)", _encode_pair),
    (
        "scalef32.pk.{narrow}.{wide}",
        _FP8,
        _SINGLE,
        "<2 x i16> (<2 x i16>, float, float, float, imm)",
        _encode_scaled_floats,
    ),
    ("scalef32.pk.{narrow}.{wide}", _FP8, _HALVES, "<2 x i16> (<2 x i16>, <2 x {}>, float, imm)", _encode_scaled_pair),
    ("scalef32.pk8.{narrow}.{wide}", _FP8, _SINGLE + _HALVES, "<2 x i32> (<8 x {}>, float)", _encode_eight),
):
    for _name in _narrow:
        for _type in _wide:
            _suffix = _pattern.format(narrow=_name, wide=FLOAT_NAMES[_type])
            intrinsic(f"amdgcn.cvt.{_suffix}", _signature.format(_type))(functools.partial(_handler, _name))
