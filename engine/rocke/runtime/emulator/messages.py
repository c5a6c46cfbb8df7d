"""Format what a kernel's printf has gathered, as C's does."""

import io
import math
import re
import struct
import sys
from collections.abc import Iterator, Sequence

from rocke.data.executor.findings import Message, Outcome
from rocke.data.executor.operations import Stream

_SPECIFIER = re.compile(r"%([-+ #0]*)(\*|\d{0,4})(?:\.(\*|\d{0,4}))?(hh|h|ll|l|j|z|t|L)?([diouxXfFeEgGaAcsp%])")
_BITS = {"hh": 8, "h": 16, None: 32}
_WIDEST = 9999


def _unpacked(words: Sequence[int | bytes]) -> Iterator[int | bytes]:
    """ROCm's library sends only words. The first names the stream, and a string has zeros up to a whole word."""
    data = io.BytesIO(struct.pack(f"<{len(words) - 1}Q", *words[1:]))

    def next_text() -> bytes:
        text = b""
        while (word := data.read(8)) and 0 not in word:
            text += word
        return text + word.partition(b"\0")[0]

    yield (pattern := next_text())
    for specifier in _SPECIFIER.finditer(pattern.decode("latin-1")):
        for argument in re.findall(r"\*|[^%]$", specifier[0]):
            yield next_text() if argument == "s" else int.from_bytes(data.read(8), "little")


def text_of(message: Message) -> str:
    is_packed = message.parts and isinstance(message.parts[0], int)
    given = _unpacked(message.parts) if is_packed else message.parts
    parts = (part.decode("utf-8", "replace") if isinstance(part, bytes) else part for part in given)
    pattern = str(next(parts, ""))
    if message.stream == Stream.ERROR and len(message.parts) == 1:
        return pattern  # an assertion, in which % is an operator
    return _SPECIFIER.sub(lambda specifier: _formatted(specifier, parts), pattern)


def print_messages(outcome: Outcome, with_errors: bool) -> None:
    """By workgroup, then by barriers passed, then by wave, so that the schedule does not show."""
    for message in sorted(outcome.messages, key=lambda each: (each.place.group, each.barriers_passed, each.place.wave)):
        if message.stream == Stream.OUTPUT:
            sys.stdout.write(text_of(message))
        elif with_errors:
            sys.stderr.write(text_of(message))
    if outcome.dropped_messages:
        print(f"[rocke: the launch printed too much, so {outcome.dropped_messages:,} more messages were dropped]")


def _signed(value: int, bits: int) -> int:
    return (value + (1 << (bits - 1))) % (1 << bits) - (1 << (bits - 1))


def _formatted(specifier: re.Match[str], arguments: Iterator[int | str]) -> str:
    flags, width, precision, length, conversion = specifier.groups()
    if conversion == "%":
        return "%"
    width, precision = (_count(next(arguments, 0)) if each == "*" else each for each in (width, precision))
    if width.startswith("-"):  # from a `*`
        flags, width = f"{flags}-", width[1:]
    if precision is not None and precision.startswith("-"):
        precision = None
    start = f"%{flags}{width}" if precision is None else f"%{flags}{width}.{precision}"
    value = next(arguments, None)
    padded = f"%{flags}{width}s"  # with blanks, whatever the flags
    if value is None:
        return specifier[0]
    if isinstance(value, str):
        return f"{start}s" % value
    if conversion in "sp":
        return padded % (hex(value) if value else "(nil)")
    if conversion == "c":
        return padded % chr(value % 256)
    if conversion in "fFeEgGaA":
        number: float = struct.unpack("<d", value.to_bytes(8, "little"))[0]
        if conversion in "aA":
            return padded % _hexadecimal(number, conversion)
        if not math.isfinite(number):
            return padded % (f"%{flags}{conversion}" % number)
        return f"{start}{conversion}" % number
    lead, digits = _integer(value, _BITS.get(length, 64), flags, precision, conversion)
    if "0" in flags and "-" not in flags and precision is None:
        digits = digits.zfill(int(width or 0) - len(lead))
    return padded % (lead + digits)


def _integer(value: int, bits: int, flags: str, precision: str | None, conversion: str) -> tuple[str, str]:
    """Its sign or prefix, and its digits. Python's own formats differ from C's for zero and for unsigned numbers."""
    is_signed = conversion in "di"
    value = _signed(value, bits) if is_signed else value % (1 << bits)
    digits = f"%{conversion}" % abs(value) if value else ""
    digits = digits.zfill(1 if precision is None else int(precision or 0))
    if is_signed:
        return "-" if value < 0 else next((sign for sign in "+ " if sign in flags), ""), digits
    if "#" in flags and conversion == "o" and not digits.startswith("0"):
        return "", f"0{digits}"
    return f"0{conversion}" if "#" in flags and conversion in "xX" and value else "", digits


def _count(value: int | str) -> str:
    return str(max(-_WIDEST, min(_signed(value, 32), _WIDEST))) if isinstance(value, int) else ""


def _hexadecimal(number: float, conversion: str) -> str:
    text = re.sub(r"\.?0*p", "p", number.hex(), count=1)
    return text.upper() if conversion == "A" else text
