"""What each section of the page shows, as plain values. page.html has the words and the layout."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from pytest_rocke.receipts import Receipt
from pytest_rocke.report.tests import BAD, OUTCOMES, Test
from rocke.data.targets import TARGETS


class Gate(NamedTuple):
    letter: str  # over its column
    meaning: str = ""


# In the order in which a kernel meets them. Any others follow.
GATES = {
    "identity": Gate("I", "the engines agree"),
    "round_trip": Gate("R", "serialized IR loses nothing"),
    "golden": Gate("G", "the text is as reviewed"),
    "compile": Gate("C", "it compiles and links"),
    "budget": Gate("B", "registers and memory fit"),
    "barriers": Gate("S", "LDS stores finish before each barrier (sync)"),
    "numerics": Gate("N", "right numbers, no fault"),
    "machine_code": Gate("M", "right numbers and no fault as machine code"),
}

Key = TypeVar("Key", bound=Hashable)


def _grouped(tests: Iterable[Test], key: Callable[[Test], Key]) -> dict[Key, list[Test]]:
    groups = defaultdict(list)
    for test in tests:
        groups[key(test)].append(test)
    return dict(groups)


def _in_order(names: Iterable[str], known: Iterable[str]) -> list[str]:
    present = set(names)
    return [name for name in known if name in present] + sorted(present.difference(known))


def _gate(test: Test) -> str:
    return test.result.gate.removeprefix("test_") or "other"


@dataclass(slots=True)
class Tally:
    outcomes: Counter[str]
    on_hardware: bool

    @property
    def bad(self) -> int:
        return sum(self.outcomes[outcome] for outcome in BAD)

    @property
    def state(self) -> str:
        """The name of its colour."""
        if self.bad:
            return "failed"
        if not self.outcomes["passed"]:
            return "skipped"
        return "hardware" if self.on_hardware else "passed" if len(self.outcomes) == 1 else "partly"

    def __str__(self) -> str:
        return ", ".join(f"{self.outcomes[outcome]:,} {outcome}" for outcome in OUTCOMES if outcome in self.outcomes)


def tally(tests: Sequence[Test]) -> Tally:
    return Tally(Counter(test.result.outcome for test in tests), any("gpu" in test.devices for test in tests))


def checked(tests: Sequence[Test]) -> dict[str, int]:
    """Each counts once, however many lanes and tests repeat it."""
    results = [result for test in tests for _, result in test.runs]
    linked = {
        (result.case or result.id, verdict.target, verdict.flavor, verdict.lang)
        for result in results
        for verdict in result.verdicts
        if verdict.status == "accepted"
    }
    matched = {(*use.name, use.part, use.flavor) for each in results for use in each.goldens if use.state == "matched"}
    return {
        "identical in both engines": sum(_gate(t) == "identity" and t.result.outcome == "passed" for t in tests),
        "goldens matched": len(matched),
        "compiled and linked": len(linked),
        "run on the emulator": sum("emulator" in test.devices for test in tests),
        "run on hardware": sum("gpu" in test.devices for test in tests),
    }


def matrix(tests: Sequence[Test]) -> dict[str, Any]:
    of_cases = (test for test in tests if test.result.family)
    groups = _grouped(of_cases, lambda test: (test.result.family, test.result.target, _gate(test)))
    cells = {key: tally(group) for key, group in groups.items()}
    failing = [key for key, cell in cells.items() if cell.bad]
    return {
        "failing_families": {family for family, _, _ in failing},
        "failing_targets": _in_order((target for _, target, _ in failing), TARGETS),
        "families": sorted({family for family, _, _ in groups}),
        "targets": _in_order((target for _, target, _ in groups), TARGETS),
        "gates": {gate: GATES.get(gate, Gate(gate[0])) for gate in _in_order((gate for _, _, gate in groups), GATES)},
        "cells": cells,
    }


def modules(tests: Sequence[Test]) -> dict[str, Tally]:
    """The tests that the matrix has no place for."""
    groups = _grouped((test for test in tests if not test.result.family), lambda t: t.result.id.partition("::")[0])
    return {module: tally(group) for module, group in groups.items()}


@dataclass(slots=True)
class Failure:
    """One cause."""

    headline: str
    tests: list[Test]

    @property
    def families(self) -> list[str]:
        return sorted({test.result.family for test in self.tests} - {""})

    @property
    def targets(self) -> list[str]:
        return _in_order({test.result.target for test in self.tests} - {""}, TARGETS)


def failures(tests: Sequence[Test]) -> list[Failure]:
    """Wrong numbers and faults first, golden diffs last, and otherwise the most widespread first."""

    def headline(test: Test) -> str:
        return test.result.message.partition("\n")[0].removeprefix("Failed: ") or test.result.outcome

    def cause(test: Test) -> tuple[str, ...]:
        """Words with a digit are cases, targets, flavors and offsets, in which one cause varies."""
        return tuple(word for word in headline(test).split() if not any(map(str.isdigit, word)))

    def rank(group: list[Test]) -> tuple[bool, bool, int]:
        return not group[0].devices, bool(group[0].result.goldens), -len(group)

    groups = _grouped((test for test in tests if test.result.outcome in BAD), cause)
    return [Failure(headline(group[0]), group) for group in sorted(groups.values(), key=rank)]


def skips(tests: Sequence[Test]) -> list[dict[str, Any]]:
    rows: dict[str, dict[str, Any]] = {}
    for test in tests:
        for name, result in {r.missing or "unclassified": r for _, r in test.runs if r.outcome == "skipped"}.items():
            reason = result.message.removesuffix(f" [needs {name}]")
            row = rows.setdefault(name, {"name": name, "reason": reason, "everywhere": 0, "made_up": 0})
            row["everywhere" if test.result.outcome == "skipped" else "made_up"] += 1
    return sorted(rows.values(), key=lambda row: (-row["everywhere"], row["name"]))


def left_out(receipts: Sequence[Receipt]) -> list[tuple[str, int]]:
    """Every shard counts those of its whole lane, and lanes overlap, so this is the most in any one run."""
    most: Counter[str] = Counter()
    for receipt in receipts:
        most |= Counter(receipt.left_out)
    return most.most_common()


def executions(tests: Sequence[Test]) -> dict[str, Counter[str]]:
    groups = _grouped((test for test in tests if test.devices), lambda test: test.result.target)
    return {
        target: Counter(kind for test in groups[target] for kind in test.devices)
        for target in _in_order(groups, TARGETS)
    }


def changes(receipts: Sequence[Receipt]) -> list[tuple[tuple[str, ...], bool, list[str]]]:
    """The lines of each, whether it was blessed, and its goldens. Shards show one change in different goldens."""
    groups = defaultdict(set)
    for receipt in receipts:
        for change in receipt.goldens.changes:
            groups[tuple(change.lines), receipt.goldens.blessed].update(change.goldens)
    found = [(lines, blessed, sorted(goldens)) for (lines, blessed), goldens in groups.items()]
    return sorted(found, key=lambda change: -len(change[2]))


def resources(tests: Sequence[Test]) -> dict[str, dict[tuple[str, str], tuple[int, str]]]:
    """For each resource, family and target: the most that any case uses, and which that is."""
    most: dict[str, dict[tuple[str, str], tuple[int, str]]] = defaultdict(dict)
    for result in (result for test in tests for _, result in test.runs if result.family):
        for verdict in result.verdicts:
            place = result.family, result.target
            for name, used in verdict.resources.items():
                if used > most[name].get(place, (-1, ""))[0]:
                    most[name][place] = used, f"{result.case}, as {verdict.lang} at {verdict.flavor}"
    return dict(most)


def listing(tests: Sequence[Test], causes: Sequence[Failure] = ()) -> dict[str, list[Any]]:
    """For page.js, failures first. Each row is an id, a duration, and indexes of texts, because those repeat."""
    texts: dict[str, int] = {}
    rows = []
    cause_of = {test.result.id: str(number) for number, cause in enumerate(causes, 1) for test in cause.tests}
    for test in sorted(tests, key=lambda test: test.result.outcome not in BAD):
        result = test.result
        missing = {each.missing or "unclassified" for _, each in test.runs if each.outcome == "skipped"}
        lanes = ", ".join(dict.fromkeys(f"{each.outcome} in {lane}" for lane, each in test.runs if lane))
        facts = result.outcome, result.family, result.target, _gate(test), " ".join(sorted(missing)), lanes
        indexes = [texts.setdefault(text, len(texts)) for text in (*facts, result.message, cause_of.get(result.id, ""))]
        rows.append([result.id, round(result.duration, 3), *indexes])
    return {"texts": list(texts), "rows": rows}
