"""The emulated machine's memory, and what a launch asks of it."""

from enum import IntEnum, IntFlag
from typing import NamedTuple

MAX_LANES = 64
MAX_NAMED_BARRIERS = 16  # of a workgroup, numbered from 1
# The high words of flat addresses in LDS and in private memory. The low word is the 32-bit address.
LDS_APERTURE = 0x10000
PRIVATE_APERTURE = 0x20000
REVERSED_SCHEDULE = 1  # the seed that runs workgroups and waves from the last to the first


class Space(IntEnum):
    GLOBAL = 0
    LDS = 1
    PRIVATE = 2


class Spaces(IntFlag):
    """The memory that a fence or a barrier orders."""

    NONE = 0
    GLOBAL = 1 << Space.GLOBAL
    LDS = 1 << Space.LDS
    ALL = GLOBAL | LDS


class Scope(IntEnum):
    WAVE = 0
    WORKGROUP = 1
    DEVICE = 2


class Counter(IntEnum):
    """What a wave counts, so that a wait can tell which copies it covers."""

    VECTOR_MEMORY = 0
    ASYNC = 1
    MARKS = 2
    LDS = 3  # of machine code: a plain access that may be under way at a barrier is a copy, but to its own wave
    TENSOR = 4
    FENCES = 5


class Axis(NamedTuple):
    stride: int  # in bytes
    length: int


class Extent(NamedTuple):
    """One piece of memory that a pointer can come from. Its place in the launch's list is its number; 0 is null."""

    space: Space = Space.GLOBAL
    address: int = 0  # of its first byte, as a flat pointer
    size: int = 0
    # A pointer that says nothing of where it came from belongs here if it lies in this range.
    territory_start: int = 0
    territory_size: int = 0
    writable: bool = False
    watched: bool = False  # some store may reach these bytes, so reads must be remembered too
    data: int = 0  # the host's address of the bytes, which the caller keeps alive; for global memory only
    device_address: int = 0  # differs from `address` where that is a host's address
    written: int = 0  # the host's address of a flag for each byte; 0 if all count as written
    # A strided view has gaps. Its axes come widest first, and lead to runs of `run` bytes.
    axes: tuple[Axis, ...] = ()
    run: int = 0


class Request(NamedTuple):
    arguments: tuple[int, ...]  # a word for each of the first registers
    extents: tuple[Extent, ...]
    grid: tuple[int, int, int]
    block: tuple[int, int, int]
    step_limit: int
    most_resident: int  # workgroups that the target can hold at once
    schedule: int | None  # the seed of the order of workgroups and waves; None is the order of their numbers
    clock: int  # the steps that the device has taken before
    may_go_on: bool  # past some faults, so that one must not hide another
    checks: bool  # off only to measure their cost; bounds are checked regardless
    footprint: bool = False  # whether to list the bytes that it touches, of global memory that is watched or has flags
