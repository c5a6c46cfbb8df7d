"""Store similar texts as one, in which the lines that only some of them have are marked."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from pytest_rocke.checks.line_diff import Hunk, hunks

# A text joins another if that adds less than this share of its lines, marks included. More would be hard to read.
_MOST_ADDED = 0.5
_MARKS_OF_A_HUNK = 3


@dataclass
class Weave:
    """Text n, counted from 1, is the lines that have n among their owners."""

    texts: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    owners: list[tuple[int, ...]] = field(default_factory=list)

    def add(self, text: str, lines: list[str], differences: list[Hunk]) -> None:
        self.texts.append(text)
        mine = (len(self.texts),)
        woven: list[str] = []
        owners: list[tuple[int, ...]] = []
        done = 0
        for old, new in [*differences, Hunk(range(len(self.lines), len(self.lines)), range(0))]:
            woven += self.lines[done : old.stop] + lines[new.start : new.stop]
            owners += [others + mine for others in self.owners[done : old.start]]
            owners += self.owners[old.start : old.stop] + [mine] * len(new)
            done = old.stop
        self.lines = woven
        self.owners = owners

    def blocks(self) -> Iterator[tuple[tuple[int, ...], str]]:
        """Each run of lines that the same texts own."""
        for owners, run in groupby(zip(self.owners, self.lines, strict=True), key=lambda pair: pair[0]):
            yield owners, "".join(line + "\n" for _, line in run)


def weave(texts: list[str]) -> list[Weave]:
    """Group distinct texts, each of whole lines. The result depends on the texts and their order alone."""
    weaves: list[Weave] = []
    for text in texts:
        lines = text.split("\n")[:-1]
        options = [(hunks(each.lines, lines), each) for each in weaves]
        best = min(options, key=lambda option: _added(option[0]), default=None)
        if best is None or _added(best[0]) > _MOST_ADDED * len(lines):
            weaves.append(Weave())
            best = hunks([], lines), weaves[-1]
        best[1].add(text, lines, best[0])
    return weaves


def _added(differences: list[Hunk]) -> int:
    return sum(len(hunk.new) + _MARKS_OF_A_HUNK for hunk in differences)
