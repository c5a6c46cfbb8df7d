"""The pytest plugin and the `rocke` command.

Every pytest run in the environment imports the modules named here, so they import `rocke` and any other library only
inside the functions that need it.
"""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pytest

pytest_plugins = [
    "pytest_rocke.records",
    "pytest_rocke.summary",
    "pytest_rocke.folding",
    "pytest_rocke.requirements",
    "pytest_rocke.engines",
    "pytest_rocke.families",
    "pytest_rocke.axes",
    "pytest_rocke.compilers",
    "pytest_rocke.golden.plugin",
    "pytest_rocke.gating",
]

_HERE = Path(__file__).parent
# The folder that holds gates/, goldens/ and ci/: this package in an installation, else the checkout.
SUITE = _HERE if (_HERE / "gates").is_dir() else _HERE.parent


def pytest_addhooks(pluginmanager: "pytest.PytestPluginManager") -> None:
    from pytest_rocke import hooks

    pluginmanager.add_hookspecs(hooks)
