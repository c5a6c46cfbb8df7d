"""Run a test once for each case, target, flavor and engine, and leave out what is declared impossible."""

from __future__ import annotations

import copy
from collections.abc import Callable, Collection, Generator, Sequence
from typing import TYPE_CHECKING, Any

import pytest

from pytest_rocke.plugin import engines, families, keywords
from pytest_rocke.plugin.compat import ours_to_parametrize, uses_ours
from pytest_rocke.plugin.failure_groups import fail
from pytest_rocke.plugin.gating import GATES
from pytest_rocke.plugin.summary import left_out
from pytest_rocke.plugin.usage import check_known, for_this_run, marked, names

if TYPE_CHECKING:
    from rocke.family import Case, Family

NOTHING = "none"  # the one value of an axis that is empty, since pytest would skip the test with no requirement

_WRONG_USE = pytest.StashKey[pytest.UsageError]()


def value_of(item: pytest.Item, axis: str) -> Any:
    """A collected test's `case`, `arch`, `flavor` or `engine` (its name); None if it does not have that axis."""
    values = item.callspec.params if hasattr(item, "callspec") else {}
    if axis == "arch" and axis not in values:
        return getattr(value_of(item, "case"), "arch", None)
    if axis == "case" and ("case" not in our_axes(item) or values.get("case") == NOTHING):
        return None
    return values.get(axis)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("rocke")
    group.addoption("--rocke-flavor", action="append", metavar="A,B", help="only these LLVM flavors; default: all")
    group.addoption("--rocke-arch", action="append", metavar="A,B", help="only these targets; default: the main seven")


def pytest_configure(config: pytest.Config) -> None:
    for axis in ("flavor", "arch"):
        if (chosen := _chosen(config, axis)) is not None:
            check_known(chosen or [""], _known(axis), axis, f"--rocke-{axis}")
    if archs := _chosen(config, "arch"):  # for code that picks its own device
        for_this_run(config).setenv("ROCKE_ARCHS", " ".join(archs))


def _chosen(config: pytest.Config, axis: str) -> list[str] | None:
    given = config.getoption(f"rocke_{axis}")
    return None if given is None else names(given)


def _known(axis: str) -> Collection[str]:
    from rocke.data.flavors import FLAVORS
    from rocke.data.targets import TARGETS

    return FLAVORS if axis == "flavor" else TARGETS


def _limits(node: pytest.Item, axis: str, known: Collection[str]) -> list[list[str]]:
    limits = marked(node, f"{axis}s")
    for limit in limits:
        check_known(limit or [""], known, axis, node.nodeid)
    return limits


def selected(node: pytest.Item, axis: str, default: Collection[str] | None = None) -> list[str]:
    """The flavors or targets that both the option and a test's markers allow; `default` if neither speaks."""
    limits: list[Collection[str]] = [*_limits(node, axis, _known(axis))]
    if chosen := _chosen(node.config, axis):
        limits.append(chosen)
    limits = limits or [default or _known(axis)]
    return [name for name in _known(axis) if all(name in limit for limit in limits)]


def selected_families(node: pytest.Item) -> list[Family]:
    """Those that build what a test takes."""
    return _fitting(node, families.load(node.config))


def _fitting(node: pytest.Item, found: list[Family]) -> list[Family]:
    """What a family builds is known only by building. An engine lowers only a KernelDef."""
    limits = marked(node, "builds")
    if uses_ours(node, "engine"):
        limits.append(["kernel"])
    for limit in limits:
        from pytest_rocke.checks import sources

        check_known(limit or [""], sources.BUILDS, "value of builds=", node.nodeid)
        found = [family for family in found if sources.builds(family) in limit]
    return found


def selected_cases(node: pytest.Item) -> list[Case]:
    """A family's own targets all count, also those outside the default seven."""
    return _taken(node, _on_selected_targets(node))


def _on_selected_targets(node: pytest.Item) -> list[Case]:
    archs = selected(node, "arch")
    return [case for family in families.load(node.config) for case in family.cases if case.arch in archs]


def _taken(node: pytest.Item, cases: list[Case]) -> list[Case]:
    taken = set(_fitting(node, list(dict.fromkeys(case.family for case in cases))))
    return [case for case in cases if case.family in taken]


def _to_collect(node: pytest.Item) -> list[Case]:
    """The selected cases, whatever they build. A gate leaves out bundled ones that -k or -m will deselect."""
    cases = _on_selected_targets(node)
    # A project's own test may have parameters that we do not know of, and -k may mean those.
    if not node.path.is_relative_to(GATES):
        return cases
    if keywords.rules_out(node.config, "exhaustive"):
        later = families.later_configs(node.config)
        cases = [case for case in cases if case not in later]
    if not node.config.option.keyword:
        return cases
    marks = {mark.name for case in cases for mark in families.marks_of(case)}
    possible = set(keywords.possible_cases(node, cases, [*_known("flavor"), *engines.known(node.config), *marks]))
    bundled = set(families.bundled())  # a project's hooks may give its own families more keywords
    return [case for case in cases if case in possible or case.family not in bundled]


def _cases(node: pytest.Item) -> Sequence[object]:
    # `-m golden` is to select the tests that use the fixture, not every test of a quarantined case.
    unwanted = None if uses_ours(node, "golden") else "golden"
    return [
        pytest.param(case, id=case.id, marks=[mark for mark in families.marks_of(case) if mark.name != unwanted])
        for case in _taken(node, _to_collect(node))
    ]


def _archs(node: pytest.Item) -> Sequence[object]:
    from rocke.data.targets import DEFAULT_TARGETS

    return selected(node, "arch", DEFAULT_TARGETS)


def _engines(node: pytest.Item) -> Sequence[object]:
    limits = _limits(node, "engine", engines.known(node.config))
    return [
        pytest.param(name, marks=[pytest.mark.rocke(needs=["cpp"])] if name == "cpp" else [])
        for name in engines.selected(node.config)
        if all(name in limit for limit in limits)
    ]


# In the order of a test's id. Goldens rely on the flavor and the engine coming last.
AXES: dict[str, Callable[[pytest.Item], Sequence[object]]] = {
    "case": _cases,
    "arch": _archs,
    "flavor": lambda node: selected(node, "flavor"),
    "engine": _engines,
}
_OUR_AXES = pytest.StashKey[dict[str, list[str]]]()


def our_axes(item: pytest.Item) -> list[str]:
    """The axes of a test that we gave values to, as against the project's own of the same names."""
    if AXES.keys().isdisjoint(getattr(item, "fixturenames", ())):
        return []
    return item.config.stash.get(_OUR_AXES, {}).get(_function_id(item), [])


def _function_id(item: Any) -> str:
    return f"{item.parent.nodeid}::{getattr(item, 'originalname', item.name)}"


@pytest.hookimpl(trylast=True)
def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    axes = [axis for axis in AXES if ours_to_parametrize(metafunc, axis)]
    if "case" in axes and "arch" in axes:
        axes.remove("arch")
    try:
        for axis in axes:
            metafunc.config.stash.setdefault(_OUR_AXES, {})[_function_id(metafunc.definition)] = axes
            metafunc.parametrize(axis, AXES[axis](metafunc.definition) or [NOTHING], indirect=True)
    except pytest.UsageError as error:
        # Raised from here it would be an error of collection, once for each module.
        metafunc.config.stash.setdefault(_WRONG_USE, error)


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> Generator[None]:
    if _WRONG_USE in config.stash:
        raise config.stash[_WRONG_USE]
    yield  # after -k and -m, so that only tests that were asked for are counted
    kept = []
    for item in items:
        if reason := config.hook.pytest_rocke_leave_out(item=item):
            left_out(config)[reason] += 1
        else:
            kept.append(item)
    items[:] = kept


@pytest.hookimpl(tryfirst=True)
def pytest_rocke_leave_out(item: pytest.Item) -> str | None:
    for axis in our_axes(item):
        if isinstance(item, pytest.Function) and item.callspec.params[axis] == NOTHING:
            no_case_at_all = axis == "case" and not any(family.cases for family in families.load(item.config))
            return "" if no_case_at_all else f"with no selected {axis}"
    return None


def _parameter(request: pytest.FixtureRequest) -> Any:
    if not hasattr(request, "param"):
        pytest.fail(f"name `{request.fixturename}` among the test's arguments, so that it gets its values", False)
    return request.param


@pytest.fixture
def case(request: pytest.FixtureRequest) -> Case:
    """Each case of each family: `.id .family .arch .config .kernel`."""
    from rocke.family import Case

    value = _parameter(request)
    if not isinstance(value, Case):
        fail(request.node, families.NO_CASES, cause="no case")
    # The copy builds a kernel of its own, so that no test sees another's changes and none stays in memory.
    fresh = copy.copy(value)
    vars(fresh).pop("kernel", None)
    return fresh


@pytest.fixture
def arch(request: pytest.FixtureRequest) -> str:
    """The name of each selected target; beside `case`, that case's target."""
    if not hasattr(request, "param") and "case" in our_axes(request.node):
        return str(request.getfixturevalue("case").arch)
    return str(_parameter(request))


@pytest.fixture
def flavor(request: pytest.FixtureRequest) -> str:
    """The name of each selected LLVM flavor."""
    return str(_parameter(request))


@pytest.fixture
def engine(request: pytest.FixtureRequest) -> engines.Engine:
    """Each selected engine: `.name`, `.lower_llvm(kernel, arch=, flavor=)` and `.lower_hip(kernel, arch=)`."""
    return engines.get(request.config, _parameter(request))
