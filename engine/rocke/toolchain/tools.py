"""A compiler or linker, known by the version that it reports and never by its name."""

import functools
import os
import re
from pathlib import Path
from typing import NamedTuple

from . import process

_PROGRAMS = {"clang": r"(amd)?clang", "LLD": r"ld\.lld"}
_VERSION_TIMEOUT = 30


class Tool(NamedTuple):
    kind: str  # a key of _PROGRAMS, which is the word that the tool's banner uses
    path: Path
    version: str
    banner: str
    origin: str  # how it was found

    @property
    def major(self) -> int:
        return int(self.version.partition(".")[0])

    @property
    def located(self) -> str:
        return f"{self} at {self.path}"

    def __str__(self) -> str:
        return f"{self.kind} {self.version}"


def tools_in(folder: Path, kind: str, origin: str) -> list[Tool]:
    """The working programs of one kind in a folder: the plainly named one first, then the newest."""
    pattern = re.compile(rf"{_PROGRAMS[kind]}(-\d+)?(\.exe)?")
    try:
        names = sorted(filter(pattern.fullmatch, os.listdir(folder)), reverse=True)  # noqa: PTH208
    except OSError:
        return []
    tools = []
    for path in (folder / name for name in sorted(names, key=len)):
        if path.is_file() and (
            found := re.search(rf"^.*\b{kind} (?:version )?(\d+\.\S+).*", _banner(path), re.MULTILINE)
        ):
            tools.append(Tool(kind, path, found[1], found[0].strip(), origin))
    return tools


def stamp(path: Path) -> tuple[str, int, int, int]:
    """Changes whenever the file is replaced or rewritten."""
    status = path.stat()
    return str(path), status.st_size, status.st_mtime_ns, status.st_ino


def _banner(path: Path) -> str:
    return _banner_of(stamp(path))


@functools.cache
def _banner_of(program: tuple[str, int, int, int]) -> str:
    outcome = process.run([program[0], "--version"], timeout=_VERSION_TIMEOUT)
    return outcome.output if outcome.succeeded else ""
