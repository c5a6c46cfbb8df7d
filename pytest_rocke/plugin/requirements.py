"""Skip by a named requirement, and fail instead where the run was promised that requirement."""

import os
from collections.abc import Callable, Generator
from typing import Any

import pytest

from pytest_rocke import SUITE
from pytest_rocke.plugin.records import attach, recorded
from pytest_rocke.plugin.usage import check_known, marked, names

Probe = Callable[[], str | None]

PREFIX = "ROCKE_REQUIRE_"
ROCKE_SPELLINGS = {"cpp_engine": "cpp", "compiler_tools": "llvm22"}  # rocKE's own variables

_REQUIRED = pytest.StashKey[dict[str, str]]()
_CHECKED = pytest.StashKey[set[str]]()
_ANSWERS = pytest.StashKey[dict[str, str | None]]()


def is_demand(variable: str) -> bool:
    """Whether a variable says what a run tests and requires, as against where this machine keeps things."""
    return variable.startswith(PREFIX) or variable in ("ROCKE_BACKEND", "ROCKE_DEVICE")


def require(config: pytest.Config, name: str, origin: str) -> None:
    """Make a skip for `name` fail. `origin` is the option or variable that asks for it."""
    required(config).setdefault(_spelling(name), origin)


def withhold(config: pytest.Config, name: str, why: str) -> None:
    """Count a requirement as missing, whatever its probe would say."""
    config.stash.setdefault(_ANSWERS, {})[name] = why


def required(config: pytest.Config) -> dict[str, str]:
    """Each required name, with what asked for it."""
    return config.stash.setdefault(_REQUIRED, {})


def missing(config: pytest.Config, name: str) -> str | None:
    """Why this machine does not meet a requirement, or None if it does."""
    answers = config.stash.setdefault(_ANSWERS, {})
    if name not in answers:
        answers[name] = probes(config)[name]()
    return answers[name]


def probes(config: pytest.Config) -> dict[str, Probe]:
    """The closed list of names, each with its probe."""
    from rocke.requirements import REQUIREMENTS

    table: dict[str, Probe] = dict.fromkeys(REQUIREMENTS, lambda: "nothing installed provides it")
    for added in reversed(config.hook.pytest_rocke_requirements(config=config)):
        table.update(added)
    return table


def _spelling(name: str) -> str:
    """A variable's name cannot hold the hyphen of gfx11-generic, and is written in capitals."""
    return name.lower().replace("-", "_")


def pytest_rocke_requirements() -> dict[str, Probe]:
    from rocke.core import extension

    in_checkout = (SUITE / "pyproject.toml").is_file()
    return {
        "cpp": extension.missing_reason,
        "source": lambda: None if in_checkout else "pytest-rocke runs from an installation, not from its source tree",
        # What `rocke.tests.lanes` may wait for. These can be required and waived; a project may give them real probes.
        "build_variant": lambda: "only the project knows its build variants, and it registers no probe",
        "ticket": lambda: "only the project knows its tickets, and it registers no probe",
    }


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("rocke").addoption(
        "--rocke-require",
        action="append",
        default=[],
        metavar="A,B",
        help=f"a skip for one of these requirements fails; also {PREFIX}<NAME>=1",
    )


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    """A remote worker inherits no variables, and would skip where this run must fail."""
    node.workerinput["rocke_demands"] = {name: value for name, value in os.environ.items() if is_demand(name)}


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    os.environ.update(getattr(config, "workerinput", {}).get("rocke_demands", {}))
    config.addinivalue_line(
        "markers", "rocke(archs=, flavors=, engines=, builds=, needs=): narrow the axes; skip unless the needs are met"
    )
    for name in names(config.option.rocke_require):
        require(config, name, "--rocke-require")
    for variable, value in os.environ.items():
        if variable.startswith(PREFIX) and value.strip() not in ("", "0"):
            name = variable.removeprefix(PREFIX).lower()
            require(config, ROCKE_SPELLINGS.get(name, name), variable)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """Names are checked only now, when every conftest.py has had its chance to register some."""
    # To walk up from every test would take a twentieth of the collection; one of each parent's sees its markers.
    asked = [item for item in items for marker in item.own_markers if marker.name == "rocke"]
    asked += {id(item.parent): item for item in items}.values()
    needed = {name: item.nodeid for item in asked for needs in marked(item, "needs") for name in needs}
    if needed or required(config):
        known = probes(config)
        for name, nodeid in needed.items():
            check_known([name], known, "requirement", nodeid)
        for name, origin in required(config).items():
            if name not in map(_spelling, known):
                check_known([name], known, "requirement", origin)
    if "cpp" in needed or "emulator" in needed:
        stop_on_unusable_extension(config)


def stop_on_unusable_extension(config: pytest.Config) -> None:
    from rocke.core.extension import BackendError

    try:
        missing(config, "cpp")
    except BackendError as error:
        raise pytest.UsageError(str(error)) from None


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    unmet = [(name, why) for needs in marked(item, "needs") for name in needs if (why := missing(item.config, name))]
    if unmet:
        from rocke.requirements import MissingRequirement

        # One that is required comes first, or it could hide behind one that is not.
        name, why = min(unmet, key=lambda pair: _spelling(pair[0]) not in required(item.config))
        item.add_marker(pytest.mark.skip(reason=str(MissingRequirement(name, why))))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    _judge_skip(item.config, report)
    if isinstance(report.longrepr, tuple) and recorded(report, "missing"):
        # pytest places a unittest.SkipTest in its own source.
        report.longrepr = (str(item.path), (report.location[1] or 0) + 1, report.longrepr[2])
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report(
    collector: pytest.Collector,
) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
    report = yield
    if _judge_skip(collector.config, report):
        # As an error of collection it would exit 2 and run nothing; an unmet requirement exits 1.
        collector.config.option.continue_on_collection_errors = True
    return report


def _judge_skip(config: pytest.Config, report: pytest.TestReport | pytest.CollectReport) -> bool:
    """Name the requirement of a skip on its report, and say whether that turned it into a failure."""
    if not isinstance(report.longrepr, tuple) or " [needs " not in report.longrepr[2]:
        return False
    from rocke.requirements import requirement_of

    reason = report.longrepr[2].removeprefix("Skipped: ")
    if (name := requirement_of(reason)) is None:
        return False
    if name not in config.stash.setdefault(_CHECKED, set()):
        try:
            check_known([name], probes(config), "requirement", f"the skip {reason!r}")
        except pytest.UsageError as error:  # such a skip could be neither required nor waived
            report.outcome, report.longrepr = "failed", str(error)
            return True
        config.stash[_CHECKED].add(name)
    attach(report, "missing", name)
    if origin := required(config).get(_spelling(name)):
        report.outcome = "failed"
        report.longrepr = f"{name} is required by {origin}, but: {reason}"
        attach(report, "cause", f"needs {name}")
    return origin is not None
