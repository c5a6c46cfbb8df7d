"""One part of a run that is split."""

from typing import NamedTuple


class Shard(NamedTuple):
    number: int = 1  # counted from 1
    total: int = 1

    def __str__(self) -> str:
        return f"{self.number}/{self.total}"


def spell(shard: Shard, part: Shard) -> str:
    return f"shard {shard}" + (f", part {part}" if part.total > 1 else "")
