"""Evaluate scalar ops on constants, as LLVM does. What LLVM leaves undefined or unspecified stays unfolded."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from rocke.core.literals import constant_bits, float_value, signed
from rocke.core.nodes import Op, Value, constant_value
from rocke.core.types import Type, type_bits
from rocke.data.dtypes import DTYPES

Number = int | float

# Each gets the op and its operands' numbers, and gives the exact result, or None.
Rule = Callable[..., Number | None]


def _unsigned(value: Value, number: int) -> int:
    return number % (1 << type_bits(value.type))


def _exact(function: Callable[..., Number | None]) -> Rule:
    return lambda op, *numbers: function(*numbers)


def _unless_overflow(function: Callable[[int, int], int]) -> Rule:
    def rule(op: Op, a: int, b: int) -> int | None:
        if op.attrs.get("wrap") == "nuw":
            result = function(_unsigned(op.result, a), _unsigned(op.result, b))
            return result if result == _unsigned(op.result, result) else None
        result = function(a, b)
        return (
            result
            if DTYPES[op.result.type.name].kind == "unsigned" or result == _held(op.result.type, result)
            else None
        )

    return rule


def _quotient(op: Op, a: int, b: int) -> int | None:
    """Toward zero. The least integer over -1 is as undefined as a division by zero."""
    if not b:
        return None
    quotient = abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
    return quotient if quotient == _held(op.result.type, quotient) else None


def _remainder(op: Op, a: int, b: int) -> int | None:
    quotient = _quotient(op, a, b)
    return None if quotient is None else a - quotient * b


def _shift(function: Callable[[int, int], int]) -> Rule:
    return lambda op, a, b: function(_unsigned(op.result, a), b) if 0 <= b < type_bits(op.result.type) else None


def _compare(op: Op, a: int, b: int) -> bool:
    if op.attrs["pred"] == "ult":
        return _unsigned(op.operands[0], a) < _unsigned(op.operands[0], b)
    return bool(getattr(operator, op.attrs["pred"])(a, b))


def _zero_extended(op: Op, v: int) -> int:
    return _unsigned(op.operands[0], v)


def _sign_extended(op: Op, v: int) -> int:
    return signed(_zero_extended(op, v), type_bits(op.operands[0].type))


_RULES: dict[str, Rule] = {
    **{f"arith.{name}": _unless_overflow(getattr(operator, name)) for name in ("add", "sub", "mul")},
    "arith.div": _quotient,
    "arith.mod": _remainder,
    **dict.fromkeys(("arith.smax", "arith.umax"), _exact(max)),
    **dict.fromkeys(("arith.smin", "arith.umin"), _exact(min)),
    "arith.umul_hi_i32": _exact(lambda a, b: ((a & 0xFFFFFFFF) * (b & 0xFFFFFFFF)) >> 32),
    "arith.and": _exact(operator.and_),
    "arith.or": _exact(operator.or_),
    "arith.xor": _exact(operator.xor),
    "arith.not": _exact(operator.invert),
    "arith.shl": _shift(operator.lshift),
    "arith.lshr": _shift(operator.rshift),
    "arith.cmp": _compare,
    "arith.zext": _zero_extended,
    "arith.sext": _sign_extended,
    "arith.trunc": _exact(int),
    # A double has over twice the digits of any narrower float, so rounding these to it first changes nothing.
    **{f"arith.f{name}": _exact(getattr(operator, name)) for name in ("add", "sub", "mul", "neg", "abs")},
    "arith.fdiv": _exact(lambda a, b: a / b if b else None),
    "arith.sitofp_f32": _exact(float),
}


def _held(t: Type, number: Any) -> Number:
    """What a value of this type holds of a number: rounded or wrapped."""
    dtype = DTYPES[t.name]
    if dtype.kind == "float":
        return float_value(t, constant_bits(t, number))
    bits: int = int(number) % (1 << dtype.bits)
    return signed(bits, dtype.bits) if dtype.kind == "signed" else bits


def _number(value: Value) -> Number | None:
    if value.op is None or value.op.name != "arith.constant" or DTYPES[value.type.name].kind == "encoded":
        return None
    return _held(value.type, constant_value(value.op))


def constant_int(value: Value | int) -> int | None:
    """The integer in a constant, as its type reads it: signed, but for u8 and i1. None for any other value.

    A Python int comes back as it is, and a bool counts as no integer.
    """
    if not isinstance(value, Value):
        return value if isinstance(value, int) and not isinstance(value, bool) else None
    number = _number(value)
    return number if isinstance(number, int) else None


def apply_rule(op: Op, numbers: Sequence[Number | None]) -> Number | None:
    """What the op gives for these operands, if that is known. LLVM does not say which NaN an op gives."""
    if op.name not in _RULES or None in numbers:
        return None
    result = _RULES[op.name](op, *numbers)
    return None if result is None or math.isnan(result) else _held(op.result.type, result)


def fold(op: Op) -> Number | None:
    """The number that the op always gives, if it is known."""
    return apply_rule(op, [_number(value) for value in op.operands]) if op.name in _RULES else None
