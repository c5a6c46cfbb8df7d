"""Write what each test found into the JUnit XML, as properties of its test case.

The controller does it from the records on the reports, so it works under xdist and costs other runs nothing.
"""

from collections.abc import Callable
from typing import Any

import pytest

from pytest_rocke.golden.uses import Use
from pytest_rocke.plugin.records import recorded


def _verdict(verdict: dict[str, Any]) -> str:
    headline = verdict["reason"].partition("\n")[0]
    return "{status} {lang} for {target} at {flavor}".format_map(verdict) + (f": {headline}" if headline else "")


def _resources(verdict: dict[str, Any]) -> str:
    return " ".join(f"{name}={number}" for name, number in verdict["resources"].items())


# Each property, with the kind of record that it comes from and how to spell that.
PROPERTIES: dict[str, tuple[str, Callable[[Any], str]]] = {
    "rocke.verdict": ("verdict", _verdict),
    "rocke.resources": ("verdict", _resources),
    "rocke.golden": ("golden", lambda use: f"{Use._make(use).state} {Use._make(use).slot}"),
    "rocke.checked": ("count", " ".join),
    "rocke.missing": ("missing", str),
}


class Properties:
    def __init__(self) -> None:
        self.pending: dict[str, list[tuple[str, str]]] = {}

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        found = self.pending.setdefault(report.nodeid, [])
        for name, (kind, spell) in PROPERTIES.items():
            found += [(name, text) for text in map(spell, recorded(report, kind)) if text]
        if report.when == "teardown":  # the only report whose properties JUnit reads
            report.user_properties += dict.fromkeys(self.pending.pop(report.nodeid))
