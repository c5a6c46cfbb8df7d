"""rocKE's helpers for skips that say what they wait for. Each skips by a requirement, which a run can demand."""

import importlib
from collections.abc import Iterable
from types import ModuleType
from typing import NoReturn

from rocke.core.refusal import choose
from rocke.core.switches import switched_on
from rocke.requirements import MissingRequirement

RUNNER_HARDWARE = "runner-hardware"
BUILD_VARIANT = "build-variant"
TICKET = "ticket"
SOURCE_TREE = "source-tree"

_REQUIREMENTS = {RUNNER_HARDWARE: "gpu", BUILD_VARIANT: "build_variant", TICKET: "ticket", SOURCE_TREE: "source"}


def _variable(requirement: str) -> str:
    return f"ROCKE_REQUIRE_{requirement.upper().replace('-', '_')}"


def skip_unless_required(requirement: str, reason: str, *variables: str) -> NoReturn:
    """Skip, or fail if one of rocKE's `variables` is on. The plugin reads them too, but unittest has no plugin."""
    if variable := next(filter(switched_on, variables), None):
        raise AssertionError(f"{requirement} is required by {variable}, but: {reason}")
    raise MissingRequirement(requirement, reason)


def skip_until_reason(*lanes: str, reason: str) -> str:
    """The text of `skip_until`, for a decorator such as `unittest.skipIf`."""
    return str(_waiting(lanes, reason))


def skip_until(*lanes: str, reason: str) -> NoReturn:
    """The skip counts against the first lane's requirement."""
    raise _waiting(lanes, reason)


def skip_needing_arch(arches: Iterable[str], reason: str) -> NoReturn:
    """Skip for want of a real GPU of one of these targets; fail if ROCKE_REQUIRE_<ARCH> promises one."""
    names = [arches] if isinstance(arches, str) else sorted(arches)
    promised = [name for name in names if switched_on(_variable(name))]
    text = _waiting([RUNNER_HARDWARE], reason).reason
    skip_unless_required([*promised, *names, "gpu"][0], text, *map(_variable, promised))


def import_or_skip_until(module_name: str, lane: str) -> ModuleType:
    """A module that is there but broken is an error, not a skip."""
    skip = _waiting([lane], f"{module_name} is not installed")
    try:
        return importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        if not f"{module_name}.".startswith(f"{error.name}."):
            raise
    if module_name == "rocke_engine":
        skip_unless_required("cpp", skip.reason, "ROCKE_REQUIRE_CPP_ENGINE")
    raise skip


def _waiting(lanes: Iterable[str], reason: str) -> MissingRequirement:
    known = [choose("lane", lane, _REQUIREMENTS) for lane in lanes]
    if not known:
        raise ValueError(f"a skip waits for at least one lane; the lanes are {', '.join(_REQUIREMENTS)}")
    return MissingRequirement(_REQUIREMENTS[known[0]], f"waits for {' and '.join(known)}: {reason}")
