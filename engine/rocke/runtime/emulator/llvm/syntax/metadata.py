"""Read metadata, which stays text until something needs it."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import PurePath

from ...program.places import Location
from .tokens import TOKEN, name_of
from .tree import Module

_DEEPEST = 256  # bounds a walk, for metadata may form a cycle


def flattened(module: Module, tokens: Iterable[str]) -> list[str]:
    """The strings, types and numbers of some nodes and of those that they name, in order."""
    found = []
    pending = list(tokens)[::-1]
    seen = set()
    while pending:
        token = pending.pop()
        if token in module.metadata and token not in seen:
            seen.add(token)
            pending += TOKEN.findall(module.metadata[token])[::-1]
        elif token not in "!{},":
            found.append(token.removeprefix("!").strip('"'))
    return found


def files(module: Module) -> Iterator[str]:
    """Those that the line tables name."""
    for name, text in module.metadata.items():
        if "!DIFile(" in text and (file := _file(module, _fields(module, name))):
            yield file


def frames_of(module: Module, name: str) -> list[Location]:
    """Of a DILocation, the innermost first."""
    frames = []
    for _ in range(_DEEPEST):
        node = _fields(module, name)
        line = node.get("line", "0")
        file = _file(module, node)
        if file and line.isascii() and line.isdigit() and line != "0":
            frames.append(Location(file, int(line[:18])))
        if not (name := node.get("inlinedAt", "")):
            break
    return frames


def column_of(module: Module, name: str) -> int:
    """Of a DILocation."""
    column = _fields(module, name).get("column", "")
    return int(column[:9]) if column.isdecimal() else 0


def _file(module: Module, node: dict[str, str]) -> str | None:
    for _ in range(_DEEPEST):
        if "filename" in node:
            return str(PurePath(name_of(node.get("directory", '""')), name_of(node["filename"])))
        if not (node := _fields(module, node.get("file") or node.get("scope", ""))):
            break
    return None


def _fields(module: Module, name: str) -> dict[str, str]:
    tokens = TOKEN.findall(module.metadata.get(name, ""))
    return {
        key: value for (key, colon), value in zip(itertools.pairwise(tokens), tokens[2:], strict=False) if colon == ":"
    }
