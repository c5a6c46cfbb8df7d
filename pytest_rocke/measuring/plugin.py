"""`--rocke-profile` and `--rocke-cov`. What they need is imported only when asked for."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import pytest

from pytest_rocke.plugin.records import handed_over
from pytest_rocke.plugin.usage import engine_is_loaded, for_this_run

if TYPE_CHECKING:
    from pytest_rocke.measuring.gathering import Gatherer

_NAME = "rocke-measures"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("rocke")
    group.addoption(
        "--rocke-profile",
        action="store_true",
        help="run kernels as machine code, and show the lines with the most bank conflicts and the worst coalescing",
    )
    group.addoption(
        "--rocke-cov",
        nargs="?",
        const="",
        metavar="FILE",
        help="show the lines and branches of kernel source that no lane ran; with =FILE, also write them for lcov",
    )


def pytest_load_initial_conftests(args: list[str]) -> None:
    """In `pytest --rocke-cov tests`, the tests are not the file to write."""
    for position, following in enumerate(args[1:]):
        if args[position] == "--rocke-cov" and (".py" in following or Path(following).is_dir()):
            args[position] += "="


def pytest_configure(config: pytest.Config) -> None:
    option = config.option
    if option.rocke_profile and option.rocke_level == "ir":
        raise pytest.UsageError("--rocke-profile counts on machine code, so it cannot go with --rocke-level=ir")
    if not option.rocke_profile and option.rocke_cov is None:
        return
    from rocke.runtime import device

    patch = for_this_run(config)
    if option.rocke_profile:
        patch.setenv(device.PROFILE, "1")
    if option.rocke_cov is not None:
        patch.setenv(device.COVERAGE, "1")
    start(config)


def pytest_runtest_setup(item: pytest.Item) -> None:
    """A receipt has the source of a kernel that faults, even if nothing is counted."""
    if item.config.option.rocke_receipt is not None and engine_is_loaded():
        start(item.config)


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any) -> None:
    if theirs := handed_over(node, "measures"):
        start(node.config).add_plain(theirs)


def start(config: pytest.Config) -> Gatherer:
    if not config.pluginmanager.has_plugin(_NAME):
        from pytest_rocke.measuring.gathering import Gatherer

        config.pluginmanager.register(Gatherer(config), _NAME)
    return cast("Gatherer", config.pluginmanager.get_plugin(_NAME))


def measured(config: pytest.Config) -> dict[str, Any]:
    """For the receipt. The controller knows once the workers are done."""
    return start(config).as_plain() if config.pluginmanager.has_plugin(_NAME) else {}
