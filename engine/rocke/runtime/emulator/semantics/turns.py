"""The bits of 2/pi, with which code reduces a large angle."""

import functools

from ..program.code import WORD, Code, Rows
from . import types
from .floats import Floats, from_integer
from .integers import Integers


@functools.cache
def _two_over_pi() -> list[int]:
    """The first 1,216 bits after the point, in words, from Machin's formula. Zeros fill the table up."""
    one = 1 << 1300

    def arccot(x: int) -> int:
        return sum((-1) ** k * (one // ((2 * k + 1) * x ** (2 * k + 1))) for k in range(300))

    bits = ((2 * one) << 1216) // (16 * arccot(5) - 4 * arccot(239))
    return [(bits >> (1216 - 32 * (word + 1))) & WORD for word in range(38)] + [0] * 218


def part_of_two_over_pi(code: Code, value: Rows, segment: Rows) -> Rows:
    """53 bits of 2/pi, from where they first matter to the sine of `value`."""
    words = Integers(code, types.I32)
    exponent = (code.word(value[1]) >> 20) & 0x7FF
    skipped = code.word(*words.extreme("sgt", (exponent.minus(1077).row,), words.number(0)))
    skipped = skipped.plus((code.word(*segment) & 31).apply("mul.32", 53, 32))
    first, second, third = (
        code.compute("decode", ((skipped >> 5).plus(at).row,), 1, *_two_over_pi()) for at in range(3)
    )
    window = words.funnel(True, second, third, (skipped.row,)) + words.funnel(True, first, second, (skipped.row,))
    bits = Integers(code, types.I64).apply("lshr", window, code.number(11, 2))
    is_huge = code.word(*words.apply("uge", (exponent.row,), words.number(1968)))
    scale = (is_huge << 7).minus(skipped.plus(53))
    return Floats(code, types.DOUBLE).scale(from_integer(code, bits, 64, False, types.DOUBLE), (scale.row,))
