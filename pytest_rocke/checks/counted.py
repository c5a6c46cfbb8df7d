"""What a receipt keeps of a profile. To read one needs no emulator, so this imports none."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class Counters:
    """Of a test's launches of one kernel."""

    kernel: str
    target: str
    bank_conflicts: int = 0
    cache_lines: int = 0
    fewest_cache_lines: int = 0
    occupancy: int = 0
    launches: int = 1
    lds_cycles: int = 0
    resources: dict[str, int] = field(default_factory=dict)  # under the names of a budget
