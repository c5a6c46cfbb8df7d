"""Line up two texts in nearly linear time. difflib is quadratic on compiler output, whose lines repeat."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, count
from operator import ne
from typing import NamedTuple

_DEPTH = 4  # how often a gap between matches is searched again; it bounds the passes over the text


class Hunk(NamedTuple):
    """The lines `old` of one text stand where the other has the lines `new`."""

    old: range
    new: range


def hunks(old: Sequence[str], new: Sequence[str]) -> list[Hunk]:
    """Where two lists of lines differ, by patience diff: lines that occur once in each anchor the rest."""
    return list(_between(old, new, 0, 0, _DEPTH))


def shared_start(one: Iterable[object], other: Iterable[object], most: int) -> int:
    return min(next(compress(count(), map(ne, one, other)), most), most)


def shared_ends(old: Sequence[object], new: Sequence[object]) -> tuple[int, int]:
    """How many items are the same at the start, and how many more at the end."""
    shorter = min(len(old), len(new))
    head = shared_start(old, new, shorter)
    return head, shared_start(reversed(old), reversed(new), shorter - head)


def _between(old: Sequence[str], new: Sequence[str], old_at: int, new_at: int, depth: int) -> Iterator[Hunk]:
    head, tail = shared_ends(old, new)
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    old_at = old_at + head
    new_at = new_at + head
    anchors = _anchors(old, new) if depth and old and new and len(old) + len(new) > 2 else []
    if anchors:
        left = right = 0
        for old_end, new_end in [*anchors, (len(old), len(new))]:
            if left < old_end or right < new_end:
                yield from _between(old[left:old_end], new[right:new_end], old_at + left, new_at + right, depth - 1)
            left, right = old_end + 1, new_end + 1
    elif old or new:
        yield Hunk(range(old_at, old_at + len(old)), range(new_at, new_at + len(new)))


def _anchors(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """The longest run, in order, of lines that are unique on both sides; failing that, of lines as frequent on both."""
    old_counts, new_counts = Counter(old), Counter(new)
    even = {line for line, times in old_counts.items() if new_counts[line] == times}
    chosen = {line for line in even if old_counts[line] == 1} or even
    places: dict[str, list[int]] = {line: [] for line in chosen}
    for index in reversed(range(len(new))):
        if new[index] in chosen:
            places[new[index]].append(index)
    return _longest_rising([(index, places[line].pop()) for index, line in enumerate(old) if line in chosen])


def _longest_rising(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    tops: list[int] = []  # the pair that ends the best run of each length
    before: list[int] = []
    for index, (_, place) in enumerate(pairs):
        length = bisect_left(tops, place, key=lambda top: pairs[top][1])
        before.append(tops[length - 1] if length else -1)
        tops[length : length + 1] = [index]
    run = []
    index = tops[-1] if tops else -1
    while index >= 0:
        run.append(pairs[index])
        index = before[index]
    return run[::-1]
