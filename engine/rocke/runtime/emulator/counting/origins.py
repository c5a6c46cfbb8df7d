"""Which of the author's lines each part of a kernel comes from, and which probe counts it."""

import bisect
import enum
import functools
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple, cast

from ...measures.coverage import FIRST_COMPILED
from ...measures.profile import NO_SOURCE
from ..listing import LIBRARY_HEADER, Listing
from ..llvm import syntax
from ..llvm.context import Site
from ..llvm.kernel import LlvmText
from ..llvm.syntax import metadata
from ..machine_code.kernel import MachineCode
from ..machine_code.syntax import Instruction
from ..program.code import Statement
from ..program.kernel import Kernel
from ..program.places import TEXT, Location
from .probes import Probes, is_access

_MOST_CASES = 1000  # of a switch, which is a branch for each
_FILLER = re.compile(r"s_(branch|wait|nop|delay|or_b\d+ exec)")
_LIBRARY = re.compile(rf"{LIBRARY_HEADER.pattern}|\binclude.hip\b|\btoolchain.include\b|\btriton.language\b")


@functools.lru_cache(1 << 10)
def _is_authors(file: str) -> bool:
    return file != NO_SOURCE and not _LIBRARY.search(file)


def _authors(frames: Iterable[Location]) -> list[Location]:
    return [frame for frame in frames if _is_authors(frame.file)]


class Evidence(enum.Enum):
    """What a part says of its line, once an optimiser has moved code about."""

    NONE = enum.auto()  # a jump or a wait, which may be all that is left of a line that was merged into another
    COMPUTES = enum.auto()  # it may have been hoisted out of a branch that no lane takes
    CHOOSES = enum.auto()
    ACTS = enum.auto()  # on memory, or on other waves


class Part(NamedTuple):
    """A statement of the IR, or an instruction of machine code."""

    frames: list[Location]  # the author's, with the innermost first
    row: int  # of the probe that counts it
    needs_lanes: bool = True  # or else it has run whenever a wave has come to it
    evidence: Evidence = Evidence.COMPUTES


def witnesses(parts: list[Part]) -> list[Part]:
    """Those of a line's parts that show it to have run. Actions and branches stay where the author put them."""
    if any(part.evidence is Evidence.ACTS for part in parts):
        return [part for part in parts if part.evidence in (Evidence.ACTS, Evidence.CHOOSES)]
    return [part for part in parts if part.evidence is not Evidence.NONE]


def _acts(statement: Statement) -> bool:
    is_spill = statement.site.opcode.startswith("scratch_")
    return statement.name in ("barrier.signal", "trap") or (is_access(statement) and not is_spill)


def _evidence(probes: Probes, indices: range) -> Evidence:
    """Of the statements of one part."""
    if any(_acts(probes.statements[index]) for index in indices):
        return Evidence.ACTS
    return Evidence.COMPUTES if probes.choices.keys().isdisjoint(indices) else Evidence.CHOOSES


class Fork(NamedTuple):
    location: Location
    number: int
    row: int


class Function(NamedTuple):
    lines: list[Location]
    is_called: bool  # by this kernel


class RememberedOrigins:
    """A translation from the cache knows only its lines. That is enough to show a fault."""

    def __init__(self, kernel: Kernel, listing: Listing, probes: Probes) -> None:
        self.probes = probes

    def parts(self) -> Iterator[Part]:
        for index, statement in _of_the_source(self.probes.statements):
            frames = (frame for frame in statement.site.frames() if frame.file != TEXT)
            yield Part(_authors(frames), self.probes.row_of_stretch(index))

    def forks(self) -> Iterator[Fork]:
        return iter(())

    def functions(self) -> Iterator[Function]:
        return iter(())


def _of_the_source(statements: list[Statement]) -> Iterator[tuple[int, Statement]]:
    """The last one and a loop's jump back are the translator's own, and have the site of whatever came before."""
    for index, statement in enumerate(statements[:-1]):
        if statement.name != "jump" or statement.fields[0] > index:
            yield index, statement


class IrOrigins:
    def __init__(self, kernel: Kernel, listing: Listing, probes: Probes) -> None:
        assert isinstance(listing.front_end, LlvmText)
        self.kernel = kernel
        self.probes = probes
        self.module = listing.front_end.module
        self.has_lines = any(listing.front_end.files())
        self.is_optimised = listing.source.lang == "llvm" and "isOptimized: true" in listing.source.text
        self._frames_of = functools.cache(functools.partial(metadata.frames_of, self.module))

    def _own_frames(self, instruction: syntax.Instruction) -> list[Location]:
        return self._frames_of(instruction.debug) if self.has_lines else [Location(TEXT, instruction.line)]

    def _frames(self, site: Site | None) -> Iterator[Location]:
        while site:
            yield from self._own_frames(site.instruction)
            site = site.caller

    def parts(self) -> Iterator[Part]:
        for index, statement in _of_the_source(self.probes.statements):
            site = cast(Site, statement.site)
            part = Part(_authors(self._frames(site)), self.probes.row_of_stretch(index))
            if not self.is_optimised:
                yield part
            elif site.opcode == "phi" or (site.opcode == "br" and not site.instruction.operands):
                yield part._replace(evidence=Evidence.NONE)
            else:
                yield part._replace(evidence=_evidence(self.probes, range(index, index + 1)))

    def forks(self) -> Iterator[Fork]:
        """A branch is known by its column, so that its copies in other instances and builds count as one."""
        earlier: Counter[tuple[object, int]] = Counter()
        for index in self.probes.choices:
            site = cast(Site, self.probes.statements[index].site)
            for location in _authors(self._own_frames(site.instruction)[:1]):
                column = metadata.column_of(self.module, site.instruction.debug)
                # clang gives both conditions of `a && b` one column. A builder or an optimiser repeats one condition.
                is_as_written = column and not self.is_optimised
                condition = (location, column) if is_as_written else id(site.instruction)
                place = condition, id(site.caller)
                number = (_MOST_CASES * column + earlier[place]) % FIRST_COMPILED
                earlier[place] += 1
                yield Fork(location, number, self.probes.rows[index])

    def functions(self) -> Iterator[Function]:
        functions = self.module.functions
        called = set()
        pending = [self.kernel.symbol]
        while pending:
            if (name := pending.pop()) not in called and name in functions:
                called.add(name)
                pending += _globals_in(functions[name])
        for name, function in functions.items():
            frames = [self._own_frames(each)[-1:] for block in function.blocks.values() for each in block]
            yield Function(_authors(frame for outermost in frames for frame in outermost), name in called)


def _globals_in(function: syntax.Function) -> Iterator[str]:
    for instruction in (each for block in function.blocks.values() for each in block):
        operands = [*instruction.operands, instruction.detail] if instruction.opcode == "call" else instruction.operands
        yield from (operand.data for operand in operands if operand.kind == "global")


class MachineOrigins:
    def __init__(self, kernel: Kernel, listing: Listing, probes: Probes) -> None:
        assert isinstance(listing.front_end, MachineCode)
        self.kernel = kernel
        self.probes = probes
        self.code = listing.front_end
        self.is_assembly = listing.source.lang == "assembly"

    @functools.cached_property
    def instructions(self) -> list[tuple[Instruction, Part]]:
        """One that left no statement, such as a wait, has the lanes that the one before it leaves."""
        blocks = self.kernel.program.blocks
        addresses = [cast(Instruction, statement.site).address for statement in self.probes.statements]
        ends = [*(block.start for block in blocks[1:]), len(addresses) - 1]
        found = []
        for block, end in zip(blocks, ends, strict=True):
            following = block.start
            for instruction in cast(list[Instruction], block.instructions):
                first = following
                while following < end and addresses[following] == instruction.address:
                    following += 1
                needs_lanes = not instruction.opcode.startswith("s_" if self.is_assembly else "s_endpgm")
                row = self.probes.row_of_stretch(min(first, end - 1))
                evidence = Evidence.COMPUTES
                if not self.is_assembly:
                    is_filler = _FILLER.match(instruction.text)
                    evidence = Evidence.NONE if is_filler else _evidence(self.probes, range(first, following))
                found.append((instruction, Part(_authors(instruction.frames()), row, needs_lanes, evidence)))
        return [(instruction, part) for instruction, part in found if instruction.encoding]

    def parts(self) -> Iterator[Part]:
        return (part for _, part in self.instructions)

    def forks(self) -> Iterator[Fork]:
        """Another compilation may turn a condition around, so only the branches of assembly count as the source's."""
        compilation = zlib.crc32(self.code.image.data)
        for index in self.probes.choices:
            instruction = cast(Instruction, self.probes.statements[index].site)
            for location in _authors(instruction.frames()[:1]):
                number = FIRST_COMPILED + (compilation + instruction.address) % FIRST_COMPILED
                yield Fork(location, 0 if self.is_assembly else number, self.probes.rows[index])

    def functions(self) -> Iterator[Function]:
        """Each line of the other kernels stands for one. Other functions may be spare copies of inlined ones."""
        image = self.code.image
        starts = sorted({0, *image.functions.values()})
        spare = set() if self.is_assembly else set(starts) - {each.descriptor.entry for each in image.kernels.values()}
        located = self.code.table.locations()
        lines = {line for address, line in located if starts[bisect.bisect(starts, address) - 1] not in spare}
        own = {frame for part in self.parts() for frame in part.frames}
        return (Function([location], location in own) for location in _authors(lines))


Origins = IrOrigins | MachineOrigins | RememberedOrigins


def origins_of(kernel: Kernel, listing: Listing, probes: Probes) -> Origins:
    if isinstance(listing.front_end, MachineCode):
        return MachineOrigins(kernel, listing, probes)
    return (IrOrigins if isinstance(listing.front_end, LlvmText) else RememberedOrigins)(kernel, listing, probes)
