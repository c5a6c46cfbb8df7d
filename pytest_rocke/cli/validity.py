"""Lower every case at one flavor, and ask a real compiler to verify, compile and link it.

The cases are those of `rocke_families` in the pytest configuration here, or else the bundled ones. Each is OK,
L0-VERIFY (not valid IR), L1-COMPILE, LOWERING (an error, or a declared refusal that does not happen) or UNVALIDATED
(no compiler that knows the target). Exits 1 on a failure or an empty selection.
"""

import argparse
import copy
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from pytest_rocke.checks import sources
from pytest_rocke.checks.lowering import lower
from rocke.core import extension
from rocke.core.backend import get_engine, resolve_backend
from rocke.core.llvm_profile import resolve_flavor
from rocke.data.flavors import FLAVORS
from rocke.family import Case
from rocke.toolchain import Cell, Toolchain, ToolchainError, Verdict, find_compiler

from . import FINDING, HOLDS, UsageError, cases, sweeping

EXAMPLE = "rocke validity --flavor llvm23 --only gemm --arch gfx942,gfx950 --strict"

_INVALID_IR = ("invalid LLVM IR input", "Broken module found", "kernel.ll:")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    cases.add_selection(parser)
    parser.add_argument("--flavor", choices=FLAVORS, help="default: that of lowering")
    parser.add_argument("--force", action="store_true", help="with no compiler of the flavor, use the nearest other")
    sweeping.add_jobs(parser)
    parser.add_argument("--no-verify", action="store_true", help="report invalid IR as L1-COMPILE; it still fails")
    parser.add_argument("--strict", action="store_true", help="UNVALIDATED fails")
    parser.add_argument("--keep-ir", type=Path, metavar="DIR", help="write each case's text there")
    parser.add_argument("--verbose", action="store_true", help="show every case, and whole messages")
    parser.add_argument("--list", action="store_true", help="only list the selected cases")


def run(arguments: argparse.Namespace) -> int:
    sweeping.check_jobs(arguments.jobs)
    selected = cases.selected(arguments)
    if arguments.list and selected:
        print(*(case.id for case in selected), sep="\n")
        return HOLDS
    try:
        results = list(_results(selected, arguments))
    except (ToolchainError, extension.BackendError, ValueError, OSError) as error:
        raise UsageError(str(error)) from error
    for case, result, reason in results:
        if arguments.verbose or result not in ("OK", "UNVALIDATED"):
            shown = reason if arguments.verbose else reason.partition("\n")[0]
            print(f"{result:12}{case.id}" + (f": {shown}" if shown else ""))
    for reason, number in Counter(reason for _, result, reason in results if result == "UNVALIDATED").items():
        print(f"{'UNVALIDATED':12}{number} cases: {reason}")
    counts = Counter(result for _, result, _ in results)
    holds = counts and counts.keys() <= ({"OK"} if arguments.strict else {"OK", "UNVALIDATED"})
    print(", ".join(f"{number} {result}" for result, number in counts.items()) or "no case that lowers is selected")
    return HOLDS if holds else FINDING


def _results(selected: list[Case], arguments: argparse.Namespace) -> Iterator[tuple[Case, str, str]]:
    flavor = resolve_flavor(arguments.flavor)
    toolchain = _nearest(flavor) if arguments.force else find_compiler(flavor)
    print(f"{flavor}: {toolchain.description}")
    os.environ["ROCKE_ARCH_DOMAIN"] = "error"  # as in the gates
    is_python = resolve_backend() == "python" or extension.missing_reason()
    engine = get_engine("python" if is_python else "cpp")
    cells = {}
    for case in selected:
        if flavor not in sources.flavors_of(case.family):
            yield case, "UNVALIDATED", f"their text is not for {flavor}"
            continue
        try:
            lowered = lower(engine, copy.copy(case), flavor)  # a copy, so that its kernel does not stay in memory
        except Exception as error:
            yield case, "LOWERING", " ".join(f"{type(error).__name__}: {error}".split())
            continue
        if not lowered.refusal:
            cells[case] = Cell(lowered.text, case.arch, "hip" if sources.builds(case.family) == "hip" else "llvm")
    if arguments.keep_ir:
        arguments.keep_ir.mkdir(parents=True, exist_ok=True)
        for case, cell in cells.items():
            (arguments.keep_ir / f"{case.id}.{'hip' if cell.lang == 'hip' else 'll'}").write_bytes(cell.text.encode())
    verdicts = sweeping.sweep_with_progress(toolchain, [*cells.values()], arguments.jobs)
    for case, verdict in zip(cells, verdicts, strict=True):
        yield case, _name(verdict, verify=not arguments.no_verify), verdict.reason


def _nearest(flavor: str) -> Toolchain:
    by_distance = sorted(FLAVORS, key=lambda other: abs(FLAVORS[other].major - FLAVORS[flavor].major))
    return next((found for found in map(find_compiler, by_distance) if not found.missing), find_compiler(flavor))


def _name(verdict: Verdict, *, verify: bool) -> str:
    if verdict.status != "rejected":
        return "OK" if verdict.status == "accepted" else "UNVALIDATED"
    return "L0-VERIFY" if verify and any(words in verdict.reason for words in _INVALID_IR) else "L1-COMPILE"
