"""Which lines and branches of one source file some lane ran."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

FIRST_COMPILED = 1 << 30  # from here on, the number of a branch holds for one compilation to machine code alone


class Branch(NamedTuple):
    line: int
    number: int  # tells it from the others of its line, and is the same in every run
    ways: tuple[int, int]  # the lanes for which its condition held, and the others

    @property
    def lack(self) -> str:
        """Empty if lanes went both ways, or if none came to it. It cannot say which way: clang turns `!` around."""
        if all(self.ways) or not any(self.ways):
            return ""
        return "one way only, as compiled" if self.number >= FIRST_COMPILED else "one way only"


@dataclass
class FileCoverage:
    lines: dict[int, int] = field(default_factory=dict)  # how many lanes ran each
    branches: dict[int, dict[int, tuple[int, int]]] = field(default_factory=dict)  # by line, then by number
    # By the first line of each function: its lines, or none once some loaded kernel calls it.
    unloaded: dict[int, list[int]] = field(default_factory=dict)

    def add_line(self, line: int, lanes: int) -> None:
        self.lines[line] = self.lines.get(line, 0) + lanes

    def add_branch(self, line: int, number: int, ways: tuple[int, int]) -> None:
        numbered = self.branches.setdefault(line, {})
        held, failed = numbered.get(number, (0, 0))
        numbered[number] = held + ways[0], failed + ways[1]

    def add_function(self, first: int, unloaded: list[int]) -> None:
        known = self.unloaded.get(first, unloaded)
        self.unloaded[first] = sorted({*known, *unloaded}) if known and unloaded else []

    def add(self, other: FileCoverage) -> None:
        for line, lanes in other.lines.items():
            self.add_line(line, lanes)
        for line, numbered in other.branches.items():
            for number, ways in numbered.items():
                self.add_branch(line, number, ways)
        for first, lines in other.unloaded.items():
            self.add_function(first, lines)

    def all_lines(self) -> dict[int, int]:
        """In order, with those of the functions that nothing loaded."""
        idle = {line: 0 for lines in self.unloaded.values() if self.lines.keys().isdisjoint(lines) for line in lines}
        return dict(sorted((idle | self.lines).items()))

    def all_branches(self) -> list[Branch]:
        """In order. Where the source's own are known, those that a compiler made of them are left out."""
        branches = sorted(Branch(line, *each) for line, numbered in self.branches.items() for each in numbered.items())
        return [branch for branch in branches if branch.number < FIRST_COMPILED] or branches
