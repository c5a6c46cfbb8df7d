"""Find the swizzle or the padding with which a tile has no bank conflict, by the rules of `data.banks`."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from rocke.core.ir import Type, type_bits
from rocke.core.refusal import choose
from rocke.core.storage import storage_group
from rocke.data import banks
from rocke.data.targets import TARGETS
from rocke.helpers.elements import VECTOR_BYTES
from rocke.helpers.tiling.encoding import offsets
from rocke.helpers.tiling.row_swizzle import RowSwizzle, lowest_bit
from rocke.helpers.tiling.tiles import TileDesc

_LANES = 64
_WIDEST_BANKS = 256  # bytes; to flip a higher bit changes no bank
_MOST_PADDING = 32  # bytes
_MOST_TRIES = 1000  # masks, before a search gives up


class LdsUse(NamedTuple):
    """One access of the first wave, which stands for all of its kind."""

    direction: banks.Direction
    run: int  # the elements of a row that each lane moves at once
    places: tuple[tuple[int, ...], ...]  # each lane's row and first column


def by_lanes(direction: banks.Direction, place_of: Callable[[int], tuple[int, ...]], run: int = 1) -> LdsUse:
    """An access to LDS in which each lane moves `run` elements, from the row and column that `place_of(lane)` gives."""
    return LdsUse(direction, run, tuple(map(place_of, range(_LANES))))


def _of_tile(direction: banks.Direction, tile: TileDesc) -> LdsUse:
    along = [digit.size for digit in tile.layout.register_digits[-1:] if (digit.axis, digit.place) == (1, 1)]
    digits = tile.layout.thread_digits
    return by_lanes(direction, lambda lane: offsets(digits, lane, 2), math.prod(along))


@functools.lru_cache(256)
def reading(tile: TileDesc) -> LdsUse:
    """What `load_fragment` does with a tile of two axes."""
    return _of_tile("read", tile)


@functools.lru_cache(256)
def writing(tile: TileDesc) -> LdsUse:
    """What `store_fragment` does with a tile of two axes."""
    return _of_tile("write", tile)


class _Phase(NamedTuple):
    """The lanes that are served first."""

    places: list[tuple[int, int]]  # each one's row, and its index in the tile
    slot_bits: int  # what one of them takes of the banks
    slots: int


class _Search:
    """For masks that keep runs of `granule` elements whole. It settles one bit of the row after another."""

    def __init__(self, arch: str, dtype: Type, shape: tuple[int, int], uses: Sequence[LdsUse], granule: int) -> None:
        self.bits = type_bits(dtype)
        (self.rows, self.pitch) = shape
        self.granule = granule
        self.phases = [self._first_phase(arch, use) for use in uses]
        self.row_bits = max((row for phase in self.phases for row, _ in phase.places), default=0).bit_length()
        self.tries = 0

    def _first_phase(self, arch: str, use: LdsUse) -> _Phase:
        # The three words of 6-bit data move one by one.
        size = lowest_bit(max(math.gcd(use.run, self.granule, self.pitch) * self.bits // 8, 1))
        rule = banks.rule_for(arch, use.direction, size)
        slot = max(size, banks.WORD_BYTES)
        places = {use.places[lane] for lane in rule.groups[0] if lane < TARGETS[arch].wave_size}
        indexed = [(row, row * self.pitch + column) for row, column in places]
        return _Phase(indexed, 8 * slot, rule.banks * banks.WORD_BYTES // slot)

    def is_free(self, flips: list[int]) -> bool:
        """Among the rows whose flips are settled."""
        for places, slot_bits, slots in self.phases:
            used = {(index ^ flips[row]) * self.bits // slot_bits for row, index in places if row < len(flips)}
            if len({each % slots for each in used}) < len(used):
                return False
        return True

    def _candidates(self, masks: tuple[int, ...]) -> list[int]:
        """The cheapest to compute come first: none, and then one that goes on from the mask before."""
        bit = len(masks)
        limit = min(lowest_bit(self.pitch << bit), 8 * _WIDEST_BANKS // lowest_bit(self.bits))
        fitting = range(0, limit, self.granule) if self.rows % (1 << bit) == 0 else [0]
        onward = 2 * masks[-1] if masks else 0
        return sorted(fitting, key=lambda mask: (mask.bit_count(), mask != onward, mask))

    def solutions(self, masks: tuple[int, ...], flips: list[int]) -> Iterator[tuple[int, ...]]:
        if len(masks) == self.row_bits:
            yield masks
            return
        is_used = any((row >> len(masks)) & 1 for phase in self.phases for row, _ in phase.places)
        for mask in self._candidates(masks) if is_used else [0]:
            self.tries += 1
            if self.tries > _MOST_TRIES:
                return
            further = [*flips, *(each ^ mask for each in flips)]
            if self.is_free(further):
                yield from self.solutions((*masks, mask), further)


def _longest_run(dtype: Type) -> int:
    return 1 << ((8 * VECTOR_BYTES // type_bits(dtype)).bit_length() - 1)


def conflict_free_padding(
    arch: str, dtype: Type, shape: tuple[int, int], uses: Sequence[LdsUse], run: int
) -> int | None:
    """The fewest elements to add to each row, such that runs of `run` stay aligned. None if 32 bytes are not enough."""
    (rows, columns) = shape
    step = min(run, _longest_run(dtype))
    for padding in range(0, 8 * _MOST_PADDING // type_bits(dtype) + 1, step):
        search = _Search(choose("target", arch, TARGETS), dtype, (rows, columns + padding), uses, _longest_run(dtype))
        if search.is_free([0] * (1 << search.row_bits)):
            return padding
    return None


def conflict_free_swizzle(arch: str, dtype: Type, shape: tuple[int, int], uses: Sequence[LdsUse]) -> RowSwizzle:
    """For dense rows. It keeps the widest accesses that it can. If no swizzle suits all uses, the last ones lose."""
    return _swizzle(choose("target", arch, TARGETS), dtype, tuple(shape), tuple(uses))


@functools.lru_cache(1024)
def _swizzle(arch: str, dtype: Type, shape: tuple[int, int], uses: tuple[LdsUse, ...]) -> RowSwizzle:
    bits = type_bits(dtype)
    widest = _longest_run(dtype)
    narrowest = max(8 * banks.WORD_BYTES // bits, storage_group(dtype.name)[0], 1)
    granules = [granule for granule in (widest, widest // 2, widest // 4) if granule >= narrowest]
    for count, granule in itertools.product(range(len(uses), 0, -1), granules):
        for masks in _Search(arch, dtype, shape, uses[:count], granule).solutions((), [0]):
            return RowSwizzle(masks)
    return RowSwizzle(())
