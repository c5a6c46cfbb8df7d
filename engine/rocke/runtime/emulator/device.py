"""The emulator as a device."""

import contextlib
import functools
import gc
import warnings
from collections.abc import Iterator, Sequence
from typing import Any, Self

from numpy.typing import DTypeLike, NDArray

from rocke.core import extension
from rocke.data.executor.counters import Probe
from rocke.requirements import MissingRequirement
from rocke.toolchain import CompileError

from ..allowances import Allowance
from ..device import Device, Executable, Source, number_in_environment
from ..errors import HazardWarning, KernelFault, SeparateLoadWarning, Unsupported
from ..launch import Launch
from ..measures import Measures, Profile
from . import report
from .compiling import ir_of, machine_code_of
from .counting.launches import Counting
from .counting.meter import Meter, Plan
from .launching import Launching
from .listing import Listing
from .llvm.kernel import LlvmText
from .llvm.remembered import RememberedText
from .machine_code.kernel import has_gaps
from .memory import Memory
from .module import EmulatedModule, SeparateLoads
from .program.kernel import FrontEnd, Variable
from .regions import Region, local_region

DEFAULT_STEP_LIMIT = 200_000_000
_MOST_HAZARDS = 10  # that get a warning, in one kernel


class Emulator(Device):
    kind = "emulator"

    def __init__(self, arch: str) -> None:
        super().__init__(arch)
        if reason := extension.missing_reason():
            raise MissingRequirement("emulator", reason)
        limit = number_in_environment("ROCKE_STEP_LIMIT", "a number of steps")
        self.step_limit = DEFAULT_STEP_LIMIT if limit is None else limit
        self.memory = Memory()
        self.clock = 0  # the steps of all launches so far
        self.commented: set[Allowance] = set()  # each of these holds only in the source that has the comment
        self.meters: list[dict[EmulatedKernel, Meter]] = []  # for each `profiling` that is open
        self._separate_loads = SeparateLoads()
        # These two exist to measure the checks' cost, and to test the code that hosts without AVX2 run.
        self._checks = True
        self._vectors = 512  # the most bits of the host's vectors to use

    def empty(self, shape: Any, dtype: DTypeLike = float) -> NDArray[Any]:
        array = super().empty(shape, dtype)
        self.memory.admit(array, "an array from device.empty")
        return array

    def address_of(self, array: NDArray[Any]) -> int:
        """The pointer that a kernel would get for the array, to be put in a table. It is good while the array lives."""
        return int(array.ctypes.data) + self.memory.admit(array, "an array from device.address_of", exposes=True)

    def show(self, array: NDArray[Any], name: str) -> None:
        self.memory.admit(array, name)

    @contextlib.contextmanager
    def profiling(self) -> Iterator[list[Profile]]:
        profiles: list[Profile] = []
        meters: dict[EmulatedKernel, Meter] = {}
        self.meters.append(meters)
        try:
            yield profiles
            profiles += (meter.profile() for meter in meters.values() if meter.launches)
        finally:
            self.meters = [each for each in self.meters if each is not meters]

    def prepare(self, source: Source) -> "EmulatedKernel":
        has_ir = source.lang in ("llvm", "hip")
        level = (source.level or self.level) if has_ir else "machine"
        try:
            loaded = self._load(source._replace(level=level or "ir"))
        except Unsupported as gap:
            if level:
                raise
            loaded = self._load_instead(source, gap)
        if warning := self._separate_loads.add(loaded.module, loaded.front_end, loaded.kernel):
            warnings.warn(warning, SeparateLoadWarning, stacklevel=4)
        return loaded.announced()

    def prepare_beside(self, loaded: Executable, source: Source) -> "EmulatedKernel":
        assert isinstance(loaded, EmulatedKernel)
        try:
            return EmulatedKernel(self, loaded.module, source.name).announced()
        except Unsupported as gap:
            if source.level or self.level or loaded.front_end.level == "machine":
                raise
            if any(map(_is_shared, loaded.front_end.variables.values())):
                advice = "the two levels cannot share variables, so load the module with level='machine'"
                raise Unsupported(f"{gap.reason}; {advice}") from None
            return self._load_instead(source, gap).announced()

    def _load(self, source: Source) -> "EmulatedKernel":
        return EmulatedKernel(self, EmulatedModule(self.memory, source, self._read), source.name)

    def _load_instead(self, source: Source, gap: Unsupported) -> "EmulatedKernel":
        """The machine code of a kernel whose IR cannot run. If that has a gap too, the first one says more."""
        is_assembly = "inline assembly" in gap.reason
        try:
            loaded = self._load(source._replace(level="machine"))
        except (CompileError, MissingRequirement, ValueError):
            if is_assembly:
                raise
            raise gap from None
        if not is_assembly and has_gaps(loaded.kernel):
            raise gap
        return loaded

    def _read(self, source: Source) -> FrontEnd:
        if source.level == "machine":
            return machine_code_of(source, self.target)
        read = LlvmText if self.covers else RememberedText  # coverage is of the whole text, and not only of a kernel
        return read(ir_of(source, self.target), self.target, zeroes_locals=source.lang == "hip")


def _is_shared(variable: Variable) -> bool:
    """HIP's own, such as threadIdx, are empty constants."""
    is_empty = variable.is_constant and variable.size <= 1
    return not (variable.is_private or is_empty or variable.name.startswith(("__hip_cuid", "llvm.")))


@contextlib.contextmanager
def _without_collections() -> Iterator[None]:
    """Translating makes many small objects and no garbage. Searching them for cycles would double its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class EmulatedKernel:
    @_without_collections()
    def __init__(self, device: Emulator, module: EmulatedModule, name: str | None) -> None:
        self.device = device
        self.module = module
        self.name = name
        self.front_end, self.kernel = module.kernel(name)
        self.signature = self.kernel.signature
        self.listing = Listing(module.source, self.front_end)
        self.fixed: dict[int, Region | NDArray[Any]] = {}
        for number, each in enumerate(self.kernel.objects):
            if each.kind == "global":
                self.fixed[number] = module.variable(self.front_end, each.symbol)
            elif each.kind in ("lds", "private"):
                self.fixed[number] = local_region(each, each.size)

        self.allowances = list(self.listing.allowances())
        device.commented.update(self.allowances)
        for allowance in self.allowances:
            device.count_allowed(allowance, 0)

        self.program = self.program_with(())
        if device.covers:  # a kernel that is never launched has lines too
            self.counting.tell_listeners()

    @functools.cached_property
    def counting(self) -> Counting:
        return Counting(self)

    def marked(self, fault: KernelFault) -> Measures:
        return Plan(self, counts_accesses=False).marked(fault)

    def program_with(self, probes: Sequence[Probe]) -> Any:
        rows, arguments, constants, statements, _ = self.kernel.program
        listed = [statement[:4] for statement in statements]
        wave_size = self.kernel.wave_size
        vectors = self.device._vectors
        return extension.load().Program(wave_size, rows, arguments, constants, listed, vectors, probes)

    def announced(self) -> Self:
        hazards = self.kernel.hazards
        name = self.signature.name
        texts = [report.warning_for(each, self.listing, name, self.device.arch) for each in hazards[:_MOST_HAZARDS]]
        if len(hazards) > _MOST_HAZARDS:
            texts[-1] += f"\n\nThe kernel has {len(hazards) - _MOST_HAZARDS} more hazards."
        for text in texts:
            warnings.warn(text, HazardWarning, stacklevel=5)
        return self

    def launch(self, launch: Launch) -> None:
        __tracebackhide__ = True
        if not self.device.meters or self.front_end.level == "machine":
            Launching(self, launch).run()
            return
        twin = self._as_machine_code
        _copy_variables(self, twin)
        try:
            twin.launch(launch)
        finally:
            _copy_variables(twin, self)

    @functools.cached_property
    def _as_machine_code(self) -> "EmulatedKernel":
        return self.device._load(self.module.source._replace(name=self.name, level="machine")).announced()


def _copy_variables(source: EmulatedKernel, target: EmulatedKernel) -> None:
    """Each level has its own `__device__` and `__constant__` variables."""
    for symbol in source.front_end.variables.keys() & target.front_end.variables.keys():
        if not source.front_end.variables[symbol].is_private:
            target.module.writable(target.front_end, symbol)[:] = source.module.variable(source.front_end, symbol)
