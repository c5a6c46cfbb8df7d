"""How many cache lines each of a layout's accesses to global memory touches. The tile starts on a line."""

import collections
import itertools
import math
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rocke.core.refusal import choose
from rocke.data.banks import cache_line
from rocke.data.targets import TARGETS
from rocke.helpers.spec import ceil_div
from rocke.helpers.tiling.arguments import integer, integers, refuse
from rocke.helpers.tiling.encoding import Layout, WarpDistributionEncoding, forward_map
from rocke.helpers.tiling.tiles import TileDesc

AddressFunction = Callable[..., int]  # an element's index in memory, from its coordinates
Slot = tuple[int, int]  # a lane and a register


def addr_fn_from_strides(strides: Sequence[int]) -> AddressFunction:
    """The function takes the coordinates one by one, or as a tuple."""
    steps = integers("strides", strides, None)

    def address(*coordinates: Any) -> int:
        coordinates = tuple(coordinates[0]) if isinstance(coordinates[0], Sequence) else coordinates
        return sum(itertools.starmap(operator.mul, zip(coordinates, steps, strict=True)))

    return address


def _runs(registers: Mapping[int, list[int]], longest: int) -> list[list[int]]:
    """The registers in each run, given those at each address, by rising address."""
    runs = []
    covered = set[int]()
    for start in sorted(registers):
        if start not in covered:
            length = longest
            while start % length or any(address not in registers for address in range(start, start + length)):
                length //= 2
            covered.update(range(start, start + length))
            runs.append([register for address in range(start, start + length) for register in registers[address]])
    return runs


def vector_transactions(
    mp: Layout, addr_fn: AddressFunction, dtype_bits: int, order_by: str = "reg", max_bits: int = 128
) -> tuple[dict[Slot, int], int]:
    """Cover each lane's elements with the widest aligned runs. Returns each slot's run, and the most runs in a lane.

    Runs are numbered by their lowest register, or with `order_by="addr"` by their address.
    """
    choose("order_by", order_by, ("reg", "addr"))
    longest = 1 << (max(max_bits // integer("dtype_bits", dtype_bits), 1).bit_length() - 1)
    lanes: dict[int, dict[int, list[int]]] = collections.defaultdict(dict)
    for (lane, register), coordinates in forward_map(mp).items():
        lanes[lane].setdefault(addr_fn(*coordinates), []).append(register)
    numbers: dict[Slot, int] = {}
    for lane, registers in lanes.items():
        runs = _runs(registers, longest)
        for number, run in enumerate(sorted(runs, key=min) if order_by == "reg" else runs):
            numbers |= {(lane, register): number for register in run}
    return numbers, max(numbers.values(), default=-1) + 1


@dataclass(frozen=True)
class Instruction:
    """One access of one wave."""

    lane_bytes: Mapping[int, range]  # by the lane's number in the workgroup
    lines: int
    fewest_lines: int  # that so many distinct bytes could take


@dataclass(frozen=True)
class CoalescingReport:
    direction: str
    line_bytes: int
    per_instruction: tuple[Instruction, ...]

    @property
    def worst_lines(self) -> int:
        return max(each.lines for each in self.per_instruction)

    @property
    def best_lines(self) -> int:
        return min(each.lines for each in self.per_instruction)

    @property
    def footprint_ratio(self) -> float:
        """The lines touched over the fewest possible, which is at least 1."""
        return sum(each.lines for each in self.per_instruction) / sum(
            each.fewest_lines for each in self.per_instruction
        )

    @property
    def fully_coalesced(self) -> bool:
        return self.footprint_ratio == 1


def analyze_coalescing(
    distribution: Layout | TileDesc,
    dims: Sequence[str],
    strides: Sequence[int] | Mapping[str, int],
    dtype_bits: int,
    *,
    direction: str = "store",
    line_bytes: int | None = None,
    arch: str | None = None,
) -> CoalescingReport:
    """`dims` names the tile's axes. It assumes the widest accesses that the layout allows, up to 16 bytes a lane.

    Give `line_bytes`, or the `arch` whose cache line it is.
    """
    if (line_bytes is None) == (arch is None):
        raise refuse("give either line_bytes or arch", TypeError)
    line_bytes = cache_line(choose("target", arch, TARGETS)).size if line_bytes is None else line_bytes
    layout = distribution.layout if isinstance(distribution, TileDesc) else distribution
    held = forward_map(layout)
    steps = [strides[name] for name in dims] if isinstance(strides, Mapping) else strides
    if not len(dims) == len(steps) == len(next(iter(held.values()))):
        raise refuse(f"dims is {tuple(dims)} and strides {tuple(steps)}, but each must have an entry for each axis")
    wave_size = len(held)  # a map says nothing of waves, so it counts as one
    if isinstance(layout, WarpDistributionEncoding):
        wave_size = math.prod(map(layout.bucket_length, layout.lane_to_rh_major[-1], layout.lane_to_rh_minor[-1]))
    address = addr_fn_from_strides(steps)
    line_bytes = integer("line_bytes", line_bytes)
    accesses: dict[tuple[int, int], dict[int, list[int]]] = collections.defaultdict(dict)
    for (lane, register), number in vector_transactions(held, address, dtype_bits)[0].items():
        accesses[lane // wave_size, number].setdefault(lane, []).append(address(*held[lane, register]))

    def instruction(lanes: Mapping[int, list[int]]) -> Instruction:
        spans = {
            lane: range(min(run) * dtype_bits // 8, ceil_div((max(run) + 1) * dtype_bits, 8))
            for lane, run in lanes.items()
        }
        touched = set(itertools.chain(*spans.values()))
        return Instruction(spans, len({byte // line_bytes for byte in touched}), ceil_div(len(touched), line_bytes))

    instructions = tuple(instruction(accesses[key]) for key in sorted(accesses))
    return CoalescingReport(choose("direction", direction, ("load", "store")), line_bytes, instructions)
