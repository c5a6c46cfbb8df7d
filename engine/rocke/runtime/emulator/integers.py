"""Integer instructions and intrinsics."""

import functools
from collections.abc import Callable

from .code import Rows
from .context import Context, Value
from .llvm import types
from .llvm.parser import INTEGER_BINARY
from .llvm.types import Type
from .registry import instruction, intrinsic
from .wide import apply_wide

_COMPARISONS = ("eq", "ne", "ult", "ule", "slt", "sle")
_MIRRORED = {"ugt": "ult", "uge": "ule", "sgt": "slt", "sge": "sle"}


class Integers:
    """Operations on elements of one width."""

    def __init__(self, context: Context, type: Type) -> None:
        element = type.element
        context.require(element.kind in ("int", "ptr"), f"expected integers, but found {type}")
        self.context, self.code = context, context.code
        self.rows = element.rows
        self.bits = element.bits if element.kind == "int" else 32 * element.rows
        self.ones = (1 << self.bits) - 1

    def number(self, value: int) -> Rows:
        return self.code.number(value & self.ones, self.rows)

    def apply(self, name: str, *operands: Rows) -> Rows:
        if name in ("and", "or", "xor"):
            return tuple(self.code.compute(name, pair)[0] for pair in zip(*operands, strict=True))
        if name in _MIRRORED:
            return self.apply(_MIRRORED[name], *reversed(operands))
        if self.rows > 2:
            return apply_wide(self.context, name, self.bits, *operands)
        if name in ("udiv", "urem") and (divisor := self.code.value_of(operands[1])) and divisor.bit_count() == 1:
            name, operand = ("lshr", divisor.bit_length() - 1) if name == "udiv" else ("and", divisor - 1)
            return self.apply(name, operands[0], self.number(operand))
        count = 1 if name in _COMPARISONS else self.rows
        return self.code.compute(f"{name}.{32 * self.rows}", sum(operands, ()), count, self.bits)

    def extreme(self, predicate: str, left: Rows, right: Rows) -> Rows:
        return self.code.choose(self.apply(predicate, left, right), left, right)

    def magnitude(self, value: Rows) -> Rows:
        zero = self.number(0)
        return self.code.choose(self.apply("slt", value, zero), self.apply("sub", zero, value), value)

    def overflows(self, name: str, left: Rows, right: Rows) -> Rows:
        """For uadd, usub, umul, sadd, ssub and smul."""
        if name.endswith("mul"):
            double = Integers(self.context, types.integer(2 * self.bits))
            widen = functools.partial(resize, self.context, bits=self.bits, to_bits=double.bits, signed=name == "smul")
            exact = double.apply("mul", widen(left), widen(right))
            return double.apply("ne", exact, widen(self.apply("mul", left, right)))
        if name == "usub":
            return self.apply("ult", left, right)
        shrank = self.apply(f"{name[0]}lt", self.apply(name[1:], left, right), left)
        if name == "uadd":
            return shrank
        return self.code.compute("xor", shrank + self.apply("slt" if name == "sadd" else "sgt", right, self.number(0)))

    def saturating(self, name: str, left: Rows, right: Rows) -> Rows:
        limit = self.number(-1 if name == "uadd" else 0)
        if name[0] == "s":
            negative = self.apply("slt", left, self.number(0))
            limit = self.code.choose(negative, self.number(1 << self.bits - 1), self.number(self.ones >> 1))
        return self.code.choose(self.overflows(name, left, right), limit, self.apply(name[1:], left, right))

    def funnel(self, leftward: bool, high: Rows, low: Rows, amount: Rows) -> Rows:
        amount = self.apply("urem", amount, self.number(self.bits))
        rest, one = self.apply("sub", self.number(self.bits - 1), amount), self.number(1)
        if leftward:
            return self.apply(
                "or", self.apply("shl", high, amount), self.apply("lshr", self.apply("lshr", low, one), rest)
            )
        return self.apply("or", self.apply("shl", self.apply("shl", high, one), rest), self.apply("lshr", low, amount))

    def swap_bytes(self, value: Rows) -> Rows:
        def byte(shift: int) -> Rows:
            alone = self.apply("and", self.apply("lshr", value, self.number(shift)), self.number(0xFF))
            return self.apply("shl", alone, self.number(self.bits - 8 - shift))

        return functools.reduce(functools.partial(self.apply, "or"), map(byte, range(0, self.bits, 8)))


def resize(context: Context, rows: Rows, bits: int, to_bits: int, signed: bool = False) -> Rows:
    """Truncate or extend one element."""
    code, count = context.code, -(-to_bits // 32)
    if (known := code.value_of(rows)) is not None:
        negative = signed and known >> bits - 1
        return code.number((known - (negative << bits)) % (1 << to_bits), count)
    if to_bits > bits and signed:
        top = rows[-1] if bits % 32 == 0 else code.compute("sext.32", rows[-1:], 1, bits % 32)[0]
        sign = code.word(top).apply("ashr.32", 31, 32).row
        context.sign_words[sign] = top
        rows = (*rows[:-1], top, *[sign] * count)
    elif to_bits >= bits:
        return (*rows, *[code.constant(0)] * (count - len(rows)))
    return (*rows[: count - 1], (code.word(rows[count - 1]) & (1 << (to_bits - 1) % 32 + 1) - 1).row)


@instruction(*INTEGER_BINARY)
def _binary(context: Context, left: Value, right: Value) -> Rows:
    name, flags = context.instruction.opcode, context.instruction.flags
    context.require(left.type.element.kind == "int", f"{name} takes integers, not {left.type}")
    if name in ("add", "sub", "mul"):
        name += ".nsw" if "nsw" in flags else ".nuw" if "nuw" in flags else ""
    return context.each(functools.partial(Integers(context, left.type).apply, name), left, right)


@instruction("icmp")
def _compare(context: Context, left: Value, right: Value) -> Rows:
    predicate = "".join(context.instruction.flags[-1:])
    context.require(predicate in _COMPARISONS or predicate in _MIRRORED, f"icmp has no predicate {predicate!r}")
    return context.each(functools.partial(Integers(context, left.type).apply, predicate), left, right)


def cast_types(context: Context, value: Value, source: str, result: str) -> tuple[Type, Type]:
    """The element types on both sides of a cast, which must be of the given kinds."""
    old, new = value.type, context.instruction.type
    fits = (old.element.kind, new.element.kind) == (source, result) and old.with_element(new.element) is new
    context.require(fits, f"there is no {context.instruction.opcode} from {old} to {new}")
    return old.element, new.element


@instruction("trunc", "zext", "sext")
def _resize(context: Context, value: Value) -> Rows:
    old, new = cast_types(context, value, "int", "int")
    signed = context.instruction.opcode == "sext"
    return context.each(lambda rows: resize(context, rows, old.bits, new.bits, signed), value)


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


EXTREMES = {"smax": "sgt", "smin": "slt", "umax": "ugt", "umin": "ult"}
for _name, _predicate in EXTREMES.items():
    _elementwise(_name, "I (I, I)", Integers.extreme, _predicate)
    intrinsic(f"vector.reduce.{_name}", "? (I)")(functools.partial(_reduce, Integers.extreme, _predicate))
for _name in ("add", "mul", "and", "or", "xor"):
    intrinsic(f"vector.reduce.{_name}", "? (I)")(functools.partial(_reduce, Integers.apply, _name))
for _name in ("uadd", "usub", "sadd", "ssub"):
    _elementwise(f"{_name}.sat", "I (I, I)", Integers.saturating, _name)
for _name in ("uadd", "usub", "umul", "sadd", "ssub", "smul"):
    intrinsic(f"{_name}.with.overflow", "? (I, I)")(functools.partial(_with_overflow, _name))
for _name in ("ctpop", "ctlz", "cttz", "bitreverse"):
    _elementwise(_name, "I (I, ...)", Integers.apply, _name)
_elementwise("abs", "I (I, ...)", Integers.magnitude)
_elementwise("bswap", "I (I)", Integers.swap_bytes)
_elementwise("fshl", "I (I, I, I)", Integers.funnel, True)
_elementwise("fshr", "I (I, I, I)", Integers.funnel, False)


def _order(less: str, context: Context, left: Value, right: Value) -> Rows:
    compared, result = Integers(context, left.type), Integers(context, context.instruction.type)

    def one(one: Rows, other: Rows) -> Rows:
        above = resize(context, compared.apply(less, other, one), 1, result.bits)
        return context.code.choose(compared.apply(less, one, other), result.number(-1), above)

    return context.each(one, left, right)


intrinsic("scmp", "I (T, T)")(functools.partial(_order, "slt"))
intrinsic("ucmp", "I (T, T)")(functools.partial(_order, "ult"))


@intrinsic("amdgcn.perm", "i32 (i32, i32, i32)")
def _permute_bytes(context: Context, high: Value, low: Value, selectors: Value) -> Rows:
    return context.code.compute("perm", low.rows + high.rows + selectors.rows)


@intrinsic("amdgcn.alignbyte", "i32 (i32, i32, i32)")
def _align_byte(context: Context, high: Value, low: Value, count: Value) -> Rows:
    shift = (context.code.word(*count.rows) & 3) << 3
    return Integers(context, types.I64).apply("lshr", low.rows + high.rows, (shift.row, context.code.constant(0)))[:1]


@intrinsic("amdgcn.s.wqm", "I (I)")
def _whole_quads(context: Context, mask: Value) -> Rows:
    words = [context.code.word(row) for row in mask.rows]
    pairs = [word | word >> 1 for word in words]
    return tuple(((pair | pair >> 2) & 0x11111111).apply("mul.32", 15, 32).row for pair in pairs)
