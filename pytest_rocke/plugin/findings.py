"""Let no finding get lost: one that a thread, a pool or a broad `except` swallowed still ends its test."""

from __future__ import annotations

from collections.abc import Generator
from typing import TYPE_CHECKING

import pytest

from pytest_rocke.plugin.usage import engine_is_loaded

if TYPE_CHECKING:
    from pytest_rocke.plugin.swallowed import Watch

_WATCH = pytest.StashKey["Watch"]()


def note(config: pytest.Config, error: BaseException, *, expected_by: tuple[str, ...] = ()) -> None:
    """Unless `error` ends the running test or the test expects it, it is raised again once the test is over.

    A test whose code holds one of the names in `expected_by` counts as expecting it.
    """
    _watch(config).note(error, expected_by)


def _watch(config: pytest.Config) -> Watch:
    if _WATCH not in config.stash:
        from pytest_rocke.plugin.swallowed import Watch

        config.stash[_WATCH] = Watch()
        config.add_cleanup(config.stash[_WATCH].close)
    return config.stash[_WATCH]


def _listen(config: pytest.Config) -> None:
    """Any test may open a device of its own."""
    if engine_is_loaded():
        _watch(config).listen()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item: pytest.Item) -> Generator[None]:
    """What a fixture starts is judged with the test, which may yet ask a pool for it."""
    __tracebackhide__ = True
    _listen(item.config)
    return (yield)


def _judged(item: pytest.Item) -> Generator[None]:
    __tracebackhide__ = True
    _listen(item.config)
    ending: BaseException | None = None
    try:
        yield
    except (Exception, pytest.skip.Exception, pytest.fail.Exception) as error:
        ending = error
    if _WATCH in item.config.stash:
        ending = item.config.stash[_WATCH].true_ending(item, ending)
    if ending is not None:
        raise ending


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None]:
    __tracebackhide__ = True
    yield from _judged(item)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item: pytest.Item) -> Generator[None]:
    __tracebackhide__ = True
    yield from _judged(item)


@pytest.hookimpl(wrapper=True)  # before pytest puts a skip of its own in the place of unittest's
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """What ends a fixture or a subtest reaches pytest by another way, and is not lost."""
    if call.excinfo and _WATCH in item.config.stash:
        item.config.stash[_WATCH].forget(call.excinfo.value)
    return (yield)
