"""Find the author's line behind an instruction."""

import itertools
from pathlib import PurePath
from typing import NamedTuple

from .syntax import Instruction, Module
from .tokens import TOKEN, name_of

TEXT = "<llvm>"  # the file name of the LLVM text itself
_DEEPEST = 256  # bounds the walk, for metadata may form a cycle


class Location(NamedTuple):
    file: str
    line: int


class Site(NamedTuple):
    """An instruction, as reached through the calls that were inlined."""

    instruction: Instruction
    caller: "Site | None" = None


def locate(module: Module, site: Site) -> list[Location]:
    """The innermost frame first. With no debug info at all, the lines of the text."""
    instructions, outer = [site.instruction], site.caller
    while outer:
        instructions.append(outer.instruction)
        outer = outer.caller
    frames = [frame for instruction in instructions for frame in _frames(module, instruction.debug)]
    return frames or [Location(TEXT, instruction.line) for instruction in instructions]


def _frames(module: Module, name: str) -> list[Location]:
    frames = []
    for _ in range(_DEEPEST):
        node = _fields(module, name)
        line, file = node.get("line", "0"), _file(module, node)
        if file and line.isascii() and line.isdigit() and line != "0":
            frames.append(Location(file, int(line[:18])))
        if not (name := node.get("inlinedAt", "")):
            break
    return frames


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
