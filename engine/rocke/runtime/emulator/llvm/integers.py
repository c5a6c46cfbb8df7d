"""Integer instructions and intrinsics."""

import functools
from collections.abc import Callable

from rocke.data.executor.operations import Check

from ..program.code import Rows
from ..semantics import types
from ..semantics.integers import COMPARISONS, EXTREMES, MIRRORED, Integers, resize
from ..semantics.lanes import narrowed
from ..semantics.pointers import comparable
from ..semantics.values import Value
from .context import Context
from .registry import instruction, intrinsic
from .syntax.parser import INTEGER_BINARY

_CHECKS = {"nsw": Check.NO_SIGNED_WRAP, "nuw": Check.NO_UNSIGNED_WRAP, "exact": Check.EXACT, "disjoint": Check.EXACT}


@functools.cache
def _checks(flags: tuple[str, ...]) -> Check:
    return functools.reduce(Check.__or__, (_CHECKS.get(flag, Check.NONE) for flag in flags), Check.NONE)


@instruction(*INTEGER_BINARY)
def _binary(context: Context, left: Value, right: Value) -> Rows:
    name = context.instruction.opcode
    checks = _checks(context.instruction.flags)
    integers = Integers(context, left.type)
    if name == "sub" and left.rows in context.numbered and right.rows in context.numbered:
        return integers.apply(name, *comparable(context, context.numbered[left.rows], context.numbered[right.rows]))
    if integers.rows > 2 and name not in ("and", "or", "xor"):
        return context.each(functools.partial(_wide_binary, integers, name, checks), left, right)
    return context.each(functools.partial(integers.apply, name, checks=checks), left, right)


def _wide_binary(integers: Integers, name: str, checks: Check, left: Rows, right: Rows) -> Rows:
    """The executor's own checks end at 64 bits."""
    code = integers.code
    result = integers.apply(name, left, right)
    breaks = []
    if name in ("shl", "lshr", "ashr"):
        breaks.append(integers.apply("uge", right, integers.number(integers.bits)))
        undoings = {Check.NO_SIGNED_WRAP: "ashr", Check.NO_UNSIGNED_WRAP: "lshr", Check.EXACT: "shl"}
        breaks += (integers.apply("ne", integers.apply(undoings[check], result, right), left) for check in checks)
    else:
        signs = {Check.NO_SIGNED_WRAP: "s", Check.NO_UNSIGNED_WRAP: "u"}
        breaks += (integers.overflows(signs[check] + name, left, right) for check in checks if check in signs)
    for condition in breaks:
        result = code.poison_if(condition, result, f"the {name} of two i{integers.bits} overflows")
    return result


@instruction("icmp")
def _compare(context: Context, left: Value, right: Value) -> Rows:
    flags = context.instruction.flags
    element = left.type.element
    predicate = "".join(flags[-1:])
    context.require(predicate in COMPARISONS or predicate in MIRRORED, f"icmp has no predicate {predicate!r}")
    integers = Integers(context, types.integer(element.bits) if element.kind == "ptr" else element)

    def one(first: Rows, second: Rows) -> Rows:
        if element.kind == "ptr":
            first, second = comparable(context, first, second)
        result = integers.apply(predicate, first, second)
        if "samesign" not in flags:
            return result
        signs_differ = integers.apply("slt", integers.apply("xor", first, second), integers.number(0))
        return context.poison_if(signs_differ, result, "a comparison is marked samesign, but the signs differ")

    return context.each(one, left, right)


def unless_negative(context: Context, rows: Rows, bits: int) -> Rows:
    """For the operand of a cast that may be marked `nneg`."""
    if "nneg" not in context.instruction.flags:
        return rows
    integers = Integers(context, types.integer(bits))
    is_negative = integers.apply("slt", rows, integers.number(0))
    return context.poison_if(is_negative, rows, "a cast is marked nneg, but its operand is negative")


@instruction("zext", "sext")
def _extend(context: Context, value: Value) -> Rows:
    old, new = context.cast_types(value, "int", "int")
    signed = context.instruction.opcode == "sext"

    def one(rows: Rows) -> Rows:
        return resize(context, unless_negative(context, rows, old.bits), old.bits, new.bits, signed)

    return context.each(one, value)


@instruction("trunc")
def _truncate(context: Context, value: Value) -> Rows:
    old, new = context.cast_types(value, "int", "int")
    integers = Integers(context, old)

    def one(rows: Rows) -> Rows:
        result = narrowed(context, rows, old.bits, new.bits)
        for flag in sorted({"nsw", "nuw"}.intersection(context.instruction.flags)):
            restored = resize(context, result, new.bits, old.bits, flag == "nsw")
            remark = f"a trunc to {new} is marked {flag}, but changes its operand"
            result = context.poison_if(integers.apply("ne", restored, rows), result, remark)
        return result

    return context.each(one, value)


def _undefined_at_one_value(name: str, context: Context, value: Value, is_poison: int) -> Rows:
    integers = Integers(context, value.type)
    special = 1 << (integers.bits - 1) if name == "abs" else 0
    remark = f"the absolute value of -{special:,} does not fit" if special else f"{name} counts the zeros of 0"

    def one(rows: Rows) -> Rows:
        result = integers.magnitude(rows) if name == "abs" else integers.apply(name, rows)
        if not is_poison:
            return result
        return context.poison_if(integers.apply("eq", rows, integers.number(special)), result, remark)

    return context.each(one, value)


for _name in ("abs", "ctlz", "cttz"):
    intrinsic(_name, "I (I, imm)")(functools.partial(_undefined_at_one_value, _name))


def _elementwise(names: str, signature: str, function: Callable[..., Rows], *leading: object) -> None:
    @intrinsic(names, signature)
    def translate(context: Context, *values: Value) -> Rows:
        return context.each(functools.partial(function, Integers(context, values[0].type), *leading), *values)


def _with_overflow(name: str, context: Context, left: Value, right: Value) -> Rows:
    integers = Integers(context, left.type)
    flags = context.each(functools.partial(integers.overflows, name), left, right)
    return context.each(functools.partial(integers.apply, name[1:]), left, right) + flags


def _reduce(function: Callable[..., Rows], name: str, context: Context, vector: Value) -> Rows:
    return functools.reduce(functools.partial(function, Integers(context, vector.type), name), vector.elements)


for _name, _predicate in EXTREMES.items():
    _elementwise(_name, "I (I, I)", Integers.extreme, _predicate)
    intrinsic(f"vector.reduce.{_name}", "? (I)")(functools.partial(_reduce, Integers.extreme, _predicate))
for _name in ("add", "mul", "and", "or", "xor"):
    intrinsic(f"vector.reduce.{_name}", "? (I)")(functools.partial(_reduce, Integers.apply, _name))
for _name in ("uadd", "usub", "sadd", "ssub"):
    _elementwise(f"{_name}.sat", "I (I, I)", Integers.saturating, _name)
for _name in ("uadd", "usub", "umul", "sadd", "ssub", "smul"):
    intrinsic(f"{_name}.with.overflow", "? (I, I)")(functools.partial(_with_overflow, _name))
for _name in ("ctpop", "bitreverse"):
    _elementwise(_name, "I (I)", Integers.apply, _name)
_elementwise("bswap", "I (I)", Integers.swap_bytes)
_elementwise("fshl", "I (I, I, I)", Integers.funnel, True)
_elementwise("fshr", "I (I, I, I)", Integers.funnel, False)


def _order(less: str, context: Context, left: Value, right: Value) -> Rows:
    compared = Integers(context, left.type)
    result = Integers(context, context.instruction.type)

    def one(one: Rows, other: Rows) -> Rows:
        above = resize(context, compared.apply(less, other, one), 1, result.bits)
        return context.choose(compared.apply(less, one, other), result.number(-1), above)

    return context.each(one, left, right)


intrinsic("scmp", "I (T, T)")(functools.partial(_order, "slt"))
intrinsic("ucmp", "I (T, T)")(functools.partial(_order, "ult"))
