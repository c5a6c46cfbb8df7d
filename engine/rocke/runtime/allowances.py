"""Faults that the author has looked at and accepts."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import NamedTuple

VARIABLE = "ROCKE_ALLOW"  # lines as in the ini key rocke_allow
# A launch cannot go on past its step limit, nor past a trap other than a division by zero.
KINDS = (
    *("barrier_divergence", "lane_mask", "misaligned", "missing_wait", "out_of_bounds"),
    *("overflow", "race", "trap", "uninitialized"),
)
MARK = "rocke: allow"

_LINE = re.compile(r'(?P<kind>\S+)\s+(?:"(?P<quoted>[^"]+)"|(?P<file>\S+?))(?::(?P<line>\d{1,9}))?\s+(?P<reason>\S.*)')
_COMMENT = re.compile(rf"{MARK}\(\s*(?P<kinds>[\w\s,]+)\)[\s:-]*(?P<reason>.*?)\s*(?:\*/.*|\\)?$")


class Allowance(NamedTuple):
    kind: str
    reason: str
    kernel: str | None = None
    file: str | None = None  # the end of a path
    line: int | None = None

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part)
        limits = [f"in {self.kernel}" if self.kernel else "", f"at {place}" if place else ""]
        return f"{' '.join(filter(None, [self.kind, *limits]))} ({self.reason})"

    def covers(self, kind: str, kernel: str, lines: Iterable[tuple[str, int]]) -> bool:
        """`lines` are all that the fault's report shows."""
        if kind != self.kind or self.kernel not in (None, kernel):
            return False
        ending = PurePath(self.file or "").parts
        return any(
            self.line in (None, line) and (not ending or PurePath(file).parts[-len(ending) :] == ending)
            for file, line in lines
        )


def checked(allowance: Allowance) -> Allowance:
    if allowance.kind not in KINDS:
        raise ValueError(f"cannot allow {allowance.kind!r}; the kinds that can be allowed are {', '.join(KINDS)}")
    if not isinstance(allowance.reason, str) or not allowance.reason.strip():
        raise ValueError(f"to allow {allowance.kind}, give the reason why it is harmless")
    if allowance.line is not None and (type(allowance.line) is not int or allowance.line < 1):
        raise ValueError(f"a line is a positive integer, but got {allowance.line!r}")
    return allowance


def parse(lines: Iterable[str]) -> list[Allowance]:
    """Each is `KIND FILE[:LINE] REASON`. Raises ValueError."""
    allowances = []
    for text in filter(None, map(str.strip, lines)):
        found = _LINE.fullmatch(text)
        if not found:
            raise ValueError(f"an allowance is written KIND FILE[:LINE] REASON, but got {text!r}")
        line = int(found["line"]) if found["line"] else None
        file = found["quoted"] or found["file"]
        allowances.append(checked(Allowance(found["kind"], found["reason"], None, file, line)))
    return allowances


def in_comments(file: str, lines: Iterable[str]) -> Iterator[Allowance]:
    """The well-formed ones. A Python file may hold HIP source in a string, whose comments are not its own."""
    openers = ("#",) if file.endswith(".py") else ("//", "/*", ";", "#")
    for number, text in enumerate(lines, 1):
        found = _COMMENT.search(text.rstrip()) if MARK in text else None
        if found and found["reason"] and any(opener in text[: found.start()] for opener in openers):
            kinds = found["kinds"].replace(",", " ").split()
            yield from (Allowance(kind, found["reason"], None, file, number) for kind in kinds if kind in KINDS)
