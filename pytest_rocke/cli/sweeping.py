"""A sweep as a command runs it: on `--jobs` cores, with a progress bar on a terminal."""

import argparse
import sys
from collections.abc import Sequence

from rocke.toolchain import Cell, Toolchain, Verdict, sweep

from . import UsageError


def add_jobs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jobs", type=int, metavar="N", help="default: all cores, at most 32")


def check_jobs(jobs: int | None) -> None:
    if jobs is not None and jobs < 1:
        raise UsageError(f"--jobs must be at least 1, not {jobs}")


def sweep_with_progress(toolchain: Toolchain, cells: Sequence[Cell], jobs: int | None) -> list[Verdict]:
    if not sys.stderr.isatty():
        return sweep(toolchain, cells, jobs=jobs)
    from rich.console import Console  # importing rich costs more than a warm sweep
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task("compiling", total=len(cells))
        return sweep(toolchain, cells, jobs=jobs, advance=lambda: progress.advance(task))
