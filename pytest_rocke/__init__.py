"""The pytest plugin and the `rocke` command.

Every pytest run in the environment imports the modules named here, so they import `rocke` and any other library only
inside the functions that need it.
"""

import importlib
import sys
from pathlib import Path
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pytest

FEATURES = [
    "pytest_rocke.records",
    "pytest_rocke.summary",
    "pytest_rocke.folding",
    "pytest_rocke.requirements",
    "pytest_rocke.engines",
    "pytest_rocke.families",
    "pytest_rocke.axes",
    "pytest_rocke.compilers",
    "pytest_rocke.compiler_options",
    "pytest_rocke.gpus",
    "pytest_rocke.header",
    "pytest_rocke.devices",
    "pytest_rocke.gating",
    "pytest_rocke.golden.plugin",
    "pytest_rocke.lane_options",
]

_HERE = Path(__file__).parent
# The folder that holds gates/, goldens/ and ci/: this package in an installation, else the checkout.
SUITE = _HERE if (_HERE / "gates").is_dir() else _HERE.parent


def pytest_addhooks(pluginmanager: "pytest.PytestPluginManager") -> None:
    # pytest's import hook would rewrite these modules, which hold no assert, and so triple what they add to
    # the start of every run.
    finders = sys.meta_path[:]
    rewriter: object = pluginmanager.rewrite_hook
    sys.meta_path[:] = [finder for finder in finders if finder is not rewriter]
    try:
        hooks, *features = map(importlib.import_module, ["pytest_rocke.hooks", *FEATURES])
    finally:
        sys.meta_path[:] = finders
    pluginmanager.add_hookspecs(hooks)
    for feature in features:
        _show_only_hooks_and_fixtures(feature)
        pluginmanager.register(feature)


def _show_only_hooks_and_fixtures(feature: ModuleType) -> None:
    """pluggy and then pytest inspect every name that dir() gives, which costs more than importing the module."""
    shown = [
        name
        for name, value in vars(feature).items()
        if name.startswith("pytest_") or (callable(value) and not isinstance(value, FunctionType | type))
    ]
    vars(feature)["__dir__"] = lambda: shown
