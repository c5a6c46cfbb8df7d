"""Carry what a test found from the process that ran it to the one that reports.

Records ride on test reports, so they outlive a worker that crashes later, and need no folder in common. They must be
plain built-in values, or xdist cannot send them.
"""

from collections.abc import Generator
from typing import Any

import pytest

_PENDING = pytest.StashKey[dict[str, list[Any]]]()


def record(item: pytest.Item, kind: str, value: object) -> None:
    """Put `value` on the next report of `item`."""
    item.stash.setdefault(_PENDING, {}).setdefault(kind, []).append(value)


def attach(report: pytest.TestReport | pytest.CollectReport, kind: str, value: object) -> None:
    """Put `value` on a report that has been made already."""
    vars(report).setdefault("rocke", {}).setdefault(kind, []).append(value)


def recorded(report: pytest.TestReport | pytest.CollectReport, kind: str) -> list[Any]:
    records = vars(report).get("rocke")
    return records.get(kind, []) if records else []


def is_controller(config: pytest.Config) -> bool:
    """Whether this process sees every report: it is not an xdist worker."""
    return not hasattr(config, "workerinput")


def hand_over(config: pytest.Config, kind: str, value: object) -> None:
    """Give the controller what this worker found about the run as a whole. It arrives when the worker ends."""
    if not is_controller(config):
        vars(config)["workeroutput"][f"rocke {kind}"] = value


def handed_over(node: Any, kind: str) -> Any:
    """For `pytest_testnodedown`. None if the worker crashed."""
    return getattr(node, "workeroutput", {}).get(f"rocke {kind}")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if _PENDING in item.stash:
        vars(report)["rocke"] = item.stash[_PENDING]
        del item.stash[_PENDING]
    return report
