"""Name the selected tests, keep this shard's, and tell the controller, which collects nothing under xdist."""

import itertools
import operator
import os
from collections.abc import Generator
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from pytest_rocke.golden.claims import claim_of, module_name
from pytest_rocke.lanes import shards
from pytest_rocke.plugin.compat import users_of
from pytest_rocke.plugin.records import hand_over, handed_over, is_controller
from pytest_rocke.plugin.summary import narrowed_by
from pytest_rocke.plugin.usage import for_this_run, ini_path
from pytest_rocke.results import format
from pytest_rocke.results.shard import Shard


class Applied(NamedTuple):
    lane: str
    narrowed_by: list[str]  # what the command line took away from the lane


class Collected(NamedTuple):
    """What the fields of a Receipt with these names say."""

    here: list[str]
    elsewhere: list[str]
    needing_source: list[str]
    narrowed_by: list[str]
    files: dict[str, str]  # the path of each module's name
    left_out_claims: list[tuple[Any, ...]]


APPLIED = pytest.StashKey[Applied]()
NEEDING_SOURCE = pytest.StashKey[list[str]]()
SELECTION = pytest.StashKey["Selection"]()

_MODULES = pytest.StashKey[dict[str, str]]()  # by the path as text, which hashes ten times as fast as a Path


def lanes_path(config: pytest.Config) -> Path:
    return ini_path(config, "rocke_lanes")


def name_of(node: pytest.Item | pytest.Collector) -> str:
    """A node's id with its file named as for goldens, which is the same in a checkout and in an installation."""
    modules = node.config.stash.setdefault(_MODULES, {})
    root = node.config.rootpath
    if (module := modules.get(str(node.path))) is None:
        if root.is_relative_to(node.path):
            return node.nodeid
        module = modules[str(node.path)] = "/".join(module_name(root, node.path)) + node.path.suffix
    _, separator, rest = node.nodeid.partition("::")
    return module + separator + rest


def _names_of(items: list[pytest.Item]) -> list[str]:
    """The same as `name_of` for each, which is asked only once for a row of tests in one file."""
    names: list[str] = []
    for _, row in itertools.groupby(items, operator.attrgetter("path")):
        first, *others = row
        names.append(name_of(first))
        names += [item.nodeid for item in others] if names[-1] == first.nodeid else map(name_of, others)
    return names


def register(config: pytest.Config) -> None:
    if config.option.rocke_lane is not None and APPLIED not in config.stash:
        raise pytest.UsageError("--rocke-lane needs the plugin before any conftest.py: add -p pytest_rocke")
    config.stash[SELECTION] = selection = Selection(config)
    config.pluginmanager.register(selection, "rocke-selection")


def _durations(config: pytest.Config) -> dict[str, int]:
    """The longest that each test took, which does not depend on the order of the receipts."""
    longest: dict[str, int] = {}
    try:
        for path in format.files(config.invocation_params.dir / path for path in config.option.rocke_durations or ()):
            for name, seconds in format.read_durations(path).items():
                if (microseconds := round(seconds * 1e6)) > longest.get(name, 0):
                    longest[name] = microseconds
    except format.ReceiptError as error:
        raise pytest.UsageError(f"--rocke-durations: {error}") from None
    return longest


class Selection:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.collected: Collected | None = None
        if is_controller(config):
            text = config.option.rocke_shard
            self.shard = Shard() if text is None else shards.parse(text)
            self.part = shards.gtest_part() if APPLIED in config.stash else Shard()
            self.durations = _durations(config)
        else:  # a remote worker has neither the controller's variables nor its files
            shard, part, self.durations = vars(config)["workerinput"]["rocke_shard"]
            self.shard = Shard(*shard)
            self.part = Shard(*part)
        if APPLIED in config.stash:  # or a gtest binary that a test starts would run only a part of its own tests
            for name in os.environ.keys() & {shards.GTEST_INDEX, shards.GTEST_TOTAL}:
                for_this_run(config).delenv(name)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["rocke_shard"] = tuple(self.shard), tuple(self.part), self.durations

    @pytest.hookimpl(wrapper=True, tryfirst=True)  # sees the items last, when all else has had its say
    def pytest_collection_modifyitems(self, config: pytest.Config, items: list[pytest.Item]) -> Generator[None]:
        found = items[:]
        yield
        names = _names_of(items)
        here = set(names)
        for shard in (self.shard, self.part):
            here = shards.take(here, shard, self.durations) if shard.total > 1 else here
        narrowing = narrowed_by(config)
        left_out = () if narrowing or len(found) == len(items) else set(found).difference(items)
        self.collected = Collected(
            here=[name for name in names if name in here],
            elsewhere=[name for name in names if name not in here],
            needing_source=config.stash.get(NEEDING_SOURCE, []),
            narrowed_by=narrowing,
            files={module: path for path, module in config.stash.get(_MODULES, {}).items()},
            left_out_claims=[tuple(claim_of(item)) for item in users_of(left_out, "golden")],
        )
        if self.collected.elsewhere:
            config.hook.pytest_deselected(
                items=[item for item, name in zip(items, names, strict=True) if name not in here]
            )
            items[:] = [item for item, name in zip(items, names, strict=True) if name in here]
        hand_over(config, "collected", tuple(self.collected))

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if collected := handed_over(node, "collected"):
            self.collected = Collected(*collected)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED and self.collected and self.collected.elsewhere:
            session.exitstatus = pytest.ExitCode.OK

    def pytest_rocke_summary(self) -> list[str]:
        if not self.collected or (self.config.option.rocke_shard is None and self.part == Shard()):
            return []
        here = len(self.collected.here)
        total = here + len(self.collected.elsewhere)
        note = ""
        if not here:
            note = "; this shard is empty, which is a pass" if total else "; nothing is selected at all"
        return [f"{shards.spell(self.shard, self.part)}: {here} of {total} tests{note}"]
