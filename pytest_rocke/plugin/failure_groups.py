"""Show a failure that many tests share once, with where else it shows, and the weightiest failures first.

Only the terminal is folded: the counts, the exit code and JUnit XML keep every failure, and `-v` shows them all.
"""

from collections.abc import Generator
from typing import NoReturn

import pytest

from pytest_rocke.plugin.compat import showing_only
from pytest_rocke.plugin.findings import note
from pytest_rocke.plugin.records import record


def fail(item: pytest.Item, message: str, *, cause: str) -> NoReturn:
    """Fail with no traceback, from any thread.

    The first line of `message` must stand alone, and the rest may hold a diff. One `cause` is shown once.
    """
    __tracebackhide__ = True
    record(item, "cause", cause)
    failure = pytest.fail.Exception(message, pytrace=False)
    note(item.config, failure)
    raise failure


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter, config: pytest.Config) -> Generator[None]:
    outcomes = terminalreporter.stats.keys() & {"failed", "error"}
    whole = {outcome: terminalreporter.stats[outcome] for outcome in outcomes}
    if not whole:
        return (yield)
    from pytest_rocke.plugin.folded import folded

    show_all = config.get_verbosity() > 0 or "A" in config.option.reportchars
    shown = {outcome: folded(reports, show_all) for outcome, reports in whole.items()}
    with showing_only(terminalreporter, shown):
        yield
    if hidden := sum(len(whole[outcome]) - len(shown[outcome]) for outcome in whole):
        terminalreporter.line(f"... and {hidden} more failures like these; -v shows each one")
    return None
