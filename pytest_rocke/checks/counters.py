"""Hold the counters of a check's launches to the family's budget."""

from collections.abc import Callable, Iterator, Sequence

from pytest_rocke.checks.counted import Counters
from pytest_rocke.checks.lowering import Finding
from rocke.family import COUNTER_BUDGET_NAMES, Case
from rocke.runtime import Profile

_MOST_LINES = 3


def counters_of(profile: Profile) -> Counters:
    total = profile.total
    return Counters(
        profile.kernel,
        profile.target,
        bank_conflicts=total.bank_conflicts,
        cache_lines=total.cache_lines,
        fewest_cache_lines=total.fewest_cache_lines,
        occupancy=profile.occupancy,
        launches=profile.launches,
        lds_cycles=total.lds_cycles,
        resources=profile.resources,
    )


def _measures(counters: Sequence[Counters]) -> dict[str, float]:
    """By the name of the budget that limits each."""
    touched = sum(each.cache_lines for each in counters)
    return {
        "bank_conflicts": sum(each.bank_conflicts for each in counters),
        "min_coalescing": sum(each.fewest_cache_lines for each in counters) / touched if touched else 1,
        "min_occupancy": min(each.occupancy for each in counters),
    }


def assert_within_counter_budget(
    case: Case, counters: Sequence[Counters], compiler: str, with_lines: Callable[[], list[Profile]]
) -> None:
    __tracebackhide__ = True
    measures = _measures(counters)
    limits = {name: limit for name, limit in case.family.budget.items() if name in COUNTER_BUDGET_NAMES}
    broken = [name for name, limit in limits.items() if _breaks(name, measures[name], limit)]
    if not broken:
        return
    excess = "; ".join(_excess(name, measures[name], limits[name]) for name in broken)
    profiles = with_lines()
    details = [line for name in broken for line in _worst(name, profiles)]
    notes = sorted({note for profile in profiles for note in profile.notes()})
    message = "\n".join([f"{case.id} is over its budget: {excess}", *details, *notes, f"compiled by {compiler}"])
    raise Finding(message, f"{case.family.name}: {excess}")


def _breaks(name: str, measure: float, limit: float) -> bool:
    return measure < limit if name.startswith("min_") else measure > limit


def _excess(name: str, measure: float, limit: float) -> str:
    shown = measure if isinstance(measure, int) else int(1000 * measure) / 1000  # never rounded up to the limit
    if name.startswith("min_"):
        return f"{name.removeprefix('min_')} {shown}, where {name} is {limit}"
    return f"{name} {shown}, where the budget is {limit}"


def _worst(name: str, profiles: list[Profile]) -> Iterator[str]:
    for profile in profiles:
        if name == "min_occupancy":
            yield f"{profile.kernel} has {profile.residency}"
        elif name == "bank_conflicts":
            yield from (text for line in profile.most_conflicts()[:_MOST_LINES] for text in line.about_conflicts())
        else:
            for line in profile.least_coalesced()[:_MOST_LINES]:
                yield from line.about_coalescing(profile.target)
