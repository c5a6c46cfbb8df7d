"""Bytes as a run of decisions. Any bytes make a valid run, so Hypothesis may drop or lower them as it likes."""

from collections.abc import Sequence
from typing import TypeVar

Option = TypeVar("Option")

SIZE = 24


class Choices:
    """Smaller bytes run out sooner, and from then on every decision is the first option: put the simplest there."""

    def __init__(self, data: bytes) -> None:
        self._rest = int.from_bytes(data, "big")

    def below(self, count: int) -> int:
        self._rest, chosen = divmod(self._rest, count)
        return chosen

    def pick(self, options: Sequence[Option]) -> Option:
        return options[self.below(len(options))]

    def one_in(self, count: int) -> bool:
        return self.below(count) == count - 1
