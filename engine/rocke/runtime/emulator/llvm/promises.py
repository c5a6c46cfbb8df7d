"""The flags, attributes and metadata by which text promises something of a value. A broken promise is poison."""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any

from ..program.code import Rows
from ..semantics.floats import Floats
from ..semantics.integers import Integers, resize
from ..semantics.types import integer
from ..semantics.values import Value
from .context import Context

# The words of `nofpclass`, as masks for `is.fpclass`.
_SINGLE_CLASSES = ("snan", "qnan", "ninf", "nnorm", "nsub", "nzero", "pzero", "psub", "pnorm", "pinf")
_CLASSES = {
    **{name: 1 << bit for bit, name in enumerate(_SINGLE_CLASSES)},
    "nan": 0x3,
    "inf": 0x204,
    "norm": 0x108,
    "sub": 0x90,
    "zero": 0x60,
    "all": 0x3FF,
}


def keeping_promises(context: Context, result: Value) -> Value:
    """Of the instruction that is being translated."""
    instruction = context.instruction
    result = keeping_fast_math(context, result)
    if not instruction.notes:
        return result
    callee = instruction.detail.data if instruction.opcode == "call" else None
    if (isinstance(callee, str) and callee.startswith("llvm.")) or "!invariant.load" in instruction.notes:
        return result  # what is said of an intrinsic or of the dispatch packet follows from the launch
    result = keeping_attributes(context, result, instruction.notes)
    result = _keeping_ranges(context, result, context.note("!range"))
    if "!nonnull" in instruction.notes and result.type.kind == "ptr":
        *address, tag = result.rows
        integers = Integers(context, integer(32 * len(address)))
        is_null = integers.apply("eq", tuple(address), integers.number(0))
        remark = "a pointer is null, but is marked !nonnull"
        return Value(result.type, (*context.poison_if(is_null, tuple(address), remark), tag))
    return result


def keeping_attributes(context: Context, value: Value, attributes: Mapping[str, Any]) -> Value:
    """Of a parameter or of a call's result."""
    if isinstance(bounds := attributes.get("range"), list):
        value = _keeping_ranges(context, value, bounds)
    if isinstance(words := attributes.get("nofpclass"), list) and value.type.element.kind == "float":
        classes = functools.reduce(int.__or__, (_CLASSES.get(word, 0) for word in words), 0)
        floats = Floats(context, value.type)
        remark = "a value is {double}, which its nofpclass attribute rules out"

        def one(rows: Rows) -> Rows:
            return context.poison_if(floats.is_in_classes(classes, rows), rows, remark, floats.widen(rows))

        value = Value(value.type, context.each(one, value))
    return value


def keeping_fast_math(context: Context, value: Value) -> Value:
    flags = context.instruction.flags
    no_nan, no_infinity = ("fast" in flags or flag in flags for flag in ("nnan", "ninf"))
    if not (no_nan or no_infinity) or value.type.element.kind != "float":
        return value
    floats = Floats(context, value.type)
    predicate = "ueq" if no_nan and no_infinity else "uno" if no_nan else "oeq"
    remark = "a value is {double}, which the instruction's fast-math flags rule out"

    def one(rows: Rows) -> Rows:
        is_ruled_out = floats.compare(predicate, floats.magnitude(rows), floats.number(math.inf))
        return context.poison_if(is_ruled_out, rows, remark, floats.widen(rows))

    return Value(value.type, context.each(one, value))


def _keeping_ranges(context: Context, value: Value, tokens: Sequence[str]) -> Value:
    """The numbers among the tokens are pairs of a start and an end, which may wrap."""
    bounds = [int(token) for token in tokens if token.removeprefix("-").isdecimal() and len(token) < 40]
    if len(bounds) < 2 or value.type.element.kind != "int":
        return value
    integers = Integers(context, value.type)
    ranges = list(zip(bounds[::2], bounds[1::2], strict=False))
    remark = f"a value is {{signed:,}}, but is declared to lie in {', '.join(f'[{a}, {b})' for a, b in ranges)}"

    def one(rows: Rows) -> Rows:
        tests = (
            integers.apply("ult", integers.apply("sub", rows, integers.number(start)), integers.number(end - start))
            for start, end in ranges
        )
        is_inside = functools.reduce(lambda some, other: context.compute("or", some + other), tests)
        return context.poison_if(is_inside, rows, remark, resize(context, rows, integers.bits, 64, True), equals=0)

    return Value(value.type, context.each(one, value))
