"""A compiler or linker, known by the version that it reports and never by its name."""

import functools
import os
import re
import sys
from pathlib import Path
from typing import NamedTuple

from . import process

_PROGRAMS = {"clang": r"(amd)?clang", "LLD": r"ld\.lld"}
_VERSION_TIMEOUT = 30
_SHARED_LIBRARY = re.compile(rb"\0(lib(?:LLVM|clang-cpp)[-\w]*\.so[.\w]*)(?=\0)")
_HEAD_SIZE = 1 << 22  # the names of a program's libraries come early in its file


class Tool(NamedTuple):
    kind: str  # the word that the tool's banner uses
    path: Path
    version: str
    banner: str
    origin: str  # how it was found
    libraries: tuple[Path, ...] = ()  # the shared libraries that hold its code
    resident: bool = False  # whether one process, which loads those libraries once, may serve many runs

    @property
    def major(self) -> int:
        return int(self.version.partition(".")[0])

    @property
    def located(self) -> str:
        return f"{self} at {self.path}"

    @property
    def llvm(self) -> Path | None:
        return next((library for library in self.libraries if library.name.startswith("libLLVM")), None)

    def identity(self) -> list[str | None]:
        return [self.banner, *map(stamp, (self.path, *self.libraries))]

    def __str__(self) -> str:
        return f"{self.kind} {self.version}"


def tools_in(folder: Path, kind: str, origin: str) -> list[Tool]:
    """The working programs of one kind in a folder: the plainly named one first, then the newest."""
    pattern = re.compile(rf"{_PROGRAMS[kind]}(-\d+)?(\.exe)?")
    try:
        names = sorted(filter(pattern.fullmatch, os.listdir(folder)), reverse=True)  # noqa: PTH208
    except OSError:
        return []
    paths = [folder / name for name in sorted(names, key=len)]
    return [tool._replace(origin=origin) for path in paths if (tool := _identify(kind, path, stamp(path)))]


def stamp(path: Path) -> str | None:
    """Changes whenever the file is replaced or rewritten."""
    try:
        status = path.stat()
    except OSError:
        return None
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino} {path}"


@functools.cache
def _identify(kind: str, path: Path, version_of_file: str | None) -> Tool | None:
    outcome = process.run([path, "--version"], timeout=_VERSION_TIMEOUT)
    found = re.search(rf"^.*\b{kind} (?:version )?(\d+\.\S+).*", outcome.output, re.MULTILINE)
    if not outcome.succeeded or not found:
        return None
    libraries = _libraries(path.resolve())
    return Tool(kind, path, found[1], found[0].strip(), "", libraries, resident=bool(libraries))


def _libraries(program: Path) -> tuple[Path, ...]:
    if sys.platform != "linux" or not os.access(program, os.R_OK):
        return ()
    with program.open("rb") as file:
        names = sorted({name.decode() for name in _SHARED_LIBRARY.findall(file.read(_HEAD_SIZE))})
    paths = (program.parent.parent / folder / name for name in names for folder in ("lib", "lib64"))
    return tuple(path for path in paths if path.is_file())
