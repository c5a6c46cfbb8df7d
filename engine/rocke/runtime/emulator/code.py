"""The program under construction: statements over rows, each row 32 bits in every lane.

Vectors and structs are only tuples of rows, so taking them apart costs nothing at run time, and poison is followed
element by element.
"""

from collections.abc import Sequence
from typing import NamedTuple

from .llvm.locations import Site

Rows = tuple[int, ...]
WORD = 0xFFFFFFFF


class Statement(NamedTuple):
    name: str  # of one of the executor's operations, or "label"
    outputs: Rows
    inputs: Rows
    fields: Sequence[int]
    site: Site
    needed: bool  # even if nothing reads its outputs


class Code:
    def __init__(self, site: Site) -> None:
        self.site = site  # what is being translated
        self.statements: list[Statement] = []
        self.known: dict[int, int] = {}  # the rows that hold one constant in all lanes
        self.constants: dict[tuple[int, ...], int] = {}
        self.count = 0

    def fresh(self, count: int) -> Rows:
        self.count += count
        return tuple(range(self.count - count, self.count))

    def table(self, values: Sequence[int]) -> int:
        """A row with a constant for each lane."""
        key = tuple(values)
        if key not in self.constants:
            (self.constants[key],) = self.fresh(1)
        return self.constants[key]

    def constant(self, value: int) -> int:
        row = self.table((value & WORD,))
        self.known[row] = value & WORD
        return row

    def number(self, value: int, rows: int) -> Rows:
        return tuple(self.constant(value >> 32 * word) for word in range(rows))

    def value_of(self, rows: Rows) -> int | None:
        """The unsigned number that these rows hold, if it is a constant."""
        if not all(row in self.known for row in rows):
            return None
        return sum(self.known[row] << 32 * word for word, row in enumerate(rows))

    def compute(self, name: str, inputs: Rows, count: int = 1, *fields: int) -> Rows:
        outputs = self.fresh(count)
        self.statements.append(Statement(name, outputs, inputs, fields, self.site, False))
        return outputs

    def perform(self, name: str, inputs: Rows = (), count: int = 0, *fields: int) -> Rows:
        """For an operation that has an effect, or may fault."""
        outputs = self.fresh(count)
        self.statements.append(Statement(name, outputs, inputs, fields, self.site, True))
        return outputs

    def assign(self, targets: Rows, sources: Rows) -> None:
        """Copy the active lanes, all rows at once."""
        pairs = [pair for pair in zip(targets, sources, strict=True) if pair[0] != pair[1]]
        if pairs:
            targets, sources = zip(*pairs, strict=True)
            if not set(targets).isdisjoint(sources):
                sources = self.compute("move", sources, len(sources))
            self.statements.append(Statement("move", targets, sources, (), self.site, False))

    def choose(self, condition: Rows, yes: Rows, no: Rows) -> Rows:
        return tuple(self.compute("select", (*condition, *pair))[0] for pair in zip(yes, no, strict=True))

    def label(self) -> int:
        return self.fresh(1)[0]

    def place(self, label: int) -> None:
        self.perform("label", (), 0, label)

    def jump(self, label: int) -> None:
        self.perform("jump", (), 0, label)

    def word(self, row: int) -> "Word":
        return Word(self, row)


class Word(NamedTuple):
    """A row, for writing wrapping 32-bit arithmetic as Python. An int operand is a constant."""

    code: Code
    row: int

    def apply(self, name: str, other: "Word | int", *fields: int) -> "Word":
        right = other.row if isinstance(other, Word) else self.code.constant(other)
        return Word(self.code, self.code.compute(name, (self.row, right), 1, *fields)[0])

    def plus(self, other: "Word | int") -> "Word":
        return self if other == 0 else self.apply("add.32", other, 32)

    def minus(self, other: "Word | int") -> "Word":
        return self.apply("sub.32", other, 32)

    def __and__(self, other: "Word | int") -> "Word":
        return self if other == WORD else self.apply("and", other)

    def __or__(self, other: "Word | int") -> "Word":
        return self.apply("or", other)

    def __xor__(self, other: "Word | int") -> "Word":
        return self.apply("xor", other)

    def __lshift__(self, other: "Word | int") -> "Word":
        return self if other == 0 else self.apply("shl.32", other, 32)

    def __rshift__(self, other: "Word | int") -> "Word":
        return self if other == 0 else self.apply("lshr.32", other, 32)
