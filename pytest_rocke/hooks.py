"""The hooks through which a conftest.py or another plugin extends this one.

Where several implementations give the same name, or a hook takes the first result, a conftest.py wins over a plugin.
"""

# mypy: disable-error-code="empty-body"
from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from pytest_rocke.plugin.engines import Engine
    from rocke.family import Family
    from rocke.runtime.device import Device
    from rocke.toolchain import Toolchain


@pytest.hookspec
def pytest_rocke_families(config: pytest.Config) -> Iterable[Family]:
    """Give families, beside those of the ini key `rocke_families`. Called once, when the first test needs them."""


@pytest.hookspec
def pytest_rocke_engines(config: pytest.Config) -> Iterable[Engine]:
    """Give further engines. They run, and must agree with the others, unless `--rocke-backend` names one engine.

    An engine has a `.name`, `.lower_llvm(kernel, *, arch, flavor)` and `.lower_hip(kernel, *, arch)`. One that is
    called "python" or "cpp" replaces ours.
    """


@pytest.hookspec(firstresult=True)
def pytest_rocke_compiler(config: pytest.Config, flavor: str) -> Toolchain | None:
    """Give the compiler that judges a flavor, or None to leave the choice to others. Called once for each flavor.

    It needs `.missing`, `.description` and `.verdict(text, arch, lang)`, as `rocke.toolchain.Toolchain` has them.
    """


@pytest.hookspec(firstresult=True)
def pytest_rocke_device(config: pytest.Config, arch: str) -> Device | None:
    """Give the device on which the `device` fixture runs a target's kernels, or None to leave the choice to others."""


@pytest.hookspec(firstresult=True)
def pytest_rocke_leave_out(item: pytest.Item) -> str | None:
    """Drop a test that is impossible by declaration. The reason reads after a count: "as llvm20 has no gfx1250".

    None leaves the choice to others, and an empty string keeps the test. What depends on the machine is no reason to
    leave a test out: it is a requirement, and the test skips.
    """


@pytest.hookspec
def pytest_rocke_requirements(config: pytest.Config) -> Mapping[str, Callable[[], str | None]]:
    """Give requirement names with their probes. A new name joins the closed list.

    A probe returns None if the requirement is met, else what is missing and how to get it. It is called at most once
    in each process, and only when a test needs the answer.
    """


@pytest.hookspec
def pytest_rocke_summary(config: pytest.Config) -> Iterable[str]:
    """Give lines for the `rocke` section that ends the run. Called on the controller only."""
