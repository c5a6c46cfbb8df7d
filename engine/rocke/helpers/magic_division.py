"""Division by a multiplication and a shift, which is exact for numbers below 2**31."""

from rocke.core.ir import IRBuilder, Value
from rocke.core.refusal import misfit


def calculate_magic_numbers(d: int) -> tuple[int, int]:
    """The multiplier and the shift that divide by `d`."""
    if not 1 <= d <= 2**31:
        raise misfit("calculate_magic_numbers", "the divisor", d, "in 1..2**31")
    shift = (d - 1).bit_length()
    return ((1 << shift) - d) * 2**32 // d + 1, shift


def do_magic_division_dynamic(b: IRBuilder, n: Value, m: Value, s: Value) -> Value:
    """`do_magic_division` with a multiplier and a shift that are run-time values."""
    # The sum can pass 2**31, which a signed add may not.
    return b.lshr(b.add_nuw(b.umul_hi_i32(n, m), n), s)


def do_magic_division(b: IRBuilder, n: Value, m: int, s: int) -> Value:
    """n // d for 0 <= n < 2**31, where `m` and `s` are what `calculate_magic_numbers(d)` gives."""
    return do_magic_division_dynamic(b, n, b.const_i32(m), b.const_i32(s))
