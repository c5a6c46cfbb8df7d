"""Say which compilers and GPUs a run uses, as early as it is known to use this plugin at all."""

from collections.abc import Sequence
from typing import Any

import pytest

from pytest_rocke.plugin import gpus
from pytest_rocke.plugin.compat import users_of
from pytest_rocke.plugin.compilers import compiler
from pytest_rocke.plugin.records import hand_over, handed_over, is_controller

# The variables that steer rocke.
SETTINGS = (
    r"ROCKE_(BACKEND|DEVICE|KEEP_GOING|SCHEDULE|PRELOAD|ARCH_DOMAIN|(CACHE|COMPILER|CPP|DEBUG|KFD|LLVM|REQUIRE)_\w+)"
    r"|ROCM_(PATH|HOME)|HSA_(OVERRIDE_GFX_VERSION(_\d+)?|XNACK)|(ROCR|HIP|CUDA)_VISIBLE_DEVICES"
)

_FIXTURES = frozenset(("toolchain", "device", *gpus.FIXTURES))
_USED = pytest.StashKey[bool]()
_SHOWN = pytest.StashKey[bool]()


def pytest_report_header(config: pytest.Config) -> list[str]:
    certain = config.option.rocke_gates or config.option.rocke_compiler or config.getini("rocke_families")
    return _lines(config) if certain else []


def pytest_collection_finish(session: pytest.Session) -> None:
    if not is_controller(session.config):
        hand_over(session.config, "uses machine", _uses_machine(session.items))


def pytest_report_collectionfinish(config: pytest.Config, items: Sequence[pytest.Item]) -> list[str]:
    config.stash[_USED] = _uses_machine(items)
    return _late_lines(config)


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any) -> None:
    if handed_over(node, "uses machine"):
        node.config.stash[_USED] = True


def pytest_rocke_summary(config: pytest.Config) -> list[str]:
    """Under xdist the controller learns only now what the tests use. A false identity is repeated, even under -q."""
    if not config.stash.get(_USED, False):
        return []
    from rocke.runtime.gpu import survey

    claims = [f"{gpu}: not hardware coverage of {gpu.arch}" for gpu in survey().visible if gpu.overridden]
    return _late_lines(config) + claims


def _uses_machine(items: Sequence[pytest.Item]) -> bool:
    named = {name for item in items for name in getattr(item, "fixturenames", ())}
    return any(users_of(items, name) for name in named & _FIXTURES)


def _late_lines(config: pytest.Config) -> list[str]:
    quiet = config.get_verbosity() < 0 or config.option.no_header
    return _lines(config) if config.stash[_USED] and _SHOWN not in config.stash and not quiet else []


def _lines(config: pytest.Config) -> list[str]:
    from rocke.data.flavors import FLAVORS
    from rocke.runtime.gpu import survey
    from rocke.toolchain import ToolchainError

    config.stash[_SHOWN] = True
    try:
        compilers = [f"rocke {flavor}: {compiler(config, flavor).description}" for flavor in FLAVORS]
    except ToolchainError as error:
        compilers = [f"rocke compilers: {error}"]  # the run stops with it if a test needs one
    return [*compilers, *(f"rocke {line}" for line in survey().describe())]
