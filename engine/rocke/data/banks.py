"""How each target serves an access to LDS, and how long a line of its first vector cache is.

A bank is one word wide. An instruction is served in phases, each for a fixed group of lanes. A phase takes a cycle for
each distinct word in its fullest bank, and all but the first of those cycles are lost to conflicts. We measured none of
this ourselves: docs/counters.md names who did.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from .targets import TARGETS

WORD_BYTES = 4
SIZES = (1, 2, 4, 8, 12, 16)  # of one lane's access, in bytes

Direction = Literal["read", "write", "atomic"]
Basis = Literal["measured", "stated", "assumed", "guessed"]
Groups = tuple[tuple[int, ...], ...]


class Rule(NamedTuple):
    banks: int
    groups: Groups  # the lanes of each phase, in a wave of 64
    basis: Basis
    shares: bool = True  # lanes that touch one word are served together

    @property
    def is_known(self) -> bool:
        return self.basis in ("measured", "stated")


class CacheLine(NamedTuple):
    size: int
    basis: Basis


def _in_a_row(lanes: int) -> Groups:
    return tuple(tuple(range(first, first + lanes)) for first in range(0, 64, lanes))


def _of_quads(*groups: tuple[int, ...]) -> Groups:
    """Each is given by the first lanes of its runs of four, within half a wave."""
    return tuple(
        tuple(half + first + lane for first in group for lane in range(4)) for half in (0, 32) for group in groups
    )


_PAIRED = _of_quads((0, 20), (4, 16), (8, 28), (12, 24))
_WOVEN = _of_quads((0, 12, 20, 24), (4, 8, 16, 28))

_Rules = dict[tuple[Direction, int], Rule]  # by the bytes in each lane

_NARROW_WRITES: _Rules = {
    ("write", 4): Rule(32, _in_a_row(32), "assumed"),
    ("write", 8): Rule(32, _in_a_row(16), "assumed"),
    ("write", 16): Rule(32, _in_a_row(8), "assumed"),
}
_NARROW_READS: _Rules = {
    ("read", 4): Rule(32, _in_a_row(32), "measured"),
    ("read", 8): Rule(32, _in_a_row(16), "measured"),
    ("read", 16): Rule(32, _PAIRED, "measured"),
}
_RULES: dict[str, _Rules] = {
    "gfx942": {
        **_NARROW_READS,
        **_NARROW_WRITES,
        ("write", 4): Rule(32, _in_a_row(32), "stated"),
        ("write", 16): Rule(32, _in_a_row(8), "stated"),
    },
    "gfx950": {
        ("read", 4): Rule(64, _in_a_row(64), "measured"),
        ("read", 8): Rule(64, _in_a_row(32), "measured"),
        ("read", 12): Rule(32, _PAIRED, "measured"),
        ("read", 16): Rule(64, _WOVEN, "measured"),
        **_NARROW_WRITES,
        ("write", 8): Rule(32, _in_a_row(16), "measured"),
    },
    "gfx1100": {**_NARROW_READS, **_NARROW_WRITES},
    "gfx1201": {**_NARROW_READS, ("read", 16): Rule(32, _in_a_row(8), "measured"), **_NARROW_WRITES},
    "gfx1250": {
        (direction, size): Rule(64, _in_a_row(lanes), "guessed")
        for direction in ("read", "write")
        for size, lanes in {4: 32, 8: 32, 16: 16}.items()
    },
}
# The target whose rules stand for those of each ISA, and its cache line.
_ISAS = {
    "cdna1": ("gfx942", CacheLine(64, "assumed")),
    "cdna2": ("gfx942", CacheLine(64, "stated")),
    "cdna3": ("gfx942", CacheLine(128, "stated")),
    "cdna4": ("gfx950", CacheLine(128, "stated")),
    "rdna3": ("gfx1100", CacheLine(128, "assumed")),
    "rdna4": ("gfx1201", CacheLine(128, "assumed")),
    "gfx1250": ("gfx1250", CacheLine(128, "assumed")),
}


def cache_line(arch: str) -> CacheLine:
    return _ISAS[TARGETS[arch].isa][1]


def alignment(size: int) -> int:
    """The rules hold for accesses that are aligned to this."""
    return 1 << (size - 1).bit_length()


def rule_for(arch: str, direction: Direction, size: int) -> Rule:
    """What has no entry of its own is assumed to go as the nearest."""
    model = _ISAS[TARGETS[arch].isa][0]
    rules = _RULES[model]
    if model == arch and (direction, size) in rules:
        return rules[direction, size]
    listed: Direction = "write" if direction == "atomic" else direction
    rule = rules.get((listed, size)) or rules[listed, max(alignment(size), WORD_BYTES)]
    return rule._replace(basis="assumed" if rule.is_known else rule.basis, shares=direction != "atomic")


class Phase(NamedTuple):
    lanes: tuple[int, ...]  # the active ones
    banks: dict[int, list[int]]  # in each bank that is used, a lane for each cycle that it takes

    @property
    def cycles(self) -> int:
        return max(map(len, self.banks.values()))


def phases(rule: Rule, size: int, addresses: Mapping[int, int]) -> Iterator[Phase]:
    """Of one instruction, given the address of each active lane."""
    for group in rule.groups:
        lanes = tuple(lane for lane in group if lane in addresses)
        banks = defaultdict(list)
        served = set()
        for lane in lanes:
            for word in range(addresses[lane] // WORD_BYTES, -(-(addresses[lane] + size) // WORD_BYTES)):
                if word not in served or not rule.shares:
                    served.add(word)
                    banks[word % rule.banks].append(lane)
        if lanes:
            yield Phase(lanes, dict(banks))


def conflicts(rule: Rule, size: int, addresses: Mapping[int, int]) -> int:
    """The cycles that one instruction loses."""
    return sum(phase.cycles - 1 for phase in phases(rule, size, addresses))
