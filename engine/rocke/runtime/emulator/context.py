"""What the translations of all instructions share."""

from collections.abc import Callable
from typing import NamedTuple, NoReturn

from rocke.data.targets import Target

from ..errors import Unsupported
from .code import Code, Rows
from .llvm.locations import Site, locate
from .llvm.syntax import Instruction, Module
from .llvm.types import Type
from .objects import FLAT_SHIFT, Kind, Object


class Value(NamedTuple):
    type: Type
    rows: Rows
    base: int = 0  # the object that a pointer is sure to come from, or 0
    in_lds: Rows = ()  # the same address in 32 bits, for a flat pointer that is sure to be into LDS

    @property
    def elements(self) -> list[Rows]:
        """Of a vector; a scalar is its one element."""
        step = self.type.element.rows
        return [self.rows[start : start + step] for start in range(0, len(self.rows), step)]


class Context:
    def __init__(self, module: Module, target: Target, site: Site) -> None:
        self.module = module
        self.target = target
        self.code = Code(site)
        self.objects = [Object("null")]
        self.private_bytes = 0
        self.locals: dict[int, int] = {}  # the size of each private object, by the row of its address's high word
        self.stores_anywhere = False  # some store's global object is not known
        self.after_release = False  # only waits lie between a workgroup release fence and here
        self.saturates = self.code.constant(0)  # the row of MODE.FP16_OVFL
        self.sign_words: dict[int, int] = {}  # a row that holds nothing but the sign of another
        self.packed: dict[tuple[object, Rows], int] = {}  # the word that these narrow elements were cut from

    @property
    def instruction(self) -> Instruction:
        return self.code.site.instruction

    @property
    def lanes(self) -> range:
        return range(self.target.wave_size)

    def add_object(self, object: Object) -> int:
        self.objects.append(object)
        return len(self.objects) - 1

    def single_object(self, kind: Kind) -> int:
        known = (number for number, object in enumerate(self.objects) if object.kind == kind)
        return next(known, 0) or self.add_object(Object(kind))

    def address_of(self, number: int) -> Rows:
        return self.code.number(number << FLAT_SHIFT, 2)

    def each(self, function: Callable[..., Rows], *values: Value) -> Rows:
        """Apply a function of elements to scalars, or to vectors element by element. A scalar serves all."""
        count = max(value.type.count if value.type.kind == "vector" else 0 for value in values)
        if not count:
            return function(*(value.rows for value in values))
        columns = [value.elements if value.type.kind == "vector" else [value.rows] * count for value in values]
        self.require(all(len(column) == count for column in columns), "the vectors differ in length")
        return tuple(row for elements in zip(*columns, strict=True) for row in function(*elements))

    def require(self, holds: object, problem: str) -> None:
        if not holds:
            self.malformed(problem)

    def malformed(self, problem: str) -> NoReturn:
        raise self.module.malformed(self.instruction.line, problem)

    def unsupported(self, what: str) -> NoReturn:
        file, line = locate(self.module, self.code.site)[0]
        raise Unsupported(f"the emulator does not model {what} ({file}:{line})")
