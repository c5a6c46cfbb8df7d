"""The separate pieces of memory that a kernel can name. An object's number is that of its extent in a launch."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ...launch import Launch
from .places import Site

# Far apart, so that an address which went through an integer is still nearest to its own object.
LDS_SPACING = 1 << 23
PRIVATE_GAP = 1 << 14
MOST_LDS_OBJECTS = (1 << 31) // LDS_SPACING - 1  # an LDS address must stay positive as an i32
MOST_PRIVATE_BYTES = 1 << 17  # of one lane; the hardware's limit is no higher

Kind = Literal[
    "null",
    "parameter",
    "function",
    "global",
    "lds",
    "dynamic lds",
    "private",
    "dispatch packet",
    "hidden arguments",
    # Linked code has no separate LDS arrays, and reads its arguments from memory.
    "whole lds",
    "argument block",
    "host service",
    "mailbox",
    "grid state",
]


@dataclass
class Object:
    kind: Kind
    name: str = ""  # in the source
    size: int = 0  # of LDS and private objects
    address: int = 0  # likewise, in 32 bits; a launch says where the others are
    element: int = 0  # bytes in an element, where known
    padded: bool = True  # whether some of its bytes may be padding, which is copied unwritten
    parameter: int = 0
    symbol: str = ""  # of a global or a function
    store: Site | None = None  # one that is sure to aim at this object
    may_be_written: bool = False  # through a pointer that is known to come from it
    accessed_as: set[str] = field(default_factory=set)  # the types of the accesses that are sure to aim at it
    # Of the argument block: its bytes, from the parameters and the address of each kind of object, and the words of
    # it that the program takes in place of the parameters.
    fill: Callable[[Launch, Sequence[bytes], Mapping[Kind, int]], bytes] | None = None
    words: tuple[int, ...] = ()
