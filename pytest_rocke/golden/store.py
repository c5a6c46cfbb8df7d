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
from pytest_rocke.plugin.usage import ini_path

LOCK_TIMEOUT = 600
SHARED = ".shared"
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
        self.replace(names.path_of(name), Document(names.spell(name), content))
        self._last = name, content
        self._headers.pop(name, None)

    def replace(self, relative: str, document: Document) -> None:
        """Replace a file in one step. The lock must be held: it is why one name serves for every partial file."""
        path = self._prefix + relative
        partial = self._prefix + ".partial"
        with open(partial, "wb") as file:  # noqa: PTH123
            file.write(render(document))
        try:
            os.replace(partial, path)  # noqa: PTH105
        except FileNotFoundError:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            Path(partial).replace(path)

    def is_shared(self, root: Path) -> bool:
        """Whether a suite with another root may keep goldens here."""
        return not self.folder.resolve().is_relative_to(root.resolve()) or (self.folder / SHARED).exists()

    def announce(self, root: Path) -> None:
        """A suite that blesses outside its root says so, or the folder's owner would take its goldens for orphans."""
        if self.folder.is_dir() and self.is_shared(root) and not (self.folder / SHARED).exists():
            (self.folder / SHARED).write_text("Several suites may keep goldens here, so pruning spares the unknown.\n")

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs from writing. The lock's file outlives it, so it lies outside the folder."""
        import tempfile

        import filelock

        self.folder.mkdir(parents=True, exist_ok=True)
        lock = Path(tempfile.gettempdir(), f"rocke-goldens-{digest(str(self.folder.resolve()))}.lock")
        with filelock.FileLock(lock, timeout=LOCK_TIMEOUT, mode=0o666):
            self._headers = {}
            self._last = ((), {})
            (self.folder / ".partial").unlink(missing_ok=True)  # it could be a link
            try:
                yield
            finally:
                (self.folder / ".partial").unlink(missing_ok=True)

    def paths(self) -> Iterator[str]:
        """Every golden file, relative to the folder. No link is listed or followed."""
        return self._paths("")

    def _paths(self, below: str) -> Iterator[str]:
        with contextlib.suppress(OSError), os.scandir(self._prefix + below) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False) and (below or entry.name in names.FOLDERS):
                    yield from self._paths(f"{below}{entry.name}/")
                elif below and entry.name.endswith(names.SUFFIX) and entry.is_file(follow_symlinks=False):
                    yield below + entry.name


def store_of(config: pytest.Config) -> Store:
    if _STORE not in config.stash:
        config.stash[_STORE] = Store(folder_of(config))
    return config.stash[_STORE]


def folder_of(config: pytest.Config) -> Path:
    return ini_path(config, "rocke_goldens")


_STORE = pytest.StashKey[Store]()
