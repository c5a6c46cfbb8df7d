"""Keep what a front end has worked out in the cache of compilers' verdicts, so that a later process need not.

Entries are pickles. They lie beside the compilers that we run, so they are trusted no more than those.
"""

import dataclasses
import functools
import pickle
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import rocke
from rocke.toolchain import cache

from .code import Statement
from .kernel import Kernel
from .places import Site

Result = TypeVar("Result")
_PIECE = 1 << 18  # bytes; the cache takes no large entry, and the largest kernels need it most


def recall(question: tuple[Any, ...], work_out: Callable[[], Result]) -> Result:
    """The question must name all that the answer depends on, apart from our own source."""
    key = cache.key_of(_translator(), *question)
    if stored := _read(key):
        return pickle.loads(stored)  # type: ignore[no-any-return]
    answer = work_out()
    _write(key, pickle.dumps(answer))
    return answer


def _read(key: str) -> bytes | None:
    store = cache.current()
    pieces = [store.get(name) for name in store.get(key) or ()]
    return b"".join(pieces) if all(pieces) else None


def _write(key: str, data: bytes) -> None:
    """A piece is named after its contents, so that those of two writers cannot mix."""
    store = cache.current()
    pieces = [data[start : start + _PIECE] for start in range(0, len(data), _PIECE)]
    names = [cache.key_of(piece) for piece in pieces]
    for name, piece in zip(names, pieces, strict=True):
        store.put(name, piece, warns=False)
    store.put(key, names, warns=False)


@functools.cache
def _translator() -> bytes:
    """A digest of all the source that decides what a translation is."""
    return cache.digest_of_sources(Path(rocke.__file__).parent, "runtime/**/*.py", "data/**/*.py")


class Packed(NamedTuple):
    """A kernel that does not hold on to its front end. Each of its sites is a position in `sources`."""

    kernel: Kernel  # without its statements
    statements: list[tuple[Any, ...]]  # plain tuples, which load several times as fast as named ones
    sources: list[Any]


def pack(kernel: Kernel, source_of: Callable[[Any], Any]) -> Packed:
    """`source_of` gives the plain values from which a site can be made again."""
    positions: dict[int, int] = {}
    sources: list[Any] = []
    records: dict[Hashable, Any] = {}

    def position_of(site: Site) -> int:
        if id(site) not in positions:
            positions[id(site)] = len(sources)
            sources.append(source_of(site))
        return positions[id(site)]

    def shared(fields: Any) -> Any:
        """A pickle holds each object once, so equal ones are made one."""
        return records.setdefault((type(fields), fields), fields) if isinstance(fields, tuple) else fields

    statements = [
        (name, outputs, inputs, shared(fields), position_of(site), remark)
        for name, outputs, inputs, fields, site, remark in kernel.program.statements
    ]
    return Packed(_rebuilt(kernel, [], position_of), statements, sources)


def unpack(packed: Packed, site_of: Callable[[Any], Site]) -> Kernel:
    sites = [site_of(source) for source in packed.sources]
    statements = [
        Statement(name, outputs, inputs, fields, sites[position], remark)
        for name, outputs, inputs, fields, position, remark in packed.statements
    ]
    return _rebuilt(packed.kernel, statements, sites.__getitem__)


def _rebuilt(kernel: Kernel, statements: list[Statement], convert: Callable[[Any], Any]) -> Kernel:
    """With these statements, and with every other site converted."""
    objects = [
        each if each.store is None else dataclasses.replace(each, store=convert(each.store)) for each in kernel.objects
    ]
    hazards = tuple(each._replace(site=convert(each.site), earlier=convert(each.earlier)) for each in kernel.hazards)
    blocks = tuple(each._replace(instructions=[*map(convert, each.instructions)]) for each in kernel.program.blocks)
    program = kernel.program._replace(statements=statements, blocks=blocks)
    return kernel._replace(objects=objects, hazards=hazards, program=program)
