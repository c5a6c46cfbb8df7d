"""Run a family's check on one lowered text, and make sure that the check could have failed."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable

import numpy as np
import pytest

from pytest_rocke.checks.counted import Counters
from pytest_rocke.checks.counters import counters_of
from pytest_rocke.checks.lowering import HIP, Finding, SharedCase, attempt
from pytest_rocke.checks.sources import source_of
from rocke.core.backend import get_engine
from rocke.data.executor.machine import REVERSED_SCHEDULE
from rocke.family import Case
from rocke.runtime import Device, Module, Profile, Run, Source, Unsupported, open_device
from rocke.runtime.device import Executable
from rocke.runtime.emulator.device import EmulatedKernel
from rocke.runtime.launch import Launch


def assert_computes(case: Case, device: Device, text: str, flavor: str) -> None:
    __tracebackhide__ = True
    source = Source("hip", text) if flavor == HIP else Source("llvm", text, flavor=flavor)
    covers = _stop_measuring(device)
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
    if covers and flavor != HIP:
        device.covers = True
        load = functools.partial(device.load, case.kernel, flavor=flavor)
        _check_in_two_orders(case, load(), load)


def assert_source_computes(case: Case, device: Device, source: Source) -> None:
    __tracebackhide__ = True
    covers = _stop_measuring(device)
    _assert_holds(case, lambda: device.load_source(source))
    if covers:
        device.covers = True
        _check_in_two_orders(case, device.load_source(source), lambda: device.load_source(source))


def _stop_measuring(device: Device) -> bool:
    """Returns whether coverage was asked for. The gates measure in a run of their own, which has source lines."""
    covers = device.covers and device.kind == "emulator"
    if device.profiles:
        device.level = None
    device.covers = device.profiles = False
    return covers


def _emulator(case: Case) -> Device:
    device = open_device(case.arch, "emulator")
    _stop_measuring(device)
    return device


class MachineCheck:
    """A case's check on the machine code of one text. The gate of the IR has shown that the check can fail."""

    def __init__(self, case: Case, text: str, lang: str, flavor: str, image: bytes, compiler: str) -> None:
        """`image` is what the compiler made of the text."""
        self.case = case
        self.text = text
        self.lang = lang
        self.flavor = flavor
        self.compiler = compiler
        self.own = source_of(case)
        source = (self.own or Source("hip" if lang == HIP else "llvm", text))._replace(flavor=flavor, level="machine")
        # A KernelDef declares its parameters, but those of a source are in its LLVM text alone.
        self.source = source if self.own else source._replace(image=image)

    def counters(self) -> list[Counters]:
        """Of its launches, once it has passed. Two gates ask for this, and share one run."""
        __tracebackhide__ = True
        known = self.case.counters if isinstance(self.case, SharedCase) else {}
        key = self.text, self.compiler
        if key not in known:
            try:
                profiles = self._profiles(self._load(_emulator(self.case), self.source))
            except AssertionError as error:
                raise self._finding(error) from None
            # The compiler's verdict has the resources already.
            known[key] = [dataclasses.replace(counters_of(profile), resources={}) for profile in profiles]
        return known[key]

    def profiles_with_lines(self, for_listeners: bool = False) -> list[Profile]:
        """The text that the other gates pin has none. If it is our own, the kernel can be lowered again with them."""
        __tracebackhide__ = True
        case = self.case
        device = _emulator(self.case)
        device.profiles = for_listeners
        if self.own or self.text != attempt(get_engine("python"), case, HIP if self.lang == HIP else self.flavor).text:
            return self._profiles(self._load(device, self.source))
        return self._profiles(device.load(case.kernel, self.lang, self.flavor, "machine"))

    def _load(self, device: Device, source: Source) -> Run:
        return device.load_source(source) if self.own else device.load_lowered(self.case.kernel, source)

    def _profiles(self, run: Run) -> list[Profile]:
        __tracebackhide__ = True
        with run.device.profiling() as profiles:
            _check(self.case, run)
        return profiles

    def _finding(self, failure: AssertionError) -> Finding:
        case = self.case
        try:
            _check(case, self._load(_emulator(case), self.source._replace(level="ir", image=b"")))
            verdict = f"the IR of {case.id} is right, but not the machine code"
        except AssertionError:
            verdict = f"the IR of {case.id} is wrong, and so is the machine code"
        except Unsupported:
            verdict = f"{case.id} has no IR that can run, and fails as the machine code"
        try:
            self.profiles_with_lines()
        except AssertionError as again:
            failure = again
        message = f"{verdict} that {self.compiler} made of its {self.lang.upper()}\n{str(failure).strip()}"
        return Finding(message, f"{case.family.name} as machine code of {self.flavor}")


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
    device = run.device
    first = run.device.schedule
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
    idle = _IdleDevice(run.device)
    taken = []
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
