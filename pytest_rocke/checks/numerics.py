"""Run a family's check on one lowered text, and make sure that the check could have failed."""

from __future__ import annotations

import functools
from collections.abc import Callable

import numpy as np
import pytest

from pytest_rocke.checks.lowering import HIP, Finding, attempt
from pytest_rocke.checks.sources import source_of
from rocke.core.backend import get_engine
from rocke.data.executor.machine import REVERSED_SCHEDULE
from rocke.family import Case
from rocke.runtime import Device, Module, Run, Source, Unsupported, open_device
from rocke.runtime.device import Executable
from rocke.runtime.emulator.device import EmulatedKernel
from rocke.runtime.launch import Launch


def assert_computes(case: Case, device: Device, text: str, flavor: str) -> None:
    __tracebackhide__ = True
    source = Source("hip", text) if flavor == HIP else Source("llvm", text, flavor=flavor)
    try:
        _assert_holds(case, lambda: device.load_lowered(case.kernel, source))
    except AssertionError as error:
        # The text that the other gates pin has no source lines. If it is our own, a second run can name them.
        if not isinstance(error, Finding) and text == attempt(get_engine("python"), case, flavor).text:
            device.clipped.clear()
            device.faults.clear()
            device.nans.clear()
            load = functools.partial(device.load, case.kernel, via=source.lang, flavor=source.flavor)
            try:
                _check_in_two_orders(case, load(), load)
            except AssertionError as again:
                raise again from None
        raise


def assert_source_computes(case: Case, device: Device, source: Source) -> None:
    __tracebackhide__ = True
    _assert_holds(case, lambda: device.load_source(source))


def assert_machine_code_computes(case: Case, text: str, lang: str, flavor: str, image: bytes, compiler: str) -> None:
    """`image` is what the compiler made of the text. The gate of the IR has shown that the check can fail."""
    __tracebackhide__ = True
    own = source_of(case)
    source = own or Source("hip" if lang == HIP else "llvm", text)

    def check(source: Source) -> None:
        device = open_device(case.arch, "emulator")
        _check(case, device.load_source(source) if own else device.load_lowered(case.kernel, source))

    source = source._replace(flavor=flavor, level="machine")
    try:
        # A KernelDef declares its parameters, but those of a source are in its LLVM text alone.
        check(source if own else source._replace(image=image))
    except AssertionError as error:
        failure = error
    else:
        return
    try:
        check(source._replace(level="ir"))
        verdict = f"the IR of {case.id} is right, but not the machine code"
    except AssertionError:
        verdict = f"the IR of {case.id} is wrong, and so is the machine code"
    except Unsupported:
        verdict = f"{case.id} has no IR that can run, and fails as the machine code"
    if not own and text == attempt(get_engine("python"), case, HIP if lang == HIP else flavor).text:
        try:  # again, with source lines
            _check(case, open_device(case.arch, "emulator", "machine").load(case.kernel, lang, flavor))
        except AssertionError as again:
            failure = again
    message = f"{verdict} that {compiler} made of its {lang.upper()}\n{str(failure).strip()}"
    raise Finding(message, f"{case.family.name} as machine code of {flavor}") from None


def _assert_holds(case: Case, load: Callable[[], Run]) -> None:
    __tracebackhide__ = True
    run = load()
    # First, so that arrays which the check keeps do not yet hold the right answer.
    vacuous = _passes_idle(case, run)
    _check_in_two_orders(case, run, load)
    if vacuous:
        raise _finding(case, "would pass with launches that do nothing; compare what the kernel wrote")


def _check_in_two_orders(case: Case, run: Run, load: Callable[[], Run]) -> None:
    """A GPU starts workgroups in any order."""
    __tracebackhide__ = True
    _check(case, run)
    if not isinstance(run.executable, EmulatedKernel):
        return
    device, first = run.device, run.device.schedule
    device.schedule = None if first == REVERSED_SCHEDULE else REVERSED_SCHEDULE
    try:
        _check(case, load() if run.executable.module.has_state else run)
    except AssertionError as error:
        option = "no --rocke-schedule" if device.schedule is None else f"--rocke-schedule={device.schedule}"
        error.add_note(f"The check passed, and then failed in another order of workgroups and waves, that of {option}.")
        raise
    finally:
        device.schedule = first


def _finding(case: Case, problem: str, detail: str = "") -> Finding:
    return Finding(f"the check of {case.id} {problem}{detail}", f"{case.family.name} {problem}")


def _check(case: Case, run: Run) -> None:
    __tracebackhide__ = True
    assert case.family.check
    case.family.check(run, case.arch, **case.config)
    for swallowed in run.device.faults:
        if isinstance(swallowed, AssertionError):
            raise _finding(case, "swallowed a fault", f"\n{swallowed}")
        raise swallowed
    if not run.launches:
        raise _finding(case, "never launched its kernel")


def _passes_idle(case: Case, run: Run) -> bool:
    """An `np.empty` may get memory that still holds an earlier answer, so a pass is tried again with that taken."""
    idle, taken = _IdleDevice(run.device), []
    executable = _Idle(idle, run.executable)
    module = Module(idle, run.module.source, executable)
    for _ in range(2):
        try:
            _check(case, Run(idle, executable, run.signature, module))
        except (Exception, pytest.fail.Exception, pytest.skip.Exception):
            return False
        taken += [np.empty(size, np.uint8) for size in idle.sizes for _ in range(16)]
    return True


class _IdleDevice(Device):
    """Loads what another device would, and launches nothing."""

    def __init__(self, real: Device) -> None:
        super().__init__(real.arch)
        self.real = real
        self.sizes: set[int] = set()

    def __getattr__(self, name: str) -> object:
        """A check that failed for want of an attribute would pass for one that can fail."""
        return getattr(self.real, name)

    def prepare(self, source: Source) -> Executable:
        return _Idle(self, self.real.prepare(source))

    def prepare_beside(self, loaded: Executable, source: Source) -> Executable:
        assert isinstance(loaded, _Idle)
        return _Idle(self, self.real.prepare_beside(loaded.real, source))


class _Idle:
    def __init__(self, device: _IdleDevice, real: Executable) -> None:
        self.device = device
        self.real = real
        self.signature = real.signature

    def launch(self, launch: Launch) -> None:
        self.device.sizes.update(each.nbytes for each in launch.arguments if isinstance(each, np.ndarray))
