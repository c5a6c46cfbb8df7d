"""Steer every emulated device of a run, and report what its launches allowed and noticed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Generator
from typing import TYPE_CHECKING

import pytest

from pytest_rocke.plugin.records import is_controller, record, recorded
from pytest_rocke.plugin.usage import engine_is_loaded, for_this_run

if TYPE_CHECKING:
    pass

if TYPE_CHECKING:
    from pytest_rocke.plugin.launches import Launches

_LAUNCHES: pytest.StashKey[Launches] = pytest.StashKey()
_ALLOWED = pytest.StashKey[Counter[str]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("rocke")
    group.addoption(
        "--rocke-keep-going", action="store_true", help="finish a launch that faults, and report all of its faults"
    )
    group.addoption(
        "--rocke-schedule",
        type=int,
        metavar="SEED",
        help="run workgroups and waves in another order: 1 reverses it, and any other seed shuffles it",
    )
    group.addoption(
        "--rocke-level",
        choices=("ir", "machine"),
        type=str.lower,
        help="whether the emulator runs LLVM IR or compiled machine code. Default: the IR, wherever that can run",
    )
    parser.addini("rocke_allow", "faults to let pass, one `KIND FILE[:LINE] REASON` on each line", type="linelist")


def pytest_configure(config: pytest.Config) -> None:
    seed = config.option.rocke_schedule
    lines = config.getini("rocke_allow")
    if is_controller(config):
        config.pluginmanager.register(Tally(allowed(config)), "rocke-allowances")
    if seed is None and not (lines or config.option.rocke_keep_going or config.option.rocke_level):
        return
    from rocke.runtime import allowances, device

    patch = for_this_run(config)
    if config.option.rocke_keep_going:
        patch.setenv(device.KEEP_GOING, "1")
    if config.option.rocke_level:
        patch.setenv(device.LEVEL, config.option.rocke_level)
    if seed is not None:
        if seed not in device.SEEDS:
            raise pytest.UsageError(f"--rocke-schedule takes a seed from 0 to 2**64 - 1, not {seed}")
        patch.setenv(device.SCHEDULE, str(seed))
    if lines:
        try:
            allowed(config).update(dict.fromkeys(map(str, allowances.parse(lines)), 0))
        except ValueError as error:
            raise pytest.UsageError(f"rocke_allow: {error}") from None
        patch.setenv(allowances.VARIABLE, "\n".join(lines))


def allowed(config: pytest.Config) -> Counter[str]:
    """How many faults each allowance has let pass. The controller knows once the tests are over."""
    return config.stash.setdefault(_ALLOWED, Counter())


def _listen(config: pytest.Config) -> None:
    if _LAUNCHES not in config.stash and engine_is_loaded():
        from pytest_rocke.plugin import launches

        config.stash[_LAUNCHES] = launches.Launches()
        config.add_cleanup(config.stash[_LAUNCHES].close)


def _watched(item: pytest.Item) -> Generator[None]:
    __tracebackhide__ = True
    _listen(item.config)
    try:
        yield
    except (AssertionError, pytest.fail.Exception) as error:
        for hint in item.config.stash[_LAUNCHES].hints() if _LAUNCHES in item.config.stash else ():
            error.add_note(hint)
        raise
    finally:
        for counted in item.config.stash[_LAUNCHES].take_allowed() if _LAUNCHES in item.config.stash else ():
            record(item, "allowed", counted)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item: pytest.Item) -> Generator[None]:
    __tracebackhide__ = True
    yield from _watched(item)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None]:
    __tracebackhide__ = True
    yield from _watched(item)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item: pytest.Item) -> Generator[None]:
    __tracebackhide__ = True
    try:
        yield from _watched(item)
    finally:
        if _LAUNCHES in item.config.stash:
            item.config.stash[_LAUNCHES].forget_devices()


class Tally:
    def __init__(self, counts: Counter[str]) -> None:
        self.counts = counts

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        for allowance, faults in recorded(report, "allowed"):
            self.counts[allowance] += faults

    def pytest_rocke_summary(self) -> list[str]:
        used = [f"  {faults} by {allowance}" for allowance, faults in sorted(self.counts.items()) if faults]
        unused = [f"  {allowance}" for allowance, faults in sorted(self.counts.items()) if not faults]
        total = self.counts.total()
        lines = [f"allowed: {total} {'fault' if total == 1 else 'faults'}", *used] if used else []
        return [*lines, "allowances never used:", *unused] if unused else lines
