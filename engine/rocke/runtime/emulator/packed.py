"""AMD's integer operations on the fields of a word."""

import functools

from .bits import from_words, to_words
from .code import WORD, Rows
from .context import Context, Value
from .integers import Integers, resize
from .llvm import types
from .registry import intrinsic


def _fields(context: Context, value: Value, count: int, signed: int) -> list[Rows]:
    """Each as an i64."""
    bits = 32 // count
    rows = from_words(context, to_words(context, value), types.vector(count, types.integer(bits)))
    return [resize(context, (row,), bits, 64, bool(signed)) for row in rows]


def _sum_of_products(context: Context, factors: list[list[Rows]], addend: Value, signed: bool, clamp: int) -> Rows:
    wide, total = Integers(context, types.I64), resize(context, addend.rows, 32, 64, signed)
    for pair in zip(*factors, strict=True):
        total = wide.apply("add", total, wide.apply("mul", *pair))
    if clamp:
        lowest = -(1 << 31) * signed
        total = wide.extreme("slt", wide.extreme("sgt", total, wide.number(lowest)), wide.number(lowest + WORD))
    return total[:1]


def _dot(count: int, signed: bool, context: Context, left: Value, right: Value, addend: Value, clamp: int) -> Rows:
    factors = [_fields(context, value, count, signed) for value in (left, right)]
    return _sum_of_products(context, factors, addend, signed, clamp)


def _mixed_dot(
    count: int,
    context: Context,
    left_signed: int,
    left: Value,
    right_signed: int,
    right: Value,
    addend: Value,
    clamp: int,
) -> Rows:
    factors = [_fields(context, left, count, left_signed), _fields(context, right, count, right_signed)]
    return _sum_of_products(context, factors, addend, True, clamp)


def _extract(signed: bool, context: Context, value: Value, offset: Value, width: Value) -> Rows:
    code = context.code
    start, count = (code.word(*operand.rows) & 31 for operand in (offset, width))
    limit = code.word(code.constant(1)) << count
    field = code.word(*value.rows).apply("ashr.32" if signed else "lshr.32", start, 32) & limit.minus(1)
    return ((field ^ limit >> 1).minus(limit >> 1).row if signed else field.row,)


for _sign, _signed in {"s": True, "u": False}.items():
    intrinsic(f"amdgcn.{_sign}bfe", "i32 (i32, i32, i32)")(functools.partial(_extract, _signed))
    for _count, _type in {2: "<2 x i16>", 4: "i32", 8: "i32"}.items():
        intrinsic(f"amdgcn.{_sign}dot{_count}", f"i32 ({_type}, {_type}, i32, imm)")(
            functools.partial(_dot, _count, _signed)
        )
for _count in (4, 8):
    intrinsic(f"amdgcn.sudot{_count}", "i32 (imm, i32, imm, i32, i32, imm)")(functools.partial(_mixed_dot, _count))
