"""End the run with how much it checked, left out and skipped."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import pytest

from pytest_rocke.plugin.records import hand_over, handed_over, is_controller, record, recorded
from pytest_rocke.wording import first_few as first_few
from pytest_rocke.wording import listing as listing

# The options, by their `dest`, under which a run does not stand for its whole suite.
# A shard deselects the tests of the others, which tells as much.
NARROWING = {
    "keyword": "-k",
    "markexpr": "-m",
    "deselect": "--deselect",
    "ignore": "--ignore",
    "ignore_glob": "--ignore-glob",
    "lf": "--lf",
    "stepwise": "--stepwise",
    "rocke_arch": "--rocke-arch",
    "rocke_flavor": "--rocke-flavor",
}

_LEFT_OUT = pytest.StashKey[Counter[str]]()
_DESELECTED = pytest.StashKey[bool]()


def count(item: pytest.Item, verb: str, what: str) -> None:
    """Add one to the summary: `count(item, "compiled", "LLVM")` gives a line like `compiled: 12 LLVM, 3 HIP`."""
    record(item, "count", (verb, what))


def left_out(config: pytest.Config) -> Counter[str]:
    """How many tests were dropped at collection by declaration, for each reason."""
    return config.stash.setdefault(_LEFT_OUT, Counter())


def narrowed_by(config: pytest.Config) -> list[str]:
    """Why some tests of the files that ran were not selected. The controller knows once the workers are done."""
    causes = [flag for option, flag in NARROWING.items() if config.getoption(option, None)]
    overridden = {setting.partition("=")[0] for setting in config.option.override_ini or ()}
    causes += (f"-o {key}" for key in ("python_classes", "python_functions") if key in overridden)
    if any("::" in argument for argument in config.args):
        causes.append("a test's id")
    if not causes and config.stash.get(_DESELECTED, False):
        causes.append("a hook that deselects")
    return causes


def is_whole_suite(config: pytest.Config) -> bool:
    """Whether the run starts from testpaths or from the root, with the families that the configuration names."""
    paths = [(config.invocation_params.dir / argument).resolve() for argument in config.args]
    from_the_top = config.args_source == pytest.Config.ArgsSource.TESTPATHS or config.rootpath.resolve() in paths
    return from_the_top and not any(each.startswith("rocke_families") for each in config.option.override_ini or ())


def pytest_configure(config: pytest.Config) -> None:
    if is_controller(config):
        config.pluginmanager.register(Summary(config), "rocke-summary")


def pytest_sessionfinish(session: pytest.Session) -> None:
    if not is_controller(session.config):
        config = session.config
        hand_over(config, "collection", (dict(left_out(config)), bool(narrowed_by(config))))


def pytest_deselected(items: Sequence[pytest.Item]) -> None:
    if items:
        items[0].config.stash[_DESELECTED] = True


class Summary:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.counts: dict[str, Counter[str]] = {}
        self.skipped: Counter[str] = Counter()
        self.required: Counter[str] = Counter()

    def pytest_runtest_logreport(self, report: pytest.TestReport | pytest.CollectReport) -> None:
        for verb, what in recorded(report, "count"):
            self.counts.setdefault(verb, Counter())[what] += 1
        if report.outcome == "passed":
            return
        if report.skipped and not hasattr(report, "wasxfail"):
            self.skipped.update([f"for {name}" for name in recorded(report, "missing")] or ["unclassified"])
        elif report.failed:
            self.required.update(f"for {name}" for name in recorded(report, "missing"))

    pytest_collectreport = pytest_runtest_logreport

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        # Every worker collects the same tests, so any that did not crash can tell.
        if collection := handed_over(node, "collection"):
            self.config.stash[_LEFT_OUT] = Counter(collection[0])
            self.config.stash[_DESELECTED] = collection[1]

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        rows = [
            *sorted(self.counts.items()),
            ("left out", left_out(self.config)),
            ("skipped", self.skipped),
            ("required, so failed and not skipped", self.required),
        ]
        lines = [f"{title}: {listing(counts)}" for title, counts in rows if counts]
        added = [line for lines in self.config.hook.pytest_rocke_summary(config=self.config) for line in lines]
        if added or any(counts.keys() - {"unclassified"} for _, counts in rows):
            terminalreporter.section("rocke")
            for line in lines + added:
                terminalreporter.line(line, **diff_colour(line))


def diff_colour(line: str) -> dict[str, bool]:
    """Markup for a line that may belong to a diff."""
    colour = {"-": "red", "+": "green", "@": "cyan"}.get(line[:1])
    return {colour: True} if colour else {}
