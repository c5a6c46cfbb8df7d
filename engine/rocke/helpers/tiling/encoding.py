"""Which thread holds which element of a tile, in which register.

A layout splits the wave, lane and register numbers into mixed-radix digits, and gives each digit a place value on one
axis of the tile. `WarpDistributionEncoding` is rocKE's spelling of that; the rest of the package works with `Digit`.
"""

import functools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rocke.helpers.tiling.arguments import integers, refuse

Coordinates = tuple[int, ...]
ForwardMap = Mapping[tuple[int, int], Coordinates]  # by (thread, register)


class Digit(NamedTuple):
    axis: int | None  # None: the digit counts copies, and no coordinate uses it
    size: int
    place: int = 1


def total(digits: Iterable[Digit]) -> int:
    return math.prod(digit.size for digit in digits)


def offsets(digits: Sequence[Digit], number: int, rank: int) -> Coordinates:
    """What `number`, split into these digits with the last fastest, adds to each coordinate. Any excess wraps."""
    found = [0] * rank
    for digit in reversed(digits):
        number, value = divmod(number, digit.size)
        if digit.axis is not None:
            found[digit.axis] += value * digit.place
    return tuple(found)


@dataclass(frozen=True)
class WarpDistributionEncoding:
    """A (major, minor) pair names a digit: major 0 is the copies and `axis + 1` an axis; minor counts from the slowest.

    The lane fields hold one tuple for the wave's digits, if there are any, and then one for the lane's.
    """

    replication_lengths: tuple[int, ...]
    hierarchical_lengths: tuple[tuple[int, ...], ...]
    lane_to_rh_major: tuple[tuple[int, ...], ...]
    lane_to_rh_minor: tuple[tuple[int, ...], ...]
    register_to_rh_major: tuple[int, ...]
    register_to_rh_minor: tuple[int, ...]

    def __post_init__(self) -> None:
        for name in ("replication_lengths", "register_to_rh_major", "register_to_rh_minor"):
            object.__setattr__(self, name, integers(name, getattr(self, name), int("lengths" in name)))
        for name in ("hierarchical_lengths", "lane_to_rh_major", "lane_to_rh_minor"):
            lists = (integers(name, entry, int("lengths" in name)) for entry in getattr(self, name))
            object.__setattr__(self, name, tuple(lists))
        majors = (*self.lane_to_rh_major, self.register_to_rh_major)
        minors = (*self.lane_to_rh_minor, self.register_to_rh_minor)
        if list(map(len, majors)) != list(map(len, minors)):
            raise refuse(f"the majors {majors} and the minors {minors} do not pair up; give one minor for each major")
        used = sorted(zip(sum(majors, ()), sum(minors, ()), strict=True))
        known = [(major, minor) for major, sizes in enumerate(self._buckets) for minor in range(len(sizes))]
        if used != known:
            raise refuse(f"lanes and registers use the digits {used}, but must use each of {known} exactly once")

    @classmethod
    def from_digits(
        cls, rank: int, lanes: Iterable[Digit], registers: Iterable[Digit], waves: Iterable[Digit] = ()
    ) -> "WarpDistributionEncoding":
        """Each list is slowest first. Digits of size 1 are left out."""
        groups = [[digit for digit in digits if digit.size > 1] for digits in (waves, lanes, registers)]
        buckets: list[list[int]] = [[] for _ in range(rank + 1)]
        majors, minors = ([[0] * len(group) for group in groups] for _ in range(2))
        spots = [(group, index) for group, digits in enumerate(groups) for index in range(len(digits))]
        for group, index in sorted(spots, key=lambda spot: -groups[spot[0]][spot[1]].place):
            digit = groups[group][index]
            major = 0 if digit.axis is None else digit.axis + 1
            majors[group][index] = major
            minors[group][index] = len(buckets[major])
            buckets[major].append(digit.size)
        sizes, major_lists, minor_lists = (tuple(map(tuple, lists)) for lists in (buckets, majors, minors))
        threads = slice(0 if groups[0] else 1, 2)
        return cls(sizes[0], sizes[1:], major_lists[threads], minor_lists[threads], major_lists[2], minor_lists[2])

    @property
    def _buckets(self) -> tuple[tuple[int, ...], ...]:
        return (self.replication_lengths, *self.hierarchical_lengths)

    def bucket_length(self, major: int, minor: int) -> int:
        """How many values the digit (major, minor) takes."""
        return self._buckets[major][minor]

    def _digits(self, majors: Sequence[int], minors: Sequence[int]) -> tuple[Digit, ...]:
        return tuple(
            Digit(major - 1, self.bucket_length(major, minor), math.prod(self._buckets[major][minor + 1 :]))
            if major
            else Digit(None, self.bucket_length(major, minor))
            for major, minor in zip(majors, minors, strict=True)
        )

    @property
    def shape(self) -> Coordinates:
        """The length of each axis of the tile."""
        return tuple(map(math.prod, self.hierarchical_lengths))

    @property
    def thread_digits(self) -> tuple[Digit, ...]:
        """The wave's digits, then the lane's."""
        return self._digits(sum(self.lane_to_rh_major, ()), sum(self.lane_to_rh_minor, ()))

    @property
    def register_digits(self) -> tuple[Digit, ...]:
        """The digits of a register's number, from the slowest."""
        return self._digits(self.register_to_rh_major, self.register_to_rh_minor)


Layout = WarpDistributionEncoding | ForwardMap


def fragment_length(layout: WarpDistributionEncoding) -> int:
    """The elements that each thread holds."""
    return total(layout.register_digits)


def forward_map(layout: Layout) -> ForwardMap:
    """The coordinates in each (thread, register). Threads count on through all of the layout's waves."""
    if isinstance(layout, WarpDistributionEncoding):
        return _forward_map(layout)
    if not isinstance(layout, Mapping):
        raise refuse(f"a layout is an encoding or a dict, not a {type(layout).__name__}; pass desc.layout", TypeError)
    return {slot: tuple(coordinates) for slot, coordinates in layout.items()}


@functools.lru_cache(maxsize=64)
def _forward_map(layout: WarpDistributionEncoding) -> ForwardMap:
    threads, registers = (
        [offsets(digits, number, len(layout.shape)) for number in range(total(digits))]
        for digits in (layout.thread_digits, layout.register_digits)
    )
    return {
        (thread, register): tuple(map(int.__add__, start, offset))
        for thread, start in enumerate(threads)
        for register, offset in enumerate(registers)
    }
