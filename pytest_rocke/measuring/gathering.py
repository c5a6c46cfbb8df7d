"""Add up the measures of a pytest run. Each worker hands its sum to the controller when it ends."""

import contextlib
import dataclasses
import json
from collections.abc import Callable, Generator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from pytest_rocke.checks.counters import counters_of
from pytest_rocke.measuring import lcov, summary
from pytest_rocke.measuring.travel import from_plain
from pytest_rocke.plugin.records import attach, hand_over, is_controller
from rocke.runtime import listeners
from rocke.runtime.measures import Measures

if TYPE_CHECKING:
    from rocke.runtime.emulator.counting.meter import Meter

_MOST_PENDING = 64  # a meter keeps its kernel alive


class Gatherer(listeners.Listener):
    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.counts = config.option.rocke_profile or config.option.rocke_cov is not None
        self.total = Measures()
        self._of_test = Measures()
        self._pending: dict[Meter, None] = {}
        self._last_fault: Callable[[], Measures] | None = None
        self._lcov_file = None
        if config.option.rocke_cov and is_controller(config):
            self._lcov_file = config.invocation_params.dir / Path(config.option.rocke_cov).expanduser()
            self._write_lcov()  # so that a run which is killed leaves no older run's
        resources = contextlib.ExitStack()
        resources.enter_context(listeners.listening(self))
        config.add_cleanup(resources.close)

    def counted(self, meter: "Meter") -> None:
        if self.counts:
            self._pending[meter] = None
        if len(self._pending) > _MOST_PENDING:
            self._take()

    def marked(self, measures: Callable[[], Measures]) -> None:
        self._last_fault = measures

    def add_plain(self, text: str) -> None:
        self.total.add(from_plain(json.loads(text)))

    def as_plain(self) -> dict[str, Any]:
        return self.total.as_plain()

    def _take(self) -> None:
        pending = self._pending
        self._pending = {}
        for meter in list(pending):
            self._of_test.add(meter.take())

    def _finish_test(self) -> Measures:
        self._take()
        finished = self._of_test
        self._of_test = Measures()
        self.total.add(finished)
        return finished

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        for profile in self._finish_test().profiles():
            attach(report, "counters", dataclasses.asdict(counters_of(profile)))
        last_fault = self._last_fault
        self._last_fault = None
        if last_fault and report.failed:
            measures = last_fault()
            headlines = (mark.report.partition("\n")[0] for each in measures.all_kernels() for mark in each.faults)
            if any(headline in report.longreprtext for headline in headlines):  # or the test expected it
                self.total.add(measures)
        return report

    def pytest_sessionfinish(self) -> None:
        self._finish_test()
        if plain := not is_controller(self.config) and self.as_plain():
            hand_over(self.config, "measures", json.dumps(plain))
        self._write_lcov()

    def _write_lcov(self) -> None:
        if self._lcov_file:
            try:
                lcov.write(self._lcov_file, self.total)
            except ValueError as error:
                raise pytest.UsageError(f"--rocke-cov: {error}") from None

    def pytest_rocke_summary(self) -> list[str]:
        option = self.config.option
        folder = self.config.invocation_params.dir
        lines = summary.lines(self.total, folder, option.rocke_profile, option.rocke_cov is not None)
        return [*lines, f"wrote {self._lcov_file}"] if self._lcov_file else lines
