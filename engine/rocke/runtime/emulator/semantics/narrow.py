"""Conversions to and from floats of 8, 6 and 4 bits, packed into words. A scale counts by its exponent field alone."""

from collections.abc import Sequence

from rocke.data.executor.operations import Format

from ..program.code import Code, Rows
from . import types
from .bits import from_words, to_words
from .floats import Floats, convert, decode, format_of, fp8_format
from .types import DOUBLE, FLOAT, Type
from .values import Value

FP8_NAMES = {"fp8": "fp8e4m3", "bf8": "bf8e5m2"}  # in the target's dialect
# These have no infinity and no NaN. Each has its name in ml_dtypes.
_FINITE = {
    "fp4": ("float4_e2m1fn", Format(mantissa_bits=1, bias=1, sign=8, largest=7, overflow=7, nan=7)),
    "fp6": ("float6_e2m3fn", Format(mantissa_bits=3, bias=1, sign=32, largest=31, overflow=31, nan=31)),
    "bf6": ("float6_e3m2fn", Format(mantissa_bits=2, bias=3, sign=32, largest=31, overflow=31, nan=31)),
}


def _format(code: Code, name: str) -> tuple[str, Format]:
    if name in _FINITE:
        return _FINITE[name]
    dtype = fp8_format(code, FP8_NAMES[name])
    return dtype, format_of(dtype)


def _exponent(code: Code, scale: Value) -> int:
    return ((code.word(*scale.rows) >> 23) & 0xFF).minus(127).row


def decode_from(name: str, code: Code, result: Type, words: Value, first: int, scale: Value | None = None) -> Rows:
    """As many values as the result has, from the field `first` on."""
    dtype, format = _format(code, name)
    bits = format.sign.bit_length()
    fields = from_words(code, words.rows, types.vector(words.type.bits // bits, types.integer(bits)))
    numbers = [decode(code, field, dtype) for field in fields[first % len(fields) :][: result.count]]
    if scale:
        numbers = [Floats(code, FLOAT).scale(number, (_exponent(code, scale),)) for number in numbers]
    return tuple(convert(code, number, FLOAT, result.element)[0] for number in numbers)


def decode_pair(name: str, code: Code, result: Type, word: Value, pair: int) -> Rows:
    return decode_from(name, code, result, word, 2 * pair)


def decode_scaled_pair(name: str, code: Code, result: Type, word: Value, scale: Value, pair: int) -> Rows:
    return decode_from(name, code, result, word, 2 * pair, scale)


def decode_eight(name: str, code: Code, result: Type, words: Value, scale: int, selector: int) -> Rows:
    if (scale, selector) != (127, 0):
        code.unsupported("cvt.scale.pk8 with a scale other than 1")
    return decode_from(name, code, result, words, 0)


def encode(name: str, code: Code, values: Sequence[Value], scale: Value | None) -> Rows:
    _, format = _format(code, name)
    encoded = list[int]()
    for value in values:
        for element in value.elements:
            wide = convert(code, element, value.type.element, DOUBLE)
            if scale:
                wide = code.compute(
                    "ldexp", (*wide, code.word(code.constant(0)).minus(code.word(_exponent(code, scale))).row), 2
                )
            encoded += code.compute("encode", (*wide, code.saturates), 1, *format)
    return to_words(code, Value(types.vector(len(encoded), types.integer(format.sign.bit_length())), tuple(encoded)))


def _replace_half(code: Code, old: Value, pair: Rows, high: int) -> Rows:
    kept = code.word(*to_words(code, old)) & (0xFFFF if high else 0xFFFF0000)
    return from_words(code, ((kept | (code.word(*pair) << (16 if high else 0))).row,), old.type)


def encode_pair(name: str, code: Code, first: Value, second: Value, old: Value, high: int) -> Rows:
    return _replace_half(code, old, encode(name, code, (first, second), None), high)


def encode_scaled_floats(
    name: str, code: Code, old: Value, first: Value, second: Value, scale: Value, high: int
) -> Rows:
    return _replace_half(code, old, encode(name, code, (first, second), scale), high)


def encode_scaled_pair(name: str, code: Code, old: Value, pair: Value, scale: Value, high: int) -> Rows:
    return _replace_half(code, old, encode(name, code, (pair,), scale), high)


def encode_eight(name: str, code: Code, values: Value, scale: Value) -> Rows:
    return encode(name, code, (values,), scale)
