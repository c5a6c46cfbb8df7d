"""Run a HIP program or a Python script on the emulator, with its child processes, and report every finding.

A finding exits 1, even if the program catches it. Otherwise the exit code is the program's.
"""

import argparse
import os
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from pytest_rocke import running
from pytest_rocke.measuring import summary
from pytest_rocke.results.format import Receipt, is_start_of_receipt, render
from pytest_rocke.running.emulators import Emulators
from pytest_rocke.running.outcome import Outcome
from pytest_rocke.running.processes import supervise
from rocke.data.targets import TARGETS
from rocke.runtime import journal
from rocke.runtime.device import COVERAGE, KEEP_GOING, PROFILE
from rocke.runtime.measures import Measures

from . import UsageError
from .problems import write_coverage

EXAMPLE = "rocke run --arch=gfx942 --receipt=run.json -- ./program --size 64"

_STARTUP = Path(running.__file__).with_name("startup")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--arch", metavar="TARGET", help="the emulated GPU (default: ROCKE_ARCH, or else gfx942)")
    parser.add_argument("--level", choices=("ir", "machine"), help="run LLVM IR, or the machine code made from it")
    parser.add_argument("--keep-going", action="store_true", help="go on after a fault, to find the others")
    parser.add_argument("--profile", action="store_true", help="count bank conflicts, cache lines and occupancy")
    parser.add_argument("--cov", type=Path, metavar="FILE", help="show the coverage of kernels, and write it for lcov")
    parser.add_argument("--receipt", type=Path, metavar="FILE", help="write a receipt, for `rocke report`")
    parser.add_argument("command", nargs=argparse.REMAINDER, metavar="-- COMMAND")


def run(arguments: argparse.Namespace) -> int:
    if sys.platform != "linux":
        raise UsageError("this command needs Linux")
    _write_receipt(arguments.receipt, None)
    command = arguments.command[1:] if arguments.command[:1] == ["--"] else arguments.command
    if not command:
        raise UsageError(f"name the program to run, as in: {EXAMPLE}")
    environment = _environment(arguments)
    write_coverage(arguments.cov, Measures())
    started = datetime.now(UTC)
    with tempfile.TemporaryDirectory(prefix="rocke-run-") as folder:
        entries = Path(folder, "journal")
        entries.touch()
        environment[journal.VARIABLE] = str(entries)
        try:
            ending = supervise(command, environment, Emulators(Path(folder), environment))
        except OSError as error:
            hint = f"; for the one in this folder, write ./{command[0]}" if _is_only_here(command[0]) else ""
            raise UsageError(f"cannot start {command[0]}: {error.strerror}{hint}") from None
        outcome = Outcome(ending, journal.read(entries))
        _tell_outer_run(entries)
    for line in summary.lines(outcome.measures, Path.cwd(), arguments.profile, bool(arguments.cov)):
        print(line, file=sys.stderr)
    write_coverage(arguments.cov, outcome.measures)
    for remark in outcome.remarks():
        print(f"rocke run: note: {remark}", file=sys.stderr)
    for problem in outcome.problems():
        print(f"\nrocke run: {problem}", file=sys.stderr)
    if arguments.receipt:
        _write_receipt(arguments.receipt, outcome.receipt(command, environment["ROCKE_ARCH"], started))
    return outcome.exit_code


def _environment(arguments: argparse.Namespace) -> dict[str, str]:
    arch = arguments.arch or os.environ.get("ROCKE_ARCH") or "gfx942"
    if arch.partition(":")[0] not in TARGETS:
        raise UsageError(f"a program runs on one target, and {arch!r} is none of {', '.join(TARGETS)}")
    environment = {**os.environ, "ROCKE_ARCH": arch}
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, [str(_STARTUP), os.environ.get("PYTHONPATH")]))
    if arguments.level:
        environment["ROCKE_LEVEL"] = arguments.level
    if arguments.keep_going:
        environment[KEEP_GOING] = "1"
    if arguments.profile:
        if arguments.level == "ir":
            raise UsageError("--profile counts on machine code, so it cannot go with --level=ir")
        environment[PROFILE] = "1"
    if arguments.cov:
        environment[COVERAGE] = "1"
    return environment


def _is_only_here(program: str) -> bool:
    return os.sep not in program and Path(program).is_file()


def _tell_outer_run(entries: Path) -> None:
    """This run may itself be a child of `rocke run`, as under CTest."""
    if outer := os.environ.get(journal.VARIABLE):
        for entry in journal.read(entries):
            journal.write(entry, outer)


def _write_receipt(path: Path | None, receipt: Receipt | None) -> None:
    """None stands for a run that has begun, so that one which is killed leaves nothing green."""
    if path is None:
        return
    try:
        if path.is_file() and not is_start_of_receipt(path.read_bytes()):
            raise UsageError(f"--receipt would write over {path}, which is not a receipt")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(render(receipt))
    except OSError as error:
        raise UsageError(f"cannot write the receipt {path}: {error.strerror}") from None
