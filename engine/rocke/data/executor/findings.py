"""What the executor finds. A cause names memory by the number of an `Extent` and a byte offset into it."""

from typing import NamedTuple, NewType

from .operations import Check, Stream

Signed = NewType("Signed", int)


class Place(NamedTuple):
    instruction: int
    group: int
    wave: int
    lane: int


class OutOfBounds(NamedTuple):
    extent: int
    offset: Signed
    size: int


class ReadOnly(NamedTuple):
    extent: int


class Misaligned(NamedTuple):
    extent: int
    offset: Signed
    size: int


class Race(NamedTuple):
    extent: int
    offset: Signed
    released: bool  # to other workgroups, after the earlier access
    acquired: bool  # from other workgroups, before the later one
    passed_barrier: bool  # one lies between the two, but its fences are for other memory


class EarlyAccess(NamedTuple):
    """It touches what an async copy has yet to finish with."""

    extent: int
    offset: Signed


class Unwritten(NamedTuple):
    extent: int
    offset: Signed


class Undefined(NamedTuple):
    """A variable before its first assignment, or a value that the compiler left undefined."""


class Poison(NamedTuple):
    broken: Check
    left: int
    right: int


class Wrapped(NamedTuple):
    """32-bit arithmetic wrapped, and so moved an access."""

    left: Signed
    right: Signed
    extent: int
    offset: Signed
    wide_offset: Signed  # where the access would be with no wrap


class DifferentBarriers(NamedTuple):
    pass


class MissedBarrier(NamedTuple):
    """A lane comes to a barrier after others of its wave have passed one without it."""


class SecondSignal(NamedTuple):
    pass


class EndlessBarrier(NamedTuple):
    pass


class StepLimit(NamedTuple):
    polling: bool
    unstarted: int  # workgroups for which the target has no room


class Trap(NamedTuple):
    pass


class WrongLaneMask(NamedTuple):
    mask: int
    lanes: int  # those that came with this mask


class LostVotes(NamedTuple):
    high_word: int


class MissingWait(NamedTuple):
    """A register is used before its load is known to be done."""

    newer: int  # operations that have joined the load's queue after it


class BeyondRegisters(NamedTuple):
    """The statement's remark names a register that the kernel's descriptor does not ask for."""


class Refused(NamedTuple):
    """The statement's remark says what is not modelled."""


class PartialWave(NamedTuple):
    pass


class UnequalHalves(NamedTuple):
    pass


class UnorderedIndex(NamedTuple):
    pass


class TooManyEvents(NamedTuple):
    pass


class TooManyResident(NamedTuple):
    pass


class Clipped(NamedTuple):
    """A buffer access left its descriptor's range."""

    extent: int
    vector_offset: int
    scalar_offset: int
    records: int


class MadeNan(NamedTuple):
    """A result is NaN, and none of its operands is."""


Fault = (
    OutOfBounds
    | ReadOnly
    | Misaligned
    | Race
    | EarlyAccess
    | Unwritten
    | Undefined
    | Poison
    | Wrapped
    | DifferentBarriers
    | MissedBarrier
    | SecondSignal
    | EndlessBarrier
    | StepLimit
    | Trap
    | WrongLaneMask
    | LostVotes
    | MissingWait
    | BeyondRegisters
)
NotModelled = Refused | PartialWave | UnequalHalves | UnorderedIndex | TooManyEvents | TooManyResident
Cause = Fault | NotModelled | Clipped | MadeNan


class Finding(NamedTuple):
    cause: Cause
    place: Place
    other: Place | None = None  # the earlier side of a race or a barrier
    use: Place | None = None  # where the value that this spoiled was used


class Message(NamedTuple):
    """One lane's call of printf."""

    place: Place
    barriers_passed: int
    stream: Stream
    parts: tuple[int | bytes, ...]  # the format, then its arguments


class Trail(NamedTuple):
    """The bytes of one extent that one instruction has accessed."""

    extent: int
    place: Place  # the first to do so
    writes: bool
    is_atomic: bool
    start: int
    end: int
    bounds: bytes  # the start and the end of each run of bytes between those two, ascending, in words of 64 bits


class Outcome(NamedTuple):
    findings: tuple[Finding, ...]  # in order, and only the first with each kind of cause and the same instructions
    notes: tuple[Finding, ...]  # likewise, what is no fault
    messages: tuple[Message, ...]
    tallies: bytes  # this and the next are as counters.py says
    samples: bytes
    dropped_messages: int
    steps: int
    footprint: tuple[Trail, ...]  # if it was asked for
