"""All that we use of pytest's private API. The lane `pytest-main` shows when a coming pytest breaks it."""

import argparse
import contextlib
import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import pytest


def ours_to_parametrize(metafunc: pytest.Metafunc, name: str) -> bool:
    """Whether the test reaches our fixture of this name, and nobody has given it values yet."""
    return _reaches_ours(metafunc._arg2fixturedefs.get(name, ()), name) and not any(
        name in call.params for call in metafunc._calls
    )


def uses_ours(item: pytest.Item, name: str) -> bool:
    if name not in getattr(item, "fixturenames", ()):  # first, since isinstance is slow on pytest's abstract classes
        return False
    return isinstance(item, pytest.Function) and _reaches_ours(item._fixtureinfo.name2fixturedefs.get(name, ()), name)


def users_of(items: Iterable[pytest.Item], name: str) -> list[pytest.Item]:
    """The tests that use a fixture of ours, at the cost of no call for the others."""
    return [item for item in items if name in getattr(item, "fixturenames", ()) and uses_ours(item, name)]


def insert_options(config: pytest.Config, args: list[str], parser: pytest.Parser, options: list[str]) -> None:
    """In `pytest_load_initial_conftests`, add options that rank over addopts and under the command line.

    pytest has parsed the arguments once by then, so this repeats what it did with them: `-p` and `-o`.
    """
    position = len(config.getini("addopts"))
    args[position:position] = options
    config.pluginmanager.consider_preparse(options)
    known = parsed(config, parser, args)
    known.confcutdir = config.known_args_namespace.confcutdir
    config.known_args_namespace = known
    override_ini(config, known.override_ini)


def override_ini(config: pytest.Config, settings: Sequence[str] | None) -> None:
    from _pytest.config.findpaths import parse_override_ini

    config._inicfg.update(parse_override_ini(settings))
    config._inicache.clear()


def parsed(config: pytest.Config, parser: pytest.Parser, words: Sequence[str]) -> argparse.Namespace:
    return parser.parse_known_args(words, namespace=copy.copy(config.option))


@contextlib.contextmanager
def showing_only(terminal: pytest.TerminalReporter, reports: Mapping[str, list[Any]]) -> Iterator[None]:
    """Have the terminal print these reports for their outcomes. The counts of its last line stay as they were."""
    whole = {outcome: terminal.stats[outcome] for outcome in reports}
    terminal.stats.update(reports)
    try:
        yield
    finally:
        terminal.stats.update(whole)


def _reaches_ours(definitions: Sequence[Any], name: str) -> bool:
    for definition in reversed(definitions):
        if definition.func.__module__.startswith("pytest_rocke."):
            return True
        if name not in definition.argnames:  # an override that does not build on the fixture that it replaces
            break
    return False
