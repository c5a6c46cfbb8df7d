"""All that we use of pytest's private API, mostly to tell our fixtures from a project's own of the same name."""

from collections.abc import Iterable, Sequence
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


def provide(item: pytest.Item, name: str, value: object) -> None:
    """Hand a test our fixture's value in advance, unless it is overridden. Setting it up costs a fifth of a test."""
    if isinstance(item, pytest.Function) and _reaches_ours(item._fixtureinfo.name2fixturedefs[name][-1:], name):
        item.funcargs[name] = value


def override_ini(config: pytest.Config, settings: Sequence[str] | None) -> None:
    """Apply `-o` options that came too late for pytest, as it does for those in addopts."""
    from _pytest.config.findpaths import parse_override_ini

    config._inicfg.update(parse_override_ini(settings))
    config._inicache.clear()


def _reaches_ours(definitions: Sequence[Any], name: str) -> bool:
    for definition in reversed(definitions):
        if definition.func.__module__.startswith("pytest_rocke."):
            return True
        if name not in definition.argnames:  # an override that does not build on the fixture that it replaces
            break
    return False
