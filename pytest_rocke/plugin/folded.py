"""The failures of a red run, as the terminal shows them."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from types import SimpleNamespace
from typing import Any

import pytest

from pytest_rocke.plugin.records import recorded
from pytest_rocke.plugin.summary import diff_colour

MOST_CAUSES = 10
MOST_NAMES = {"tests": 4, "cases": 4, "targets": 20, "flavors": 20, "engines": 20}


class Message:
    """A failure's text, in the shape that the terminal reporter takes."""

    def __init__(self, text: str) -> None:
        self.lines = text.split("\n")
        # Under CI the short summary repeats this message whole, so it gets the first line only.
        self.reprcrash = Headline(message=self.lines[0])

    def toterminal(self, writer: Any) -> None:
        for line in self.lines:
            writer.line(line, **diff_colour(line))


class Headline(SimpleNamespace):
    def __str__(self) -> str:
        return str(self.message)


def folded(reports: Sequence[pytest.TestReport], show_all: bool) -> list[pytest.TestReport]:
    groups: dict[object, list[pytest.TestReport]] = {}
    for report in sorted(reports, key=_rank):
        groups.setdefault(id(report) if show_all else _cause(report) or id(report), []).append(report)
    shown = []
    causes = 0
    for first, *others in groups.values():
        has_message = bool(recorded(first, "cause"))
        causes += has_message
        if show_all or not has_message or causes <= MOST_CAUSES:
            shown.append(_standing_for(first, others))
    return shown


def _rank(report: pytest.TestReport) -> int:
    """A wrong number says that the kernel is broken. The golden diff of the same edit says only that it changed."""
    if any(verb == "executed" for verb, _ in recorded(report, "count")):
        return 0
    return 2 if recorded(report, "golden") and recorded(report, "cause") else 1


def _cause(report: pytest.TestReport) -> tuple[str, ...]:
    return tuple(recorded(report, "cause") or recorded(report, "alike"))


def _standing_for(first: pytest.TestReport, others: list[pytest.TestReport]) -> pytest.TestReport:
    elsewhere = list(_where(first, others)) if others else []
    shown = copy.copy(first)
    if recorded(first, "cause"):
        vars(shown)["longrepr"] = Message("\n".join([first.longreprtext, *elsewhere]))
    elif elsewhere:
        shown.sections = [*first.sections, ("rocke", "\n".join(elsewhere))]
    return shown


def _where(first: pytest.TestReport, others: list[pytest.TestReport]) -> Iterator[str]:
    yield f"the same cause fails {len(others) + 1} tests:"
    places = [(recorded(report, "place") or [{"tests": report.nodeid}])[0] for report in (first, *others)]
    for axis, most in MOST_NAMES.items():
        if names := _some((place[axis] for place in places if axis in place), most):
            yield f"  {axis:8} {names}"


def _some(names: Iterable[str], most: int) -> str:
    distinct = sorted(set(names))
    rest = f" and {len(distinct) - most} more" if len(distinct) > most else ""
    return ", ".join(distinct[:most]) + rest
