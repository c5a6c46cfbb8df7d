"""Find a project's kernel families."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

import pytest

from pytest_rocke.plugin.usage import names

if TYPE_CHECKING:
    from rocke.family import Case, Family

NO_CASES = "there is no case to run: name a module that holds a Family with cases in the ini key rocke_families"

_FAMILIES = pytest.StashKey["list[Family]"]()
_LATER = pytest.StashKey["set[Case]"]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("rocke_families", "modules whose Family attributes the `case` fixture and the gates use", type="args")


def load(config: pytest.Config) -> list[Family]:
    """Every family, by name. They are loaded at collection, when a test first asks for them."""
    if _FAMILIES not in config.stash:
        found = (family for families in config.hook.pytest_rocke_families(config=config) for family in families)
        config.stash[_FAMILIES] = _checked(dict.fromkeys(found))
    return config.stash[_FAMILIES]


def _checked(families: Iterable[Family]) -> list[Family]:
    from rocke.family import Family

    by_name: dict[str, Family] = {}
    owners: dict[str, str] = {}
    for family in families:
        if not isinstance(family, Family):
            raise pytest.UsageError(f"pytest_rocke_families gave {family!r}, which is not a Family")
        if by_name.setdefault(family.name, family) is not family:
            raise pytest.UsageError(f"two families are called {family.name!r}; give each a name of its own")
        try:
            cases = family.cases
        except Exception as error:
            raise _wrong(f"the cases of family {family.name!r} cannot be listed", error) from None
        for case in cases:
            if (owner := owners.setdefault(case.id, family.name)) != family.name:
                raise pytest.UsageError(f"the families {owner!r} and {family.name!r} both have a case {case.id}")
    return [by_name[name] for name in sorted(by_name)]


def pytest_rocke_families(config: pytest.Config) -> Iterator[Family]:
    for name in names(config.getini("rocke_families")):
        # A module beside the configuration is found under `pytest` as it is under `python -m pytest`.
        if str(config.rootpath) not in sys.path:
            sys.path.append(str(config.rootpath))
            config.add_cleanup(lambda: sys.path.remove(str(config.rootpath)))
        pytest.register_assert_rewrite(*({name} - sys.modules.keys()))
        try:
            module = importlib.import_module(name)
        except Exception as error:
            raise _wrong(f"rocke_families: cannot import the module {name!r}", error) from None
        own = config.rootpath / f"{name}.py"
        if not in_module(module) and own.is_file() and Path(module.__file__ or "") != own:
            raise pytest.UsageError(f"rocke_families: {name!r} is {module!r}, which hides your {own.name}; rename that")
        yield from in_module(module)


def in_module(module: ModuleType) -> list[Family]:
    from rocke.family import Family

    return [value for value in vars(module).values() if isinstance(value, Family)]


def bundled() -> list[Family]:
    """Our own families, if anything has imported them."""
    return in_module(sys.modules["rocke.instances"]) if "rocke.instances" in sys.modules else []


def later_configs(config: pytest.Config) -> set[Case]:
    """The bundled cases that are not the first of their family and target. Their gates are marked `exhaustive`."""
    if _LATER not in config.stash:
        cases = [case for family in bundled() for case in family.cases]
        firsts = {(case.family, case.arch): case for case in reversed(cases)}
        config.stash[_LATER] = {*cases} - {*firsts.values()}
    return config.stash[_LATER]


def _wrong(what: str, error: Exception) -> pytest.UsageError:
    import traceback

    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.name == "<module>"]
    place = f" (at {frames[-1].filename}:{frames[-1].lineno})" if frames else ""
    return pytest.UsageError(f"{what}: {type(error).__name__}: {error}{place}")


def marks_of(case: Case) -> list[Any]:
    given = case.family.marks(case.arch, **case.config) if case.family.marks else None
    marks = [given] if isinstance(given, pytest.Mark | pytest.MarkDecorator | str) else list(given or ())
    if not all(isinstance(mark, pytest.Mark | pytest.MarkDecorator) for mark in marks):
        raise pytest.UsageError(f"{case.id}: marks must give pytest marks, not {given!r}")
    return marks
