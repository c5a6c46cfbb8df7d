"""Prove from receipts that every test ran in some lane, and exactly once in each. Run it in the project.

Exits 1 on a missing shard; a lost, doubled, failed or crashed test; an unfinished receipt; shards of different suites
or revisions; a test that no lane selects; a test that skipped in every lane with no waiver; and an unused waiver.
"""

import argparse
from pathlib import Path

from pytest_rocke.receipts.audit import Audit
from pytest_rocke.receipts.runs import read_runs

from . import FINDING, HOLDS
from .problems import MOST_NAMES, RECEIPTS, bad_input_as_usage_error, lines, show

EXAMPLE = "rocke audit build/receipts"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("receipts", nargs="+", type=Path, metavar="RECEIPT", help=RECEIPTS)
    parser.add_argument("-v", "--verbose", action="store_true", help=f"name every test, not the first {MOST_NAMES}")


def run(arguments: argparse.Namespace) -> int:
    with bad_input_as_usage_error():
        runs, unfinished = read_runs(arguments.receipts)
        found = Audit(runs)
    problems = unfinished + found.problems
    show([*found.notes, *lines(problems, None if arguments.verbose else MOST_NAMES)])
    print("the audit fails" if problems else "the audit holds")
    return FINDING if problems else HOLDS
