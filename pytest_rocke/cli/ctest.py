"""Write a CTest tree with an entry for each CI lane and shard. It carries their tests, families and goldens.

The project is the one that pytest would find from here; outside any, it is pytest-rocke's own gates. A tree with an
absolute path, or a reference that leaves it, is refused with exit code 1.
"""

import argparse
import os
import sys
from pathlib import Path

from pytest_rocke.ctest import project, relocation, tree
from pytest_rocke.lanes import Lane, LanesError, LanesFile, read_lanes
from pytest_rocke.plugin.usage import names

from . import FINDING, HOLDS, UsageError

EXAMPLE = "rocke ctest build/tests && ctest --test-dir build/tests -L '^quick$' --no-tests=error"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="new, empty or an earlier tree")
    parser.add_argument(
        "--lane", action="append", default=[], metavar="A,B", help="default: all that do not require `source`"
    )
    parser.add_argument(
        "--include", action="append", default=[], type=Path, metavar="PATH", help="also carry this file or folder"
    )
    parser.add_argument("--check", action="store_true", help="write nothing, and check the tree that is in DIR")


def run(arguments: argparse.Namespace) -> int:
    try:
        problems = _check(arguments.folder) if arguments.check else _write(arguments)
    except (LanesError, project.TreeError, OSError) as error:
        raise UsageError(str(error)) from None
    if problems:
        advice = f"Make each path relative and inside the project, or put `{relocation.EXCUSE}` on the line above."
        print("rocke ctest: the tree would not work once it has moved:", *problems, advice, sep="\n", file=sys.stderr)
    return FINDING if problems else HOLDS


def _check(folder: Path) -> list[str]:
    if not tree.is_tree(folder):
        raise UsageError(f"{folder} holds no tree that `rocke ctest` wrote")
    if not (problems := relocation.problems(folder)):
        print(f"{folder} has no absolute path, and no reference that leaves it")
    return problems


def _write(arguments: argparse.Namespace) -> list[str]:
    source = project.current()
    file = read_lanes(source.lanes_file)
    lanes = _chosen(file, names(arguments.lane))
    extra = [Path(os.path.normpath(path.absolute())) for path in arguments.include]
    for path in extra:
        if not path.exists() or not path.is_relative_to(source.root):
            raise UsageError(f"--include: {path} is not in the project, {source.root}")
    if not (problems := tree.write(arguments.folder, source, lanes, extra)):
        print(f"wrote {sum(lane.shards for lane in lanes)} CTest entries to {arguments.folder}, from {file.path}")
        print(f"lanes: {', '.join(lane.name for lane in lanes)}")
        if unfit := [name for name, lane in file.lanes.items() if not tree.is_portable(lane)]:
            print(f"left out, as they require the source tree: {', '.join(unfit)}")
    return problems


def _chosen(file: LanesFile, given: list[str]) -> list[Lane]:
    lanes = [file.lane(name) for name in given] or list(filter(tree.is_portable, file.lanes.values()))
    if unfit := [lane.name for lane in lanes or file.lanes.values() if not tree.is_portable(lane)]:
        raise UsageError(f"a CTest tree has no source tree, which these lanes require: {', '.join(unfit)}")
    return lanes
