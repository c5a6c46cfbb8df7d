"""Conversions to and from fp8, bf8 and fp4, several values to a word. A scale counts by its exponent field alone."""

from collections.abc import Sequence

from rocke.data.executor.operations import Format

from ..program.code import Code, Rows
from . import types
from .bits import from_words, to_words
from .floats import Floats, convert, decode, format_of, fp8_format
from .types import DOUBLE, FLOAT, Type
from .values import Value

FP8_NAMES = {"fp8": "fp8e4m3", "bf8": "bf8e5m2"}  # in the target's dialect
_FP4 = Format(mantissa_bits=1, bias=1, sign=8, largest=7, overflow=7, nan=7)  # it has no infinity and no NaN


def _exponent(code: Code, scale: Value) -> int:
    return ((code.word(*scale.rows) >> 23) & 0xFF).minus(127).row


def decode_from(name: str, code: Code, result: Type, words: Value, first: int, scale: Value | None = None) -> Rows:
    """As many values as the result has, from the field `first` on."""
    bits = 4 if name == "fp4" else 8
    fields = from_words(code, words.rows, types.vector(words.type.bits // bits, types.integer(bits)))
    dtype = fp8_format(code, FP8_NAMES[name]) if name in FP8_NAMES else "float4_e2m1fn"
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
    format = _FP4 if name == "fp4" else format_of(fp8_format(code, FP8_NAMES[name]))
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
