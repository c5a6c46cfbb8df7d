"""Prove from receipts that every test ran in some CI lane, and exactly once in each. Run it in the project.

Exits 1 on a missing shard or expected CI lane; a lost, doubled, failed or crashed test; an unfinished receipt; a run
that blessed; receipts of another revision or of uncommitted changes; a test that no CI lane selects; a test that
skipped everywhere with no waiver, or xfailed before it checked anything; and an unused waiver.
"""

import argparse
from pathlib import Path

from pytest_rocke.plugin.usage import names
from pytest_rocke.receipts.audit import Audit
from pytest_rocke.receipts.runs import read_runs

from . import FINDING, HOLDS, UsageError
from .problems import MOST_NAMES, RECEIPTS, bad_input_as_usage_error, lines, show

EXAMPLE = "rocke audit --expect=all build/receipts"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("receipts", nargs="+", type=Path, metavar="RECEIPT", help=RECEIPTS)
    parser.add_argument(
        "--expect", action="append", metavar="LANE-OR-LABEL,...|all", help="these CI lanes must have left receipts"
    )
    parser.add_argument("-v", "--verbose", action="store_true", help=f"name every test, not the first {MOST_NAMES}")


def run(arguments: argparse.Namespace) -> int:
    expected = names(arguments.expect or ())
    if arguments.expect and not expected:  # as from a variable that is not set
        raise UsageError("--expect needs the names or labels of lanes, or all")
    with bad_input_as_usage_error():
        runs, unfinished = read_runs(arguments.receipts)
        found = Audit(runs, expected)
    problems = unfinished + found.problems
    show([*found.notes, *lines(problems, None if arguments.verbose else MOST_NAMES)])
    verdict = "the audit fails" if problems else "the audit holds"
    if found.waiting:
        tests = "1 test" if found.waiting == 1 else f"{found.waiting} tests"
        verdict += f", {'and' if problems else 'but'} {tests} did not run"
        verdict += "" if problems else "; --expect names the lanes that must run"
    print(verdict)
    return FINDING if problems else HOLDS
