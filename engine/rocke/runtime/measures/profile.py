"""The counters of one kernel on one target, by source line. They are counts, and say nothing of time."""

from __future__ import annotations

import dataclasses
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath

from rocke.data import banks

from .occupancy import Residency
from .padding import Pattern

NO_SOURCE = "<machine code>"  # a file whose lines are addresses
_MOST_SHOWN = 3  # of the worst lines, under a table


@dataclass
class Conflict:
    """The access that lost the most cycles, of all that a line made."""

    target: str
    instruction: str
    direction: banks.Direction
    size: int  # bytes in each lane
    addresses: dict[int, int]  # in LDS, of each active lane
    lost: int
    pitch: int = 0  # the bytes of a row, where padding would cure it
    padding: int = 0  # the bytes to add to each row
    splits: bool = False  # that padding breaks the alignment of wider accesses to the same tile

    @property
    def pattern(self) -> Pattern:
        return Pattern(self.target, self.direction, self.size, self.addresses)

    @property
    def lanes(self) -> tuple[int, int]:
        """Two that collide."""
        first, second, *_ = self.pattern.colliding()[1]
        return first, second

    @property
    def advice(self) -> str:
        if not self.padding:
            return ""
        change = f"Pad each row of {self.pitch} bytes by {self.padding} bytes, to {self.pitch + self.padding}"
        caveat = " The tile's wider accesses must then be split." if self.splits else ""
        return f"{change}, which removes it on {self.target}.{caveat}"

    def __str__(self) -> str:
        bank, served = self.pattern.colliding()
        first, second = self.lanes
        return (
            f"{len(served)}-way in {self.instruction}: lanes {first} and {second} collide in bank {bank}, "
            f"at LDS bytes {self.addresses[first]} and {self.addresses[second]}"
        )


def _coalescing(fewest: int, touched: int) -> float:
    return fewest / touched if touched else 1.0


@dataclass
class Line:
    """The counters of one line of source, summed over all the waves that ran it."""

    file: str
    line: int
    text: str = ""
    instructions: dict[str, int] = field(default_factory=dict)  # by kind, each counted once for a wave
    lanes: int = 0  # that its vector instructions had, active or not
    active_lanes: int = 0
    lds_bytes: int = 0
    lds_cycles: int = 0
    bank_conflicts: int = 0  # of those cycles, the ones that were lost
    lds_unmodelled: int = 0  # accesses for which no rule is known; they count no cycles
    scratch_bytes: int = 0
    global_bytes: int = 0
    distinct_bytes: int = 0  # of those, with what lanes of one access share counted once
    cache_lines: int = 0
    fewest_cache_lines: int = 0
    conflict: Conflict | None = None

    @property
    def coalescing(self) -> float:
        """The fewest cache lines that its accesses could have touched, over those that they did. The best is 1."""
        return _coalescing(self.fewest_cache_lines, self.cache_lines)

    @property
    def wasted_cache_lines(self) -> int:
        """How many more cache lines it touched than it needed."""
        return self.cache_lines - self.fewest_cache_lines

    @property
    def active_share(self) -> float:
        """The share of lanes that were active in its vector instructions, from 0 to 1."""
        return self.active_lanes / self.lanes if self.lanes else 1.0

    @property
    def bytes_moved(self) -> int:
        """Its traffic to global memory, LDS and scratch together."""
        return self.global_bytes + self.lds_bytes + self.scratch_bytes

    @property
    def place(self) -> str:
        """`FILE:LINE`, or the instruction's address where the code has no line table."""
        if self.file != NO_SOURCE:
            return f"{self.file}:{self.line}"
        return f"address {self.line:#x}" if self.line else "no source line"

    def add(self, other: Line) -> None:
        """Add another line's counts to these, and keep the worse conflict."""
        for name in _SUMS:
            setattr(self, name, getattr(self, name) + getattr(other, name))
        self.instructions = dict(Counter(self.instructions) + Counter(other.instructions))
        self.conflict = max(self.conflict, other.conflict, key=_badness)

    def about_conflicts(self) -> list[str]:
        """The lines of a report on its bank conflicts, with the worst one and its cure."""
        details = [str(self.conflict), self.conflict.advice] if self.conflict else []
        return self._about(f"{self.bank_conflicts:,} of {self.lds_cycles:,} LDS cycles lost to bank conflicts", details)

    def about_coalescing(self, target: str) -> list[str]:
        """The lines of a report on the cache lines that it wastes on this target."""
        touched = f"{self.cache_lines:,} cache lines touched, where {self.fewest_cache_lines:,} would do"
        fetched = self.cache_lines * banks.cache_line(target).size
        used = f"coalescing {self.coalescing:.2f}: {self.distinct_bytes:,} of {fetched:,} bytes used"
        return self._about(touched, [used])

    def _about(self, headline: str, details: list[str]) -> list[str]:
        return [f"{self.place}: {headline}", *(f"    {each}" for each in (self.text, *details) if each)]


_SUMS = [each.name for each in dataclasses.fields(Line) if each.default == 0]


def _badness(conflict: Conflict | None) -> tuple[int, bool, list[int]]:
    """The order is total, so that a sum is the same whichever process reports first."""
    return (conflict.lost, bool(conflict.padding), list(conflict.addresses.values())) if conflict else (0, False, [])


@dataclass(repr=False)
class Profile:
    """The counters of a kernel's launches on one target, as `run.profile` gives them. It prints as a table."""

    kernel: str
    target: str
    residency: Residency  # of the launch that had the least
    launches: int = 0
    lines: list[Line] = field(default_factory=list)  # those that ran, in order
    assumptions: list[str] = field(default_factory=list)  # the rules that were used, and that nobody has measured
    resources: dict[str, int] = field(default_factory=dict)  # under the names of a budget: the most of any build

    @property
    def bank_conflicts(self) -> int:
        """The LDS cycles that were lost."""
        return sum(line.bank_conflicts for line in self.lines)

    @property
    def coalescing(self) -> float:
        """The fewest cache lines that the accesses could have touched, over those that they did."""
        total = self.total
        return _coalescing(total.fewest_cache_lines, total.cache_lines)

    @property
    def occupancy(self) -> int:
        """Waves for each SIMD."""
        return self.residency.waves

    @property
    def limit(self) -> str:
        """What binds the occupancy."""
        return self.residency.limit

    @property
    def total(self) -> Line:
        """The sums over all lines."""
        total = Line("", 0)
        for line in self.lines:
            total.add(line)
        return total

    def most_conflicts(self) -> list[Line]:
        """The lines that have bank conflicts, the worst first."""
        return sorted((line for line in self.lines if line.bank_conflicts), key=lambda line: -line.bank_conflicts)

    def least_coalesced(self) -> list[Line]:
        """By the cache lines that each wastes."""
        wasteful = (line for line in self.lines if line.wasted_cache_lines)
        return sorted(wasteful, key=lambda line: -line.wasted_cache_lines)

    def add(self, other: Profile) -> None:
        """Add the launches of another profile of this kernel, and keep the lower occupancy."""
        self.launches += other.launches
        self.residency = min(self.residency, other.residency, key=dataclasses.astuple)
        self.assumptions = sorted({*self.assumptions, *other.assumptions})
        for name, used in other.resources.items():
            self.resources[name] = max(used, self.resources.get(name, 0))
        lines = {(line.file, line.line): line for line in self.lines}
        for line in other.lines:
            lines.setdefault((line.file, line.line), Line(line.file, line.line, line.text)).add(line)
        self.lines = [lines[place] for place in sorted(lines)]

    @property
    def unmodelled(self) -> str:
        """What the count of conflicts leaves out, if anything."""
        count = sum(line.lds_unmodelled for line in self.lines)
        if not count:
            return ""
        return f"not modelled: the banks of {count:,} LDS accesses that transpose, copy or are misaligned"

    def notes(self) -> list[str]:
        """What the counts leave uncertain: the rules that were assumed, and the accesses that have no rule."""
        return [*self.assumptions, self.unmodelled] if self.unmodelled else self.assumptions

    def __repr__(self) -> str:
        figures = f"{self.bank_conflicts} bank conflicts, coalescing {self.coalescing:.2f}, occupancy {self.occupancy}"
        return f"<Profile of {self.kernel} on {self.target}: {figures}>"

    def __str__(self) -> str:
        launches = "1 launch" if self.launches == 1 else f"{self.launches:,} launches"
        rows = [_HEADINGS, *(_row(_short(line), line) for line in self.lines), _row("total", self.total)]
        worst = [text for line in self.most_conflicts()[:_MOST_SHOWN] for text in line.about_conflicts()]
        worst += (text for line in self.least_coalesced()[:_MOST_SHOWN] for text in line.about_coalescing(self.target))
        heading = [f"{self.kernel} on {self.target}, {launches}", f"occupancy: {self.residency}"]
        return "\n\n".join("\n".join(part) for part in (heading, list(_table(rows)), worst, self.notes()) if part)


_HEADINGS = ("line", "conflicts", "LDS cycles", "cache lines", "fewest", "bytes", "active", "instructions")


def _short(line: Line) -> str:
    return line.place if line.file == NO_SOURCE else f"{PurePath(line.file).name}:{line.line}"


def kinds_of(line: Line) -> str:
    ranked = sorted(line.instructions.items(), key=lambda kind: (-kind[1], kind[0]))
    return ", ".join(f"{count:,} {kind}" for kind, count in ranked)


def _row(title: str, line: Line) -> tuple[str, ...]:
    def pair(shown: int, *numbers: int) -> Iterator[str]:
        return (f"{number:,}" if shown else "" for number in numbers)

    return (
        title,
        *pair(line.lds_cycles, line.bank_conflicts, line.lds_cycles),
        *pair(line.cache_lines, line.cache_lines, line.fewest_cache_lines),
        *pair(line.bytes_moved, line.bytes_moved),
        f"{line.active_share:.0%}" if line.lanes else "",
        kinds_of(line),
    )


def _table(rows: Sequence[tuple[str, ...]]) -> Iterator[str]:
    """The first and the last column are words, and the others numbers."""
    first, *widths, _ = (max(map(len, column)) for column in zip(*rows, strict=True))
    for title, *numbers, words in rows:
        yield "  ".join([title.ljust(first), *map(str.rjust, numbers, widths), words]).rstrip()
