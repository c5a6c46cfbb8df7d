"""Lower every case with both engines, at every flavor and to HIP, and compare the bytes or the refusals.

The cases are those of `rocke_families` in the pytest configuration here, or else the bundled ones. Ends in
RESULT: GREEN, or exits 1 with RESULT: RED: on a difference, a crash, an undeclared refusal, an empty selection, or
with no C++ engine.
"""

import argparse
import os
from collections import Counter
from collections.abc import Sequence

from pytest_rocke.checks import sources
from pytest_rocke.checks.lowering import HIP, Finding, assert_same, identical
from rocke.core import extension
from rocke.core.backend import ENGINES, get_engine
from rocke.core.ir_serialize import canonicalize, parse, serialize
from rocke.data.flavors import FLAVORS
from rocke.family import Case

from . import FINDING, HOLDS, cases

EXAMPLE = "rocke identity --only gemm,transpose --flavor llvm22"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    cases.add_selection(parser)
    parser.add_argument("--flavor", choices=[*FLAVORS, HIP], action="append", help="repeatable; default: all")
    parser.add_argument("--ir", action="store_true", help="also show what the IR loses on its way to C++; never fails")


def run(arguments: argparse.Namespace) -> int:
    selected = [case for case in cases.selected(arguments) if sources.builds(case.family) == sources.KERNEL]
    os.environ["ROCKE_ARCH_DOMAIN"] = "error"  # as in the gates
    try:
        obstacle = extension.missing_reason() or (None if selected else "no case is selected that an engine lowers")
    except extension.BackendError as error:
        obstacle = str(error)
    if obstacle:
        print(f"nothing was compared: {obstacle}")
    holds = not obstacle and _compare(selected, arguments.flavor or [*FLAVORS, HIP], arguments.ir)
    print(f"RESULT: {'GREEN' if holds else 'RED'}")
    return HOLDS if holds else FINDING


def _compare(selected: list[Case], flavors: Sequence[str], show_ir: bool) -> bool:
    engines = [get_engine(name) for name in ENGINES]
    counts: Counter[str] = Counter()
    messages: dict[str, list[str]] = {}  # by cause
    for case in selected:
        for flavor in flavors:
            try:
                counts["refusals" if identical(engines, case, flavor).refusal else "texts"] += 1
            except Finding as finding:
                messages.setdefault(finding.cause, []).append(str(finding))
            except Exception as error:
                messages.setdefault(repr(error), []).append(f"{case.id} crashes at {flavor}: {error!r}")
        if show_ir:
            _show_ir(case)
    for first, *others in messages.values():
        print(first.rstrip())
        if others:
            print(f"(and {len(others)} more like it)")
        print()
    failed = sum(map(len, messages.values()))
    print(f"{len(selected)} cases: {counts['texts']} texts and {counts['refusals']} refusals agree, {failed} fail")
    return not failed


def _show_ir(case: Case) -> None:
    """rocKE builds each kernel twice and compares the two. Ours is built once, and can only change in transit."""
    try:
        built, read = canonicalize(case.kernel), canonicalize(parse(serialize(case.kernel)))
        assert_same(built, read, "it changes when it is serialized", ("built", "read"))
    except Exception as error:
        print(f"note: the IR of {case.id}: {error}")
