"""Choose the engines of a run."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Protocol

import pytest

from pytest_rocke.plugin.requirements import missing, require
from pytest_rocke.plugin.usage import check_known, for_this_run

if TYPE_CHECKING:
    from rocke.core.ir import KernelDef

VARIABLE = "ROCKE_BACKEND"
BACKENDS = ("python", "cpp", "both")

_ENGINES = pytest.StashKey["dict[str, Engine]"]()


class Engine(Protocol):
    """Lowers by itself and never falls back to another. It refuses with the exceptions of the Python engine."""

    @property
    def name(self) -> str: ...

    def lower_llvm(self, kernel: KernelDef, *, arch: str, flavor: str | None = None) -> str: ...

    def lower_hip(self, kernel: KernelDef, *, arch: str) -> str: ...


def backend(environment: Mapping[str, str] = os.environ) -> str:
    """What the option or the variable names; empty if neither does."""
    return environment.get(VARIABLE, "").strip().lower()


def names_one_engine(environment: Mapping[str, str]) -> bool:
    return backend(environment) not in ("", "both")


def known(config: pytest.Config) -> list[str]:
    return list(dict.fromkeys(["python", "cpp", *_added(config)]))


def selected(config: pytest.Config) -> list[str]:
    check_known([backend() or "both"], BACKENDS, "backend", VARIABLE)
    return [backend()] if names_one_engine(os.environ) else known(config)


def get(config: pytest.Config, name: str) -> Engine:
    """An engine by name; skips if it is the extension and that is not built."""
    from rocke.core.backend import get_engine
    from rocke.requirements import MissingRequirement

    if name == "cpp" and (reason := missing(config, "cpp")):
        raise MissingRequirement("cpp", reason)
    return _added(config).get(name) or get_engine(name)


def usable(config: pytest.Config) -> list[Engine]:
    """The selected engines, without an extension that is neither built nor named."""
    absent = not backend() and missing(config, "cpp")
    return [get(config, name) for name in selected(config) if not (absent and name == "cpp")]


def quickest(config: pytest.Config) -> Engine:
    """For a gate that needs a text, and leaves it to another gate to show that every engine gives that one."""
    return min(usable(config), key=lambda engine: engine.name != "cpp")


def _added(config: pytest.Config) -> dict[str, Engine]:
    if _ENGINES not in config.stash:
        results = reversed(config.hook.pytest_rocke_engines(config=config))
        config.stash[_ENGINES] = {engine.name: engine for engines in results for engine in engines}
    return config.stash[_ENGINES]


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("rocke").addoption(
        "--rocke-backend",
        choices=BACKENDS,
        type=str.lower,
        help=f"the engines to test, which are then required; reads and sets {VARIABLE}. Default: those that are built",
    )


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A conftest.py may lower a kernel as it is imported."""
    _export(early_config, early_config.known_args_namespace.rocke_backend)


def pytest_configure(config: pytest.Config) -> None:
    _export(config, config.option.rocke_backend)  # the hook above is not called if a conftest.py loads the plugin
    if backend() in ("cpp", "both"):
        require(config, "cpp", f"--rocke-backend={backend()}" if config.option.rocke_backend else VARIABLE)


def _export(config: pytest.Config, chosen: str | None) -> None:
    if chosen:
        for_this_run(config).setenv(VARIABLE, chosen)
