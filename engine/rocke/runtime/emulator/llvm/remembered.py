"""Keep translations in the cache of compilers' verdicts, so that a later process need not parse the same text again.

Entries are pickles. They lie beside the compilers that we run, so they are trusted no more than those.
"""

import dataclasses
import functools
import hashlib
import pickle
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

import rocke
from rocke.data.targets import Target
from rocke.toolchain import cache

from ..program.code import Statement
from ..program.kernel import Initial, Kernel, Variable
from ..program.places import Location
from .context import Site
from .kernel import LlvmText
from .syntax import Instruction, Module
from .syntax.tokens import only_metadata
from .waits import fences_cover_copies

Result = TypeVar("Result")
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
        self._key = _translator(), target.name, zeroes_locals, digest
        self.variables: Mapping[str, Variable]
        self.variables, self._files = self._recall(
            ("outline",), lambda: (self._parsed.variables, list(self._parsed.files()))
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
        return _unpacked(self._recall(("kernel", name), lambda: _packed(self._parsed.kernel(name))), self)

    def _recall(self, question: tuple[str | None, ...], work_out: Callable[[], Result]) -> Result:
        key = cache.key_of(*self._key, *question)
        stored = cache.current().get(key)
        answer: Result = pickle.loads(stored) if stored else work_out()
        if not stored:
            cache.current().put(key, pickle.dumps(answer), warns=False)
        return answer


@functools.cache
def _translator() -> bytes:
    """A digest of all the source that decides what a translation is."""
    return cache.digest_of_sources(Path(rocke.__file__).parent, "runtime/**/*.py", "data/**/*.py")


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


# Plain tuples, which load several times as fast as named ones.
_Source = tuple[str, int, str, "_Source | None"]  # an instruction's opcode, line and DILocation, and its caller
_Packed = tuple[Kernel, list[tuple[Any, ...]]]  # a kernel with sources for sites, and apart from it its statements


def _packed(kernel: Kernel) -> _Packed:
    """A pickle holds each object once, so equal things are made one."""
    sources: dict[int, _Source] = {}
    records: dict[tuple[type, Any], Any] = {}

    def source_of(site: Site) -> _Source:
        if id(site) not in sources:
            _, instruction, caller = site
            sources[id(site)] = instruction.opcode, instruction.line, instruction.debug, caller and source_of(caller)
        return sources[id(site)]

    def shared(fields: Any) -> Any:
        return records.setdefault((type(fields), fields), fields) if isinstance(fields, tuple) else fields

    statements = [
        (name, outputs, inputs, shared(fields), source_of(cast(Site, site)), remark)
        for name, outputs, inputs, fields, site, remark in kernel.program.statements
    ]
    return _with_stores(kernel, source_of)._replace(program=kernel.program._replace(statements=[])), statements


def _unpacked(packed: _Packed, text: RememberedText) -> Kernel:
    kernel, plain = packed
    statements = [
        Statement(name, outputs, inputs, fields, _Place(text, source), remark)
        for name, outputs, inputs, fields, source, remark in plain
    ]
    program = kernel.program._replace(statements=statements)
    return _with_stores(kernel, functools.partial(_Place, text))._replace(program=program)


def _with_stores(kernel: Kernel, convert: Callable[[Any], Any]) -> Kernel:
    objects = [dataclasses.replace(each, store=each.store and convert(each.store)) for each in kernel.objects]
    return kernel._replace(objects=objects)
