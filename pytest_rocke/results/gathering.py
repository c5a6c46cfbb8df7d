"""Fold the reports of a test's setup, call, subtests and teardown into one result."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, cast

import pytest

from pytest_rocke.checks.counted import Counters
from pytest_rocke.plugin.records import recorded
from pytest_rocke.results.format import FAILURES, GoldenClaim, GoldenUse, Outcome, Result, Verdict

MOST_LETTERS = 4000  # of a message

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")  # would give a subtest another name in every run


def label_of(report: pytest.SubtestReport) -> str:
    return _ADDRESS.sub("", report.head_line.removeprefix(report.location[2]))


def results_of(config: pytest.Config) -> "Results":
    """Gathered from the first call on, which must come before the run starts."""
    if not config.pluginmanager.has_plugin("rocke-results"):
        config.pluginmanager.register(Results(), "rocke-results")
    return cast(Results, config.pluginmanager.get_plugin("rocke-results"))


class Results:
    def __init__(self) -> None:
        self.collectors: dict[str, Result] = {}  # every worker reports each
        self._ended: list[Result] = []
        self._running: dict[tuple[str, object], Result] = {}  # by node id and worker

    def tests(self) -> Iterator[Result]:
        yield from self._ended
        for result in self._running.values():  # the run was interrupted in these
            result.outcome = result.outcome if result.outcome in FAILURES else "not run"
            yield result

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            name = "".join(recorded(report, "name")) or report.nodeid
            self.collectors[name] = _judged(Result(name, "not run"), report)

    @pytest.hookimpl(trylast=True)  # others may yet turn the report into a failure
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        attributes = vars(report)
        key = report.nodeid, attributes.get("node")
        if (result := self._running.get(key)) is None or report.when == "setup":
            result = self._running[key] = Result(report.nodeid, "not run")
        if "rocke" in attributes:
            _take_records(result, attributes["rocke"])
        if isinstance(report, pytest.SubtestReport):
            label = (recorded(report, "label") or [label_of(report)])[0]
            result.subtests.append(_judged(Result(result.id + label, "not run", round(report.duration, 6)), report))
            return
        result.duration = round(result.duration + report.duration, 6)
        if report.when == "call" or report.outcome != "passed":
            _judged(result, report)
        if report.when == "teardown" or result.outcome == "crashed":
            self._ended.append(_with_subtests(self._running.pop(key)))


def _take_records(result: Result, records: dict[str, list[Any]]) -> None:
    for facts in records.get("test", ()):
        result.id, result.gate, result.family, result.case, result.target, result.flavor, result.engine = facts
    for name, flavor, family in records.get("golden claim", ()):
        result.claim = GoldenClaim(list(name), flavor, family)
    result.goldens += (GoldenUse(list(use[0]), use[3], use[1], use[2]) for use in records.get("golden", ()))
    result.verdicts += (Verdict(**verdict) for verdict in records.get("verdict", ()))
    result.counters += (Counters(**counters) for counters in records.get("counters", ()))
    result.executed += (what.removeprefix("on the ") for verb, what in records.get("count", ()) if verb == "executed")


def _outcome(report: pytest.TestReport | pytest.CollectReport) -> Outcome:
    if report.when == "???":  # the report that xdist makes up for a worker that died
        return "crashed"
    if report.skipped:
        return "skipped" if getattr(report, "wasxfail", "[NOTRUN]").startswith("[NOTRUN]") else "xfailed"
    return "passed" if report.passed else "failed"


def _judged(result: Result, report: pytest.TestReport | pytest.CollectReport) -> Result:
    """The first failure stands, unless a crash follows."""
    outcome = _outcome(report)
    if result.outcome not in FAILURES or outcome == "crashed":
        result.outcome = outcome
        if outcome != "passed":
            result.missing = "".join(recorded(report, "missing")[:1])
            result.message = _message(report)
        has_checked = result.goldens or result.verdicts or result.executed or result.subtests
        result.unchecked = outcome == "xfailed" and bool(recorded(report, "gave up")) and not has_checked
    return result


def _message(report: pytest.TestReport | pytest.CollectReport) -> str:
    if isinstance(report.longrepr, tuple):
        text = report.longrepr[2].removeprefix("Skipped: ")
    else:
        crash = getattr(report.longrepr, "reprcrash", None)
        text = getattr(report, "wasxfail", None) or (crash.message if crash else report.longreprtext)
    half = MOST_LETTERS // 2
    text = text if len(text) <= MOST_LETTERS else f"{text[:half]}\n...\n{text[-half:]}"
    return text.encode(errors="backslashreplace").decode()


def _with_subtests(result: Result) -> Result:
    """pytest passes a test whose subtests all skipped, and a unittest one even if they failed."""
    if not result.subtests:
        return result
    seen: Counter[str] = Counter()
    for subtest in result.subtests:
        seen[subtest.id] += 1
        subtest.id += f" #{seen[subtest.id]}" if seen[subtest.id] > 1 else ""
    failed = [subtest for subtest in result.subtests if subtest.outcome == "failed"]
    all_skipped = result.outcome == "passed" and all(subtest.outcome == "skipped" for subtest in result.subtests)
    if all_skipped or (failed and result.outcome not in FAILURES):
        first = (failed or result.subtests)[0]
        result.outcome = first.outcome
        result.message = first.message
        result.missing = first.missing
    return result
