"""What every gate runs under."""

import sys

import pytest

from pytest_rocke.checks.lowering import Finding
from pytest_rocke.golden.plugin import golden

# A project's own fixtures of these names win in its own tests, but must not reach the gates.
from pytest_rocke.plugin.axes import arch, case, engine, flavor, value_of
from pytest_rocke.plugin.compilers import toolchain
from pytest_rocke.plugin.devices import device
from pytest_rocke.plugin.failure_groups import fail
from pytest_rocke.plugin.families import in_module

__all__ = ["arch", "case", "device", "engine", "flavor", "golden", "toolchain"]


@pytest.fixture(autouse=True)
def rocke_gate_environment(monkeypatch):
    monkeypatch.setenv("ROCKE_ARCH_DOMAIN", "error")
    monkeypatch.delenv("ROCKE_DEBUG_LOC", raising=False)


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(items):
    """Of a bundled family, only the first config of each target is checked on every change."""
    bundled = in_module(sys.modules["rocke.instances"]) if "rocke.instances" in sys.modules else ()
    cases = [case for family in bundled for case in family.cases]
    firsts = {(case.family, case.arch): case for case in reversed(cases)}
    others = {*cases} - {*firsts.values()}
    for item in items:
        if item.nodeid.startswith("gates/") and value_of(item, "case") in others:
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
