"""The `golden` fixture and marker, and `--bless`. The rest of this package is imported once a test uses them."""

from __future__ import annotations

import os
from collections.abc import Generator, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from pytest_rocke.plugin.compat import users_of
from pytest_rocke.plugin.records import is_controller
from pytest_rocke.plugin.usage import check_known

if TYPE_CHECKING:
    from pytest_rocke.golden.checker import Golden
    from pytest_rocke.golden.ledger import Ledger

MARKER_KEYWORDS = {"check_only": bool, "quarantine": str, "text": bool}

_LOCATIONS = "ROCKE_DEBUG_LOC"
_SETTINGS = pytest.StashKey[dict[str, Any]]()  # on each test that uses the fixture
_GOLDEN = pytest.StashKey["Golden"]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("rocke")
    group.addoption("--bless", action="store_true", help="write the goldens of the tests that pass")
    group.addoption("--bless-in-ci", action="store_true", help="allow --bless although CI is set")
    parser.addini("rocke_goldens", "the folder of the goldens, relative to this configuration", default="goldens")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "golden(check_only=, quarantine=, text=): on every test that uses the golden fixture. check_only: --bless may "
        "create the golden but not change it; quarantine: a reason why a mismatch is listed and not failed; "
        "text: whether to keep the text or only its digest",
    )
    if is_controller(config):
        if config.option.bless and os.environ.get("CI") and not config.option.bless_in_ci:
            raise pytest.UsageError("--bless is refused because CI is set; add --bless-in-ci if this job is meant to")
        config.pluginmanager.register(Controller(config), "rocke-goldens")


def pytest_ignore_collect(collection_path: Path, config: pytest.Config) -> bool | None:
    """Looking for tests among the goldens would take longer than checking them."""
    if collection_path.name in ("by-test", "by-name"):
        from pytest_rocke.golden.store import folder_of

        return collection_path.parent == folder_of(config) or None
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    marker = pytest.mark.golden
    for item in users_of(items, "golden"):
        item.stash[_SETTINGS] = _settings(item)
        item.add_marker(marker)


def _settings(item: pytest.Item) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for marker in item.iter_markers("golden"):
        if marker.args:
            raise pytest.UsageError(f"{item.nodeid}: the golden marker takes only {'=, '.join(MARKER_KEYWORDS)}=")
        check_known(marker.kwargs, MARKER_KEYWORDS, "keyword of the golden marker", item.nodeid)
        settings = {**marker.kwargs, **settings}
    for keyword, value in settings.items():
        if not isinstance(value, MARKER_KEYWORDS[keyword]) or value == "":
            wanted = "a reason" if keyword == "quarantine" else "True or False"
            raise pytest.UsageError(f"{item.nodeid}: golden({keyword}=) takes {wanted}, not {value!r}")
    return settings


def _begin(item: pytest.Item) -> Golden:
    from pytest_rocke.golden.checker import Golden

    return Golden(item, item.stash.get(_SETTINGS, {}))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    if _SETTINGS in item.stash:
        item.stash[_GOLDEN] = _begin(item)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None]:
    __tracebackhide__ = True
    try:
        yield
        if _GOLDEN in item.stash:
            item.stash[_GOLDEN].finish()
    finally:
        if _GOLDEN in item.stash:
            del item.stash[_GOLDEN]  # it holds texts, and pytest keeps every item


def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> None:
    if call.excinfo and _GOLDEN in item.stash:
        item.stash[_GOLDEN].was_cut_short = True


@pytest.fixture
def golden(request: pytest.FixtureRequest) -> Golden:
    """`.check(text, name=None)` fails unless the text equals its golden; `--bless` records it."""
    if _LOCATIONS in os.environ:
        request.getfixturevalue("monkeypatch").delenv(_LOCATIONS)
    if _GOLDEN not in request.node.stash:  # asked for by getfixturevalue
        request.node.stash[_GOLDEN] = _begin(request.node)
    return request.node.stash[_GOLDEN]  # type: ignore[no-any-return]


class Controller:
    """Opens a ledger when the first golden is claimed."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.ledger: Ledger | None = None
        self.files: set[str] = set()
        self.skipped_a_module = False

    @pytest.hookimpl(tryfirst=True)  # a dispute between two tests turns the later report into a failure
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.files.add(report.location[0])
        if self.ledger is None and "golden claim" in vars(report).get("rocke", ()):
            from pytest_rocke.golden.ledger import Ledger

            self.ledger = Ledger(self.config)
        if self.ledger:
            self.ledger.take(report)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self.skipped_a_module |= not report.passed

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self.ledger:
            self.ledger.finish(session, self.files, self.skipped_a_module)

    def pytest_rocke_summary(self) -> Iterable[str]:
        return self.ledger.summary() if self.ledger else ()
