"""The `device` fixture: a real GPU or the emulator, with the two counted apart."""

from __future__ import annotations

import os
from collections.abc import Generator
from typing import TYPE_CHECKING

import pytest

from pytest_rocke.plugin.compat import users_of
from pytest_rocke.plugin.requirements import Probe, stop_on_unusable_extension
from pytest_rocke.plugin.summary import count
from pytest_rocke.plugin.usage import check_known, for_this_run

if TYPE_CHECKING:
    from rocke.runtime import Device

VARIABLE = "ROCKE_DEVICE"
KINDS = ("auto", "gpu", "emulator")

_DEVICE = pytest.StashKey["Device"]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("rocke").addoption(
        "--rocke-device",
        choices=KINDS,
        type=str.lower,
        help=f"what runs kernels; reads and sets {VARIABLE}. Default: auto, a matching GPU or else the emulator",
    )


def pytest_configure(config: pytest.Config) -> None:
    if chosen := config.option.rocke_device:
        for_this_run(config).setenv(VARIABLE, chosen)
    check_known([_kind()], KINDS, "device", VARIABLE)


def _kind() -> str:
    return os.environ.get(VARIABLE) or "auto"


def pytest_rocke_requirements() -> dict[str, Probe]:
    from rocke.core import extension

    return {"emulator": extension.missing_reason, "machine_code": _why_no_machine_code}


def _why_no_machine_code() -> str | None:
    from rocke.core import extension
    from rocke.toolchain import machine_code

    return extension.missing_reason() or machine_code.why_no_decoder()


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if _kind() != "gpu" and users_of(items, "device"):
        stop_on_unusable_extension(config)


@pytest.hookimpl(trylast=True)
def pytest_rocke_device(arch: str) -> Device:
    from rocke.runtime import open_device

    return open_device(arch, kind=_kind())


@pytest.fixture
def device(request: pytest.FixtureRequest, arch: str) -> Device:
    """A device for the test's case or `arch`: `.load(kernel)`, `.load_llvm(text)` and `.load_hip(source)`."""
    opened: Device = request.config.hook.pytest_rocke_device(config=request.config, arch=arch)
    request.node.stash[_DEVICE] = opened
    return opened


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None]:
    __tracebackhide__ = True
    if _DEVICE not in item.stash:
        return (yield)
    opened = item.stash[_DEVICE]
    del item.stash[_DEVICE]
    try:
        return (yield)
    finally:
        if opened.launches:
            count(item, "executed", f"on the {opened.kind}")
