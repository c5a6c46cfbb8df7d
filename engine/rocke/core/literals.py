"""Constants: which values a type can hold, and how each language writes them without losing a bit."""

import math
import struct

from rocke.core.refusal import misfit
from rocke.core.type_facts import hip_type, llvm_type
from rocke.core.types import Type, VectorType, element_type
from rocke.data.dtypes import DTYPES, MANTISSA_BITS


def double_bits(value: float) -> int:
    return int.from_bytes(struct.pack("<d", value), "little")


def from_double_bits(bits: int) -> float:
    value: float = struct.unpack("<d", bits.to_bytes(8, "little"))[0]
    return value


def _fields(bits: int, width: int, mantissa: int) -> tuple[int, int, int]:
    """The sign, the biased exponent and the fraction of an IEEE float."""
    rest, fraction = divmod(bits, 1 << mantissa)
    sign, exponent = divmod(rest, 1 << (width - 1 - mantissa))
    return sign, exponent, fraction


def _narrow(double: int, width: int, mantissa: int) -> int:
    """Round a double's bits to a narrower IEEE format, ties to even. A NaN keeps the top of its payload."""
    sign, exponent, fraction = _fields(double, 64, 52)
    sign <<= width - 1
    top = (1 << (width - 1 - mantissa)) - 1
    infinity = top << mantissa
    if exponent == 0x7FF:
        payload = fraction >> (52 - mantissa)
        if fraction and not payload:  # it must not turn into an infinity
            payload = 1 << (mantissa - 1)
        return sign | infinity | payload
    exponent += top // 2 - 1023
    shift = min(52 - mantissa + max(0, 1 - exponent), 60)
    kept, rest = divmod(fraction | (1 << 52), 1 << shift)
    half = 1 << (shift - 1)
    if rest > half or (rest == half and kept & 1):
        kept += 1
    # The hidden bit is still in `kept`, so a carry out of the mantissa raises the exponent by itself.
    magnitude = (max(exponent - 1, 0) << mantissa) + kept
    return sign | min(magnitude, infinity)


def _widen(bits: int, width: int, mantissa: int) -> int:
    """The bits of the double that equals a narrower float."""
    sign, exponent, fraction = _fields(bits, width, mantissa)
    sign <<= 63
    top = (1 << (width - 1 - mantissa)) - 1
    if exponent == top:
        return sign | (0x7FF << 52) | (fraction << (52 - mantissa))
    if exponent:
        fraction |= 1 << mantissa
    return sign | double_bits(math.ldexp(fraction, max(exponent, 1) - top // 2 - mantissa))


def constant_bits(t: Type, value: int | float) -> int:
    """One lane's bits. An integer may be written signed or unsigned."""
    dtype = DTYPES[element_type(t).name]
    if dtype.kind == "float":
        double = double_bits(float(value))
        return double if dtype.bits == 64 else _narrow(double, dtype.bits, MANTISSA_BITS[dtype.name])
    low, high = -(1 << (dtype.bits - 1)), (1 << dtype.bits) - 1
    if (isinstance(value, float) and value != 0) or not low <= value <= high:
        found = "a float" if isinstance(value, float) else value
        raise misfit(f"const_{dtype.name}", "the value", found, f"an integer in {low}..{high}")
    return int(value) & high


def float_value(t: Type, bits: int) -> float:
    """The number that these bits of a scalar float type stand for."""
    width = DTYPES[t.name].bits
    return from_double_bits(bits if width == 64 else _widen(bits, width, MANTISSA_BITS[t.name]))


def signed(bits: int, width: int) -> int:
    return bits - ((bits >> (width - 1)) << width)


def llvm_literal(t: Type, bits: int) -> str:
    spelled = llvm_type(element_type(t))
    if isinstance(t, VectorType):
        return f"splat ({spelled} {llvm_literal(t.elem, bits)})" if bits else "zeroinitializer"
    dtype = DTYPES[t.name]
    if dtype.bits == 1:
        return "true" if bits else "false"
    if dtype.kind != "float":
        return str(signed(bits, dtype.bits))
    if dtype.bits == 16:
        return f"0x{'H' if t.name == 'f16' else 'R'}{bits:04X}"
    return f"0x{bits if dtype.bits == 64 else _widen(bits, 32, MANTISSA_BITS['f32']):016X}"


def hip_literal(t: Type, bits: int) -> str:
    spelled = hip_type(t)
    if isinstance(t, VectorType):
        return f"(({spelled}){hip_literal(t.elem, bits)})"
    dtype = DTYPES[t.name]
    if dtype.kind == "float":
        double = bits if dtype.bits == 64 else _widen(bits, dtype.bits, MANTISSA_BITS[t.name])
        if (double >> 52) & 0x7FF == 0x7FF:
            return f"__builtin_bit_cast({spelled}, ({hip_type(Type(f'u{dtype.bits}'))})0x{bits:X}ull)"
        text = f"{from_double_bits(double):.{17 if dtype.bits == 64 else 9}g}"
        if "." not in text and "e" not in text:
            text += ".0"
        if dtype.bits < 64:
            text += "f"
    elif dtype.bits == 64:
        text = f"(long long)0x{bits:X}ull" if bits == 1 << 63 else f"{signed(bits, 64)}LL"
    else:
        text = str(signed(bits, dtype.bits) if dtype.kind == "signed" or t.name == "tf32" else bits)
    # A literal has its own type only from 32 bits up, and the most negative int is really a negated long.
    if dtype.bits < 32 or text == "-2147483648":
        return f"(({spelled}){text})"
    return text if text[0].isdigit() else f"({text})"
