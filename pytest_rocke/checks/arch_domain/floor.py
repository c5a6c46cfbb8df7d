"""A baseline is a support floor: a compiler may do more than it records, but not less."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from pytest_rocke.wording import first_few
from rocke.core.arch import domain
from rocke.data.flavors import FLAVORS
from rocke.toolchain import Toolchain

from .records import METHOD, Document

SHOWN = 10

SAME = "same"
LOST = "lost"
GAIN = "gain"
BETTER = "better"
MOVED = "moved"
NO_DATA = "no data"
FAULTY = "faulty"
FAILING = (LOST, FAULTY)

# A row is the baseline's status and a column today's, both in the order of STATUSES.
_TABLE = (
    # ok   arch_absent name_absent target_uns. crash  timeout  probe_error
    (SAME,   LOST,     LOST,     LOST,    LOST,    LOST,    FAULTY),  # ok
    (GAIN,   SAME,     MOVED,    NO_DATA, NO_DATA, NO_DATA, FAULTY),  # arch_absent
    (GAIN,   MOVED,    SAME,     NO_DATA, NO_DATA, NO_DATA, FAULTY),  # name_absent
    (GAIN,   BETTER,   BETTER,   NO_DATA, NO_DATA, NO_DATA, FAULTY),  # target_unsupported
    (GAIN,   BETTER,   BETTER,   NO_DATA, NO_DATA, NO_DATA, FAULTY),  # toolchain_crash
    (GAIN,   BETTER,   BETTER,   NO_DATA, NO_DATA, NO_DATA, FAULTY),  # toolchain_timeout
    (FAULTY, FAULTY,   FAULTY,   FAULTY,  FAULTY,  FAULTY,  FAULTY),  # probe_error
)  # fmt: skip
TRANSITIONS = {
    (before, after): outcome
    for before, row in zip(domain.STATUSES, _TABLE, strict=True)
    for after, outcome in zip(domain.STATUSES, row, strict=True)
}

Changes = dict[str, list[str]]  # a line for each processor and cell, by outcome


def changes(baseline: Document, today: Document) -> Changes:
    """Of two sound documents with one scope."""
    found: Changes = defaultdict(list)
    arches = today["toolchain"]["arches"]
    for arch in arches:
        was, now = (side["processors"][arch]["accepted"] for side in (baseline, today))
        if was != now:
            found[GAIN if now else LOST].append(f"the processor {arch} is {'now' if now else 'no longer'} accepted")
    for key in today["keys"]:
        for arch in arches:
            outcome, line = _change(*(domain.Cell.of(side["keys"][key][arch]) for side in (baseline, today)))
            found[outcome].append(f"{key} on {arch}: {line}")
    return found


def _change(before: domain.Cell, after: domain.Cell) -> tuple[str, str]:
    outcome = TRANSITIONS[before.status, after.status]
    if outcome == SAME and before.probe_imm != after.probe_imm:
        return FAULTY, _differs("probe_imm", before.probe_imm, after.probe_imm)
    if outcome == SAME and before.evidence != after.evidence:
        return MOVED, _differs("evidence", before.evidence, after.evidence)
    statuses = " -> ".join(dict.fromkeys((before.status, after.status)))
    return outcome, f"{statuses} ({after.evidence})" if after.evidence else statuses


def failures(found: Changes) -> list[str]:
    return [line for outcome in FAILING for line in found[outcome]]


def other_questions(baseline: Document, today: Document) -> Iterator[str]:
    """How scope and method differ. Answers to other questions cannot be compared."""
    for field in METHOD:
        if baseline["toolchain"][field] != today["toolchain"][field]:
            yield _differs(f"toolchain.{field}", baseline["toolchain"][field], today["toolchain"][field])
    if set(baseline["toolchain"]["arches"]) != set(today["toolchain"]["arches"]):
        yield _differs("toolchain.arches", baseline["toolchain"]["arches"], today["toolchain"]["arches"])
    yield from other_probes(baseline, today["probe_operands"])


def other_probes(baseline: Document, operands: dict[str, str]) -> Iterator[str]:
    for key in sorted(baseline["keys"].keys() | operands.keys()):
        was, now = ("present" if key in side else "absent" for side in (baseline["keys"], operands))
        if was != now:
            yield f"keys: {key} is {was} in the baseline, and {now} today"
        elif baseline["probe_operands"].get(key) != operands[key]:
            yield _differs(f"probe_operands of {key}", baseline["probe_operands"].get(key), operands[key])


def provenance(baseline: Document, today: Document) -> Iterator[str]:
    """Differences that are only reported."""
    if baseline["toolchain"]["clang"] != today["toolchain"]["clang"]:
        yield _differs("toolchain.clang", baseline["toolchain"]["clang"], today["toolchain"]["clang"])
    for key, name in today["canonical"].items():
        if baseline["canonical"].get(key) != name:
            yield _differs(f"canonical of {key}", baseline["canonical"].get(key), name)


def other_major(baseline: Document, toolchain: Toolchain) -> str | None:
    """Why the baseline says nothing of this compiler, if it does not."""
    recorded = re.search(r"version (\d+)\.", baseline["toolchain"]["clang"])
    major = int(recorded[1]) if recorded else FLAVORS[toolchain.flavor].major
    return None if major == toolchain.major else f"the baseline is of LLVM {major}, but this is {toolchain.description}"


def no_baseline(flavor: str) -> str:
    return f"{flavor} has no baseline of the arch domain; `rocke arch-domain --flavor {flavor}` measures one"


def summary(what: str, lines: Sequence[str], shown: int = SHOWN) -> str:
    return "\n  ".join([f"{what}: {len(lines)}", *first_few(lines, shown)])


def _differs(field: str, before: object, after: object) -> str:
    return f"{field} is {before!r} in the baseline, and {after!r} today"
