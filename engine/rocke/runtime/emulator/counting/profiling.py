"""Turn the tallies of machine code into a profile."""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple, cast

from rocke.data import banks
from rocke.data.executor.counters import RANK_OF_CONFLICT, Sample, Tally
from rocke.data.executor.machine import MAX_LANES
from rocke.data.targets import TARGETS

from ...measures.occupancy import Residency, residency
from ...measures.padding import Pattern, least_padding
from ...measures.profile import NO_SOURCE, Conflict, Line
from ..listing import Listing
from ..machine_code.start import register_counts
from ..machine_code.syntax import Instruction
from ..program.places import Location
from .origins import MachineOrigins

# The first that matches an instruction's name is its kind. The first five work on lanes.
_KINDS = {
    "matrix": "v_(s?mfma|s?wmma)",
    "vector": "v_",
    "LDS": "ds_",
    "scratch": "scratch_",
    "memory": "(?!s_)",
    "scalar memory": "s_(buffer_)?(load|store|atomic)",
    "barrier": "s_barrier",
    "branch": "s_(c?branch|call|set_?pc|swap_?pc|endpgm)",
    "wait": "s_(wait|nop|delay|sleep)",
    "scalar": "",
}
_SUMMED = [tally for tally in Tally if tally > Tally.CHOSEN]
_MOST_PATTERNS = 32  # of one tile, against which a padding is tried
_LONGEST_TEXT = 200


@functools.cache
def _kind_of(opcode: str) -> str:
    return next(kind for kind, start in _KINDS.items() if re.match(start, opcode))


class Sampled(NamedTuple):
    statement: int
    lost: int
    pattern: Pattern
    reach: range  # of the addresses in all its executions


def residency_of(origins: MachineOrigins, threads: int, dynamic_lds: int) -> Residency:
    """The hardware goes by the kernel's descriptor, which holds the compiler's counts rounded up."""
    entry = origins.code.image.kernels[origins.kernel.symbol]
    target = TARGETS[origins.probes.target]
    descriptor = entry.descriptor
    wave_size = origins.kernel.wave_size
    vgprs = register_counts(descriptor, target._replace(wave_size=wave_size))["v"]
    sgprs = 8 * (((descriptor.rsrc1 >> 6) & 15) + 1)
    cu_mode = target.family == "rdna" and not (descriptor.rsrc1 >> 29) & 1
    return residency(target, threads, vgprs, sgprs, descriptor.lds_bytes + dynamic_lds, wave_size, cu_mode)


class Profiling:
    def __init__(
        self, origins: MachineOrigins, listing: Listing, tallies: list[list[int]], samples: list[list[int]]
    ) -> None:
        self.origins = origins
        self.probes = origins.probes
        self.listing = listing
        self.tallies = tallies
        self.sampled = list(self._sampled(samples))

    def lines(self) -> list[Line]:
        accesses = {self._instruction(index).address for index in self.probes.accesses}
        lines: dict[Location, Line] = {}
        line_at: dict[int, Line] = {}
        for instruction, part in self.origins.instructions:
            tally = self.tallies[part.row]
            if not tally[Tally.WAVES]:
                continue
            # With no source, each access is a line by itself.
            unknown = Location(NO_SOURCE, instruction.address if instruction.address in accesses else 0)
            location = part.frames[0] if part.frames else unknown
            if location not in lines:
                lines[location] = Line(*location, self._text(location, instruction))
            line = line_at[instruction.address] = lines[location]
            kind = _kind_of(instruction.opcode)
            line.instructions[kind] = line.instructions.get(kind, 0) + tally[Tally.WAVES]
            if not instruction.opcode.startswith("s_"):
                line.lanes += tally[Tally.WAVES] * self.origins.kernel.wave_size
                line.active_lanes += tally[Tally.LANES]

        for index in self.probes.accesses:
            tally = self.tallies[self.probes.rows[index]]
            for column in (each for each in _SUMMED if tally[each]):
                line = line_at[self._instruction(index).address]
                name = column.name.lower()
                setattr(line, name, getattr(line, name) + tally[column])
        for each in sorted(self.sampled, key=lambda each: -each.lost):
            line = line_at[self._instruction(each.statement).address]
            if each.lost and not line.conflict:
                line.conflict = self._conflict(each)
        return [lines[location] for location in sorted(lines)]

    def assumptions(self) -> list[str]:
        target = self.probes.target
        found = set()
        for pattern in (each.pattern for each in self.sampled if not each.pattern.rule.is_known):
            accesses = f"{pattern.size}-byte LDS {pattern.direction}s"
            found.add(f"{pattern.rule.basis}, not measured: how {target} serves {accesses}")
        line = banks.cache_line(target)
        if line.basis == "assumed" and any(tally[Tally.CACHE_LINES] for tally in self.tallies):
            found.add(f"assumed, not measured: that a cache line of {target} has {line.size} bytes")
        return sorted(found)

    def _instruction(self, statement: int) -> Instruction:
        return cast(Instruction, self.probes.statements[statement].site)

    def _text(self, location: Location, instruction: Instruction) -> str:
        if location.file == NO_SOURCE:
            return instruction.text if location.line else ""
        return "".join(self.listing.lines(location.file)[location.line - 1 : location.line]).strip()[:_LONGEST_TEXT]

    def _sampled(self, samples: list[list[int]]) -> Iterator[Sampled]:
        for (index, access), sample in zip(self.probes.with_rule.items(), samples, strict=True):
            if sample[Sample.RANK]:
                lanes = (lane for lane in range(MAX_LANES) if (sample[Sample.LANES] >> lane) & 1)
                addresses = {lane: sample[Sample.ADDRESSES + lane] for lane in lanes}
                start = min(~sample[Sample.INVERTED_LEAST] & 0xFFFFFFFF, *addresses.values())
                reach = range(start, max(sample[Sample.GREATEST], *addresses.values()) + access.size)
                conflicts = sample[Sample.RANK] // RANK_OF_CONFLICT
                yield Sampled(index, conflicts, Pattern(self.probes.target, *access, addresses), reach)

    @functools.cached_property
    def _tiles(self) -> dict[int, list[Sampled]]:
        """For each statement, the accesses whose addresses overlap its own, directly or through others."""
        tiles = {}
        tile = list[Sampled]()
        end = 0
        for each in sorted(self.sampled, key=lambda each: each.reach.start):
            if each.reach.start >= end:
                tile = []
            tile.append(each)
            tiles[each.statement] = tile
            end = max(end, each.reach.stop)
        return tiles

    def _conflict(self, sampled: Sampled) -> Conflict:
        target, direction, size, addresses = sampled.pattern
        tile = self._tiles[sampled.statement]
        others = {_shape(each.pattern): each.pattern for each in tile}
        others.pop(_shape(sampled.pattern))
        tried = (sampled.pattern, *others.values())[:_MOST_PATTERNS]
        padding = least_padding(sampled.pattern, tried, tile[0].reach.start)
        opcode = self._instruction(sampled.statement).opcode
        return Conflict(target, opcode, direction, size, dict(addresses), sampled.lost, *padding or ())


def _shape(pattern: Pattern) -> tuple[object, ...]:
    """What the copies of one access in an unrolled loop have in common."""
    least = min(pattern.addresses.values())
    return pattern.direction, pattern.size, *((lane, address - least) for lane, address in pattern.addresses.items())
