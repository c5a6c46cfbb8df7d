"""Put the shards of each lane together, and find what keeps them from being one whole, green run."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pytest

from pytest_rocke.lanes import ALL_SKIPPED
from pytest_rocke.results.format import Receipt, Result, Unfinished, files, read_receipt
from pytest_rocke.results.shard import Shard, spell


class Problem(NamedTuple):
    title: str
    names: Sequence[str] = ()


def listed(title: str, names: Iterable[str]) -> list[Problem]:
    """A problem only if there is something to name."""
    found = sorted(set(names))
    return [Problem(f"{title} ({len(found)})", found)] if found else []


@dataclass
class Run:
    lane: str
    receipts: list[Receipt]

    def __str__(self) -> str:
        return f"the lane {self.lane}" if self.lane else "the plain pytest run"

    def tests(self) -> Iterator[Result]:
        return (test for receipt in self.receipts for test in receipt.tests)

    def results(self) -> Iterator[Result]:
        """Of tests, of their subtests, and of modules that skipped or failed on import."""
        yield from {module.id: module for receipt in self.receipts for module in receipt.collectors}.values()
        for test in self.tests():
            yield from (test, *test.subtests)

    def selected(self) -> set[str]:
        return {name for receipt in self.receipts for name in _selection(receipt)}

    def problems(self) -> list[Problem]:
        failed = [result.id for result in self.results() if result.outcome == "failed"]
        crashed = [test.id for test in self.tests() if test.outcome == "crashed"]
        found = [*self.interruptions(), *self._of_shards(), *listed("crashed", crashed), *listed("failed", failed)]
        if not found:
            codes = sorted({receipt.exit_code for receipt in self.receipts} - {pytest.ExitCode.OK, ALL_SKIPPED})
            empty = pytest.ExitCode.NO_TESTS_COLLECTED
            found = [Problem("selects no test" if code == empty else f"exited with {code}") for code in codes]
        return [Problem(f"{self}: {title}", names) for title, names in found]

    def doubts(self) -> list[Problem]:
        """Why a run that is whole and green still vouches for less than it seems to."""
        reasons = {
            "ran with --bless, so it recorded its goldens and compared none": any(
                receipt.goldens.blessed for receipt in self.receipts
            ),
            "ran under python -O, which drops assert statements": any(
                receipt.without_asserts for receipt in self.receipts
            ),
        }
        return [Problem(f"{self}: {reason}") for reason, holds in reasons.items() if holds]

    def interruptions(self) -> Iterator[Problem]:
        for receipt in self.receipts:
            if receipt.stopped:
                yield Problem(f"{_shard(receipt)} stopped early: {receipt.stopped}")
            yield from (Problem(f"in {_shard(receipt)} {crash}") for crash in receipt.crashes)

    def _of_shards(self) -> Iterator[Problem]:
        if causes := {cause for receipt in self.receipts for cause in receipt.lane_narrowed_by}:
            yield Problem(f"narrowed by {', '.join(sorted(causes))} on the command line, so it did not run whole")
        collected = [receipt for receipt in self.receipts if receipt.suite]
        if len({receipt.suite for receipt in collected}) > 1:
            odd = self.selected() - set.intersection(*map(_selection, collected))
            names = [f"not in every shard's selection: {name}" for name in sorted(odd)]
            names += (f"differs between shards: {name}" for name in changed_sources(collected))
            yield Problem("the shards are of different suites", names)
        absent = list(self._absent_shards())
        yield from absent
        twice = Counter(map(_shard, self.receipts))
        for shard, count in twice.items():
            if count > 1:
                yield Problem(f"{shard} is given {count} times", ["if it was run again, give only the last receipt"])
        ran = Counter(test.id for test in self.tests() if test.outcome != "not run")
        expected = {test.id for test in self.tests()} if absent else self.selected()
        yield from listed("lost, selected but never run", expected - ran.keys())
        yield from listed("doubled, run more than once", (name for name, count in ran.items() if count > 1))

    def _absent_shards(self) -> Iterator[Problem]:
        yield from _gaps("shard", "", {receipt.shard for receipt in self.receipts})
        for shard in sorted({receipt.shard for receipt in self.receipts}):
            parts = {receipt.part for receipt in self.receipts if receipt.shard == shard}
            yield from _gaps("part", f" of shard {Shard(*shard)}", parts)


def _gaps(what: str, whose: str, present: set[tuple[int, int]]) -> Iterator[Problem]:
    totals = sorted({total for _, total in present})
    if len(totals) > 1:
        yield Problem(f"the {what}s{whose} are of different splits, into {' and '.join(map(str, totals))}")
    else:
        every = (Shard(number, totals[0]) for number in range(1, totals[0] + 1))
        if absent := [f"{what} {shard}{whose}" for shard in every if shard not in present]:
            yield Problem(f"missing {what}s ({len(absent)})", absent)


def _shard(receipt: Receipt) -> str:
    return spell(Shard(*receipt.shard), Shard(*receipt.part))


def _selection(receipt: Receipt) -> set[str]:
    return {*receipt.elsewhere, *(test.id for test in receipt.tests)}


def parents(names: Iterable[str]) -> set[str]:
    """The classes, modules and folders around tests."""
    found = set()
    for parent in {name.partition("[")[0] for name in names}:
        while parent := parent.rpartition("::" if "::" in parent else "/")[0]:
            found.add(parent)
    return found


def changed_sources(receipts: Iterable[Receipt]) -> list[str]:
    """The test files of which the receipts saw more than one content."""
    versions = Counter(name for name, _ in {pair for receipt in receipts for pair in receipt.sources.items()})
    return sorted(name for name, count in versions.items() if count > 1)


def other_changes(receipts: Iterable[Receipt], now: Mapping[str, str]) -> list[str]:
    """The files that were not committed when a run began, and are no longer as they were then."""
    return [name for receipt in receipts for name, digest in receipt.uncommitted.items() if now.get(name) != digest]


def mixed_revisions(runs: Sequence[Run]) -> Iterator[Problem]:
    """A revision that is not known, as in an installation, differs from none."""
    for what, field in (("revisions", "revision"), ("versions of pytest-rocke", "version")):
        seen = [(getattr(each, field), f"{run}, {_shard(each)}") for run in runs for each in run.receipts]
        if len({value for value, _ in seen if value}) > 1:
            yield Problem(f"the receipts are of different {what}", [f"{value}: {who}" for value, who in seen if value])


def read_runs(paths: Iterable[Path]) -> tuple[list[Run], list[Problem]]:
    """A run for each lane, and a problem for each receipt that is unfinished. Raises ReceiptError for the rest."""
    runs: dict[str, Run] = {}
    unfinished = []
    for path in files(paths):
        try:
            receipt = read_receipt(path)
        except Unfinished as error:
            unfinished.append(Problem(str(error)))
        else:
            runs.setdefault(receipt.lane, Run(receipt.lane, [])).receipts.append(receipt)
    return [runs[lane] for lane in sorted(runs)], unfinished
