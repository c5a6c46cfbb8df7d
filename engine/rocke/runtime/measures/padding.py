"""Find the padding that cures a bank conflict. Machine code has no tiles, so a pitch is read from the addresses."""

import functools
import itertools
import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from rocke.data import banks


class Pattern(NamedTuple):
    """One wave's access to LDS."""

    target: str
    direction: banks.Direction
    size: int
    addresses: Mapping[int, int]  # of each active lane

    def __hash__(self) -> int:
        return hash((self.direction, self.size, *self.addresses.values()))

    @property
    def rule(self) -> banks.Rule:
        return banks.rule_for(self.target, self.direction, self.size)

    def conflicts(self) -> int:
        return banks.conflicts(self.rule, self.size, self.addresses)

    def worst_phase(self) -> banks.Phase:
        return max(banks.phases(self.rule, self.size, self.addresses), key=lambda phase: phase.cycles)

    def colliding(self) -> tuple[int, list[int]]:
        """The fullest bank of the worst phase, and the lanes that it serves one after another."""
        return max(self.worst_phase().banks.items(), key=lambda bank: len(bank[1]))


class Padding(NamedTuple):
    pitch: int
    added: int
    splits: bool  # it breaks the alignment of the tile's wider accesses


def _steps(addresses: Mapping[int, int]) -> list[int] | None:
    """What each bit of a lane's number adds to its address, or None if that differs from lane to lane."""
    steps: list[int] = []
    for bit in (1 << power for power in range(6)):
        pairs = [(lane, lane | bit) for lane in addresses if not (lane & bit) and (lane | bit) in addresses]
        found = {abs(addresses[upper] - addresses[lower]) for lower, upper in pairs}
        if len(found) > 1:
            return None
        steps += found
    return steps


def _pitches(pattern: Pattern) -> list[int]:
    """A step that does not double the one before starts an axis. Rows are the widest between lanes that collide."""
    steps = _steps(pattern.addresses) or []
    first, second, *_ = pattern.colliding()[1]
    distance = abs(pattern.addresses[first] - pattern.addresses[second])
    starts = {step for before, step in itertools.pairwise([0, *steps]) if step != 2 * before}
    fitting = (pitch for pitch in starts - {0} if all(step < pitch or step % pitch == 0 for step in steps))
    return sorted((pitch for pitch in fitting if pitch > pattern.size), key=lambda pitch: (pitch > distance, -pitch))


def _shifted(pattern: Pattern, offset: int) -> Pattern:
    return pattern._replace(addresses={lane: address + offset for lane, address in pattern.addresses.items()})


def _padded(pattern: Pattern, start: int, pitch: int, added: int) -> Iterator[Pattern]:
    """In pieces, if the access is no longer aligned."""
    moved = {lane: address + (address - start) // pitch * added for lane, address in pattern.addresses.items()}
    size = pattern.size if added % banks.alignment(pattern.size) == 0 else math.gcd(added, pattern.size)
    for offset in range(0, pattern.size, size):
        yield _shifted(pattern._replace(size=size, addresses=moved), offset)


@functools.lru_cache(256)
def least_padding(pattern: Pattern, tile: tuple[Pattern, ...], start: int) -> Padding | None:
    """The least that cures `pattern`, among those that leave the fewest conflicts in all accesses of its tile."""
    step = banks.alignment(pattern.size)
    before = sum(each.conflicts() for each in tile)
    widest = max(banks.alignment(each.size) for each in tile)
    # Within a word, the column decides which rows meet in a bank.
    columns = [_shifted(pattern, offset) for offset in range(0, banks.WORD_BYTES, pattern.size)]
    for pitch in _pitches(pattern):
        cures = []
        for added in range(step, pattern.rule.banks * banks.WORD_BYTES, step):
            if any(piece.conflicts() for each in columns for piece in _padded(each, start, pitch, added)):
                continue
            left = sum(piece.conflicts() for each in tile for piece in _padded(each, start, pitch, added))
            splits = added % widest != 0
            if left < before:
                cures.append((left, splits, added))
            if not left and not splits:
                break
        if cures:
            _, splits, added = min(cures)
            return Padding(pitch, added, splits)
    return None
