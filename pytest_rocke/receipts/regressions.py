"""What kernels cost more in one run than in another. Only what both runs measured is compared."""

from collections.abc import Iterator, Sequence

from pytest_rocke.receipts.runs import Run
from pytest_rocke.results.format import Result

_BETTER_WHEN_HIGHER = ("occupancy", "coalescing")
_CONFLICTS = "bank_conflicts for each launch"
_LOST_SHARE = "share of LDS cycles lost"

Key = tuple[str, str]  # what was measured, and the measure's name


def _of_result(result: Result) -> Iterator[tuple[Key, float]]:
    for verdict in result.verdicts:
        subject = f"{result.case or result.id}, as {verdict.lang} for {verdict.target} at {verdict.flavor}"
        yield from (((subject, name), used) for name, used in verdict.resources.items())
    for counters in result.counters:
        subject = f"{counters.kernel} on {counters.target}, in {result.id}"
        yield from (((subject, name), used) for name, used in counters.resources.items())
        yield (subject, _CONFLICTS), round(counters.bank_conflicts / max(counters.launches, 1), 3)
        yield (subject, _LOST_SHARE), counters.bank_conflicts / max(counters.lds_cycles, 1)
        yield (subject, "occupancy"), counters.occupancy
        if counters.cache_lines:
            yield (subject, "coalescing"), round(counters.fewest_cache_lines / counters.cache_lines, 3)


def _is_worse(name: str, now: float, before: float) -> bool:
    return now < before if name in _BETTER_WHEN_HIGHER else now > before


def _worst(runs: Sequence[Run]) -> dict[Key, float]:
    worst: dict[Key, float] = {}
    for key, value in (each for run in runs for result in run.results() for each in _of_result(result)):
        if key not in worst or _is_worse(key[1], value, worst[key]):
            worst[key] = value
    return worst


def regressions(base: Sequence[Run], head: Sequence[Run]) -> list[str]:
    before, after = _worst(base), _worst(head)
    changes = dict[str, list[str]]()
    worse = [key for key, now in after.items() if _is_worse(key[1], now, before.get(key, now))]
    # Larger launches have more conflicts, and fewer accesses raise the share. So both must have grown.
    losing_more = {subject for subject, name in worse if name == _LOST_SHARE}
    for subject, name in worse:
        if name != _LOST_SHARE and (name != _CONFLICTS or subject in losing_more):
            old, new = before[subject, name], after[subject, name]
            changes.setdefault(subject, []).append(f"{name} {old:.12g} -> {new:.12g}")
    return [f"{subject}: {', '.join(each)}" for subject, each in sorted(changes.items())]
