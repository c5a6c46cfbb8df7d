"""Keep translations in the cache of compilers' verdicts, so that a later process need not parse the same text again.

Entries are pickles. They lie beside the compilers that we run, so they are trusted no more than those.
"""

import dataclasses
import functools
import hashlib
import pickle
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, TypeVar

import rocke
from rocke.data.targets import Target
from rocke.toolchain import cache

from ..program.kernel import Initial, Kernel, Variable
from ..program.places import Location, Site
from .kernel import LlvmText

Result = TypeVar("Result")


class RememberedText:
    """A `FrontEnd` that gives what `LlvmText` would."""

    level = "ir"

    def __init__(self, text: str, target: Target) -> None:
        self.text = text
        self.target = target
        self.lines = text.split("\n")  # only for reports
        self._key = _translator(), target.name, hashlib.sha256(text.encode()).digest()

    @functools.cached_property
    def _parsed(self) -> LlvmText:
        return LlvmText(self.text, self.target, zeroes_locals=False)

    @functools.cached_property
    def variables(self) -> Mapping[str, Variable]:
        return self._recall(("variables",), lambda: self._parsed.variables)

    def files(self) -> Iterator[str]:
        return iter(self._recall(("files",), lambda: list(self._parsed.files())))

    def initial_contents(self, symbol: str) -> Initial:
        return self._parsed.initial_contents(symbol)

    def kernel(self, name: str | None) -> Kernel:
        return self._recall(("kernel", name), lambda: _detached(self._parsed.kernel(name)))

    def _recall(self, question: tuple[str | None, ...], work_out: Callable[[], Result]) -> Result:
        key = cache.key_of(*self._key, *question)
        stored = cache.current().get(key)
        answer: Result = pickle.loads(stored) if stored else work_out()
        if not stored:
            cache.current().put(key, pickle.dumps(answer))
        return answer


@functools.cache
def _translator() -> bytes:
    """A digest of all the source that decides what a translation is."""
    return cache.digest_of_sources(Path(rocke.__file__).parent, "runtime/**/*.py", "data/**/*.py")


class _Place(NamedTuple):
    """A `Site` that does not hold on to the parsed text."""

    opcode: str
    locations: tuple[Location, ...]

    def frames(self) -> list[Location]:
        return list(self.locations)

    def malformed(self, problem: str) -> Exception:
        return ValueError(f"{self.locations[0]}: {problem}")


def _detached(kernel: Kernel) -> Kernel:
    by_identity: dict[int, _Place] = {}
    distinct: dict[_Place, _Place] = {}  # a pickle holds each object once

    def place_of(site: Site) -> _Place:
        if id(site) not in by_identity:
            place = _Place(site.opcode, tuple(site.frames()))
            by_identity[id(site)] = distinct.setdefault(place, place)
        return by_identity[id(site)]

    objects = [dataclasses.replace(each, store=each.store and place_of(each.store)) for each in kernel.objects]
    statements = [each._replace(site=place_of(each.site)) for each in kernel.program.statements]
    return kernel._replace(objects=objects, program=kernel.program._replace(statements=statements))
