"""Integers of more than 64 bits, worked a word at a time as on paper. They wrap."""

import functools

from ..program.code import WORD, Code, Rows, Word

MOST_BITS = 1024


def apply_wide(code: Code, name: str, bits: int, left: Rows, right: Rows = ()) -> Rows:
    if bits > MOST_BITS or name not in (*_ARITHMETIC, *_SHIFTS, "eq", "ne", "ult", "ule", "slt", "sle"):
        code.unsupported(f"{name} of i{bits}")
    if name in _ARITHMETIC:
        words = _ARITHMETIC[name](code, left, right)
    elif name in _SHIFTS:
        words = _shift(code, name, bits, left, right)
    else:
        return _compare(code, name, bits, left, right)
    return (*words[: len(left) - 1], (code.word(words[len(left) - 1]) & (WORD >> (-bits % 32))).row)


def _add(code: Code, left: Rows, right: Rows, carry: int = 0) -> Rows:
    """With the carry as a last word."""
    zero = code.constant(0)
    carried = code.constant(carry)
    words = []
    for one, other in zip(left, right, strict=True):
        total = code.compute("add.64", (one, zero, other, zero), 2, 64)
        word, carried = code.compute("add.64", (*total, carried, zero), 2, 64)
        words.append(word)
    return (*words, carried)


def _subtract(code: Code, left: Rows, right: Rows) -> Rows:
    return _add(code, left, tuple((code.word(row) ^ WORD).row for row in right), carry=1)


def _multiply(code: Code, left: Rows, right: Rows) -> Rows:
    zero = code.constant(0)
    count = len(left)
    total = (zero,) * count
    for place, factor in enumerate(left):
        products = [code.compute("mul.64", (factor, zero, row, zero), 2, 64) for row in right]
        for offset, halves in enumerate(zip(*products, strict=True)):
            total = _add(code, total, ((zero,) * (place + offset) + halves)[:count])[:count]
    return total


def _shift(code: Code, name: str, bits: int, value: Rows, amount: Rows) -> Rows:
    fill = code.word(code.constant(0))
    if name == "ashr":
        top = code.word(*code.compute("sext.32", value[-1:], 1, (bits - 1) % 32 + 1))
        value = (*value[:-1], top.row)
        fill = top.apply("ashr.32", 31, 32)

    def by(rows: Rows, distance: int) -> Rows:
        whole, part = divmod(-distance if name == "shl" else distance, 32)
        sources = range(whole, whole + len(rows) + 1)
        words = [code.word(rows[at]) if 0 <= at < len(rows) else fill for at in sources]
        return tuple(
            ((words[at] >> part) | (words[at + 1] << (32 - part)) if part else words[at]).row for at in range(len(rows))
        )

    if (known := code.value_of(amount)) is not None:
        return by(value, known)
    for step in range((bits - 1).bit_length()):
        value = code.choose((((code.word(amount[0]) >> step) & 1).row,), by(value, 1 << step), value)
    return value


def _compare(code: Code, name: str, bits: int, left: Rows, right: Rows) -> Rows:
    if name in ("eq", "ne"):
        differences = (code.word(one) ^ code.word(other) for one, other in zip(left, right, strict=True))
        return (functools.reduce(Word.__or__, differences).apply(f"{name}.32", 0, 32).row,)
    if name[0] == "s":
        left, right = ((*rows[:-1], (code.word(rows[-1]) ^ (1 << ((bits - 1) % 32))).row) for rows in (left, right))
    if name.endswith("le"):
        return _subtract(code, right, left)[-1:]
    return ((code.word(_subtract(code, left, right)[-1]) ^ 1).row,)


_ARITHMETIC = {"add": _add, "sub": _subtract, "mul": _multiply}
_SHIFTS = ("shl", "lshr", "ashr")
