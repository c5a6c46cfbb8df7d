import pytest

from pytest_rocke import engines
from pytest_rocke.axes import value_of
from pytest_rocke.lowering import HIP, lower
from rocke.data.flavors import FLAVORS


@pytest.fixture
def rival_engines(request):
    """All the selected engines, to be compared."""
    return [engines.get(request.config, name) for name in engines.selected(request.config)]


@pytest.fixture
def one_engine(request):
    return engines.usable(request.config)[0]


def _distinct_texts(config, case, flavor):
    """Engines that agree give one text, which is then compiled once."""
    return list(dict.fromkeys(lower(engine, case, flavor).text for engine in engines.usable(config)))


@pytest.fixture
def llvm_texts(request, case, flavor):
    return lambda: _distinct_texts(request.config, case, flavor)


@pytest.fixture
def hip_texts(request, case):
    return lambda: _distinct_texts(request.config, case, HIP)


def pytest_rocke_leave_out(item):
    if not item.nodeid.startswith("gates/kernels/") or not (case := value_of(item, "case")):
        return None
    if item.path.stem == "test_budget" and not case.family.budget:
        return "as their family has no budget"
    if "rival_engines" in item.fixturenames and len(engines.selected(item.config)) < 2:
        return "as one engine has none to be compared with"
    needed = {"llvm_texts": [value_of(item, "flavor")], "hip_texts": [HIP], "one_engine": [*FLAVORS, HIP]}
    if any(name in item.fixturenames and all(map(case.refusal, flavors)) for name, flavors in needed.items()):
        return "as their family declares a refusal"
    return None
