"""The separate pieces of memory that a kernel can point into."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from numpy.typing import NDArray

from .llvm.locations import Site

# An address is an object's number, shifted, plus a signed offset. The executor's kObjectShift is the first of these.
FLAT_SHIFT = 40
LDS_SHIFT = 23
MOST_LDS_OBJECTS = 1 << 31 - LDS_SHIFT  # an LDS address must stay positive as an i32

Kind = Literal["null", "parameter", "global", "lds", "dynamic lds", "private", "dispatch packet", "hidden arguments"]


@dataclass
class Object:
    kind: Kind
    name: str = ""
    size: int = 0  # of LDS and private objects
    element: int = 0  # bytes in an element, where known
    parameter: int = 0
    data: NDArray[Any] | None = None  # a global's bytes, which last from launch to launch
    store: Site | None = None  # one that is sure to aim at this object


def plain_name(symbol: str) -> str:
    """The name in the source, for a C++ function or for a function's static variable."""
    if not symbol.startswith("_Z"):
        return symbol
    if symbol.startswith("_ZZ"):
        for local in re.finditer(r"E(?=(\d{1,4})(\D.*))", symbol):
            if re.fullmatch(r"(_\d|__\d+_)?(\.\d+)?", local[2][int(local[1]) :]) and len(local[2]) >= int(local[1]):
                return local[2][: int(local[1])]
        return symbol
    name, rest = symbol, symbol[2:].lstrip("NL")
    while length := re.match(r"\d{1,4}", rest):
        name, rest = rest[length.end() :][: int(length[0])], rest[length.end() + int(length[0]) :]
        if symbol[2] != "N":
            break
    return name
