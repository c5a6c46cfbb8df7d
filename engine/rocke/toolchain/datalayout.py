"""Compare a flavor's datalayout with a real compiler's. No compiler objects to a wrong one, so strings are compared."""

import re
from typing import NamedTuple

from rocke.data.flavors import FLAVORS

Differences = dict[str, tuple[str | None, str | None]]  # by field: ours, and the compiler's


class Known(NamedTuple):
    name: str
    flavor: str
    major: int
    differences: Differences


KNOWN = (
    Known("LLVM 21 gives p8 an index of 48 bits", "llvm20", 21, {"p8": ("p8:128:128", "p8:128:128:128:48")}),
    Known("an LLVM 22 release adds m:e", "llvm22", 22, {"m": (None, "m:e")}),
    Known(
        "this LLVM 23 lacks the p10 to p15 block",
        "llvm23",
        23,
        {f"p{space}": (f"p{space}:32:32", None) for space in range(10, 16)},
    ),
)


class Drift(NamedTuple):
    known: str | None  # the name of the known difference, if that is exactly what differs
    unexpected: list[str]  # else a line for each field


def compare(flavor: str, theirs: str, major: int) -> Drift:
    ours_by_field = _fields(FLAVORS[flavor].datalayout)
    theirs_by_field = _fields(theirs)
    pairs = {field: (ours_by_field.get(field), theirs_by_field.get(field)) for field in ours_by_field | theirs_by_field}
    differences = {field: pair for field, pair in pairs.items() if pair[0] != pair[1]}
    for known in KNOWN:
        if (flavor, major, differences) == (known.flavor, known.major, known.differences):
            return Drift(known.name, [])
    lines = [
        f"{field}: {flavor} has {ours or 'none'}, the compiler has {other or 'none'}"
        for field, (ours, other) in differences.items()
    ]
    return Drift(None, lines)


def _fields(layout: str) -> dict[str, str]:
    """A later entry overrides an earlier one, as in LLVM. A number is part of the name of `p8` but not of `A5`."""
    return {re.split(r":|(?<=[ASGPFn])(?=\d)", entry)[0]: entry for entry in layout.split("-") if entry}
