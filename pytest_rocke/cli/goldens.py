"""Delete the goldens that no test uses, going by every shard of one green run that nothing narrowed.

The goldens of tests that skipped or are quarantined stay, as do those of other suites and those changed since.
"""

import argparse
from pathlib import Path

from pytest_rocke.golden.store import Store
from pytest_rocke.receipts import prune
from pytest_rocke.receipts.project import find_project
from pytest_rocke.receipts.runs import Problem, read_runs

from . import HOLDS, UsageError
from .problems import RECEIPTS, bad_input_as_usage_error, lines, show

EXAMPLE = "rocke goldens prune --dry-run shard-1.json shard-2.json"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=["prune"])
    parser.add_argument("receipts", nargs="+", type=Path, metavar="RECEIPT", help=RECEIPTS)
    parser.add_argument("--dry-run", action="store_true", help="only list what would be deleted")


def run(arguments: argparse.Namespace) -> int:
    with bad_input_as_usage_error():
        runs, unfinished = read_runs(arguments.receipts)
        _refuse(unfinished or list(prune.objections(runs)))
        (run,) = runs
        root, receipt = find_project(run.receipts)
    store = Store(root / receipt.goldens.folder)
    _refuse(list(prune.objections_of_the_tree(run, root, store)))
    try:
        pruned = prune.prune(run, root, store, dry_run=arguments.dry_run)
    except OSError as error:
        raise UsageError(f"pruning stopped, and each file is either old or new: {error}") from None
    verb = "would delete" if arguments.dry_run else "deleted"
    show([*(f"{verb} {golden}" for golden in pruned), f"{verb} {len(pruned)} goldens in {store.folder}"])
    return HOLDS


def _refuse(problems: list[Problem]) -> None:
    if problems:
        heading = "nothing is deleted, because that needs every shard of one green run that nothing narrowed:"
        raise UsageError("\n".join([heading, *lines(problems)]))
