"""Items on ranges of addresses."""

import bisect
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Ranges(Generic[Item]):
    """The ranges do not overlap."""

    def __init__(self) -> None:
        self.starts: list[int] = []
        self.entries: list[tuple[range, Item]] = []

    def meeting(self, wanted: range) -> slice:
        first = bisect.bisect_right(self.starts, wanted.start)
        if first and wanted.start in self.entries[first - 1][0]:
            first -= 1
        return slice(first, max(first, bisect.bisect_left(self.starts, wanted.stop)))

    def items_meeting(self, wanted: range) -> list[Item]:
        return [item for _, item in self.entries[self.meeting(wanted)]]

    def put(self, where: range, item: Item) -> None:
        """In place of all that it meets."""
        replaced = self.meeting(where)
        self.starts[replaced] = [where.start]
        self.entries[replaced] = [(where, item)]

    def remove(self, where: range, item: Item) -> None:
        position = self.meeting(where)
        if self.entries[position] == [(where, item)]:
            del self.starts[position], self.entries[position]

    def at(self, address: int, within: range) -> tuple[range, Item | None]:
        """An item's range, or else the gap."""
        position = bisect.bisect_right(self.starts, address)
        if position and address in self.entries[position - 1][0]:
            return self.entries[position - 1]
        start = self.entries[position - 1][0].stop if position else within.start
        return range(start, self.starts[position] if position < len(self.starts) else within.stop), None
