"""The pytest plugin and the `rocke` command.

Every pytest run in the environment imports the modules named here, so they import `rocke` and any other library only
inside the functions that need it.
"""

import importlib
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from pytest_rocke import former

if TYPE_CHECKING:
    import pytest

FEATURES = [
    "pytest_rocke.plugin.records",
    "pytest_rocke.plugin.summary",
    "pytest_rocke.plugin.findings",
    "pytest_rocke.plugin.failure_groups",
    "pytest_rocke.plugin.requirements",
    "pytest_rocke.plugin.engines",
    "pytest_rocke.plugin.families",
    "pytest_rocke.plugin.axes",
    "pytest_rocke.plugin.failures",
    "pytest_rocke.plugin.compilers",
    "pytest_rocke.plugin.compiler_options",
    "pytest_rocke.plugin.gpus",
    "pytest_rocke.plugin.header",
    "pytest_rocke.plugin.devices",
    "pytest_rocke.plugin.emulation",
    "pytest_rocke.plugin.triton",
    "pytest_rocke.plugin.gating",
    "pytest_rocke.golden.plugin",
    "pytest_rocke.measuring.plugin",
    "pytest_rocke.lane_options",
]

_HERE = Path(__file__).parent
# The folder that holds gates/, goldens/ and ci/: this package in an installation, else the checkout.
SUITE = _HERE if (_HERE / "gates").is_dir() else _HERE.parent


__path__.append(former.ENTRY)


def pytest_addhooks(pluginmanager: "pytest.PytestPluginManager") -> None:
    pluginmanager.add_hookspecs(importlib.import_module("pytest_rocke.hooks"))
    for feature in FEATURES:
        pluginmanager.register(importlib.import_module(feature))


def __getattr__(name: str) -> ModuleType:
    """After a plain `import pytest_rocke`, a conftest.py could always say `pytest_rocke.summary.count`."""
    if name not in former.MOVED:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return importlib.import_module(f"{__name__}.{name}")
