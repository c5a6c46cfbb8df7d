"""What every gate runs under."""

import zlib

import pytest

from pytest_rocke.checks.lowering import Finding
from pytest_rocke.checks.sources import flavors_of
from pytest_rocke.golden.plugin import golden

# A project's own fixtures of these names win in its own tests, but must not reach the gates.
from pytest_rocke.plugin.axes import NOTHING, arch, case, engine, flavor, value_of
from pytest_rocke.plugin.compilers import toolchain
from pytest_rocke.plugin.devices import device
from pytest_rocke.plugin.failure_groups import fail
from pytest_rocke.plugin.families import later_configs
from rocke.data.flavors import FLAVORS
from rocke.data.targets import compiler_knows
from rocke.toolchain.install import PINS

from .collector import pytest_collection_finish, pytest_collectstart  # noqa: F401

__all__ = ["arch", "case", "device", "engine", "flavor", "golden", "toolchain"]


@pytest.fixture(autouse=True)
def rocke_gate_environment(monkeypatch):
    monkeypatch.setenv("ROCKE_ARCH_DOMAIN", "error")
    monkeypatch.delenv("ROCKE_DEBUG_LOC", raising=False)
    monkeypatch.delenv("ROCKE_LEVEL", raising=False)  # each level has its own gates


def _is_turn_of(item):
    """Whether its compiler is the one whose machine code is run on every change. The tests share the compilers out."""
    case, flavor = value_of(item, "case"), value_of(item, "flavor")
    arch = value_of(item, "arch")
    if not arch or not flavor or NOTHING in (arch, flavor):  # nothing is selected, which other hooks report
        return True
    flavors = [each for each in FLAVORS if each in PINS and compiler_knows(each, arch)]
    if case:
        flavors = [each for each in flavors if each in flavors_of(case.family) and not case.refusal(each)]
    name = item.name.replace("keeps_its_budget", "is_right")  # those two tests share a run
    turn = zlib.crc32(name.replace(flavor, "").encode())
    return not flavors or flavor == flavors[turn % len(flavors)]


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(config, items):
    """Of a bundled family, every change checks only the first config of each target, and one compiler's code."""
    others = later_configs(config)
    for item in items:
        if not item.nodeid.startswith("gates/"):
            continue
        if value_of(item, "case") in others or ("_as_machine_code" in item.name and not _is_turn_of(item)):
            item.add_marker(pytest.mark.exhaustive)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """A finding says all there is to say, and needs no traceback."""
    __tracebackhide__ = True
    try:
        return (yield)
    except Finding as finding:
        message, cause = str(finding), finding.cause
    fail(item, message, cause=cause)
