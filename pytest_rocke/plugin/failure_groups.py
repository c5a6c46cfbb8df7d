"""Show a failure that many tests share once, not once for each test.

Only the terminal is folded: the counts, the exit code and JUnit XML keep every failure, and `-v` shows them all.
"""

import copy
from collections import Counter
from collections.abc import Generator
from types import SimpleNamespace
from typing import Any, NoReturn

import pytest

from pytest_rocke.plugin.compat import showing_only
from pytest_rocke.plugin.records import record, recorded
from pytest_rocke.plugin.summary import diff_colour

FEW = 3  # so many failures with one cause are all shown
MOST_CAUSES = 10


def fail(item: pytest.Item, message: str, *, cause: str) -> NoReturn:
    """Fail with no traceback. The first line of `message` must stand alone, and the rest may hold a diff."""
    record(item, "cause", cause)
    pytest.fail(message, pytrace=False)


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


def _folded(reports: list[pytest.TestReport], show_all: bool) -> list[pytest.TestReport]:
    causes = [tuple(recorded(report, "cause")) for report in reports]
    sizes = Counter(causes)
    shown = []
    seen: set[tuple[str, ...]] = set()
    for report, cause in zip(reports, causes, strict=True):
        if not cause:
            shown.append(report)
        elif show_all or (sizes[cause] <= FEW if cause in seen else len(seen) < MOST_CAUSES):
            seen.add(cause)
            shown.append(copy.copy(report))
            vars(shown[-1])["longrepr"] = Message(report.longreprtext)
    return shown


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter, config: pytest.Config) -> Generator[None]:
    stats = terminalreporter.stats
    show_all = config.get_verbosity() > 0 or "A" in config.option.reportchars
    whole: dict[str, list[Any]] = {outcome: stats[outcome] for outcome in ("failed", "error") if outcome in stats}
    shown = {outcome: _folded(reports, show_all) for outcome, reports in whole.items()}
    with showing_only(terminalreporter, shown):
        yield
    if hidden := sum(len(whole[outcome]) - len(shown[outcome]) for outcome in whole):
        terminalreporter.line(f"... and {hidden} more failures like these; -v shows each one")
