"""What both lowerings share: walking the kernel, naming values, and filling in each op's template."""

import abc
import re
from collections.abc import Callable, Sequence
from typing import ClassVar, TypeVar

from rocke.core.literals import constant_bits, signed
from rocke.core.lowering.templates import (
    Absence,
    Template,
    absence,
    compile_template,
    facts_for,
    temporary_name,
    value_name,
)
from rocke.core.lowering.tiles import Tile, place_tiles
from rocke.core.nodes import KernelDef, Op, Region, Value, constant_value, loop_variables
from rocke.core.refusal import ArchDomainError, ArchDomainWarning, deliberate, refusal
from rocke.core.signature import Resolved
from rocke.core.type_facts import SPELLERS
from rocke.core.types import I32, I64, PtrType, SmemType, Type, type_bits
from rocke.core.verify import Verifier, locate
from rocke.data.limits import LIMITS

_LOCATION = re.compile(r"(.*):([1-9][0-9]{0,8})", re.DOTALL)


_Missing = TypeVar("_Missing", ArchDomainError, ArchDomainWarning)


def described(kind: type[_Missing], found: Absence, arch: str, flavor: str) -> _Missing:
    from rocke.core.arch import domain  # `import rocke` does without it

    missing = kind(found.message)
    missing.key = found.key
    missing.op = found.op
    missing.arch = arch
    missing.flavor = flavor
    missing.evidence = domain.evidence(found.key, arch, flavor)
    if isinstance(missing, ArchDomainWarning):
        missing.waived = domain.is_waived(found.key, arch, flavor)
    return missing


def absent_error(found: Absence, arch: str, flavor: str) -> Exception:
    return deliberate(described(ArchDomainError, found, arch, flavor))


class Walker(abc.ABC):
    language: ClassVar[str]

    def __init__(self, kernel: KernelDef, target: str, flavor: str, *, locations: bool | None, strict: bool) -> None:
        """With `strict`, an op that the target lacks is refused; otherwise it is listed in `absences`."""
        self.kernel = kernel
        self.target = target
        self.flavor = flavor
        self.strict = strict
        self.locations = kernel.attrs.get("debug_info") is True if locations is None else locations
        self.checked = Verifier(kernel, stop_at_first=True)
        self.spell = SPELLERS[self.language]
        self.absences: list[Absence] = []
        self.traits: set[str] = set()  # of the ops so far, some of which need a declaration
        self.pieces: list[str] = []
        self.write: Callable[[str], None] = self._write_located if self.locations else self.pieces.append
        self.indent = "  "
        self.text: dict[str, str] = {}  # what stands for each value in scope: a name or a literal
        self.block = "entry"  # LLVM's open block
        self.location: tuple[str, int] | None = None
        self._templates: dict[Resolved, Template] = {}
        self._uses = {"entry": 1}
        self._integers: dict[str, int] = {}
        self._tiles: dict[Op, str] = {}
        self._unrolled_ops = 0

    @abc.abstractmethod
    def literal(self, t: Type, bits: int) -> str: ...

    @abc.abstractmethod
    def parameter(self, name: str, resolved: Resolved) -> str: ...

    @abc.abstractmethod
    def declare_block(self, base: str, size: int) -> None: ...

    @abc.abstractmethod
    def declare_tile(self, base: str, t: Type, block: str, offset: int) -> str:
        """Returns what stands for the tile."""

    @abc.abstractmethod
    def rolled_loop(self, op: Op, bases: list[str]) -> None:
        """`bases` name the induction variable and the carried values."""

    @abc.abstractmethod
    def branch(self, op: Op) -> list[str]:
        """Returns what stands for the results."""

    @abc.abstractmethod
    def with_location(self, line: str) -> str: ...

    @abc.abstractmethod
    def module(self, parameters: str, attributes: list[str]) -> str: ...

    def lower(self) -> str:
        attributes = []
        for resolved in self.checked.attributes:
            facts = facts_for(resolved, self.language, self.target, self.flavor)
            attributes.append(facts.render(facts.check(getattr(resolved.row, self.language)) or ""))
        parameters = []
        for param, resolved in zip(self.kernel.params, self.checked.parameters, strict=True):
            name = self.text[f"%{param.name}"] = value_name(self.language, self.fresh(f"%{param.name}"))
            parameters.append(self.parameter(name, resolved))
        for block in place_tiles(self.kernel, self.target) if self.checked.tile_count else ():
            self._declare_tiles(block.tiles, block.size)
        ops = self.kernel.body.ops
        self.region(Region("entry", ops[:-1] if ops and ops[-1].name == "cf.return" else ops))
        return self.module(", ".join(parameters), attributes)

    def _declare_tiles(self, tiles: list[Tile], size: int) -> None:
        bases = [self.fresh(tile.op.result.name) for tile in tiles]
        self.declare_block(bases[0], size)
        for tile, base in zip(tiles, bases, strict=True):
            self._tiles[tile.op] = self.declare_tile(base, tile.op.result.type, bases[0], tile.offset - tiles[0].offset)

    def fresh(self, name: str) -> str:
        """A base for names in the text: an identifier like the value's name, and unlike any other base."""
        base = name[1:]
        if not base.isidentifier():
            base = base.replace(".", "_")
            if base[0].isdigit():
                base = f"v{base}"
        unique = base
        while unique in self._uses:
            self._uses[base] += 1
            unique = f"{base}_{self._uses[base]}"
        self._uses[unique] = 1
        return unique

    def texts(self, values: Sequence[Value]) -> list[str]:
        return [self.text[value.name] for value in values]

    def region(self, region: Region) -> list[str]:
        """Lower the region's ops; returns what stands for the values that it yields."""
        resolved_ops = self.checked.resolved
        templates = self._templates
        text = self.text
        outer = self.location
        uses = self._uses
        prefix = value_name(self.language, "")
        kernel = self.kernel.name
        yielded = []
        for op in region.ops:
            resolved = resolved_ops[op]
            if self.locations:
                match = _LOCATION.fullmatch(op.location or "")
                self.location = match and (match[1], int(match[2]))
            try:
                if handler := resolved.row.handler:
                    yielded = self._handle(handler, op)
                    continue
                template = templates.get(resolved) or self._template(resolved)
            except Exception as error:
                raise locate(error, op) from None
            operands = []
            for operand in op.operands:  # twice as fast as a comprehension or `map`, on so few
                operands.append(text[operand.name])
            if len(op.results) == 1:
                name = op.results[0].name
                base = name[1:]
                if base in uses or not base.isidentifier():  # the call would cost a tenth of the time of lowering
                    base = self.fresh(name)
                uses[base] = 1
                text[name] = prefix + base
            else:
                base = self.fresh(f"%{resolved.row.hint}") if template.named else ""
                for index, result in enumerate(op.results):
                    text[result.name] = temporary_name(self.language, base, str(index))
            self.write(template.text.format(base, self.indent, kernel, *operands))
            if template.last_label:
                self.block = base + template.last_label
        self.location = outer
        return yielded if region.ops and region.ops[-1].name == "scf.yield" else []

    def _template(self, resolved: Resolved) -> Template:
        self.traits.update(resolved.row.traits)
        found = resolved.row.exists and absence(facts_for(resolved, self.language, self.target, self.flavor))
        if found and self.strict:
            raise absent_error(found, self.target, self.flavor)
        if found and found not in self.absences:
            self.absences.append(found)
        self._templates[resolved] = compile_template(resolved, self.language, self.target, self.flavor)
        return self._templates[resolved]

    def _write_located(self, text: str) -> None:
        self.pieces += map(self.with_location, text.split("\n")[:-1]) if self.location else [text]

    def _handle(self, handler: str, op: Op) -> list[str]:
        if handler == "yield":
            return self.texts(op.operands)
        if handler == "constant":
            t = op.result.type
            results = [self._constant(t, constant_bits(t, constant_value(op)))]
        elif handler == "tile":
            results = [self._tiles.get(op, "")]
        else:
            results = self._loop(op) if handler == "loop" else self.branch(op)
        self.text.update(zip((result.name for result in op.results), results, strict=True))
        return []

    def _constant(self, t: Type, bits: int) -> str:
        text = self.literal(t, bits)
        if t in (I32, I64):
            self._integers[text] = signed(bits, type_bits(t))
        return text

    def _loop(self, op: Op) -> list[str]:
        for start in op.operands[3:]:
            if isinstance(start.type, PtrType | SmemType):
                what = f"a carried {start.type.name}"
                raise refusal("not_lowered", method="scf_for_iter", what=what, fix="carry an offset instead")
        names = [name for name, _ in loop_variables(op) or ()]
        lower, upper, step, *carried = self.texts(op.operands)
        if not (op.attrs.get("unroll") and {lower, upper, step} <= self._integers.keys() and self._integers[step] > 0):
            bases = [self.fresh(name) for name in names]
            variables = [value_name(self.language, base) for base in bases]
            self.text.update(zip(names, variables, strict=True))
            self.rolled_loop(op, bases)
            return variables[1:]

        first, end, stride = (self._integers[bound] for bound in (lower, upper, step))
        trips = max(0, -((first - end) // stride))
        t = op.operands[0].type
        self._unrolled_ops += trips * (1 + sum(1 for _ in op.regions[0].walk()))
        if self._unrolled_ops > LIMITS["unrolled_ops"]:
            raise refusal("over_limit", what="the number of ops that unrolling makes", limit=LIMITS["unrolled_ops"])
        for index in range(first, end, stride):
            self.text.update(zip(names, [self._constant(t, constant_bits(t, index)), *carried], strict=True))
            carried = self.region(op.regions[0])
        return carried
