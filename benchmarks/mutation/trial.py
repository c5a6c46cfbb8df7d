"""Put one mutant before the gates. Runs in the scratch copy, and prints its result as the last line.

A gate whose text a mutant leaves as it was cannot catch it, so only changed subjects are tried: first a few, and if
the mutant survives those, many. To leave some out can lower the score, but never raise it.
"""

import copy
import itertools
import json
import pickle
import sys
import tempfile
from collections.abc import Iterator
from typing import NamedTuple

import pytest

from pytest_rocke.plugin.axes import value_of
from rocke import Family
from rocke.data.targets import TARGETS

from . import subjects
from .kernel_bugs import KERNELS
from .scratch import RECORD

OPTIONS = ["-q", "-x", "--assert=plain", "--tb=no", "--rocke-backend=both", "--rocke-device=emulator"]
OPTIONS += ["--rocke-require=emulator,llvm20,llvm22,llvm23", "-o", "rocke_families=", "-p", "no:cacheprovider"]

# Gates run in this order, and the first to fail has caught the mutant. Each is told by a part of its tests' ids.
GATES = {
    "identity": ("test_identity.py", "test_engines_agree_on_every_op", "test_both_engines_issue"),
    "goldens": ("test_golden.py",),
    "lane maps": ("test_lane_maps_are",),
    "op numerics": ("test_every_op_computes",),
    "numerics": ("test_numerics.py",),
    "matrix numerics": ("test_every_row_computes",),
    "compile": ("test_compile.py", "test_compiler_links_every_op", "test_the_compiler_agrees"),
    "machine code": ("test_machine_code.py", "test_every_op_is_right_as_machine_code"),
    "barriers": ("test_barriers.py",),
    "budget": ("test_budget.py",),
}


class Round(NamedTuple):
    cases: int  # changed cases that it tries
    targets: int  # changed targets on which it runs the gates of the engine
    flavors: str
    compiles_cases: bool


ROUNDS = (Round(3, 1, "llvm23", True), Round(24, 3, "llvm20,llvm23", False))
SEARCHED = 12  # cases that are built to find each changed one


def gate_of(test: str) -> str | None:
    return next((gate for gate, parts in GATES.items() if any(part in test for part in parts)), None)


class Selection:
    """A pytest plugin that keeps the gates of some subjects, and notes the first failure."""

    def __init__(self, chosen: list[str], round: Round) -> None:
        self.chosen, self.round = chosen, round
        self.failure: tuple[str, str] | None = None

    def pytest_rocke_families(self) -> Iterator[Family]:
        cases = [subjects.cases()[each] for each in self.chosen if ":" not in each]
        for family in dict.fromkeys(case.family for case in cases):
            part = copy.copy(family)
            part.cases = [case for case in cases if case.family is family]
            yield part

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        isas = {(group, TARGETS[arch].isa) for group, _, arch in (each.partition(":") for each in self.chosen) if arch}

        def is_chosen(item: pytest.Item) -> bool:
            if value_of(item, "case"):
                return self.round.compiles_cases or "toolchain" not in item.fixturenames
            group, target = "catalog" if item.path.stem == "test_catalog" else "ops", value_of(item, "arch")
            return target in TARGETS and (group, TARGETS[target].isa) in isas

        kept = [item for item in items if gate_of(item.nodeid) and is_chosen(item)]
        items[:] = sorted(kept, key=lambda item: list(GATES).index(str(gate_of(item.nodeid))))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed and not self.failure:
            self.failure = report.nodeid, report.longreprtext[-600:]


def first_failure(chosen: list[str], round: Round) -> tuple[str, str] | None:
    has_cases, has_ops = (any((":" in each) is wanted for each in chosen) for wanted in (False, True))
    runs = [["gates/kernels/test_golden.py", "--bless", "--bless-in-ci"]] * has_cases
    runs += [["gates/kernels"] * has_cases + ["gates/engine/test_ops.py", "gates/engine/test_catalog.py"] * has_ops]
    with tempfile.TemporaryDirectory() as goldens:
        for arguments in runs:
            selection = Selection(chosen, round)
            settings = ["-o", f"rocke_goldens={goldens}", f"--rocke-flavor={round.flavors}"]
            status = pytest.main([*OPTIONS, *settings, *arguments], plugins=[selection])
            if selection.failure:
                return selection.failure
            if status:
                sys.exit(f"pytest exited with {status} and no failed gate")
    return None


def choose(kind: str, path: str, lines: range, round: Round) -> list[str]:
    most_cases, most_targets = round.cases, round.targets
    record = pickle.loads(RECORD.read_bytes())
    if path.startswith(KERNELS):
        reached = {case for line in lines for case in record.reached.get((path, line), ())}
        return subjects.changed((each for each in subjects.cases() if each in reached), record, most_cases)
    chosen = subjects.changed(itertools.islice(subjects.cases(), SEARCHED * most_cases), record, most_cases)
    if kind == "lane map":  # which no text shows
        return chosen + subjects.of_the_engine("catalog")
    for group in ("ops", "catalog") if most_targets > 1 or "matrix" in path else ("ops",):
        chosen += subjects.changed(subjects.of_the_engine(group), record, most_targets)
    return chosen


def judge(kind: str, path: str, first: str, last: str) -> dict[str, str]:
    tried: list[str] = []
    for round in ROUNDS:
        if "wait" in kind:  # which only compiled code shows, and only that of some compilers
            round = round._replace(compiles_cases=True)
            tried.clear()
        try:
            chosen = choose(kind, path, range(int(first), int(last) + 1), round)
        except Exception as error:
            return {"outcome": "does not build", "detail": f"{type(error).__name__}: {error}"}
        chosen = [each for each in chosen if each not in tried or ":" in each]
        if failure := chosen and first_failure(chosen, round):
            return {"outcome": "caught", "gate": str(gate_of(failure[0])), "detail": "\n".join(failure)}
        tried += chosen
    return {"outcome": "survived", "detail": f"the gates pass on {' '.join(tried)}" if tried else "no text changes"}


def prepare() -> dict[str, object]:
    """Take the record, and make sure that with no mutant the gates pass."""
    if not RECORD.exists():
        RECORD.write_bytes(pickle.dumps(subjects.take_record()))
    control = [
        *itertools.islice(subjects.cases(), 4),
        *(subjects.of_the_engine(each)[0] for each in ("ops", "catalog")),
    ]
    if failure := first_failure(control, ROUNDS[0]):
        sys.exit("a gate fails with no mutant: " + "\n".join(failure))
    return {"wide_lines": sorted(pickle.loads(RECORD.read_bytes()).wide_lines)}


if __name__ == "__main__":
    print("\n" + json.dumps(judge(*sys.argv[1:]) if sys.argv[1:] else prepare()))
