"""Find work on two streams that touches the same bytes with nothing to order it.

Work runs when it is queued, which is one of the orders that a GPU may choose. Each stream, and each branch of a graph,
has a timeline that counts its work, with a vector clock: how much of every other timeline is known to come before. A
timeline keeps what it has accessed until the host has waited for it, since all later work then follows. The host has
one clock for all its threads, because their own locks cannot be seen.
"""

import struct
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .findings import Exhibit
from .program import Call

Clock = dict["Timeline", int]
# Two accesses conflict unless both read, or both are atomic.
READS, ATOMIC, WRITES = 1, 2, 0


class Access(NamedTuple):
    origin: int  # the address from which the next three count
    start: int
    end: int
    bounds: bytes  # the start and the end of each run of bytes, ascending, in words of 64 bits
    manner: int  # WRITES, or READS, ATOMIC or both
    call: Call
    instruction: Hashable = None  # of a kernel
    show: Callable[[str], Exhibit] | None = None  # the instruction, with a caption

    @classmethod
    def of_runs(cls, bounds: Sequence[int], manner: int, call: Call) -> Self:
        return cls(0, bounds[0], bounds[-1], struct.pack(f"<{len(bounds)}q", *bounds), manner, call)

    def addresses(self) -> NDArray[np.int64]:
        """Of the bounds."""
        return np.frombuffer(self.bounds, np.int64) + self.origin


class Race(NamedTuple):
    address: int
    later: Access
    timeline: "Timeline"
    earlier: Access
    rival: "Timeline"


class Timeline:
    def __init__(self, name: str) -> None:
        self.name = name
        self.tick = 0
        self.finished = 0  # the host has waited for so much
        self.clock: Clock = {}
        self.forget()

    def forget(self) -> None:
        self.accesses: list[Access] = []
        self._rows: dict[Hashable, int] = {}
        self._table = np.empty((0, 4), np.int64)  # of each access: its lowest address, its end, its manner, its tick

    def now(self) -> Clock:
        self.clock = {other: tick for other, tick in self.clock.items() if tick > other.finished}
        return {**self.clock, self: self.tick}

    def follow(self, clock: Clock) -> None:
        for other, tick in clock.items():
            if tick > self.knows(other):
                self.clock[other] = tick

    def knows(self, other: "Timeline") -> int:
        return other.tick if other is self else max(other.finished, self.clock.get(other, 0))

    def remember(self, access: Access) -> None:
        origin, start, end, bounds, manner = access[:5]
        row = self._rows.setdefault((origin, bounds, manner), len(self.accesses))
        if row == len(self._table):
            self._table = np.resize(self._table, (2 * row + 16, 4))
        self.accesses[row : row + 1] = [access]
        self._table[row] = origin + start, origin + end, manner, self.tick

    def conflicts(self, accesses: Sequence[Access], after: int) -> Iterator[tuple[int, Access, Access]]:
        """An address that one of these shares with an access since that tick, and the two."""
        starts, ends, manners, ticks = self._table[: len(self.accesses)].T
        for access in accesses:
            start = access.origin + access.start
            end = access.origin + access.end
            overlaps = (starts < end) & (ends > start)
            is_unordered = ticks > after
            clashes = (manners & access.manner) == 0
            for row in np.flatnonzero(overlaps & is_unordered & clashes):
                if address := _common_address(access, self.accesses[row]):
                    yield address, access, self.accesses[row]


def _common_address(one: Access, other: Access) -> int:
    """Or 0. Two sets of runs meet only if a run of one starts within a run of the other."""
    first = one.addresses()
    second = other.addresses()
    for bounds, starts in ((first, second[::2]), (second, first[::2])):
        # Starts and ends alternate, so an odd number of bounds lies at or below an address within a run.
        inside = starts[np.searchsorted(bounds, starts, "right") % 2 == 1]
        if inside.size:
            return int(inside[0])
    return 0


class Order:
    def __init__(self, report: Callable[[Race], None]) -> None:
        self._report = report
        self._busy: dict[Timeline, None] = {}

    def record(self, timeline: Timeline, accesses: Sequence[Access]) -> None:
        """Those of one piece of work."""
        for rival in self._busy:
            if (known := timeline.knows(rival)) < rival.tick:
                for address, later, earlier in rival.conflicts(accesses, known):
                    self._report(Race(address, later, timeline, earlier, rival))
        timeline.tick += 1
        self._busy[timeline] = None
        for access in accesses:
            timeline.remember(access)

    def wait_for(self, clock: Clock) -> None:
        """The host does."""
        for timeline, tick in clock.items():
            timeline.finished = max(timeline.finished, tick)
            if timeline.finished == timeline.tick and timeline in self._busy:
                del self._busy[timeline]
                timeline.forget()

    def wait_for_all(self) -> None:
        self.wait_for({timeline: timeline.tick for timeline in self._busy})
