"""Floating-point arithmetic and conversions."""

import functools
import math
from collections.abc import Callable
from typing import Any

import ml_dtypes
import numpy as np

from rocke.data.executor.operations import Format

from ...launch import FLOATS, FP8
from ..program.code import Code, Rows
from . import types
from .integers import Integers, resize
from .types import DOUBLE, FLOAT, FLOAT_NAMES, HALF, Type, float_bits
from .values import Value

# In the order of LLVM's own codes, which have a bit each for equal, greater, less and unordered.
PREDICATES = (
    *("false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord"),
    *("uno", "ueq", "ugt", "uge", "ult", "ule", "une", "true"),
)
_NATIVE = ("fadd", "fsub", "fmul", "fdiv", "fma", "maxnum", "minnum", "sqrt")  # the others exist only in double
_DOUBLE_DIGITS = 53
_finfo: Callable[[Any], Any] = ml_dtypes.finfo


@functools.cache
def format_of(dtype: Any) -> Format:
    info = _finfo(dtype)
    sign = 1 << (8 * np.dtype(dtype).itemsize - 1)
    codes = np.array([info.max, math.inf, math.nan], np.float32).astype(dtype).view(f"u{np.dtype(dtype).itemsize}")
    return Format(info.nmant, 1 - info.minexp, sign, *map(int, codes))


@functools.cache
def _decoding(dtype: str) -> tuple[int, ...]:
    codes = np.arange(256) % (1 << _finfo(dtype).bits)
    return tuple(codes.astype(np.uint8).view(dtype).astype(np.float32).view(np.uint32).tolist())


def decode(code: Code, row: int, dtype: str) -> Rows:
    """The float for the low bits of a register, given the name of a format in ml_dtypes."""
    return code.compute("decode", ((code.word(row) & 0xFF).row,), 1, *_decoding(dtype))


def fp8_format(code: Code, name: str) -> str:
    if not code.target.fp8:
        code.malformed(f"{code.target.name} has no fp8 instructions")
    code.uses_fp8 = True
    return FP8[name][code.target.fp8]


def convert(code: Code, rows: Rows, old: Type, new: Type) -> Rows:
    """One element, rounded once."""
    if old is new:
        return rows
    if old.bits == 16:
        wide = code.compute("from_half", rows) if old is HALF else ((code.word(*rows) << 16).row,)
        return convert(code, wide, FLOAT, new)
    if new.bits > 16:
        return code.compute("to_double" if new is DOUBLE else "to_float", rows, new.rows)
    saturates = code.saturates if new is HALF else code.constant(0)
    if old is FLOAT and saturates in code.known:
        return code.compute("to_half" if new is HALF else "to_bfloat", rows)
    wide = convert(code, rows, old, DOUBLE)
    return code.compute("encode", (*wide, saturates), 1, *format_of(FLOATS[FLOAT_NAMES[new]]))


class Floats:
    """Operations on elements of one type."""

    def __init__(self, code: Code, type: Type) -> None:
        code.require(type.element.kind == "float", f"expected floats, but found {type}")
        self.code = code
        self.type = type.element
        self.bits = Integers(code, types.integer(self.type.bits))
        self.sign = 1 << (self.type.bits - 1)

    def number(self, value: float) -> Rows:
        return self.bits.number(float_bits(value, self.type))

    def widen(self, rows: Rows, wide: Type = DOUBLE) -> Rows:
        return convert(self.code, rows, self.type, wide)

    def round(self, rows: Rows, wide: Type = DOUBLE) -> Rows:
        return convert(self.code, rows, wide, self.type)

    def apply(self, name: str, *operands: Rows) -> Rows:
        # A float has enough digits that rounding twice gives the 16-bit result, but not after a fused operation.
        in_float = name in _NATIVE and (self.type is FLOAT or (self.type.bits == 16 and name != "fma"))
        wide = FLOAT if in_float else DOUBLE
        inputs = sum((self.widen(operand, wide) for operand in operands), ())
        operation = f"{name}.{wide.bits}" if name in _NATIVE else name
        return self.round(self.code.compute(operation, inputs, wide.rows), wide)

    def compare(self, predicate: str, left: Rows, right: Rows) -> Rows:
        wide = DOUBLE if self.type is DOUBLE else FLOAT
        inputs = self.widen(left, wide) + self.widen(right, wide)
        return self.code.compute(f"fcmp.{wide.bits}", inputs, 1, PREDICATES.index(predicate))

    def negate(self, value: Rows) -> Rows:
        return self.bits.apply("xor", value, self.bits.number(self.sign))

    def magnitude(self, value: Rows) -> Rows:
        return self.bits.apply("and", value, self.bits.number(self.sign - 1))

    def copy_sign(self, value: Rows, signed: Rows) -> Rows:
        return self.bits.apply("or", self.magnitude(value), self.bits.apply("and", signed, self.bits.number(self.sign)))

    def keeping_nan(self, name: str, left: Rows, right: Rows) -> Rows:
        return self.code.choose(self.compare("uno", left, right), self.number(math.nan), self.apply(name, left, right))

    def median(self, first: Rows, second: Rows, third: Rows) -> Rows:
        """With a NaN among them, it is the least of the others."""
        lower = self.apply("minnum", first, second)
        upper = self.apply("minnum", self.apply("maxnum", first, second), third)
        has_nan = self.code.compute("or", self.compare("uno", first, second) + self.compare("uno", third, third))
        return self.code.choose(has_nan, self.apply("minnum", lower, third), self.apply("maxnum", lower, upper))

    def reciprocal(self, value: Rows) -> Rows:
        return self.apply("fdiv", self.number(1), value)

    def reciprocal_root(self, value: Rows) -> Rows:
        wide = Floats(self.code, DOUBLE)
        return self.round(wide.reciprocal(wide.apply("sqrt", self.widen(value))))

    def power_of_ten(self, value: Rows) -> Rows:
        return self.apply("pow", self.number(10), value)

    def scale(self, value: Rows, exponent: Rows) -> Rows:
        return self.round(self.code.compute("ldexp", self.widen(value) + exponent, 2))

    def exponent(self, value: Rows) -> Rows:
        return self.code.compute("exponent", self.widen(value))

    def fraction(self, value: Rows) -> Rows:
        code = self.code
        return self.scale(value, (code.word(code.constant(0)).minus(code.word(*self.exponent(value))).row,))

    def fractional_part(self, value: Rows) -> Rows:
        """It stays below 1, even for a tiny negative number."""
        below_one = self.bits.number(float_bits(1, self.type) - 1)
        return self.keeping_nan("minnum", self.apply("fsub", value, self.apply("floor", value)), below_one)

    def of_turns(self, name: str, value: Rows) -> Rows:
        """`name` is sinpi or cospi."""
        wide = Floats(self.code, DOUBLE)
        return self.round(wide.apply(name, wide.apply("fmul", self.widen(value), wide.number(2))))

    def is_in_classes(self, classes: int, value: Rows) -> Rows:
        """Bits 0 and 1 of `classes` are the NaNs; 2 to 5 run from -inf to -0, and 6 to 9 from +0 to +inf."""
        infinity = float_bits(math.inf, self.type)
        info = _finfo(FLOATS[FLOAT_NAMES[self.type]])
        edges = [0, 1, 1 << info.nmant, infinity, infinity + 1, infinity | (1 << (info.nmant - 1)), self.sign]
        found: Rows = (self.code.constant(0),)
        for sign, order in ((0, (6, 7, 8, 9, 0, 1)), (self.sign, (5, 4, 3, 2, 0, 1))):
            for bit, low, high in zip(order, edges, edges[1:], strict=False):
                if (classes >> bit) & 1:
                    above = self.bits.apply("sub", value, self.bits.number(sign | low))
                    found = self.code.compute("or", found + self.bits.apply("ult", above, self.bits.number(high - low)))
        return found


def from_integer(code: Code, rows: Rows, bits: int, signed: bool, new: Type) -> Rows:
    if bits > 64:
        code.unsupported(f"a conversion from i{bits}")
    wide = FLOAT if new is FLOAT or (new.bits == 16 and bits <= 24) else DOUBLE
    if bits < 32 + signed:
        name = "from_signed_word"
        rows = resize(code, rows, bits, 32, signed)
    else:
        name = "from_signed" if signed else "from_unsigned"
        rows = resize(code, rows, bits, 64, signed)
    if bits > _DOUBLE_DIGITS and new is types.BFLOAT:
        rows = _rounded_to_odd(code, rows)
    return convert(code, code.compute(f"{name}.{wide.bits}", rows, wide.rows), wide, new)


def _rounded_to_odd(code: Code, value: Rows) -> Rows:
    """An i64 that a double holds exactly, and that rounds to a narrower float as the given one does."""
    integers = Integers(code, types.I64)
    lost = (1 << (64 - _DOUBLE_DIGITS)) - 1
    low = code.word(value[0])
    sticky = ((low & lost).plus(lost) | low) & ~lost
    is_exact = integers.apply("ult", integers.apply("add", value, integers.number(1 << 52)), integers.number(1 << 53))
    return *code.choose(is_exact, (low.row,), (sticky.row,)), value[1]


def saturated(code: Code, double: Rows, bits: int, signed: bool) -> Rows:
    """Towards zero, and then to the nearest integer of so many bits. NaN gives 0."""
    if bits > 64:
        code.unsupported(f"a conversion to i{bits}")
    return resize(code, code.compute("to_signed" if signed else "to_unsigned", double, 2, bits), 64, bits)


def truncate_to_halves(code: Code, *values: Value) -> Rows:
    floats = Floats(code, FLOAT)
    halves = []
    for value in values:
        nearest = code.compute("to_half", value.rows)
        grew = floats.compare("ogt", *map(floats.magnitude, (code.compute("from_half", nearest), value.rows)))
        halves.append(code.word(*nearest).minus(code.word(*grew)).row)
    return tuple(halves)


def dot(element: Type, code: Code, left: Value, right: Value, addend: Value, clamp: int) -> Rows:
    code.require(left.type.count == 2 and left.type.bits == 32, "the operands are pairs of 16-bit values")
    if clamp:
        code.unsupported("a dot product with clamp")
    pairs, wide = Floats(code, element), Floats(code, DOUBLE)
    total = convert(code, addend.rows, FLOAT, DOUBLE)
    for one, other in zip(left.elements, right.elements, strict=True):
        total = wide.apply("fma", pairs.widen(one), pairs.widen(other), total)
    return convert(code, total, DOUBLE, FLOAT)


def set_register(code: Code, field: int, value: Value) -> None:
    register = field & 63
    first = (field >> 6) & 31
    width = ((field >> 11) & 31) + 1
    mode, overflow_bit = 1, 23  # the bits below it round, flush and trap; those above only tune speed
    if register != mode or first < overflow_bit:
        code.unsupported(f"s.setreg of bits {first} to {first + width - 1} of hardware register {register}")
    if first == overflow_bit:
        code.assign((code.saturates,), ((code.word(*value.rows) & 1).row,))
