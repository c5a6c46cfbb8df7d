"""Say how two emitted texts differ: in a few lines, and so that one change in many texts is known for the same."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import islice

from pytest_rocke.checks.line_diff import Hunk, hunks, shared_ends

RENUMBERED = "only renumbers values"

CONTEXT = 2
MOST_LINES = 40
MOST_COLUMNS = 160
_MOST_OF_A_SIDE = 8
_MOST_EDITS = 100  # of one text, when looking for distinct changes

_DIGITS = str.maketrans("", "", "0123456789")
_LLVM_VALUE = re.compile(r"(?<=%)[\w.]+|^[\w.]+(?=:)", re.MULTILINE)
_HIP_WORD = re.compile(r"\b[A-Za-z_]\w*")
_HIP_DECLARED = re.compile(r"[\w>*&] ([A-Za-z_]\w*)(?= = |;|\[)")
_NAME = re.compile(r"[%@][\w.]+")
_TOKEN = re.compile(r"\w+|\W")
_OPCODE = re.compile(r"(?<![%@\w.])[A-Za-z_]+")


class Difference:
    """Between two texts that are not equal."""

    def __init__(self, old: str, new: str) -> None:
        self.old = old.split("\n")
        self.new = new.split("\n")
        self.hunks = hunks(self.old, self.new)
        self.renumbered = False
        self.renumbered_lines = 0  # beside a real change; they are not shown
        changed = self._sides(self.hunks)
        if changed[0].translate(_DIGITS) == changed[1].translate(_DIGITS):
            only_in_names = _values(changed[0]) == _values(changed[1])
            self.renumbered = only_in_names and _values(old, in_order=True) == _values(new, in_order=True)
        elif _size(self.hunks) > _MOST_OF_A_SIDE:
            # One new instruction renumbers all that follow, and would be lost among them.
            real = hunks(_values(old).split("\n"), _values(new).split("\n"))
            if real and 2 * _size(real) < _size(self.hunks):
                self.renumbered_lines = (_size(self.hunks) - _size(real)) // 2
                self.hunks = real

    def _sides(self, hunks: list[Hunk]) -> tuple[str, str]:
        return (
            "\n".join(self.old[index] for hunk in hunks for index in hunk.old),
            "\n".join(self.new[index] for hunk in hunks for index in hunk.new),
        )

    def __str__(self) -> str:
        """A unified diff of bounded length and width."""
        lines = [f"the change {RENUMBERED}"] if self.renumbered else []
        shown_to = 0
        for number, hunk in enumerate(self.hunks):
            if len(lines) >= (_MOST_OF_A_SIDE if self.renumbered else MOST_LINES):
                lines.append(f"... and {len(self.hunks) - number} more places")
                break
            start = max(hunk.old.start - CONTEXT, shown_to)
            if start > shown_to or not number:
                lines.append(f"@@ line {hunk.old.start + 1} @@")
            following = self.hunks[number + 1].old.start if number + 1 < len(self.hunks) else len(self.old)
            shown_to = min(hunk.old.stop + CONTEXT, following)
            lines += [" " + _visible(line) for line in self.old[start : hunk.old.start]]
            lines += self._show(hunk)
            lines += [" " + _visible(line) for line in self.old[hunk.old.stop : shown_to]]
        if self.renumbered_lines:
            lines.append(f"about {self.renumbered_lines} more lines differ only in the numbers of values")
        return "\n".join(lines)

    @cached_property
    def changes(self) -> dict[str, list[str]]:
        """Each distinct change with an example, under a key that holds no name of a value or a kernel."""
        if self.renumbered:
            return {RENUMBERED: [f"the change {RENUMBERED}"]}
        found: dict[str, list[str]] = {}
        for hunk in islice(self._edits(), _MOST_EDITS):
            old, new = (_NAME.sub("%", side) for side in self._sides([hunk]))
            key = _edit(old, new) if len(hunk.old) == len(hunk.new) else f"{old}\0{new}"[:1000]
            if key not in found:
                found[key] = self._show(hunk, most=3)
        return found

    def _edits(self) -> Iterator[Hunk]:
        for hunk in self.hunks:
            if len(hunk.old) != len(hunk.new):
                yield hunk
                continue
            for old, new in zip(hunk.old, hunk.new, strict=True):
                if self.old[old] != self.new[new]:
                    yield Hunk(range(old, old + 1), range(new, new + 1))

    def _show(self, hunk: Hunk, most: int = _MOST_OF_A_SIDE) -> list[str]:
        old, new = (
            [side[index] for index in places[:most]] for side, places in zip((self.old, self.new), hunk, strict=True)
        )
        columns = [shared_ends(one, other)[0] for one, other in zip(old, new, strict=False)] + [0] * most
        lines = []
        for sign, side, places, whole in (("-", old, hunk.old, self.old), ("+", new, hunk.new, self.new)):
            if side == [""] and places.stop == len(whole):
                side = ["(a final newline)"]
            lines += [sign + _visible(line, column) for line, column in zip(side, columns, strict=False)]
            if len(places) > most:
                lines.append(f"{sign}... and {len(places) - most} more lines")
        return lines


def changes_between(old: str, new: str) -> dict[str, list[str]]:
    """`Difference(old, new).changes`, but quick when one small edit recurs in thousands of texts."""
    shorter = min(len(old), len(new))
    head = bisect_left(range(1, shorter + 1), True, key=lambda length: not old.startswith(new[:length]))
    head = old.rfind("\n", 0, head) + 1
    for old_end, new_end in zip(_line_ends(old, head), _line_ends(new, head), strict=False):
        if old[old_end:] == new[new_end:]:
            found = _changes_of_lines(old[head:old_end], new[head:new_end])
            if RENUMBERED not in found:  # only the whole texts can tell that
                return found
    return Difference(old, new).changes


def _line_ends(text: str, start: int) -> Iterator[int]:
    for _ in range(_MOST_OF_A_SIDE):
        if start := text.find("\n", start) + 1:
            yield start
        else:
            return


@lru_cache(maxsize=64)
def _changes_of_lines(old: str, new: str) -> dict[str, list[str]]:
    return Difference(old, new).changes


def _size(hunks: list[Hunk]) -> int:
    return sum(len(hunk.old) + len(hunk.new) for hunk in hunks)


def _values(text: str, in_order: bool = False) -> str:
    """The text with no numbers in the names of its values, or with them numbered in order of appearance."""
    is_llvm = re.search(r"%[\w.]", text) is not None
    declared = set() if is_llvm else set(_HIP_DECLARED.findall(text))
    order: dict[str, int] = {}

    def rename(match: re.Match[str]) -> str:
        name = match[0]
        if not is_llvm and name not in declared:
            return name
        return name.translate(_DIGITS) + (f"#{order.setdefault(name, len(order))}" if in_order else "")

    return (_LLVM_VALUE if is_llvm else _HIP_WORD).sub(rename, text)


def _edit(old: str, new: str) -> str:
    """The words that changed within a line, and what kind of line it is."""
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    head, tail = shared_ends(before, after)
    opcode = _OPCODE.search(old)
    edited = ("".join(side[head : len(side) - tail]) for side in (before, after))
    return "\0".join([opcode[0] if opcode else "", *edited])[:1000]


def _visible(line: str, column: int = 0) -> str:
    """The part of a line around a column, with nothing in it that a terminal would hide or obey."""
    start = column - MOST_COLUMNS // 4 if len(line) > MOST_COLUMNS and column > MOST_COLUMNS // 2 else 0
    part = line[start : start + MOST_COLUMNS]
    if not part.isprintable():
        part = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in part)
    if len(line) > start + MOST_COLUMNS:
        part += "..."
    elif line.endswith(" "):
        part += "$"
    return f"...{part}" if start else part
