"""Fold the results of all lanes and shards into one for each test."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from pytest_rocke.receipts import Receipt, Result
from pytest_rocke.receipts.runs import parents

# The first of these that any lane has stands: a failure outweighs a pass, and a pass makes up for a skip.
OUTCOMES = ("crashed", "failed", "not run", "passed", "xfailed", "skipped")
BAD = OUTCOMES[:3]

POSING = "posing gpu"  # with HSA_OVERRIDE_GFX_VERSION, a GPU is no coverage of the target that it claims to be


@dataclass(slots=True)
class Test:
    result: Result  # the one that stands
    runs: list[tuple[str, Result]] = field(default_factory=list)  # all, each with its lane
    devices: set[str] = field(default_factory=set)  # the kinds that launched for it


def _results(receipt: Receipt) -> Iterator[Result]:
    yield from receipt.collectors
    for test in receipt.tests:
        yield test
        yield from (replace(each, gate=test.gate, family=test.family, target=test.target) for each in test.subtests)


def merged(receipts: Sequence[Receipt]) -> list[Test]:
    tests: dict[str, Test] = {}
    for receipt in receipts:
        claims = (value for name, value in receipt.overrides.items() if name.startswith("HSA_OVERRIDE_GFX_VERSION"))
        renamed = {"gpu": POSING} if any(claims) else {}
        for result in _results(receipt):
            test = tests.get(result.id) or tests.setdefault(result.id, Test(result))
            if OUTCOMES.index(result.outcome) < OUTCOMES.index(test.result.outcome):
                test.result = result
            test.runs.append((receipt.lane, result))
            test.devices.update(renamed.get(kind, kind) for kind in result.executed)
    # A module that skipped on import in one lane is shown by its tests, if another lane could import it.
    imported = parents(test.id for receipt in receipts for test in receipt.tests)
    return [tests[name] for name in sorted(tests) if name not in imported or tests[name].result.outcome != "skipped"]
