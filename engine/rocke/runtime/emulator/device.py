"""The emulator as a device."""

import warnings
from typing import Any

from numpy.typing import DTypeLike, NDArray

from rocke.core import extension
from rocke.data.flavors import DEFAULT_FLAVOR, FLAVORS
from rocke.data.targets import compiler_knows
from rocke.requirements import MissingRequirement
from rocke.toolchain import CompileError, find_compiler, hip_headers

from ..allowances import Allowance
from ..device import Device, Executable, Source, number_in_environment
from ..errors import SeparateLoadWarning
from ..launch import Launch
from .launching import Launching
from .listing import Listing
from .llvm.kernel import LlvmText
from .memory import Memory
from .module import EmulatedModule, SeparateLoads
from .program.kernel import FrontEnd
from .regions import Region, local_region

DEFAULT_STEP_LIMIT = 200_000_000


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
        return int(array.ctypes.data) + self.memory.admit(array, "an array from device.address_of")

    def prepare(self, source: Source) -> "EmulatedKernel":
        loaded = EmulatedKernel(self, EmulatedModule(self.memory, source, self._read), source.name)
        if warning := self._separate_loads.add(loaded.module, loaded.front_end, loaded.kernel):
            warnings.warn(warning, SeparateLoadWarning, stacklevel=4)
        return loaded

    def prepare_beside(self, loaded: Executable, source: Source) -> "EmulatedKernel":
        assert isinstance(loaded, EmulatedKernel)
        return EmulatedKernel(self, loaded.module, source.name)

    def _read(self, source: Source) -> FrontEnd:
        is_hip = source.lang == "hip"
        return LlvmText(self._compile(source) if is_hip else source.text, self.target, zeroes_locals=is_hip)

    def _compile(self, source: Source) -> str:
        """With the named flavor's clang, or else the newest one: it knows the most builtins."""
        known = [flavor for flavor in reversed(FLAVORS) if compiler_knows(flavor, self.arch)]
        suited = list(filter(hip_headers.current().suits, known)) or known
        flavors = [source.flavor] if source.flavor else suited
        toolchains = (toolchain for toolchain in map(find_compiler, flavors) if toolchain.clang)
        fallback = DEFAULT_FLAVOR if DEFAULT_FLAVOR in flavors else flavors[-1]
        toolchain = next(toolchains, None) or find_compiler(fallback)
        try:
            return toolchain.hip_to_llvm(source.text, self.arch)
        except CompileError as error:
            if error.verdict.status == "cannot_judge":
                raise MissingRequirement(toolchain.flavor, f"HIP runs through clang: {error}") from None
            raise


class EmulatedKernel:
    def __init__(self, device: Emulator, module: EmulatedModule, name: str | None) -> None:
        self.device = device
        self.module = module
        self.front_end = module.front_end(name)
        self.kernel = self.front_end.kernel(name)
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

        rows, arguments, constants, statements = self.kernel.program
        listed = [statement[:4] for statement in statements]
        wave_size = device.target.wave_size
        self.program = extension.load().Program(wave_size, rows, arguments, constants, listed, device._vectors)

    def launch(self, launch: Launch) -> None:
        __tracebackhide__ = True
        Launching(self, launch).run()
