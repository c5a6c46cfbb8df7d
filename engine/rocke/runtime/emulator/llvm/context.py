"""What the translations of all instructions share."""

from collections.abc import Callable
from typing import NamedTuple

from rocke.data.executor.machine import Spaces
from rocke.data.targets import Target

from ..program.code import Code, Rows
from ..program.places import TEXT, Location
from ..semantics.types import Type
from ..semantics.values import Value, each
from .syntax import Instruction, Module, metadata


class Site(NamedTuple):
    """An instruction, as reached through the calls that were inlined."""

    module: Module
    instruction: Instruction
    caller: "Site | None" = None

    @property
    def opcode(self) -> str:
        return self.instruction.opcode

    def frames(self) -> list[Location]:
        """With no debug info at all, the lines of the text."""
        instructions = [self.instruction]
        outer = self.caller
        while outer:
            instructions.append(outer.instruction)
            outer = outer.caller
        frames = [frame for each in instructions for frame in metadata.frames_of(self.module, each.debug)]
        return frames or [Location(TEXT, instruction.line) for instruction in instructions]

    def malformed(self, problem: str) -> Exception:
        return self.module.malformed(self.instruction.line, problem)


class Context(Code):
    site: Site

    def __init__(self, module: Module, target: Target, line: int) -> None:
        super().__init__(target, Site(module, Instruction("define", line)))
        self.module = module
        self.released = Spaces.NONE  # by workgroup fences, if only waits lie between those and here
        self.in_loop = False
        self.numbered: dict[Rows, Rows] = {}  # the pointer that an integer was made from

    @property
    def instruction(self) -> Instruction:
        return self.site.instruction

    def note(self, key: str) -> list[str]:
        """What the instruction's metadata or result attribute of this name says."""
        notes = self.instruction.notes
        return metadata.flattened(self.module, notes[key]) if notes and key in notes else []

    def each(self, function: Callable[..., Rows], *values: Value) -> Rows:
        return each(self, function, *values)

    def cast_types(self, value: Value, source: str, result: str) -> tuple[Type, Type]:
        """The element types on both sides of a cast, which must be of the given kinds."""
        old, new = value.type, self.instruction.type
        fits = (old.element.kind, new.element.kind) == (source, result) and old.with_element(new.element) is new
        self.require(fits, f"there is no {self.instruction.opcode} from {old} to {new}")
        return old.element, new.element
