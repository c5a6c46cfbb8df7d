import contextlib
import functools

import pytest

from pytest_rocke.checks import sources
from pytest_rocke.checks.lowering import HIP, SharedCase, lower
from pytest_rocke.plugin import engines, families
from pytest_rocke.plugin.axes import selected_families, value_of
from pytest_rocke.plugin.records import is_controller
from pytest_rocke.plugin.requirements import stop_on_unusable_extension
from rocke.data.flavors import FLAVORS
from rocke.family import COUNTER_BUDGET_NAMES

WAITING_BARRIERS = {"tile.sync", "tile.sync_lds_only"}
# With these the author places the waits, and may mean to leave a store in flight.
BARE_BARRIERS = {"tile.s_barrier_bare", "tile.sync_half_block", "tile.s_barrier_signal", "tile.s_barrier_signal_var"}


class SharedCases:
    """Every text is kept, but only the kernel that is in use."""

    def __init__(self):
        self.by_id = {}
        self.last = None

    def get(self, case):
        shared = self.by_id.setdefault(case.id, SharedCase(case.family, case.arch, case.config))
        if self.last and self.last is not shared:
            vars(self.last).pop("kernel", None)
        self.last = shared
        return shared


SHARED = pytest.StashKey()


@pytest.fixture
def case(case, pytestconfig):
    return pytestconfig.stash.setdefault(SHARED, SharedCases()).get(case)


@pytest.fixture
def rival_engines(request):
    """All the selected engines, to be compared."""
    return [engines.get(request.config, name) for name in engines.selected(request.config)]


@pytest.fixture
def one_engine(request):
    return engines.quickest(request.config)


def _distinct_texts(config, case, flavor):
    """Engines that agree give one text, which is then compiled once."""
    return list(dict.fromkeys(lower(engine, case, flavor).text for engine in engines.usable(config)))


@pytest.fixture
def llvm_texts(request, case, flavor):
    return lambda: _distinct_texts(request.config, case, flavor)


@pytest.fixture
def hip_texts(request, case):
    return lambda: _distinct_texts(request.config, case, HIP)


@functools.cache
def _why_no_barrier_to_check(case):
    """Decided on the IR: if it were on the lowered text, a lowering that lost its waits would excuse itself."""
    if sources.builds(case.family) != sources.KERNEL:
        return None
    try:
        names = {op.name for op in case.family.build(case.arch, **case.config).body.walk()}
    except Exception:
        return None  # the gate itself reports it
    if names & BARE_BARRIERS:
        return "as their author places the waits for barriers"
    return None if names & WAITING_BARRIERS else "as they have no barrier"


@pytest.hookimpl(wrapper=True)
def pytest_pycollect_makeitem():
    """A gate that applies to no family is not collected. With no family at all, it stays and says so."""
    made = yield
    if isinstance(made, list) and made and value_of(made[0], "case") is None and "case" in made[0].fixturenames:
        with contextlib.suppress(pytest.UsageError):  # the axes report it
            config = made[0].config
            # Asking builds a kernel of every family, which a run with -k should not wait for.
            if families.load(config) and (config.option.keyword or not selected_families(made[0])):
                return []
    return [item for item in made if _has_limit_for(item)] if isinstance(made, list) else made


def _has_limit_for(item):
    """Each kind of budget has its own test. A family with no budget at all is counted as left out, once."""
    if item.path.stem != "test_budget" or not (case := value_of(item, "case")):
        return True
    is_counted = [name in COUNTER_BUDGET_NAMES for name in case.family.budget]
    return any(is_counted) if "_as_machine_code" in item.name else not (is_counted and all(is_counted))


def _with_shared_runs_together(items):
    """Two gates share a check's run as machine code, if one worker gets both."""
    places = {}
    for position, item in enumerate(items):
        is_shared = item.nodeid.startswith("gates/kernels/") and "_as_machine_code" in item.name
        places.setdefault(item.callspec.id if is_shared else position, []).append(item)
    return [item for together in places.values() for item in together]


def pytest_collection_modifyitems(config, items):
    if not is_controller(config):
        items[:] = _with_shared_runs_together(items)
    if "cpp" in engines.selected(config):
        stop_on_unusable_extension(config)


def pytest_rocke_leave_out(item):
    if not item.nodeid.startswith("gates/kernels/") or not (case := value_of(item, "case")):
        return None
    if item.path.stem == "test_budget" and not case.family.budget:
        return "as their family has no budget"
    if item.path.stem == "test_barriers" and (reason := _why_no_barrier_to_check(case)):
        return reason
    if item.path.stem in ("test_numerics", "test_machine_code") and not case.family.check:
        return f"not executed as {case.family.name} has no check"
    if "toolchain" in item.fixturenames and (flavor := value_of(item, "flavor")) not in sources.flavors_of(case.family):
        return f"as their text is not for {flavor}"
    if "toolchain" in item.fixturenames and case.refusal(value_of(item, "flavor")):
        return "as their family declares a refusal"  # a clang that lacks an intrinsic lacks its HIP builtin too
    if "rival_engines" in item.fixturenames and len(engines.selected(item.config)) < 2:
        return "as one engine has none to be compared with"
    needed = {"llvm_texts": [value_of(item, "flavor")], "hip_texts": [HIP], "one_engine": [*FLAVORS, HIP]}
    if any(name in item.fixturenames and all(map(case.refusal, flavors)) for name, flavors in needed.items()):
        return "as their family declares a refusal"
    return None
