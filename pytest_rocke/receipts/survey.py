"""The plugin under which the audit asks for every test there is, whatever addopts and hooks would deselect."""

from collections.abc import Generator

import pytest

_COLLECTED = pytest.StashKey[list[pytest.Item]]()


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None]:
    early_config.known_args_namespace.rocke_lane = None
    return (yield)


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    config.option.rocke_lane = None
    config.option.keyword = config.option.markexpr = ""  # or the gates would not even collect what these rule out


def pytest_itemcollected(item: pytest.Item) -> None:
    item.config.stash.setdefault(_COLLECTED, []).append(item)


@pytest.hookimpl(trylast=True)  # but before tests are left out by declaration
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """A hook need not report what it drops."""
    kept = set(items)
    items += [item for item in config.stash.get(_COLLECTED, []) if item not in kept]
