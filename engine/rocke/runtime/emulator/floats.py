"""Floating-point instructions, intrinsics and conversions."""

import functools
import math
from collections.abc import Callable
from typing import Any

import ml_dtypes
import numpy as np

from ..launch import FLOATS, FP8
from .code import Rows
from .context import Context, Value
from .integers import Integers, cast_types, resize
from .llvm import types
from .llvm.operands import FLOAT_NAMES, float_bits
from .llvm.parser import FLOAT_BINARY
from .llvm.types import BFLOAT, DOUBLE, FLOAT, HALF, Type
from .registry import instruction, intrinsic

# In the order of LLVM's own codes, which have a bit each for equal, greater, less and unordered.
_PREDICATES = (
    *("false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord"),
    *("uno", "ueq", "ugt", "uge", "ult", "ule", "une", "true"),
)
_NATIVE = ("fadd", "fsub", "fmul", "fdiv", "fma", "maxnum", "minnum", "sqrt")  # the others exist only in double
_OF_ONE = """rint round floor ceil trunc exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh
    asinh acosh atanh erf erfc cbrt tgamma lgamma"""
_finfo: Callable[[Any], Any] = ml_dtypes.finfo


@functools.cache
def format_of(dtype: Any) -> tuple[int, ...]:
    """The executor's `Format`."""
    info, sign = _finfo(dtype), 1 << 8 * np.dtype(dtype).itemsize - 1
    codes = np.array([info.max, math.inf, math.nan], np.float32).astype(dtype).view(f"u{np.dtype(dtype).itemsize}")
    return info.nmant, info.minexp % (1 << 64), sign, *map(int, codes)


@functools.cache
def _decoding(dtype: str) -> tuple[int, ...]:
    codes = np.arange(256) % (1 << _finfo(dtype).bits)
    return tuple(codes.astype(np.uint8).view(dtype).astype(np.float32).view(np.uint32).tolist())


def decode(context: Context, row: int, dtype: str) -> Rows:
    """The float for the low bits of a row, given the name of a format in ml_dtypes."""
    return context.code.compute("decode", ((context.code.word(row) & 0xFF).row,), 1, *_decoding(dtype))


def fp8_format(context: Context, name: str) -> str:
    if not context.target.fp8:
        context.malformed(f"{context.target.name} has no fp8 instructions")
    return FP8[name][context.target.fp8]


def convert(context: Context, rows: Rows, old: Type, new: Type) -> Rows:
    """One element, rounded once."""
    code = context.code
    if old is new:
        return rows
    if old.bits == 16:
        wide = code.compute("from_half", rows) if old is HALF else ((code.word(*rows) << 16).row,)
        return convert(context, wide, FLOAT, new)
    if new.bits > 16:
        return code.compute("to_double" if new is DOUBLE else "to_float", rows, new.rows)
    saturates = context.saturates if new is HALF else code.constant(0)
    if old is FLOAT and saturates in code.known:
        return code.compute("to_half" if new is HALF else "to_bfloat", rows)
    wide = convert(context, rows, old, DOUBLE)
    return code.compute("encode", (*wide, saturates), 1, *format_of(FLOATS[FLOAT_NAMES[new]]))


class Floats:
    """Operations on elements of one type."""

    def __init__(self, context: Context, type: Type) -> None:
        context.require(type.element.kind == "float", f"expected floats, but found {type}")
        self.context = context
        self.type = type.element
        self.bits = Integers(context, types.integer(self.type.bits))
        self.sign = 1 << self.type.bits - 1

    def number(self, value: float) -> Rows:
        return self.bits.number(float_bits(value, self.type))

    def widen(self, rows: Rows, wide: Type = DOUBLE) -> Rows:
        return convert(self.context, rows, self.type, wide)

    def round(self, rows: Rows, wide: Type = DOUBLE) -> Rows:
        return convert(self.context, rows, wide, self.type)

    def apply(self, name: str, *operands: Rows) -> Rows:
        # A float has enough digits that rounding twice gives the 16-bit result, but not after a fused operation.
        in_float = name in _NATIVE and (self.type is FLOAT or (self.type.bits == 16 and name != "fma"))
        wide = FLOAT if in_float else DOUBLE
        inputs = sum((self.widen(operand, wide) for operand in operands), ())
        operation = f"{name}.{wide.bits}" if name in _NATIVE else name
        return self.round(self.context.code.compute(operation, inputs, wide.rows), wide)

    def compare(self, predicate: str, left: Rows, right: Rows) -> Rows:
        wide = DOUBLE if self.type is DOUBLE else FLOAT
        inputs = self.widen(left, wide) + self.widen(right, wide)
        return self.context.code.compute(f"fcmp.{wide.bits}", inputs, 1, _PREDICATES.index(predicate))

    def negate(self, value: Rows) -> Rows:
        return self.bits.apply("xor", value, self.bits.number(self.sign))

    def magnitude(self, value: Rows) -> Rows:
        return self.bits.apply("and", value, self.bits.number(self.sign - 1))

    def copy_sign(self, value: Rows, signed: Rows) -> Rows:
        return self.bits.apply("or", self.magnitude(value), self.bits.apply("and", signed, self.bits.number(self.sign)))

    def keeping_nan(self, name: str, left: Rows, right: Rows) -> Rows:
        return self.context.code.choose(
            self.compare("uno", left, right), self.number(math.nan), self.apply(name, left, right)
        )

    def median(self, first: Rows, second: Rows, third: Rows) -> Rows:
        upper = self.apply("minnum", self.apply("maxnum", first, second), third)
        return self.apply("maxnum", self.apply("minnum", first, second), upper)

    def reciprocal(self, value: Rows) -> Rows:
        return self.apply("fdiv", self.number(1), value)

    def reciprocal_root(self, value: Rows) -> Rows:
        wide = Floats(self.context, DOUBLE)
        return self.round(wide.reciprocal(wide.apply("sqrt", self.widen(value))))

    def power_of_ten(self, value: Rows) -> Rows:
        return self.apply("pow", self.number(10), value)

    def scale(self, value: Rows, exponent: Rows) -> Rows:
        return self.round(self.context.code.compute("ldexp", self.widen(value) + exponent, 2))

    def exponent(self, value: Rows) -> Rows:
        return self.context.code.compute("exponent", self.widen(value))

    def fraction(self, value: Rows) -> Rows:
        code = self.context.code
        return self.scale(value, (code.word(code.constant(0)).minus(code.word(*self.exponent(value))).row,))

    def fractional_part(self, value: Rows) -> Rows:
        """It stays below 1, even for a tiny negative number."""
        below_one = self.bits.number(float_bits(1, self.type) - 1)
        return self.keeping_nan("minnum", self.apply("fsub", value, self.apply("floor", value)), below_one)

    def of_multiple(self, name: str, factor: float, value: Rows) -> Rows:
        wide = Floats(self.context, DOUBLE)
        return self.round(wide.apply(name, wide.apply("fmul", self.widen(value), wide.number(factor))))

    def is_in_classes(self, classes: int, value: Rows) -> Rows:
        """Bits 0 and 1 of `classes` are the NaNs; 2 to 5 run from -inf to -0, and 6 to 9 from +0 to +inf."""
        infinity, info = float_bits(math.inf, self.type), _finfo(FLOATS[FLOAT_NAMES[self.type]])
        edges = [0, 1, 1 << info.nmant, infinity, infinity + 1, infinity | 1 << info.nmant - 1, self.sign]
        found: Rows = (self.context.code.constant(0),)
        for sign, order in ((0, (6, 7, 8, 9, 0, 1)), (self.sign, (5, 4, 3, 2, 0, 1))):
            for bit, low, high in zip(order, edges, edges[1:], strict=False):
                if classes >> bit & 1:
                    above = self.bits.apply("sub", value, self.bits.number(sign | low))
                    found = self.context.code.compute(
                        "or", found + self.bits.apply("ult", above, self.bits.number(high - low))
                    )
        return found


@instruction(*FLOAT_BINARY)
def _binary(context: Context, left: Value, right: Value) -> Rows:
    name = context.instruction.opcode.replace("frem", "fmod")
    return context.each(functools.partial(Floats(context, left.type).apply, name), left, right)


@instruction("fneg")
def _negate(context: Context, value: Value) -> Rows:
    return context.each(Floats(context, value.type).negate, value)


@instruction("fcmp")
def _compare(context: Context, left: Value, right: Value) -> Rows:
    predicate = "".join(context.instruction.flags[-1:])
    context.require(predicate in _PREDICATES, f"fcmp has no predicate {predicate!r}")
    return context.each(functools.partial(Floats(context, left.type).compare, predicate), left, right)


@instruction("fpext", "fptrunc")
def _convert(context: Context, value: Value) -> Rows:
    old, new = cast_types(context, value, "float", "float")
    return context.each(lambda rows: convert(context, rows, old, new), value)


def from_integer(context: Context, rows: Rows, bits: int, signed: bool, new: Type) -> Rows:
    if bits > 64:
        context.unsupported(f"a conversion from i{bits}")
    width = 32 if bits < 32 + signed else 64
    wide = FLOAT if new is FLOAT or (new.bits == 16 and bits <= 24) else DOUBLE
    name = f"{'sitofp' if signed or width == 32 else 'uitofp'}.{width}.{wide.bits}"
    return convert(
        context, context.code.compute(name, resize(context, rows, bits, width, signed), wide.rows), wide, new
    )


@instruction("sitofp", "uitofp")
def _from_integer(context: Context, value: Value) -> Rows:
    old, new = cast_types(context, value, "int", "float")
    signed = context.instruction.opcode == "sitofp"
    return context.each(lambda rows: from_integer(context, rows, old.bits, signed, new), value)


def to_integer(name: str, context: Context, value: Value) -> Rows:
    old, new = cast_types(context, value, "float", "int")
    if new.bits > 64:
        context.unsupported(f"a conversion to {new}")

    def one(rows: Rows) -> Rows:
        return resize(
            context, context.code.compute(name, convert(context, rows, old, DOUBLE), 2, new.bits), 64, new.bits
        )

    return context.each(one, value)


for _name in ("fptosi", "fptoui"):
    intrinsic(f"{_name}.sat", "I (F)")(instruction(_name)(functools.partial(to_integer, _name)))


def _rounded(name: str, context: Context, value: Value) -> Rows:
    whole = context.each(functools.partial(Floats(context, value.type).apply, name), value)
    return to_integer("fptosi", context, Value(value.type, whole))


intrinsic("lrint llrint", "I (F)")(functools.partial(_rounded, "rint"))
intrinsic("lround llround", "I (F)")(functools.partial(_rounded, "round"))


def _elementwise(names: str, signature: str, function: Callable[..., Rows], *leading: object) -> None:
    @intrinsic(names, signature)
    def translate(context: Context, *values: Value) -> Rows:
        return context.each(functools.partial(function, Floats(context, values[0].type), *leading), *values)


# The hardware's approximations are computed exactly.
for _name in _OF_ONE.split():
    _elementwise(_name, "F (F)", Floats.apply, _name)
_elementwise("nearbyint roundeven", "F (F)", Floats.apply, "rint")
_elementwise("sqrt amdgcn.sqrt", "F (F)", Floats.apply, "sqrt")
_elementwise("amdgcn.exp2", "F (F)", Floats.apply, "exp2")
_elementwise("amdgcn.log", "F (F)", Floats.apply, "log2")
_elementwise("amdgcn.tanh", "F (F)", Floats.apply, "tanh")
_elementwise("amdgcn.sin", "F (F)", Floats.of_multiple, "sin", math.tau)
_elementwise("amdgcn.cos", "F (F)", Floats.of_multiple, "cos", math.tau)
_elementwise("sinpi", "F (F)", Floats.of_multiple, "sin", math.pi)
_elementwise("cospi", "F (F)", Floats.of_multiple, "cos", math.pi)
_elementwise("amdgcn.fract", "F (F)", Floats.fractional_part)
_elementwise("amdgcn.rcp recip", "F (F)", Floats.reciprocal)
_elementwise("amdgcn.rsq rsqrt", "F (F)", Floats.reciprocal_root)
_elementwise("exp10", "F (F)", Floats.power_of_ten)
_elementwise("amdgcn.frexp.mant", "F (F)", Floats.fraction)
_elementwise("fabs", "F (F)", Floats.magnitude)
_elementwise("canonicalize", "F (F)", lambda floats, value: value)
_elementwise("copysign", "F (F, F)", Floats.copy_sign)
for _name in ("pow", "atan2", "hypot", "fmod", "remainder"):
    _elementwise(_name, "F (F, F)", Floats.apply, _name)
_elementwise("maxnum maximumnum fmax", "F (F, F)", Floats.apply, "maxnum")
_elementwise("minnum minimumnum fmin", "F (F, F)", Floats.apply, "minnum")
_elementwise("maximum", "F (F, F)", Floats.keeping_nan, "maxnum")
_elementwise("minimum", "F (F, F)", Floats.keeping_nan, "minnum")
_elementwise("fma fmuladd mad", "F (F, F, F)", Floats.apply, "fma")
_elementwise("amdgcn.fmed3", "F (F, F, F)", Floats.median)


@intrinsic("powi pown", "F (F, I)")
def _whole_power(context: Context, value: Value, exponent: Value) -> Rows:
    floats, wide, bits = Floats(context, value.type), Floats(context, DOUBLE), exponent.type.element.bits

    def one(rows: Rows, by: Rows) -> Rows:
        return floats.round(wide.apply("pow", floats.widen(rows), from_integer(context, by, bits, True, DOUBLE)))

    return context.each(one, value, exponent)


@intrinsic("amdgcn.cvt.pkrtz", "<2 x half> (float, float)")
def _truncate_to_halves(context: Context, *values: Value) -> Rows:
    code, floats, halves = context.code, Floats(context, FLOAT), []
    for value in values:
        nearest = code.compute("to_half", value.rows)
        grew = floats.compare("ogt", *map(floats.magnitude, (code.compute("from_half", nearest), value.rows)))
        halves.append(code.word(*nearest).minus(code.word(*grew)).row)
    return tuple(halves)


@intrinsic("ldexp scalbn", "F (F, I)")
def _scale(context: Context, value: Value, exponent: Value) -> Rows:
    floats, bits = Floats(context, value.type), exponent.type.element.bits
    return context.each(lambda rows, by: floats.scale(rows, resize(context, by, bits, 32, True)), value, exponent)


@intrinsic("frexp", "? (F)")
def _split(context: Context, value: Value) -> Rows:
    floats, result = Floats(context, value.type), context.instruction.type
    context.require(result.members == (value.type, types.I32), "frexp gives a scalar and an i32")
    return floats.fraction(value.rows) + floats.exponent(value.rows)


@intrinsic("amdgcn.frexp.exp", "I (F)")
def _exponent(context: Context, value: Value) -> Rows:
    return resize(context, Floats(context, value.type).exponent(value.rows), 32, context.instruction.type.bits)


@intrinsic("is.fpclass amdgcn.class", "? (F, imm)")
def _classify(context: Context, value: Value, classes: int) -> Rows:
    return context.each(functools.partial(Floats(context, value.type).is_in_classes, classes), value)


def _reduce(name: str, context: Context, *values: Value) -> Rows:
    elements = [element for value in values for element in value.elements]
    context.require(all(value.type.element is context.instruction.type for value in values), "the types differ")
    return functools.reduce(functools.partial(Floats(context, values[0].type).apply, name), elements)


for _name, _operation in {"fadd": "fadd", "fmul": "fmul", "fmax": "maxnum", "fmin": "minnum"}.items():
    _signature = "? (?, F)" if _name == _operation else "? (F)"
    intrinsic(f"vector.reduce.{_name}", _signature)(functools.partial(_reduce, _operation))


def _dot(element: Type, context: Context, left: Value, right: Value, addend: Value, clamp: int) -> Rows:
    context.require(left.type.count == 2 and left.type.bits == 32, "the operands are pairs of 16-bit values")
    if clamp:
        context.unsupported("a dot product with clamp")
    pairs, wide = Floats(context, element), Floats(context, DOUBLE)
    total = convert(context, addend.rows, FLOAT, DOUBLE)
    for one, other in zip(left.elements, right.elements, strict=True):
        total = wide.apply("fma", pairs.widen(one), pairs.widen(other), total)
    return convert(context, total, DOUBLE, FLOAT)


intrinsic("amdgcn.fdot2", "float (T, T, float, imm)")(functools.partial(_dot, HALF))
intrinsic("amdgcn.fdot2.f32.bf16 amdgcn.fdot2c.f32.bf16", "float (T, T, float, imm)")(functools.partial(_dot, BFLOAT))


@intrinsic("amdgcn.s.setreg", "void (imm, i32)")
def _set_register(context: Context, field: int, value: Value) -> None:
    register, first, width = field & 63, field >> 6 & 31, (field >> 11 & 31) + 1
    mode, overflow_bit = 1, 23  # the bits below it round, flush and trap; those above only tune speed
    if register != mode or first < overflow_bit:
        context.unsupported(f"s.setreg of bits {first} to {first + width - 1} of hardware register {register}")
    if first == overflow_bit:
        context.code.assign((context.saturates,), ((context.code.word(*value.rows) & 1).row,))
