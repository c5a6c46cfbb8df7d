"""Integer arithmetic."""

import functools

from rocke.data.executor.operations import Check

from ..program.code import Code, Rows
from . import types
from .types import Type
from .values import Value
from .wide import apply_wide

COMPARISONS = ("eq", "ne", "ult", "ule", "slt", "sle")
MIRRORED = {"ugt": "ult", "uge": "ule", "sgt": "slt", "sge": "sle"}
EXTREMES = {"smax": "sgt", "smin": "slt", "umax": "ugt", "umin": "ult"}


class Integers:
    """Operations on elements of one width."""

    def __init__(self, code: Code, type: Type) -> None:
        element = type.element
        code.require(element.kind == "int", f"expected integers, but found {type}")
        self.code = code
        self.rows = element.rows
        self.bits = element.bits
        self.ones = (1 << self.bits) - 1

    def number(self, value: int) -> Rows:
        return self.code.number(value & self.ones, self.rows)

    def apply(self, name: str, *operands: Rows, checks: Check = Check.NONE) -> Rows:
        """`checks` are ignored beyond 64 bits."""
        if name == "or" and checks:
            pairs = zip(*operands, strict=True)
            return tuple(self.code.compute("or.disjoint", pair, 1, 32, checks)[0] for pair in pairs)
        if name in ("and", "or", "xor"):
            return tuple(self.code.compute(name, pair)[0] for pair in zip(*operands, strict=True))
        if name in MIRRORED:
            return self.apply(MIRRORED[name], *reversed(operands))
        if self.rows > 2:
            return apply_wide(self.code, name, self.bits, *operands)
        divisor = self.code.value_of(operands[1]) if name in ("udiv", "urem") and not checks else None
        if divisor and divisor.bit_count() == 1:
            name, operand = ("lshr", divisor.bit_length() - 1) if name == "udiv" else ("and", divisor - 1)
            return self.apply(name, operands[0], self.number(operand))
        count = 1 if name in COMPARISONS else self.rows
        return self.code.compute(f"{name}.{32 * self.rows}", sum(operands, ()), count, self.bits, checks)

    def extreme(self, predicate: str, left: Rows, right: Rows) -> Rows:
        return self.code.choose(self.apply(predicate, left, right), left, right)

    def magnitude(self, value: Rows) -> Rows:
        zero = self.number(0)
        return self.code.choose(self.apply("slt", value, zero), self.apply("sub", zero, value), value)

    def overflows(self, name: str, left: Rows, right: Rows) -> Rows:
        """For uadd, usub, umul, sadd, ssub and smul."""
        if name.endswith("mul"):
            double = Integers(self.code, types.integer(2 * self.bits))
            widen = functools.partial(resize, self.code, bits=self.bits, to_bits=double.bits, signed=name == "smul")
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
            limit = self.code.choose(negative, self.number(1 << (self.bits - 1)), self.number(self.ones >> 1))
        return self.code.choose(self.overflows(name, left, right), limit, self.apply(name[1:], left, right))

    def funnel(self, leftward: bool, high: Rows, low: Rows, amount: Rows) -> Rows:
        amount = self.apply("urem", amount, self.number(self.bits))
        rest = self.apply("sub", self.number(self.bits - 1), amount)
        one = self.number(1)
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


def resize(code: Code, rows: Rows, bits: int, to_bits: int, signed: bool = False) -> Rows:
    """Truncate or extend one element."""
    count = -(-to_bits // 32)
    if (known := code.value_of(rows)) is not None:
        negative = signed and known >> (bits - 1)
        return code.number((known - (negative << bits)) % (1 << to_bits), count)
    if to_bits > bits and signed:
        top = rows[-1] if bits % 32 == 0 else code.compute("sext.32", rows[-1:], 1, bits % 32)[0]
        sign = code.compute("sign", (top,))[0]
        code.sign_words[sign] = top
        rows = (*rows[:-1], top, *[sign] * count)
    elif to_bits >= bits:
        return (*rows, *[code.constant(0)] * (count - len(rows)))
    return (*rows[: count - 1], (code.word(rows[count - 1]) & ((1 << ((to_bits - 1) % 32 + 1)) - 1)).row)


def permute_bytes(code: Code, high: Value, low: Value, selectors: Value) -> Rows:
    return code.compute("perm", low.rows + high.rows + selectors.rows)


def align_byte(code: Code, high: Value, low: Value, count: Value) -> Rows:
    shift = (code.word(*count.rows) & 3) << 3
    return Integers(code, types.I64).apply("lshr", low.rows + high.rows, (shift.row, code.constant(0)))[:1]


def whole_quads(code: Code, mask: Value) -> Rows:
    words = [code.word(row) for row in mask.rows]
    pairs = [word | (word >> 1) for word in words]
    return tuple(((pair | (pair >> 2)) & 0x11111111).apply("mul.32", 15, 32).row for pair in pairs)
