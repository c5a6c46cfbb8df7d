"""Name a test's golden, in words that do not depend on how the test was selected or where it is installed."""

from pathlib import Path
from typing import Any

import pytest

from pytest_rocke import SUITE
from pytest_rocke.golden import names
from pytest_rocke.golden.uses import Claim
from pytest_rocke.plugin.axes import our_axes, value_of

_PLACE = pytest.StashKey[tuple[str, ...]]()


def claim_of(item: pytest.Item) -> Claim:
    function, _, parameters = item.name.partition("[")
    parameters = parameters[:-1]
    axes = our_axes(item)
    for axis in ("engine", "flavor"):
        if axis in axes:
            parameters = parameters.removesuffix(value_of(item, axis)).removesuffix("-")
    *folders, classes = _place(item.parent)
    leaf = f"{classes}{function}[{parameters}]" if parameters else classes + function
    case = value_of(item, "case") if axes else None
    return Claim((names.TESTS, *folders, leaf), _flavor(item), case.family.name if case else "")


def _place(parent: Any) -> tuple[str, ...]:
    """The module's name, and then the classes around a test, each followed by a dot."""
    if _PLACE not in parent.stash:
        classes = "".join(f"{node.name}." for node in parent.listchain() if isinstance(node, pytest.Class))
        parent.stash[_PLACE] = (*module_name(parent.config.rootpath, parent.path), classes)
    return tuple(parent.stash[_PLACE])


def module_name(root: Path, path: Path) -> tuple[str, ...]:
    ours = [SUITE] if path.is_relative_to(SUITE / "gates") else []
    installations = (folder for folder in path.parents if folder.name in ("site-packages", "dist-packages"))
    above_packages = (folder for folder in path.parents if not (folder / "__init__.py").exists())
    # An installation drops the src/ of a checkout.
    bases = (*ours, *installations, root / "src", root, next(above_packages))
    return path.relative_to(next(filter(path.is_relative_to, bases))).with_suffix("").parts


def _flavor(item: pytest.Item) -> str:
    """A project's own parameter of that name counts too, if it is one of our flavors."""
    if (flavor := value_of(item, "flavor")) is None:
        return ""
    from rocke.data.flavors import FLAVORS

    return flavor if isinstance(flavor, str) and flavor in FLAVORS else ""
