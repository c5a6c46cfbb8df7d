"""Floating-point instructions and intrinsics."""

import functools
import math
from collections.abc import Callable

from rocke.data.executor.operations import MATH_OF_ONE, MATH_OF_TWO

from ..program.code import Rows
from ..semantics import types
from ..semantics.floats import PREDICATES, Floats, convert, from_integer, saturated
from ..semantics.integers import resize
from ..semantics.types import DOUBLE
from ..semantics.values import Value
from .context import Context
from .integers import unless_negative
from .promises import keeping_fast_math
from .registry import instruction, intrinsic
from .syntax.parser import FLOAT_BINARY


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
    context.require(predicate in PREDICATES, f"fcmp has no predicate {predicate!r}")
    operands = (keeping_fast_math(context, value) for value in (left, right))
    return context.each(functools.partial(Floats(context, left.type).compare, predicate), *operands)


@instruction("fpext", "fptrunc")
def _convert(context: Context, value: Value) -> Rows:
    old, new = context.cast_types(value, "float", "float")
    return context.each(lambda rows: convert(context, rows, old, new), value)


@instruction("sitofp", "uitofp")
def _from_integer(context: Context, value: Value) -> Rows:
    old, new = context.cast_types(value, "int", "float")
    signed = context.instruction.opcode == "sitofp"

    def one(rows: Rows) -> Rows:
        return from_integer(context, unless_negative(context, rows, old.bits), old.bits, signed, new)

    return context.each(one, value)


def _saturate(signed: bool, context: Context, value: Value) -> Rows:
    old, new = context.cast_types(value, "float", "int")
    return context.each(lambda rows: saturated(context, convert(context, rows, old, DOUBLE), new.bits, signed), value)


def _to_integer(signed: bool, context: Context, value: Value) -> Rows:
    """Out of range is poison. But at 32 bits the hardware saturates, and HIP's own conversions count on that."""
    old, new = context.cast_types(value, "float", "int")
    if new.bits == 32:
        return _saturate(signed, context, value)
    doubles = Floats(context, DOUBLE)
    bits = max(new.bits, 32)
    lowest, limit = (-(2 ** (new.bits - 1)), 2 ** (new.bits - 1)) if signed else (0, 2**new.bits)
    below = min(float(lowest - 1), math.nextafter(lowest, -math.inf))
    remark = f"{{double}} is converted to {'a signed' if signed else 'an unsigned'} {new}, which cannot hold it"

    def one(rows: Rows) -> Rows:
        wide = convert(context, rows, old, DOUBLE)
        tests = doubles.compare("ogt", wide, doubles.number(below)) + doubles.compare(
            "olt", wide, doubles.number(limit)
        )
        result = resize(context, saturated(context, wide, bits, signed), bits, new.bits)
        return context.poison_if(context.compute("and", tests), result, remark, wide, equals=0)

    return context.each(one, value)


for _name, _signed in {"fptosi": True, "fptoui": False}.items():
    instruction(_name)(functools.partial(_to_integer, _signed))
    intrinsic(f"{_name}.sat", "I (F)")(functools.partial(_saturate, _signed))


def _rounded(name: str, context: Context, value: Value) -> Rows:
    whole = context.each(functools.partial(Floats(context, value.type).apply, name), value)
    return _saturate(True, context, Value(value.type, whole))


intrinsic("lrint llrint", "I (F)")(functools.partial(_rounded, "rint"))
intrinsic("lround llround", "I (F)")(functools.partial(_rounded, "round"))


def _elementwise(names: str, signature: str, function: Callable[..., Rows], *leading: object) -> None:
    @intrinsic(names, signature)
    def translate(context: Context, *values: Value) -> Rows:
        return context.each(functools.partial(function, Floats(context, values[0].type), *leading), *values)


# The hardware's approximations are computed exactly.
for _name in MATH_OF_ONE.split():
    _elementwise(_name, "F (F)", Floats.apply, _name)
_elementwise("nearbyint roundeven", "F (F)", Floats.apply, "rint")
_elementwise("sqrt amdgcn.sqrt", "F (F)", Floats.apply, "sqrt")
_elementwise("amdgcn.exp2", "F (F)", Floats.apply, "exp2")
_elementwise("amdgcn.log", "F (F)", Floats.apply, "log2")
_elementwise("amdgcn.tanh", "F (F)", Floats.apply, "tanh")
_elementwise("amdgcn.sin", "F (F)", Floats.of_turns, "sinpi")
_elementwise("amdgcn.cos", "F (F)", Floats.of_turns, "cospi")
_elementwise("amdgcn.fract", "F (F)", Floats.fractional_part)
_elementwise("amdgcn.rcp recip", "F (F)", Floats.reciprocal)
_elementwise("amdgcn.rsq rsqrt", "F (F)", Floats.reciprocal_root)
_elementwise("exp10", "F (F)", Floats.power_of_ten)
_elementwise("amdgcn.frexp.mant", "F (F)", Floats.fraction)
_elementwise("fabs", "F (F)", Floats.magnitude)
_elementwise("canonicalize", "F (F)", lambda floats, value: value)
_elementwise("copysign", "F (F, F)", Floats.copy_sign)
for _name in MATH_OF_TWO.split():
    _elementwise(_name, "F (F, F)", Floats.apply, _name)
_elementwise("maxnum maximumnum fmax", "F (F, F)", Floats.apply, "maxnum")
_elementwise("minnum minimumnum fmin", "F (F, F)", Floats.apply, "minnum")
_elementwise("maximum", "F (F, F)", Floats.keeping_nan, "maxnum")
_elementwise("minimum", "F (F, F)", Floats.keeping_nan, "minnum")
_elementwise("fma fmuladd mad", "F (F, F, F)", Floats.apply, "fma")
_elementwise("amdgcn.fmed3", "F (F, F, F)", Floats.median)


@intrinsic("powi pown", "F (F, I)")
def _whole_power(context: Context, value: Value, exponent: Value) -> Rows:
    floats = Floats(context, value.type)
    wide = Floats(context, DOUBLE)
    bits = exponent.type.element.bits

    def one(rows: Rows, by: Rows) -> Rows:
        return floats.round(wide.apply("pow", floats.widen(rows), from_integer(context, by, bits, True, DOUBLE)))

    return context.each(one, value, exponent)


@intrinsic("ldexp scalbn", "F (F, I)")
def _scale(context: Context, value: Value, exponent: Value) -> Rows:
    floats = Floats(context, value.type)
    bits = exponent.type.element.bits
    return context.each(lambda rows, by: floats.scale(rows, resize(context, by, bits, 32, True)), value, exponent)


@intrinsic("frexp", "? (F)")
def _split(context: Context, value: Value) -> Rows:
    floats = Floats(context, value.type)
    result = context.instruction.type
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
