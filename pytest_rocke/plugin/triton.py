"""`--rocke-triton`: run a Triton and PyTorch suite unchanged, on the emulator."""

from __future__ import annotations

import argparse
import contextlib
from collections.abc import Generator
from typing import TYPE_CHECKING

import pytest

from pytest_rocke.plugin.records import record, recorded
from pytest_rocke.plugin.requirements import Probe, stop_on_unusable_extension
from pytest_rocke.plugin.summary import count
from pytest_rocke.plugin.usage import check_known, names

if TYPE_CHECKING:
    from rocke.runtime.triton.session import Session

DEFAULT_TARGET = "gfx942"
_NAME = "rocke-triton"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("rocke")
    group.addoption(
        "--rocke-triton",
        action="store_true",
        help=f"Triton's launches and torch's \"cuda\" go to the emulator, for the one --rocke-arch ({DEFAULT_TARGET})",
    )
    group.addoption(
        "--rocke-autotune",
        choices=("first", "all"),
        help="with --rocke-triton: run the first config that fits, which is the default, or all that Triton keeps",
    )
    group.addoption(
        "--rocke-max-elements",
        type=int,
        metavar="N",
        help="with --rocke-triton: a test that makes a larger tensor skips, for the requirement `large`",
    )


def pytest_rocke_requirements(config: pytest.Config) -> dict[str, Probe]:
    most = config.option.rocke_max_elements
    return {"large": lambda: None if most is None else f"--rocke-max-elements is {most:,}"}


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A conftest.py may ask torch for its GPUs as it is imported."""
    _switch_on(early_config, early_config.known_args_namespace)


def pytest_configure(config: pytest.Config) -> None:
    options = config.option
    _switch_on(config, options)
    if options.rocke_triton:
        stop_on_unusable_extension(config)
    elif options.rocke_autotune or options.rocke_max_elements is not None:
        raise pytest.UsageError("--rocke-autotune and --rocke-max-elements need --rocke-triton")


def _switch_on(config: pytest.Config, options: argparse.Namespace) -> None:
    if not options.rocke_triton or config.pluginmanager.has_plugin(_NAME):
        return
    from rocke.data.targets import TARGETS
    from rocke.runtime.triton.versions import SetupError
    from rocke.runtime.triton_switch import emulating

    archs = names(options.rocke_arch or DEFAULT_TARGET)
    check_known(archs, TARGETS, "target", "--rocke-arch")
    if len(archs) != 1:
        raise pytest.UsageError(
            f"--rocke-triton emulates one device, but --rocke-arch names {', '.join(archs) or 'none'}; "
            "run pytest once for each target, or give each a CI lane"
        )
    if options.rocke_max_elements is not None and options.rocke_max_elements < 1:
        raise pytest.UsageError(f"--rocke-max-elements is a positive number, not {options.rocke_max_elements}")
    stack = contextlib.ExitStack()
    config.add_cleanup(stack.close)
    try:
        session = stack.enter_context(
            emulating(archs[0], options.rocke_autotune or "first", options.rocke_max_elements)
        )
    except SetupError as error:
        raise pytest.UsageError(f"--rocke-triton: {error}") from None
    config.pluginmanager.register(Counting(session), _NAME)


class Counting:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.counted = 0  # of this process's launches
        self.launches = 0
        self.unfit: dict[str, None] = {}

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        __tracebackhide__ = True
        try:
            return (yield)
        finally:
            device = self.session.device
            if device.launches > self.counted:
                count(item, "executed", f"on the {device.kind}")
            record(item, "triton", (device.launches - self.counted, list(self.session.unfit)))
            self.counted = device.launches
            self.session.unfit.clear()

    def pytest_runtest_logfinish(self) -> None:
        """The device serves every test, and a fault's traceback would keep its tensors alive."""
        if self.counted:
            self.session.device.faults.clear()
            self.session.device.clipped.clear()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        for launches, unfit in recorded(report, "triton"):
            self.launches += launches
            self.unfit.update(dict.fromkeys(unfit))

    def pytest_rocke_summary(self) -> list[str]:
        lines = [f"Triton: {self.launches} {'launch' if self.launches == 1 else 'launches'} on {self.session.arch}"]
        if self.unfit:
            lines += ["autotune configs that do not fit:", *(f"  {config}" for config in sorted(self.unfit))]
        return lines
