"""Users' source files as text, in any locale. A byte that is not UTF-8 stays what it was, as it does for clang."""

import codecs
import os
import re
from pathlib import Path

_COMMENT_OR_LITERAL = re.compile(rb"""//[^\n]*|/\*.*?\*/|("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])')""", re.DOTALL)
_SPLICE = re.compile(rb"\\[ \t]*\r?\n")


def encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def read_source(path: Path) -> str:
    """Raises ValueError for UTF-16, which PowerShell 5 writes for `>`, and which no compiler reads."""
    if path.read_bytes().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise ValueError(f"{path} is saved as UTF-16; save it as UTF-8")
    return path.read_text("utf-8-sig", "replace")


def including(path: Path) -> str:
    """HIP source that stands for a file, which so keeps its name in reports and finds the headers beside it."""
    name = os.fsencode(path.resolve(strict=True).as_posix()).decode("utf-8", "surrogateescape")
    for opening, closing in ('""', "<>"):  # a header's name has no escapes
        if closing not in name and "\n" not in name:
            return f"#include {opening}{name}{closing}\n"
    raise ValueError(f'no #include can name {name!r}, since it holds a line break, or both " and >')


def assembly_in(path: Path) -> str:
    """Its text, after a marker that makes the assembler call the lines by the file's name."""
    name = "".join(each if each.isprintable() and each not in '"\\' else "?" for each in path.resolve().as_posix())
    return f'# 1 "{name}"\n{read_source(path)}'


def without_comments(source: bytes) -> bytes:
    return _COMMENT_OR_LITERAL.sub(lambda match: match[1] or b" ", _SPLICE.sub(b"", source))
