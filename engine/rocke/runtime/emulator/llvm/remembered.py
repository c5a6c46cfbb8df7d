"""LLVM text that is parsed only if no earlier process has translated it."""

import functools
import hashlib
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from rocke.data.targets import Target

from ..program.kernel import Initial, Kernel, Variable
from ..program.places import Location
from ..program.remembering import pack, recall, unpack
from .context import Site
from .kernel import LlvmText
from .syntax import Instruction, Module
from .syntax.tokens import only_metadata
from .waits import fences_cover_copies

_DATALAYOUT = re.compile(r'^target datalayout = "([^"\\\n]*)"$', re.MULTILINE)


class RememberedText:
    """A `FrontEnd` that gives what `LlvmText` would."""

    level = "ir"

    def __init__(self, text: str, target: Target, zeroes_locals: bool) -> None:
        self.text = text
        self.target = target
        self.zeroes_locals = zeroes_locals
        self.lines = text.removeprefix("\ufeff").split("\n")
        # A kernel's texts for several flavors often differ only in their layout, of which one fact matters.
        essence = _DATALAYOUT.sub(lambda found: f"\0{fences_cover_copies(found[1])}", text, count=1)
        digest = hashlib.sha256(essence.encode(errors="surrogatepass")).digest()
        self._key = "llvm", target.name, zeroes_locals, digest
        self.variables: Mapping[str, Variable]
        self.variables, self._files = recall(
            (*self._key, "outline"), lambda: (self._parsed.variables, list(self._parsed.files()))
        )

    @functools.cached_property
    def _parsed(self) -> LlvmText:
        return LlvmText(self.text, self.target, self.zeroes_locals)

    @functools.cached_property
    def line_tables(self) -> Module:
        return only_metadata(self.lines)

    def files(self) -> Iterator[str]:
        return iter(self._files)

    def initial_contents(self, symbol: str) -> Initial:
        return self._parsed.initial_contents(symbol)

    def kernel(self, name: str | None) -> Kernel:
        packed = recall((*self._key, "kernel", name), lambda: pack(self._parsed.kernel(name), _source_of))
        return unpack(packed, functools.partial(_Place, self))


class _Place(NamedTuple):
    """A `Site` that does not hold on to the parsed text. Its frames are looked up only for a report."""

    text: RememberedText
    source: "_Source"

    @property
    def opcode(self) -> str:
        return self.source[0]

    def frames(self) -> list[Location]:
        return self._site(self.source).frames()

    def malformed(self, problem: str) -> Exception:
        return self._site(self.source).malformed(problem)

    def _site(self, source: "_Source") -> Site:
        opcode, line, debug, caller = source
        return Site(self.text.line_tables, Instruction(opcode, line, debug=debug), caller and self._site(caller))


_Source = tuple[str, int, str, "_Source | None"]  # an instruction's opcode, line and DILocation, and its caller


def _source_of(site: Site) -> _Source:
    _, instruction, caller = site
    return instruction.opcode, instruction.line, instruction.debug, caller and _source_of(caller)
