"""What the gates look at, and which of it a mutant changes. Runs in the scratch copy."""

import functools
import hashlib
import itertools
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple

from gates.engine.ops import harness
from pytest_rocke.checks.catalog import probes
from rocke import I64, Family, KernelDef, instances
from rocke.core.backend import get_engine
from rocke.core.engines import HIP
from rocke.data.targets import DEFAULT_TARGETS
from rocke.family import Case

from .kernel_bugs import KERNELS
from .mutant import in_turns

# The targets with the most ops come first.
ARCHS = list(dict.fromkeys(["gfx1250", "gfx950", *DEFAULT_TARGETS, *harness.ARCHS]))
FLAVORS = ("llvm23", HIP, "llvm20")


class Record(NamedTuple):
    """Of the tree with no mutant in it."""

    digests: dict[str, str]
    reached: dict[tuple[str, int], list[str]]  # the cases whose build runs each line
    wide_lines: set[tuple[str, int]]


@functools.cache
def cases() -> dict[str, Case]:
    """Neighbours differ as far as they can: in family, then in target, then in config."""
    families = [each for each in vars(instances).values() if isinstance(each, Family)]
    by_target = ([[case for case in each.cases if case.arch == arch] for arch in ARCHS] for each in families)
    return {case.id: case for case in in_turns(map(in_turns, by_target))}


def _digest(kernels: Callable[[str], Iterable[KernelDef]], arch: str, flavors: Iterable[str]) -> str:
    engine, digest = get_engine("python"), hashlib.sha256()
    for flavor in flavors:
        lower = engine.lower_hip if flavor == HIP else functools.partial(engine.lower_llvm, flavor=flavor)
        for kernel in kernels(flavor):
            digest.update(lower(kernel, arch=arch).encode())
    return digest.hexdigest()


def digest(subject: str) -> str:
    """A subject is a case's id, `ops:TARGET` or `catalog:TARGET`."""
    match subject.split(":"):
        case "ops", arch:
            return _digest(lambda flavor: _op_samples(arch, flavor), arch, FLAVORS)
        case "catalog", arch:
            kernels = list(map(probes.probe, probes.batches(arch)))
            return _digest(lambda _: kernels, arch, FLAVORS[:2])
    case = cases()[subject]
    return _digest(lambda _: [case.kernel], case.arch, [each for each in FLAVORS[:2] if not case.refusal(each)])


def _op_samples(arch: str, flavor: str) -> list[KernelDef]:
    return harness.kernels(arch, FLAVORS[0], HIP) if flavor == HIP else harness.kernels(arch, flavor)


def of_the_engine(group: str) -> list[str]:
    return [f"{group}:{arch}" for arch in ARCHS if arch in harness.ARCHS or group == "catalog"]


def changed(subjects: Iterable[str], record: Record, most: int) -> list[str]:
    return list(itertools.islice((each for each in subjects if digest(each) != record.digests[each]), most))


def take_record() -> Record:
    reached, wide_lines = defaultdict(list), set()
    for case in cases().values():
        for line in set(_lines_run(case, wide_lines)):
            reached[line].append(case.id)
    subjects = [*cases(), *of_the_engine("ops"), *of_the_engine("catalog")]
    return Record({each: digest(each) for each in subjects}, dict(reached), wide_lines)


def _lines_run(case: Case, wide_lines: set[tuple[str, int]]) -> Iterator[tuple[str, int]]:
    root, lines = f"{Path.cwd()}/", []

    def place(frame: FrameType) -> tuple[str, int]:
        return frame.f_code.co_filename.removeprefix(root), frame.f_lineno

    def note_line(frame: FrameType, event: str, result: Any) -> Any:
        lines.append(place(frame))
        return note_width(frame, event, result) and note_line

    def note_width(frame: FrameType, event: str, result: Any) -> Any:
        if event == "return" and getattr(result, "type", None) is I64 and frame.f_back:
            wide_lines.add(place(frame.f_back))
        return note_width

    def on_call(frame: FrameType, event: str, result: Any) -> Any:
        if place(frame)[0].startswith(KERNELS):
            return note_line
        return note_width if frame.f_code.co_name in ("add", "mul", "shl") else None

    sys.settrace(on_call)
    try:
        _ = case.kernel
    finally:
        sys.settrace(None)
    yield from lines
