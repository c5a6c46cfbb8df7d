"""Real GPUs: their requirements, and a fixture for each target."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Generator
from typing import TYPE_CHECKING

import pytest

from pytest_rocke.plugin.compat import uses_ours
from pytest_rocke.plugin.requirements import Probe, required
from pytest_rocke.plugin.summary import count

if TYPE_CHECKING:
    from rocke.runtime import Device

# Fixtures must exist before any test asks, and reading the target table would import the engine. A test pins this list.
FIXTURES = {
    f"gfx{number.replace('-', '_')}_gpu": f"gfx{number}"
    for number in (
        *("908", "90a", "942", "950", "1100", "1101", "1102", "1103", "1150", "1151", "1152", "1153", "1154"),
        *("11-generic", "1200", "1201", "12-generic", "1250"),
    )
}


def why_missing(arch: str | None = None) -> str | None:
    """Why there is no real GPU of this target, or none at all. One that only claims the target does not count."""
    from rocke.runtime.gpu import survey

    machine = survey()
    gpu = machine.choose(arch)
    return machine.why_not(arch) if not gpu or (arch and gpu.overridden) else None


def pytest_rocke_requirements() -> dict[str, Probe]:
    return {"gpu": why_missing, **{arch: functools.partial(why_missing, arch) for arch in FIXTURES.values()}}


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None]:
    __tracebackhide__ = True
    try:
        yield
    finally:
        arguments = getattr(item, "funcargs", {})
        devices = [arguments[name] for name in arguments if name in FIXTURES and uses_ours(item, name)]
        if choosing := sys.modules.get("rocke.runtime.choosing"):
            devices += choosing.opened
            choosing.opened.clear()
        for kind in {device.kind for device in devices if device.launches}:
            count(item, "executed", f"on the {kind}")
    if "device" in arguments and uses_ours(item, "device"):
        devices.append(arguments["device"])
    for device in devices:
        _hold_to_requirements(item.config, device)


def _hold_to_requirements(config: pytest.Config, device: Device) -> None:
    """An emulated pass never meets a requirement for hardware. Beside a GPU, other targets may be emulated."""
    __tracebackhide__ = True
    from rocke.requirements import MissingRequirement

    if device.kind == "gpu":
        return
    reason = why_missing(device.arch)
    ran = f"the test ran on the {device.kind}, and {reason or f'not on the real {device.arch}'}"
    if device.arch.replace("-", "_") in required(config):
        raise MissingRequirement(device.arch, ran)
    if "gpu" in required(config) and device.kind == "emulator" and (why_missing() or not reason):
        raise MissingRequirement("gpu", ran)


def _fixture(name: str, arch: str) -> Callable[..., Device]:
    def real_gpu(pytestconfig: pytest.Config) -> Device:
        from rocke.requirements import MissingRequirement
        from rocke.runtime import open_device

        if reason := why_missing(arch):
            raise MissingRequirement("gpu" if "gpu" in required(pytestconfig) and why_missing() else arch, reason)
        return open_device(arch, kind="gpu")

    real_gpu.__doc__ = f"A device on a real {arch}; skips where there is none."
    return pytest.fixture(real_gpu, name=name)


globals().update({name: _fixture(name, arch) for name, arch in FIXTURES.items()})
