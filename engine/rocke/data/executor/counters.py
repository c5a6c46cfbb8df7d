"""What a launch counts, at the statements that its program has probes on. A program with none pays nothing."""

from enum import IntEnum, auto
from typing import NamedTuple


class Measure(IntEnum):
    """Every probe counts waves and lanes. This is what else it counts."""

    NOTHING = 0
    CHOICE = auto()  # the lanes in which the statement's first input is not 0
    ACCESS = auto()


class Probe(NamedTuple):
    statement: int
    measure: Measure
    # For an access:
    cache_line: int = 0
    banks: int = 0  # 0 if there is no rule for it in LDS
    phases: tuple[int, ...] = ()  # a mask of lanes for each
    shares: bool = True


class Tally(IntEnum):
    """The columns of `Outcome.tallies`, which has a row of 64-bit sums for each probe."""

    WAVES = 0
    LANES = auto()
    CHOSEN = auto()
    LDS_BYTES = auto()
    LDS_CYCLES = auto()
    BANK_CONFLICTS = auto()
    LDS_UNMODELLED = auto()  # accesses that have no rule, or are misaligned
    SCRATCH_BYTES = auto()
    GLOBAL_BYTES = auto()
    DISTINCT_BYTES = auto()
    CACHE_LINES = auto()
    FEWEST_CACHE_LINES = auto()


class Sample(IntEnum):
    """The columns of `Outcome.samples`, which has a row of 64-bit numbers for each probe that has banks."""

    RANK = 0  # of the access that is kept: RANK_OF_CONFLICT for each conflict, and 1 for each lane. 0 if none is kept
    GREATEST = auto()  # this and the next are of the addresses in the first and the last lane of every access
    INVERTED_LEAST = auto()
    LANES = auto()  # a mask
    ADDRESSES = auto()  # one for each lane of the widest wave


TALLY_COLUMNS = len(Tally)
RANK_OF_CONFLICT = 128  # more than a wave has lanes, so that those only settle a tie
