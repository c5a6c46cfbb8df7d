"""Add the gates to a run, under ids that do not depend on where they are installed."""

from collections.abc import Generator, Iterator
from pathlib import Path

import pytest

from pytest_rocke import SUITE
from pytest_rocke.plugin.records import is_controller, recorded

GATES = SUITE / "gates"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("rocke").addoption(
        "--rocke-gates", action="store_true", help="also run the kernel gates, for every case of every family"
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "exhaustive: too slow for every change; a CI lane of its own runs it")
    if is_controller(config):
        config.pluginmanager.register(Repeat(config), "rocke-repeat")


def _among_the_gates(config: pytest.Config) -> bool:
    """Whether the run collects from gates/ by itself, as in our checkout."""
    paths = (config.invocation_params.dir / argument for argument in config.args)
    return config.rootpath == SUITE or any(path.is_relative_to(GATES) for path in paths)


@pytest.hookimpl(tryfirst=True)
def pytest_collection(session: pytest.Session) -> None:
    if session.config.option.rocke_gates and _among_the_gates(session.config):
        session.config.args.append(str(GATES / "kernels"))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(
    collector: pytest.Collector,
) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
    """In a user's project the gates cannot be an argument: pytest drops one that lies within another, in ./.venv."""
    report = yield
    config = collector.config
    if isinstance(collector, pytest.Session) and config.option.rocke_gates and not _among_the_gates(config):
        report.result.append(GateFolder.from_parent(collector, path=GATES, nodeid=_id_of(GATES)))
    return report


def pytest_pycollect_makemodule(module_path: Path, parent: pytest.Collector) -> pytest.Module | None:
    if not module_path.is_relative_to(GATES):
        return None
    return GateModule.from_parent(parent, path=module_path, nodeid=_id_of(module_path))


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter, exitstatus: int, config: pytest.Config) -> None:
    found_nothing = exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED and "deselected" not in terminalreporter.stats
    if found_nothing and config.getini("rocke_families") and not config.option.rocke_gates:
        terminalreporter.line("to run the gates for your families, add --rocke-gates")


def _id_of(path: Path) -> str:
    return path.relative_to(SUITE).as_posix()


class GateFolder(pytest.Directory):
    """gates/ with only kernels/ in it, whatever the project's python_files and norecursedirs say."""

    def collect(self) -> Iterator[pytest.Collector]:
        kind, pattern = (GateFolder, "kernels") if self.path == GATES else (GateModule, "test_*.py")
        for path in sorted(self.path.glob(pattern)):
            yield kind.from_parent(self, path=path, nodeid=_id_of(path))


class GateModule(pytest.Module):
    def funcnamefilter(self, name: str) -> bool:
        """Under a project's own python_functions the gates would vanish, and the run would be green."""
        return name.startswith("test_")


class Repeat:
    """Tell how to repeat a failed gate. The controller does it, so that a crashed worker's gate has it too."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config

    @pytest.hookimpl(tryfirst=True)  # before JUnit reads the report, but after the goldens, which register later
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.outcome != "failed":
            return
        module, _, name = report.nodeid.partition("::")
        if module.startswith("gates/") and (SUITE / module).is_file():
            from pytest_rocke.plugin.commands import to_repeat

            advice = f"to repeat: {to_repeat(self.config, name)}"
            if hasattr(report.longrepr, "addsection") and not recorded(report, "cause"):
                report.longrepr.addsection("rocke", advice)  # type: ignore[union-attr]
            else:
                report.longrepr = f"{report.longreprtext}\n{advice}"
