"""One change to one source file."""

import ast
import itertools
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, TypeVar

_ARGUED = tomllib.loads(Path(__file__).with_name("equivalent.toml").read_text())
EQUIVALENT = {each["name"]: each["reason"] for each in _ARGUED["mutant"]}

Item = TypeVar("Item")


def in_turns(groups: Iterable[Iterable[Item]]) -> Iterator[Item]:
    """The first of each group, then the second of each, and so on."""
    return (item for turn in itertools.zip_longest(*groups) for item in turn if item)


class Mutant(NamedTuple):
    kind: str
    path: str  # from the root of the checkout
    lines: range
    before: str
    after: str
    source: bytes  # the whole file, changed

    @property
    def name(self) -> str:
        """Has no line number, so that an argument in equivalent.toml outlasts edits elsewhere."""
        return f"{self.path.removeprefix('engine/rocke/')}: {self.before} => {self.after}"


class File:
    def __init__(self, root: Path, path: Path) -> None:
        self.path = path.relative_to(root).as_posix()
        self.source = path.read_bytes()  # ast counts columns in bytes
        self.tree = ast.parse(self.source)
        self._lines = self.source.splitlines(keepends=True)

    def span(self, node: ast.expr) -> tuple[int, int]:
        ends = (node.lineno, node.col_offset), (node.end_lineno or 0, node.end_col_offset or 0)
        start, end = (sum(map(len, self._lines[: line - 1])) + column for line, column in ends)
        return start, end

    def text(self, node: ast.expr) -> str:
        return self.source[slice(*self.span(node))].decode()

    def calls(self) -> Iterator[tuple[str, ast.Call]]:
        """Each call, with the last part of the name that it calls."""
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Call):
                yield getattr(node.func, "attr", None) or getattr(node.func, "id", ""), node

    def mutant(self, kind: str, span: tuple[int, int], replacement: str, footer: str = "") -> Mutant:
        start, end = span
        first, last = (self.source.count(b"\n", 0, offset) + 1 for offset in span)
        lead = self.source[self.source.rfind(b"\n", 0, start) + 1 : start]
        tail = self.source[end : self.source.index(b"\n", end)]
        shown = (self.source[start:end], replacement.encode())
        before, after = (" ".join((lead + middle + tail).decode().split()) for middle in shown)
        changed = self.source[:start] + replacement.encode() + self.source[end:] + footer.encode()
        return Mutant(kind, self.path, range(first, last + 1), before, after, changed)
