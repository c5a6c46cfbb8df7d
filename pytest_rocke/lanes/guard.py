"""Stop a lane that lacks what it requires, and keep one that checked nothing from passing."""

import glob
import importlib.util
import sys
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

import pytest_rocke
from pytest_rocke import SUITE
from pytest_rocke.lanes import ALL_SKIPPED
from pytest_rocke.lanes.file import Lane, LanesError, LanesFile
from pytest_rocke.lanes.selection import NEEDING_SOURCE, name_of
from pytest_rocke.plugin import requirements
from pytest_rocke.plugin.records import hand_over, handed_over, is_controller
from pytest_rocke.plugin.usage import marked
from pytest_rocke.results.gathering import results_of

if TYPE_CHECKING:
    from rocke.toolchain import Toolchain


def why_not_installed() -> str | None:
    """Why `import rocke` does not give the package that was installed with this plugin."""
    plugin = Path(pytest_rocke.__file__).parent
    spec = importlib.util.find_spec("rocke")
    if spec is None or spec.origin is None:
        return f"there is no rocke to import with {sys.executable}"
    package = Path(spec.origin).parent
    if plugin != SUITE:
        return f"rocke is imported from {package} and pytest_rocke from the checkout {SUITE}, not from an installation"
    if package.resolve() != (plugin.parent / "rocke").resolve():
        return f"rocke is imported from {package}, not from the installation in {plugin.parent}"
    return None


class Guard:
    def __init__(self, config: pytest.Config, file: LanesFile, lane: Lane) -> None:
        self.config = config
        self.file = file
        self.lane = lane
        self.hidden = f"the lane {lane.name} runs without it"
        self.lines: list[str] = []
        self.has_exited = False

    @pytest.hookimpl(tryfirst=True)  # before any other feature imports rocke
    def pytest_configure(self, config: pytest.Config) -> None:
        if is_controller(config):
            self._check_installation()
            results_of(config)
        for name in self.lane.requires:
            requirements.require(config, name, f"the lane {self.lane.name}")
        for name in self.lane.without:
            requirements.withhold(config, name, self.hidden)

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self) -> Generator[None, object, object]:
        """Before collecting, since a module may fail to import for want of the requirement."""
        if not self.config.pluginmanager.has_plugin("dsession"):  # else the workers' machines are those that matter
            self._check_machine()
            for path in self.lane.paths:
                file = path.partition("::")[0]
                bases = (self.config.rootpath, *([SUITE] if file.startswith("gates") else []))
                if not any((base / file).exists() or glob.glob(file, root_dir=base) for base in bases):  # noqa: PTH207
                    raise pytest.UsageError(f"{path.place}: there is no {file} in {self.config.rootpath}")
        return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self) -> None:
        """And again, now that every conftest.py has registered its requirements and had its way with sys.path."""
        try:
            if self.lane.requires or self.lane.without or self.file.waive:  # the list of names imports the engine
                self.file.check_requirements([self.lane], requirements.probes(self.config))
        except LanesError as error:
            raise pytest.UsageError(str(error)) from None
        self._check_machine()

    def _check_installation(self) -> None:
        if self.lane.installed and not self.config.option.collectonly and (why := why_not_installed()):
            self._stop(f"tests an installation, but {why}")

    def _check_machine(self) -> None:
        self._check_installation()
        if self.config.option.collectonly or not self.lane.requires:
            return
        if {"cpp", "emulator"} & set(self.lane.requires):
            requirements.stop_on_unusable_extension(self.config)
        if unmet := list(self._unmet()):
            self._stop(f"requires {'; and '.join(unmet)}")

    def _unmet(self) -> Iterator[str]:
        from rocke.toolchain import ToolchainError

        known = requirements.probes(self.config)
        for name in self.lane.requires:
            try:
                if name in known and (why := requirements.missing(self.config, name)):
                    yield f"{name}, but {why}"
            except ToolchainError as error:
                raise pytest.UsageError(str(error)) from None

    def _stop(self, why: str) -> None:
        message = f"the lane {self.lane.name} {why}"
        hand_over(self.config, "stop", message)
        pytest.exit(message, pytest.ExitCode.TESTS_FAILED)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any, error: object) -> None:
        if message := handed_over(node, "stop"):
            pytest.exit(message, pytest.ExitCode.TESTS_FAILED)
        if error:
            self.lines.append(f"the lane {self.lane.name} does not pass: the worker {node.gateway.id} crashed")

    @pytest.hookimpl(tryfirst=True)
    def pytest_rocke_compiler(self, flavor: str) -> "Toolchain | None":
        from rocke.toolchain import Toolchain

        return Toolchain(flavor, missing=f"no compiler: {self.hidden}") if flavor in self.lane.without else None

    def pytest_rocke_leave_out(self, item: pytest.Item) -> str | None:
        if self.lane.installed and any("source" in needs for needs in marked(item, "needs")):
            self.config.stash.setdefault(NEEDING_SOURCE, []).append(name_of(item))
            return "as they need the source tree"
        return None

    def pytest_keyboard_interrupt(self) -> None:
        """Also called for `pytest.exit`, which may name the code 0."""
        self.has_exited = True

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        passes = session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)
        if not passes or not is_controller(self.config) or self.config.option.collectonly:
            return
        # An empty shard has been made a pass by now, whatever skipped on import.
        is_empty = session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED
        results = results_of(self.config)
        outcomes = {result.outcome for result in (results.collectors.values() if is_empty else results.tests())}
        if self.has_exited:
            self.lines.append(f"the lane {self.lane.name} does not pass: it was ended before its last test")
        if self.lines:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        elif outcomes == {"skipped"}:
            self.lines.append(f"the lane {self.lane.name} does not pass: every test skipped (exit {ALL_SKIPPED})")
            session.exitstatus = ALL_SKIPPED
        elif is_empty:
            self.lines.append(f"the lane {self.lane.name} does not pass: it selects no test")

    def pytest_rocke_summary(self) -> list[str]:
        return self.lines
