"""`--rocke-receipt`. Every process describes its tests and its machine, and the controller writes."""

import importlib.metadata
import os
import re
import sys
import time
from collections import Counter
from collections.abc import Generator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pytest

from pytest_rocke.golden.store import folder_of, store_of
from pytest_rocke.lanes.selection import APPLIED, SELECTION, Applied, Collected, lanes_path, name_of
from pytest_rocke.measuring.plugin import measured
from pytest_rocke.plugin import compilers, requirements
from pytest_rocke.plugin.axes import value_of
from pytest_rocke.plugin.emulation import allowed
from pytest_rocke.plugin.header import SETTINGS
from pytest_rocke.plugin.records import attach, hand_over, handed_over, is_controller, record
from pytest_rocke.plugin.summary import is_whole_suite, left_out
from pytest_rocke.receipts import identity, xfails
from pytest_rocke.results.format import (
    GoldenChange,
    GoldenClaim,
    Goldens,
    Receipt,
    Result,
    is_start_of_receipt,
    render,
)
from pytest_rocke.results.gathering import label_of, results_of


def invalidate(config: pytest.Config) -> None:
    """As early as can be, so that a run that fails even to start leaves no older run's receipt in its place."""
    options = config.known_args_namespace
    path = _path(config, options.rocke_receipt)
    if any(path.is_relative_to(_path(config, earlier)) for earlier in options.rocke_durations or ()):
        raise pytest.UsageError(f"--rocke-receipt={path} would change the durations that the other shards must read")
    # A remote worker must leave no file on its machine; but a test's own pytest inherits the variable too.
    if path.is_file() or "PYTEST_XDIST_WORKER" not in os.environ:
        _write(path, None)


def register(config: pytest.Config) -> None:
    config.pluginmanager.register(Witness(config), "rocke-receipt-witness")
    if is_controller(config):
        config.pluginmanager.register(Writer(config), "rocke-receipt")


def _path(config: pytest.Config, text: str) -> Path:
    return Path(os.path.normpath(config.invocation_params.dir / Path(text).expanduser()))


def _write(path: Path, receipt: Receipt | None) -> None:
    try:
        if path.suffix != ".json" and path.is_file() and not is_start_of_receipt(path.read_bytes()):
            raise pytest.UsageError(f"--rocke-receipt would write over {path}, which is not a receipt")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(render(receipt))
    except OSError as error:
        raise pytest.UsageError(f"cannot write the receipt {path}: {error.strerror}") from None


def _machine(config: pytest.Config) -> dict[str, Any]:
    """The fields of a Receipt that only a process that ran tests can tell."""
    collected = config.stash[SELECTION].collected
    is_survey = config.option.collectonly and APPLIED not in config.stash
    discovery = sys.modules.get("rocke.runtime.gpu")
    return {
        "compilers": {flavor: compiler.description for flavor, compiler in sorted(compilers.found(config).items())},
        "gpus": [str(gpu) for gpu in discovery.survey().visible] if discovery else [],
        "overrides": {name: value for name, value in sorted(os.environ.items()) if re.fullmatch(SETTINGS, name)},
        "requirements": list(requirements.probes(config)) if collected and is_survey else [],
    }


class Witness:
    """Runs where the tests run."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.sources: dict[str, str] = {}

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if not report.passed:
            attach(report, "name", name_of(collector))
        return report

    def pytest_collection_finish(self) -> None:
        if collected := self.config.stash[SELECTION].collected:
            self.sources = {name: identity.file_digest(Path(path)) for name, path in sorted(collected.files.items())}

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> None:
        name = name_of(item)
        case = value_of(item, "case")
        axes = (
            value if isinstance(value := value_of(item, axis), str) else "" for axis in ("arch", "flavor", "engine")
        )
        gate = item.path.stem if name.startswith("gates/") else ""
        facts = (gate, case.family.name if case else "", case.id if case else "", *map(str, axes))
        if any(facts) or name != item.nodeid:
            record(item, "test", (name, *facts))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if report.skipped and hasattr(report, "wasxfail") and xfails.gave_up(item, call):
            attach(report, "gave up", True)
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """On its way from a worker, a subtest's (n=1) becomes (n='1'), and would not match that of another lane."""
        if isinstance(report, pytest.SubtestReport):
            attach(report, "label", label_of(report))

    def account(self) -> dict[str, Any]:
        return {**_machine(self.config), "sources": self.sources}

    def pytest_sessionfinish(self) -> None:
        if not is_controller(self.config):
            hand_over(self.config, "account", self.account())


class Writer:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.path = _path(config, config.option.rocke_receipt)
        _write(self.path, None)
        self.started = time.time()
        self.revision = identity.revision(config.rootpath)
        self.uncommitted = identity.uncommitted(config.rootpath, folder_of(config))
        self.results = results_of(config)
        self.account: dict[str, Any] = {}
        self.crashes: list[str] = []
        self.stopped = ""

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.stopped = str(excinfo.value) or "it was interrupted"

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_testnodedown(self, node: Any, error: object) -> None:
        if error:
            self.crashes.append(f"the worker {node.gateway.id} crashed: {error}")
        if account := handed_over(node, "account"):
            self.account = account | {"compilers": self.account.get("compilers", {}) | account["compilers"]}

    @pytest.hookimpl(wrapper=True, tryfirst=True)  # ends last, when the exit code is settled
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None]:
        yield
        _write(self.path, self._receipt(session))

    def _receipt(self, session: pytest.Session) -> Receipt:
        config = self.config
        plugin = self.config.pluginmanager.get_plugin
        selection = config.stash[SELECTION]
        collected = selection.collected or Collected([], [], [], [], {}, [])
        applied = config.stash.get(APPLIED, Applied("", []))
        account = self.account or plugin("rocke-receipt-witness").account()  # type: ignore[union-attr]
        tests = list(self.results.tests())
        unreported = Counter(collected.here) - Counter(test.id for test in tests)
        suite = ascii((sorted(collected.here + collected.elsewhere), sorted(account["sources"].items())))
        return Receipt(
            exit_code=int(session.exitstatus),
            lane=applied.lane,
            shard=selection.shard,
            part=selection.part,
            suite=identity.digest(suite.encode()) if selection.collected else "",
            revision=self.revision,
            uncommitted=self.uncommitted,
            without_asserts=bool(sys.flags.optimize),
            version=importlib.metadata.version("pytest-rocke"),
            started=datetime.fromtimestamp(self.started, UTC).isoformat(timespec="seconds"),
            duration=max(0.0, round(time.time() - self.started, 3)),
            root=str(config.rootpath),
            configuration=self._relative(config.inipath) if config.inipath else "",
            lanes_file=self._relative(lanes_path(config)) if lanes_path(config).is_file() else "",
            whole_suite=is_whole_suite(config),
            narrowed_by=collected.narrowed_by,
            lane_narrowed_by=applied.narrowed_by,
            stopped=self.stopped or str(session.shouldfail or session.shouldstop or ""),
            crashes=self.crashes,
            counts={verb: dict(counts) for verb, counts in plugin("rocke-summary").counts.items()},  # type: ignore[union-attr]
            allowances=dict(sorted(allowed(config).items())),
            left_out=dict(left_out(config)),
            goldens=self._goldens(collected),
            collectors=list(self.results.collectors.values()),
            tests=tests + [Result(name, "not run") for name in unreported.elements()],
            elsewhere=collected.elsewhere,
            needing_source=collected.needing_source,
            measures=measured(config),
            **account,
        )

    def _goldens(self, collected: Collected) -> Goldens:
        ledger = self.config.pluginmanager.get_plugin("rocke-goldens").ledger  # type: ignore[union-attr]
        folder = folder_of(self.config)
        paths = () if collected.narrowed_by or self.config.option.collectonly else store_of(self.config).paths()
        return Goldens(
            folder=self._relative(folder),
            changes=[GoldenChange(lines, list(map(str, slots))) for lines, slots in ledger.changes()] if ledger else [],
            blessed=self.config.option.bless,
            left_out_claims=[GoldenClaim(list(name), *rest) for name, *rest in sorted(collected.left_out_claims)],
            files={path: identity.file_digest(folder / path) for path in sorted(paths)},
        )

    def _relative(self, path: Path) -> str:
        root = self.config.rootpath
        return Path(os.path.relpath(path, root) if path.drive == root.drive else path).as_posix()
