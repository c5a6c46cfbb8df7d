"""Lower a case, and hold the result to what its family declares. The gates are written in these terms."""

from __future__ import annotations

import functools
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from pytest_rocke.checks.difference import Difference
from pytest_rocke.checks.sources import BUILDS, KERNEL, builds, source_of, to_compile
from rocke.core.ir import KernelDef
from rocke.core.refusal import is_refusal
from rocke.family import Case
from rocke.runtime import Source
from rocke.toolchain import Resources

if TYPE_CHECKING:
    from pytest_rocke.checks.counted import Counters
    from pytest_rocke.plugin.engines import Engine

HIP = "hip"  # stands where a flavor would


class Lowered(NamedTuple):
    text: str  # for a refusal, its type and message
    refusal: Exception | None = None


class Finding(AssertionError):
    """A gate does not hold. Findings with the same `cause` are shown once."""

    def __init__(self, message: str, cause: str) -> None:
        super().__init__(message)
        self.cause = cause


class SharedCase(Case):
    """Serves many gates, so each engine lowers it only once for each flavor."""

    @functools.cached_property
    def texts(self) -> dict[tuple[str, str], str]:
        return {}

    @functools.cached_property
    def counters(self) -> dict[tuple[str, str], list[Counters]]:
        """Of the check's launches, by the text and the compiler with which it has passed as machine code."""
        return {}


def built(case: Case) -> KernelDef | Source:
    """What a case builds, if it is of the kind for which its gates were collected."""
    __tracebackhide__ = True
    source = source_of(case)
    name = case.family.name
    if not source and not isinstance(case.kernel, KernelDef):
        raise Finding(f"the build of {case.id} gave {case.kernel!r:.80}, not {' or '.join(BUILDS.values())}", name)
    if (found := source.lang if source else KERNEL) != (first := builds(case.family)):
        raise Finding(f"{case.id} builds {BUILDS[found]}, but the first case of its family {BUILDS[first]}", name)
    return source or case.kernel


def attempt(engine: Engine, case: Case, flavor: str) -> Lowered:
    """The text or the refusal. Any other exception is a crash, and passes through."""
    known = case.texts if isinstance(case, SharedCase) else {}
    if text := known.get((engine.name, flavor)):
        return Lowered(text)
    kernel = None
    try:
        kernel = built(case)
        if isinstance(kernel, Source):
            text = to_compile(kernel)
        elif flavor == HIP:
            text = engine.lower_hip(kernel, arch=case.arch)
        else:
            text = engine.lower_llvm(kernel, arch=case.arch, flavor=flavor)
    except Exception as error:
        by_the_author = kernel is None and isinstance(error, case.refusal(flavor) or ())
        if not is_refusal(error) and not by_the_author:
            raise
        return Lowered(f"refused with {type(error).__name__}: {error}\n", error)
    if not isinstance(text, str) or not text.strip():
        raise Finding(f"the {engine.name} engine gave {text!r}, which is neither text nor a refusal", "no text")
    known[engine.name, flavor] = sys.intern(str(text))  # engines that agree then share one copy
    return Lowered(text)


def as_declared(lowered: Lowered, case: Case, flavor: str) -> Lowered:
    """Pass on a result if it is a refusal exactly where the family expects one."""
    __tracebackhide__ = True
    expected = case.refusal(flavor)
    if expected and not lowered.refusal:
        message = f"{case.id} lowers at {flavor}, but its family declares {expected.__name__} there"
        raise Finding(message, f"{case.family.name} is not refused")
    if lowered.refusal and not (expected and isinstance(lowered.refusal, expected)):
        declared = expected.__name__ if expected else "no refusal"
        notes = "\n".join(getattr(lowered.refusal, "__notes__", ()))
        message = f"{case.id} is refused at {flavor}, where its family declares {declared}\n{lowered.text}{notes}"
        raise Finding(message.rstrip(), lowered.text)
    return lowered


def lower(engine: Engine, case: Case, flavor: str) -> Lowered:
    __tracebackhide__ = True
    return as_declared(attempt(engine, case, flavor), case, flavor)


def identical(engines: Sequence[Engine], case: Case, flavor: str) -> Lowered:
    """What all the engines give, byte for byte; a Finding if they differ or there are not two of them."""
    __tracebackhide__ = True
    if len(engines) < 2:
        raise Finding("identity needs two engines, so nothing was compared", "one engine")
    first, *others = engines
    lowered = attempt(first, case, flavor)
    for other in others:
        headline = f"the {first.name} and {other.name} engines differ on {case.id} at {flavor}"
        assert_same(lowered.text, attempt(other, case, flavor).text, headline, (first.name, other.name))
    return as_declared(lowered, case, flavor)


def assert_same(one: str, other: str, headline: str, labels: tuple[str, str]) -> None:
    """A bare assert would explain itself in quadratic time, under CI for minutes."""
    __tracebackhide__ = True
    if one != other:
        difference = Difference(one, other)
        cause = "\n".join([*labels, *sorted(difference.changes)])
        raise Finding(f"{headline}\n--- {labels[0]}\n+++ {labels[1]}\n{difference}", cause)


def assert_within_budget(case: Case, resources: Resources, compiler: str) -> None:
    __tracebackhide__ = True
    used = resources._asdict()
    if over := {name: limit for name, limit in case.family.budget.items() if name in used and used[name] > limit}:
        excess = "; ".join(f"{name} {used[name]}, where the budget is {limit}" for name, limit in over.items())
        message = f"{case.id} is over its budget: {excess}\n{resources}\ncompiled by {compiler}"
        raise Finding(message, f"{case.family.name}: {excess}")
