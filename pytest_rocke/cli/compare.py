"""List the failures that are new, fixed and common between two runs, and the kernels that got worse.

Exits 1 only on new failures. Worse is more registers, spills, memory or conflicts, or less occupancy or coalescing.
Exits 2 if a receipt is unfinished, or if HEAD ended early with no new failure, since it may then hide one.
"""

import argparse
from collections.abc import Collection
from pathlib import Path

from pytest_rocke.receipts.regressions import regressions
from pytest_rocke.receipts.runs import Problem, Run, listed, read_runs
from pytest_rocke.results.format import FAILURES

from . import FINDING, HOLDS, UsageError
from .problems import RECEIPTS, bad_input_as_usage_error, lines, show

EXAMPLE = "rocke compare main.json branch.json"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("base", type=Path, metavar="BASE", help=RECEIPTS)
    parser.add_argument("head", type=Path, metavar="HEAD", help="the same, of the change")


def run(arguments: argparse.Namespace) -> int:
    base, head = _read(arguments.base), _read(arguments.head)
    before, after = _having(FAILURES, base), _having(FAILURES, head)
    # To fail in one lane before is no excuse for failing in another now.
    new = (_names(after) - _names(before)) | _names(after & (_having(["passed"], base) - before))
    gone = _names(before) - _names(after)
    fixed = gone & _passing(head)
    groups = {"new failures": new, "fixed": fixed, "common failures": _names(after) - new}
    show(lines((Problem(f"{title}: {len(names)}", sorted(names)) for title, names in groups.items()), None))
    show(lines(listed("failed before, and did not run or was excused now", gone - fixed), None))
    show(lines(listed("got worse", regressions(base, head)), None))
    unseen = {name for run in head for name in run.selected() - {test.id for test in run.tests()}}
    if unseen := unseen & {test.id for run in base for test in run.tests()}:
        print(f"not compared, as they are in shards that HEAD lacks: {len(unseen)} tests")
    if not new and (gaps := [problem for run in head for problem in _gaps(run)]):
        raise UsageError("\n".join(["HEAD is incomplete, so it may hide new failures:", *lines(gaps)]))
    return FINDING if new else HOLDS


def _read(path: Path) -> list[Run]:
    with bad_input_as_usage_error():
        runs, unfinished = read_runs([path])
    if unfinished:
        raise UsageError("\n".join(lines(unfinished)))
    return runs


def _having(outcomes: Collection[str], runs: list[Run]) -> set[tuple[str, str]]:
    return {(run.lane, result.id) for run in runs for result in run.results() if result.outcome in outcomes}


def _names(pairs: set[tuple[str, str]]) -> set[str]:
    return {name for _, name in pairs}


def _passing(runs: list[Run]) -> set[str]:
    """A module that failed on import is fixed once it has a test that passes."""
    names = _names(_having(["passed"], runs))
    return names | {name.partition("::")[0] for name in names}


def _gaps(run: Run) -> list[Problem]:
    stops = [Problem(f"{run} stopped early: {receipt.stopped}") for receipt in run.receipts if receipt.stopped]
    empty = [] if run.selected() else [Problem(f"{run} selected no test")]
    return stops or empty or listed("never run", (test.id for test in run.tests() if test.outcome == "not run"))
