"""The program under construction: statements over the emulator's registers. Each, a `row`, has 32 bits in every lane.

Vectors and structs are only tuples of registers, so taking them apart costs nothing at run time, and poison is followed
element by element.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn

from rocke.data.executor.operations import OPERATIONS, Trait
from rocke.data.targets import Target

from ...errors import Unsupported
from .objects import LDS_SPACING, MOST_LDS_OBJECTS, MOST_PRIVATE_BYTES, PRIVATE_GAP, Kind, Object
from .places import Site

Rows = tuple[int, ...]
WORD = 0xFFFFFFFF

_RECORDS = {name: each.fields for name, each in OPERATIONS.items() if isinstance(each.fields, type)}


def names_with(trait: Trait) -> frozenset[str]:
    return frozenset(name for name, operation in OPERATIONS.items() if operation.traits & trait)


class Statement(NamedTuple):
    name: str  # of one of the executor's operations, or "label"
    outputs: Rows
    inputs: Rows
    fields: Any  # the operation's record, or its numbers
    site: Site
    remark: str = ""  # what a report says if it goes wrong


class Code:
    def __init__(self, target: Target, site: Site) -> None:
        self.target = target
        self.site = site  # what is being translated
        self.statements: list[Statement] = []
        self.count = 0
        self.constants: dict[int, tuple[int, ...]] = {}  # by register: one value, or one for each lane
        self.known: dict[int, int] = {}  # the registers that hold one constant in all lanes
        self.undefined_bits: dict[int, int] = {}  # how many there are, in the registers that stand for no value
        self.uses_fp8 = False  # in the target's dialect
        self._shared: dict[object, int] = {}

        self.objects = [Object("null")]
        self.tags: dict[int, int] = {}  # the number of an object, by the register that its pointers carry
        self.escaped: set[int] = set()  # the tags of pointers that became plain numbers
        self.placed: dict[int, Rows] = {}  # the registers in which a launch gives an object's address
        self._lds_objects = 0
        self._private_bytes = 0
        self._private_end = 0

        self.saturates = self.constant(0)  # the register of MODE.FP16_OVFL
        self.has_ballot = False
        self.sign_words: dict[int, int] = {}  # a register that holds nothing but the sign of another
        self.packed: dict[tuple[object, Rows], int] = {}  # the word that these narrow elements were cut from

    @property
    def lanes(self) -> range:
        return range(self.target.wave_size)

    def require(self, holds: object, problem: str) -> None:
        if not holds:
            self.malformed(problem)

    def malformed(self, problem: str) -> NoReturn:
        raise self.site.malformed(problem)

    def unsupported(self, what: str) -> NoReturn:
        raise Unsupported(f"the emulator does not model {what} ({self.site.frames()[0]})")

    # Registers

    def fresh(self, count: int) -> Rows:
        self.count += count
        return tuple(range(self.count - count, self.count))

    def _constant_row(self, key: object, values: tuple[int, ...]) -> int:
        if key not in self._shared:
            (row,) = self.fresh(1)
            self._shared[key] = row
            self.constants[row] = values
            if len(values) == 1:
                self.known[row] = values[0]
        return self._shared[key]

    def table(self, values: Sequence[int]) -> int:
        """A register with a constant for each lane."""
        return self._constant_row(tuple(values), tuple(values))

    def constant(self, value: int) -> int:
        return self._constant_row(value & WORD, (value & WORD,))

    def undefined(self, bits: int) -> int:
        """It costs nothing until a statement reads it. Where it is folded, it is all ones, a NaN in every float."""
        row = self._constant_row(("undefined", bits), ((1 << bits) - 1,))
        self.undefined_bits[row] = bits
        return row

    def number(self, value: int, rows: int) -> Rows:
        return tuple(self.constant(value >> (32 * word)) for word in range(rows))

    def value_of(self, rows: Rows) -> int | None:
        """The unsigned number that these registers hold, if it is a constant."""
        if not all(row in self.known for row in rows):
            return None
        return sum(self.known[row] << (32 * word) for word, row in enumerate(rows))

    # Objects

    def tag(self, number: int) -> int:
        """A register of its own, so that each use of it is a use of the object."""
        row = self._constant_row(("tag", number), (number,))
        self.tags[row] = number
        return row

    def object_of(self, pointer: Rows) -> Object | None:
        """The one that a pointer is sure to come from."""
        return self.objects[self.tags[pointer[-1]]] if pointer and pointer[-1] in self.tags else None

    def add_object(self, added: Object, address: Rows = ()) -> Rows:
        """Returns a pointer to it. A parameter has an address already."""
        number = len(self.objects)
        self.objects.append(added)
        if added.kind in ("lds", "dynamic lds", "private"):
            added.address = self._private_address(added.size) if added.kind == "private" else self._lds_address()
            address = (self.constant(added.address),)
        elif not address:
            address = self.placed[number] = self.fresh(2)
        return *address, self.tag(number)

    def packet(self, kind: Kind) -> Rows:
        """A pointer to one of the things that a launch has only one of."""
        for number, address in self.placed.items():
            if self.objects[number].kind == kind:
                return *address, self.tag(number)
        return self.add_object(Object(kind))

    def _lds_address(self) -> int:
        self._lds_objects += 1
        if self._lds_objects > MOST_LDS_OBJECTS:
            self.unsupported(f"more than {MOST_LDS_OBJECTS} LDS arrays")
        return self._lds_objects * LDS_SPACING

    def _private_address(self, size: int) -> int:
        address = (self._private_end // PRIVATE_GAP + 2) * PRIVATE_GAP
        self._private_end = address + size
        self._private_bytes += size
        if self._private_bytes > MOST_PRIVATE_BYTES or self._private_end > WORD:
            self.unsupported(f"more than {MOST_PRIVATE_BYTES} bytes of private memory in a lane")
        return address

    # Statements

    def compute(self, name: str, inputs: Rows, count: int = 1, *fields: int, remark: str = "") -> Rows:
        outputs = self.fresh(count)
        record = _RECORDS[name](*fields) if name in _RECORDS else fields
        self.statements.append(Statement(name, outputs, inputs, record, self.site, remark))
        return outputs

    def perform(self, name: str, inputs: Rows = (), *fields: int, remark: str = "") -> None:
        self.compute(name, inputs, 0, *fields, remark=remark)

    def poison_if(self, condition: Rows, value: Rows, remark: str, shown: Rows = (), equals: int = 1) -> Rows:
        """The remark may name `shown` as {signed}, {unsigned} or {double}."""
        shown = (*shown, *self.number(0, 2))[:2]
        return self.compute("poison_if", condition + shown + value, len(value), equals, remark=remark)

    def assign(self, targets: Rows, sources: Rows) -> None:
        """Copy the active lanes, all registers at once."""
        pairs = [pair for pair in zip(targets, sources, strict=True) if pair[0] != pair[1]]
        if pairs:
            targets, sources = zip(*pairs, strict=True)
            if not set(targets).isdisjoint(sources):
                sources = self.compute("move", sources, len(sources))
            self.statements.append(Statement("move", targets, sources, (), self.site))

    def choose(self, condition: Rows, yes: Rows, no: Rows) -> Rows:
        def one(first: int, second: int) -> int:
            is_settled = first == second and first in self.tags
            return first if is_settled else self.compute("select", (*condition, first, second))[0]

        return tuple(one(*pair) for pair in zip(yes, no, strict=True))

    def label(self) -> int:
        return self.fresh(1)[0]

    def place(self, label: int) -> None:
        self.perform("label", (), label)

    def jump(self, label: int) -> None:
        self.perform("jump", (), label)

    def word(self, row: int) -> "Word":
        return Word(self, row)


class Word(NamedTuple):
    """A register, for writing wrapping 32-bit arithmetic as Python. An int operand is a constant."""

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
