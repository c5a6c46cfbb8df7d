"""The separate pieces of memory that a kernel can point into."""

from dataclasses import dataclass, field
from typing import Any, Literal

from numpy.typing import NDArray

from .llvm.locations import Site
from .llvm.types import Type

# An address is an object's number, shifted, plus a signed offset. The executor's kObjectShift is the first of these.
FLAT_SHIFT = 40
LDS_SHIFT = 23
MOST_LDS_OBJECTS = 1 << 31 - LDS_SHIFT  # an LDS address must stay positive as an i32

Kind = Literal[
    "null",
    "parameter",
    "member",
    "function",
    "global",
    "lds",
    "dynamic lds",
    "private",
    "dispatch packet",
    "hidden arguments",
]


@dataclass
class Object:
    kind: Kind
    name: str = ""
    size: int = 0  # of LDS and private objects
    element: int = 0  # bytes in an element, where known
    padded: bool = True  # whether some of its bytes may be padding, which is copied unwritten
    parameter: int = 0
    data: NDArray[Any] | None = None  # a global's bytes, which last from launch to launch, or a member's array
    store: Site | None = None  # one that is sure to aim at this object
    accessed_as: set[Type] = field(default_factory=set)  # by the loads, stores and atomics that are sure to aim at it
