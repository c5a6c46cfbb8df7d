"""Tile descriptors: a shape, and its layout over threads and registers."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass

from rocke.helpers.tiling.arguments import integer, integers, permutation, refuse
from rocke.helpers.tiling.encoding import Digit, WarpDistributionEncoding, fragment_length, total

PerAxis = Sequence[int] | None
Broadcast = int | Sequence[int]


@dataclass(frozen=True)
class TileDesc:
    """A tile's shape, and which thread and register hold each element. `make_tile_desc` makes one."""

    shape: tuple[int, ...]
    layout: WarpDistributionEncoding

    def __post_init__(self) -> None:
        object.__setattr__(self, "shape", integers("shape", self.shape))
        if self.shape != self.layout.shape:
            raise refuse(f"shape is {self.shape}, but the layout covers {self.layout.shape}")

    @property
    def register_count(self) -> int:
        """How many of the tile's elements each thread holds."""
        return fragment_length(self.layout)

    def swap_dims(self, i: int, j: int) -> "TileDesc":
        """The same registers, with axes `i` and `j` exchanged. No data moves."""
        old = self.layout
        axes = list(range(len(self.shape)))
        if i not in axes or j not in axes:
            raise refuse(f"swap_dims got the axes {i} and {j}, but the tile has {axes}")
        axes[i] = j
        axes[j] = i
        renamed = (0, *(axis + 1 for axis in axes))
        layout = dataclasses.replace(
            old,
            hierarchical_lengths=tuple(old.hierarchical_lengths[axis] for axis in axes),
            lane_to_rh_major=tuple(tuple(renamed[major] for major in majors) for majors in old.lane_to_rh_major),
            register_to_rh_major=tuple(renamed[major] for major in old.register_to_rh_major),
        )
        return TileDesc(layout.shape, layout)

    def reorder_registers(self, order: Sequence[int]) -> "TileDesc":
        """The layout whose register digit `k` is this one's digit `order[k]`."""
        old = self.layout
        order = permutation("order", order, range(len(old.register_digits)), "the register digits longer than 1")
        layout = dataclasses.replace(
            old,
            register_to_rh_major=tuple(old.register_to_rh_major[digit] for digit in order),
            register_to_rh_minor=tuple(old.register_to_rh_minor[digit] for digit in order),
        )
        return TileDesc(self.shape, layout)


def make_tile_desc(
    *,
    shape: Sequence[int],
    thread_tile: PerAxis = None,
    thread_dist: PerAxis = None,
    thread_order: PerAxis = None,
    thread_broadcast: Broadcast = 1,
    block_repeat: PerAxis = None,
    wave_dist: PerAxis = None,
    wave_order: PerAxis = None,
    wave_broadcast: Broadcast = 1,
    wave_size: int,
) -> TileDesc:
    """On each axis, coordinate = ((repeat * wave_dist + wave) * thread_dist + lane) * thread_tile + element.

    An order lists the axes that lanes (waves) are spread over, slowest first. A broadcast makes copies: `count` as the
    slowest digit, or `[size, count]` as the digit with place value `size`.
    """
    shape = integers("shape", shape)
    if not shape:
        raise refuse("shape is empty, but a tile needs at least one axis")
    factors = {"thread_tile": thread_tile, "thread_dist": thread_dist, "wave_dist": wave_dist}
    places = [1] * len(shape)
    levels = []
    for name, given in (factors | {"block_repeat": block_repeat}).items():
        sizes = (1,) * len(shape) if given is None else integers(name, given)
        if len(sizes) != len(shape):
            raise refuse(f"{name} is {list(sizes)}, but must have one entry for each axis of {list(shape)}")
        levels.append([Digit(axis, size, places[axis]) for axis, size in enumerate(sizes)])
        places = [place * size for place, size in zip(places, sizes, strict=True)]
    for axis, length in enumerate(shape):
        if places[axis] != length:
            product = " * ".join(str(level[axis].size) for level in levels)
            raise refuse(
                f"on axis {axis}, thread_tile * thread_dist * wave_dist * block_repeat is {product} = {places[axis]}, "
                f"but shape has {length}"
            )
    elements, lanes, waves, repeats = levels
    lanes = _spread("thread", lanes, thread_order, thread_broadcast)
    waves = _spread("wave", waves, wave_order, wave_broadcast)
    if total(lanes) != integer("wave_size", wave_size):
        raise refuse(f"thread_dist and thread_broadcast take {total(lanes)} lanes, but wave_size is {wave_size}")
    return TileDesc(shape, WarpDistributionEncoding.from_digits(len(shape), lanes, repeats + elements, waves))


def _spread(unit: str, by_axis: list[Digit], order: PerAxis, broadcast: Broadcast) -> list[Digit]:
    """The digits of the lane or of the wave, slowest first."""
    axes = [axis for axis, digit in enumerate(by_axis) if digit.size > 1]
    if order is not None:
        axes = list(permutation(f"{unit}_order", order, axes, f"the axes whose {unit}_dist exceeds 1"))
    digits = [by_axis[axis] for axis in axes]
    name = f"{unit}_broadcast"
    pair = integers(name, broadcast) if isinstance(broadcast, Sequence) else (total(digits), integer(name, broadcast))
    places = [math.prod(digit.size for digit in digits[index:]) for index in range(len(digits) + 1)]
    if len(pair) != 2 or pair[0] not in places:
        raise refuse(f"{name} is {list(pair)}, but must be a count, or [size, count] with a size in {places}")
    digits.insert(places.index(pair[0]), Digit(None, pair[1]))
    return digits
