"""AMD's integer operations on the fields of a word."""

from ..program.code import WORD, Code, Rows
from . import types
from .bits import from_words, to_words
from .integers import Integers, resize
from .values import Value


def _fields(code: Code, value: Value, count: int, signed: int) -> list[Rows]:
    """Each as an i64."""
    bits = 32 // count
    rows = from_words(code, to_words(code, value), types.vector(count, types.integer(bits)))
    return [resize(code, (row,), bits, 64, bool(signed)) for row in rows]


def _sum_of_products(code: Code, factors: list[list[Rows]], addend: Value, signed: bool, clamp: int) -> Rows:
    wide = Integers(code, types.I64)
    total = resize(code, addend.rows, 32, 64, signed)
    for pair in zip(*factors, strict=True):
        total = wide.apply("add", total, wide.apply("mul", *pair))
    if clamp:
        lowest = -(1 << 31) * signed
        total = wide.extreme("slt", wide.extreme("sgt", total, wide.number(lowest)), wide.number(lowest + WORD))
    return total[:1]


def dot(count: int, signed: bool, code: Code, left: Value, right: Value, addend: Value, clamp: int) -> Rows:
    factors = [_fields(code, value, count, signed) for value in (left, right)]
    return _sum_of_products(code, factors, addend, signed, clamp)


def mixed_dot(
    count: int,
    code: Code,
    left_signed: int,
    left: Value,
    right_signed: int,
    right: Value,
    addend: Value,
    clamp: int,
) -> Rows:
    factors = [_fields(code, left, count, left_signed), _fields(code, right, count, right_signed)]
    return _sum_of_products(code, factors, addend, True, clamp)


def extract_field(signed: bool, code: Code, value: Value, offset: Value, width: Value) -> Rows:
    start, count = (code.word(*operand.rows) & 31 for operand in (offset, width))
    limit = code.word(code.constant(1)) << count
    field = code.word(*value.rows).apply("ashr.32" if signed else "lshr.32", start, 32) & limit.minus(1)
    return ((field ^ (limit >> 1)).minus(limit >> 1).row if signed else field.row,)
