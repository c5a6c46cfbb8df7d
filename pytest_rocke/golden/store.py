"""A folder of goldens, and the headers that they share."""

import contextlib
import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

import pytest

from pytest_rocke.golden import names
from pytest_rocke.golden.format import DIGEST_LENGTH, Document, Key, Pin, Unreadable, parse, render
from pytest_rocke.golden.names import Name

LOCK_TIMEOUT = 600
WHOLE = Key("", "")

_LLVM_HEADER = re.compile(r"target datalayout = .*\n(?:target triple = .*\n)?\n?")


def split(text: str, flavor: str) -> tuple[str, str]:
    """The start of a text that others share, if any, and which kind it is: "header" or "prologue"."""
    if header := _LLVM_HEADER.match(text):
        return (header[0], "header") if flavor else ("", "")
    if "__global__" in text:
        from rocke.core.lower_hip import HIP_PROLOGUE

        if text.startswith(HIP_PROLOGUE):
            return HIP_PROLOGUE, "prologue"
    return "", ""


def header_name(after: str, flavor: str) -> Name:
    return (names.HEADERS, "hip" if after == "prologue" else flavor)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:DIGEST_LENGTH]


def pins(pin: Pin, text: str) -> bool:
    """Whether a pin stands for this text, headers aside."""
    return pin.content == (digest(text) if pin.is_digest else text)


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._prefix = f"{folder}{os.sep}"
        self._headers: dict[Name, str | None] = {}
        self._last: tuple[Name, dict[Key, Pin]] = ((), {})  # tests of one file follow one another

    def path(self, name: Name) -> str:
        return self._prefix + names.path_of(name)

    def read(self, name: Name) -> dict[Key, Pin]:
        """A file's pins; none if there is no file. Raises Unreadable, with the path at the start of its message."""
        if self._last[0] != name:
            path = self.path(name)
            try:
                with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (pathlib would cost as much as the read)
                    document = parse(file.readall())
                if document.name != names.spell(name):
                    raise Unreadable(f"holds {document.name!r}, but {names.spell(name)!r} maps to the same path")
            except FileNotFoundError:
                document = Document("", {})
            except OSError as error:
                raise Unreadable(f"{path} cannot be read: {error.strerror}") from None
            except Unreadable as error:
                raise type(error)(f"{path} {error}") from None
            self._last = name, document.pins
        return self._last[1]

    def header(self, name: Name) -> str | None:
        if name not in self._headers:
            pin = self.read(name).get(WHOLE)
            self._headers[name] = pin.content if pin else None
        return self._headers[name]

    def write(self, name: Name, content: dict[Key, Pin]) -> None:
        """Replace a file in one step. The lock must be held: it is why one name serves for every partial file."""
        path, partial = self.path(name), self._prefix + ".partial"
        with open(partial, "wb") as file:  # noqa: PTH123
            file.write(render(Document(names.spell(name), content)))
        try:
            os.replace(partial, path)  # noqa: PTH105
        except FileNotFoundError:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            Path(partial).replace(path)
        self._last = name, content
        self._headers.pop(name, None)

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs from writing. The lock's file outlives it, so it lies outside the folder."""
        import tempfile

        import filelock

        self.folder.mkdir(parents=True, exist_ok=True)
        lock = Path(tempfile.gettempdir(), f"rocke-goldens-{digest(str(self.folder.resolve()))}.lock")
        with filelock.FileLock(lock, timeout=LOCK_TIMEOUT, mode=0o666):
            self._headers, self._last = {}, ((), {})
            try:
                yield
            finally:
                (self.folder / ".partial").unlink(missing_ok=True)

    def paths(self) -> Iterator[str]:
        """Every golden file, relative to the folder. Links to folders are not followed."""
        for top in names.FOLDERS:
            for folder, _, files in os.walk(self.folder / top):
                relative = Path(folder).relative_to(self.folder).as_posix()
                yield from (f"{relative}/{file}" for file in files if file.endswith(names.SUFFIX))


def store_of(config: pytest.Config) -> Store:
    if _STORE not in config.stash:
        config.stash[_STORE] = Store(folder_of(config))
    return config.stash[_STORE]


def folder_of(config: pytest.Config) -> Path:
    base = config.inipath.parent if config.inipath else config.rootpath
    return base / Path(config.getini("rocke_goldens")).expanduser()


_STORE = pytest.StashKey[Store]()
