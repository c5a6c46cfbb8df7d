import pytest

from pytest_rocke.checks.lowering import lower
from pytest_rocke.plugin import engines
from pytest_rocke.plugin.axes import selected_cases, value_of
from rocke.data.targets import compiler_knows


def _compilable(item, flavor):
    return [case for case in selected_cases(item) if compiler_knows(flavor, case.arch) and not case.refusal(flavor)]


@pytest.fixture
def compilable_cases(request, flavor):
    return _compilable(request.node, flavor)


@pytest.fixture
def text_of(request, flavor):
    return lambda case: lower(engines.quickest(request.config), case, flavor).text


def pytest_rocke_leave_out(item):
    if item.nodeid.startswith("gates/engine/") and "compilable_cases" in item.fixturenames:
        flavor = value_of(item, "flavor")
        return None if _compilable(item, flavor) else f"as no selected case compiles at {flavor}"
    return None
