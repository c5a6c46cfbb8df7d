"""What the emulator and a real GPU share: loading, checking and counting launches."""

import contextlib
import importlib
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Protocol

from numpy.typing import DTypeLike, NDArray

from rocke import unwritten
from rocke.core.backend import get_engine
from rocke.core.ir import KernelDef
from rocke.data.flavors import FLAVORS
from rocke.data.targets import TARGETS
from rocke.requirements import MissingRequirement
from rocke.toolchain import hip_flags
from rocke.toolchain.texts import assembly_in, read_source
from rocke.toolchain.texts import including as including

from . import allowances, listeners
from .allowances import Allowance
from .errors import KernelFault, Unsupported
from .launch import Launch, check_launch
from .measures import Profile
from .signature import Signature

if TYPE_CHECKING:
    from .triton import TritonKernel

KEEP_GOING, SCHEDULE, LEVEL = "ROCKE_KEEP_GOING", "ROCKE_SCHEDULE", "ROCKE_LEVEL"
PROFILE, COVERAGE = "ROCKE_PROFILE", "ROCKE_COVERAGE"
LEVELS = ("ir", "machine")
SEEDS = range(1 << 64)
_FILE_NAME = re.compile(r"[^\n{#]*\.(hip|cu|cpp|ll|s|S|asm)")


class Source(NamedTuple):
    """A kernel's code and how to compile it. Pass it to `Device.load_source`, or return it from a family's `build`."""

    lang: Literal["llvm", "hip", "assembly", "code_object"]
    text: str
    name: str | None = None  # picks among several kernels
    flavor: str | None = None  # of LLVM text, where known; for HIP, the compiler to use
    flags: Sequence[str] = ()  # for HIP, such as -DN=4
    level: str | None = None  # None leaves it to the device
    image: bytes | Callable[[], bytes] = b""  # a code object; with a text, what its own compiler makes of that

    def code_object(self) -> bytes:
        """The bytes of `image`, which are made now if it is a function."""
        return self.image() if callable(self.image) else self.image

    def with_flags_attached(self) -> "Source":
        """The same source, whose text alone says all that a compiler needs."""
        if self.flags and self.lang != "hip":
            raise ValueError("flags are for HIP source; LLVM text takes none")
        return self._replace(text=hip_flags.attach(self.text, self.flags), flags=())


def number_in_environment(variable: str, meaning: str) -> int | None:
    text = os.environ.get(variable, "").strip()
    if text and not text.isdecimal():
        raise ValueError(f"{variable} is {meaning}, but is set to {text!r}")
    return int(text) if text else None


def _is_set(variable: str) -> bool:
    return os.environ.get(variable, "") not in ("", "0")


def checked_level(level: str | None, given_as: str = "level") -> str | None:
    if level not in (None, *LEVELS):
        raise ValueError(f"{given_as} is 'ir' or 'machine', but got {level!r}")
    return level


def _allowed_by_environment() -> list[Allowance]:
    try:
        return allowances.parse(os.environ.get(allowances.VARIABLE, "").splitlines())
    except ValueError as error:
        raise ValueError(f"{allowances.VARIABLE}: {error}") from None


class Executable(Protocol):
    """One kernel, ready for one device."""

    @property
    def signature(self) -> Signature: ...

    def launch(self, launch: Launch) -> None:
        """Run to the end, and update the arrays in place."""


class Device(ABC):
    """Loads kernels for one target. Get one from `open_device`, or from the `device` fixture."""

    kind: ClassVar[str]

    def __init__(self, arch: str) -> None:
        name = arch.partition(":")[0]  # features such as :xnack- do not change what a kernel computes
        if name not in TARGETS:
            raise ValueError(f"unknown target {arch!r}; the targets are {', '.join(TARGETS)}")
        self.arch = name
        self.target = TARGETS[name]
        self.launches = 0
        self.faults: list[KernelFault | Unsupported] = []  # all that it raised, even if someone caught them
        self.clipped: dict[str, None] = {}  # a description of each buffer access that left its range, in order
        self.nans: dict[str, None] = {}  # likewise, of each line that made a NaN from numbers
        # Only the emulator heeds these.
        self.allowances = dict.fromkeys(_allowed_by_environment(), 0)  # how many faults each has let pass
        self.keep_going = _is_set(KEEP_GOING)
        self.schedule = number_in_environment(SCHEDULE, "a seed")
        self.level = checked_level(os.environ.get(LEVEL, "").strip().lower() or None, LEVEL)
        # Whether listeners get the counters of every launch, and its coverage.
        self.profiles = _is_set(PROFILE)
        self.covers = _is_set(COVERAGE)
        if self.profiles:
            self.level = self.level or "machine"

    def __repr__(self) -> str:
        return f"<{self.kind} {self.arch}>"

    @abstractmethod
    def prepare(self, source: Source) -> Executable:
        """Make a source ready to launch. Each kind of device implements this, and `load_source` calls it."""

    def prepare_beside(self, loaded: Executable, source: Source) -> Executable:
        """Another kernel of the source that `loaded` came from, with the same variables."""
        return self.prepare(source)

    def empty(self, shape: Any, dtype: DTypeLike = float) -> NDArray[Any]:
        """An array for a kernel's output. To use what nothing has written is a fault, and fails `assert_close`."""
        return unwritten.empty(shape, dtype)

    def show(self, array: NDArray[Any], name: str) -> None:  # noqa: B027
        """Let kernels follow the host's addresses of this array, where the device can. Reports call it `name`."""

    def profiling(self) -> contextlib.AbstractContextManager[list[Profile]]:
        """Within it, launches run as machine code and are counted. Then its list has a profile for each kernel."""
        raise Unsupported(f"only the emulator can count what a kernel does, and this device is a {self.kind}")

    def allow(
        self,
        kind: str,
        reason: str = "",
        kernel: str | None = None,
        file: str | Path | None = None,
        line: int | None = None,
    ) -> None:
        """Let faults of this kind pass: all of them, or those of one kernel, or those whose report shows a line."""
        allowance = Allowance(kind, reason, kernel, None if file is None else os.fspath(file), line)
        self.count_allowed(allowances.checked(allowance), 0)

    def count_allowed(self, allowance: Allowance, faults: int) -> None:
        """Record that an allowance let this many faults pass, for the run's summary."""
        self.allowances[allowance] = self.allowances.get(allowance, 0) + faults
        for listener in listeners.current():
            listener.allowed(self, allowance, faults)

    def load(self, kernel: KernelDef, via: str = "llvm", flavor: str | None = None, level: str | None = None) -> "Run":
        """Lower a `KernelDef`, with source locations, and load the text."""
        if not isinstance(kernel, KernelDef):
            raise TypeError(
                f"load takes a KernelDef, such as a builder's .kernel, but got {type(kernel).__name__}; "
                "for other kernels there are load_hip, load_llvm and load_triton"
            )
        if via not in ("llvm", "hip"):
            raise ValueError(f"via is 'llvm' or 'hip', but got {via!r}")
        if flavor is not None and flavor not in FLAVORS:
            raise ValueError(f"unknown flavor {flavor!r}; the flavors are {', '.join(FLAVORS)}")
        engine = get_engine("python")
        if via == "hip":
            source = Source("hip", engine.lower_hip(kernel, arch=self.arch, locations=True), None, flavor)
        else:
            text = engine.lower_llvm(kernel, arch=self.arch, flavor=flavor, locations=True)
            source = Source("llvm", text, None, flavor)
        return self.load_lowered(kernel, source._replace(level=level))

    def load_lowered(self, kernel: KernelDef, source: Source) -> "Run":
        """Load text that some engine lowered from `kernel`, whose declarations a launch is then checked against."""
        run = self.load_source(source)
        run.signature = run.signature.declared_by(kernel)
        return run

    def load_llvm(self, text: str | Path, name: str | None = None, level: str | None = None) -> "Run":
        """Load anyone's AMDGPU LLVM IR, or its file; `name` picks among several kernels."""
        text = read_source(text) if isinstance(text, Path) else text
        return self.load_source(Source("llvm", text, name, level=level))

    def load_hip(
        self, source: str | Path, name: str | None = None, flags: Sequence[str] | Path = (), level: str | None = None
    ) -> "Run":
        """Load anyone's HIP source, or its file; `name` picks among several kernels, or is like `sum<float, 256>`.

        `flags` are the compiler's, or the path of a compile_commands.json that has those of the file.
        """
        if isinstance(flags, Path):
            if not isinstance(source, Path):
                raise TypeError(f"to find its flags in {flags}, give the source as a Path")
            flags = hip_flags.recorded_for(source, flags)
        text = including(source) if isinstance(source, Path) else source
        return self.load_source(Source("hip", text, name, flags=flags, level=level))

    def load_assembly(self, text: str | Path, name: str | None = None) -> "Run":
        """Load AMDGPU assembly, or its file. It holds each kernel's descriptor and metadata too."""
        return self.load_source(Source("assembly", assembly_in(text) if isinstance(text, Path) else text, name))

    def load_code_object(self, image: bytes | str | Path, name: str | None = None) -> "Run":
        """Load a linked code object, an offload bundle, or a program that holds one: its bytes, or its file."""
        if not isinstance(image, bytes | bytearray | memoryview | str | os.PathLike):
            raise TypeError(f"load_code_object takes bytes or a path, but got {type(image).__name__}")
        data = Path(image).read_bytes() if isinstance(image, str | os.PathLike) else bytes(image)
        return self.load_source(Source("code_object", "", name, image=data))

    def load_triton(self, function: Any, level: str | None = None) -> "TritonKernel":
        """Load a `@triton.jit` function, to be launched as `kernel[grid](...)` with NumPy arrays."""
        from .triton import TritonKernel

        return TritonKernel(self, function, checked_level(level))

    def load_compiled_triton(self, compiled: Any, level: str | None = None) -> "Run":
        """Load Triton's `CompiledKernel`. Its machine code is the one that Triton itself made."""
        return self.load_source(Source("llvm", compiled.asm["llir"], level=level, image=lambda: compiled.asm["hsaco"]))

    def load_source(self, source: Source) -> "Run":
        """Load a kernel from a `Source` in any language. The other `load` methods come down to this one."""
        if not isinstance(source.text, str):
            raise TypeError(f"load_{source.lang} takes a str or a Path, but got {type(source.text).__name__}")
        if _FILE_NAME.fullmatch(source.text):
            raise ValueError(f"a str is the kernel's text itself; for a file, give Path({source.text!r})")
        source = source.with_flags_attached()._replace(level=checked_level(source.level))
        with self.noting_faults():
            executable = self.prepare(source)
        return Run(self, executable, executable.signature, Module(self, source, executable))

    @contextlib.contextmanager
    def noting_faults(self) -> Iterator[None]:
        """Record in `faults` a fault or an `Unsupported` that passes through, so that no caller can lose it."""
        __tracebackhide__ = True
        try:
            yield
        except (KernelFault, Unsupported) as fault:
            self.faults.append(fault)
            for listener in listeners.current():
                listener.raised(self, fault)
            raise


class Module:
    """One load of a source. Its kernels share its `__device__` and `__constant__` variables."""

    def __init__(self, device: Device, source: Source, first: Executable) -> None:
        self.device = device
        self.source = source
        self._first = first

    def kernel(self, name: str) -> "Run":
        """Another kernel of this load, by its name."""
        with self.device.noting_faults():
            executable = self.device.prepare_beside(self._first, self.source._replace(name=name))
        return Run(self.device, executable, executable.signature, self)


class Run:
    """A loaded kernel. Calling it launches it and waits for the end."""

    def __init__(
        self, device: Device, executable: Executable, signature: Signature, module: Module | None = None
    ) -> None:
        self._module = module
        self.device = device
        self.executable = executable
        self.signature = signature
        self.launches = 0

    def __repr__(self) -> str:
        return f"<{self.signature.name} on {self.device.kind} {self.device.arch}>"

    @property
    def module(self) -> Module:
        """The load that this kernel came from, through which to reach the source's other kernels."""
        if self._module is None:
            raise AttributeError(f"{self!r} was not loaded from a source, so it has no module")
        return self._module

    def __call__(
        self, *arguments: Any, grid: Any, block: Any, dynamic_lds: int = 0, symbols: Mapping[str, Any] | None = None
    ) -> None:
        """Arrays are pointers, and are updated in place; None is a null pointer.

        `symbols` has arrays for `__constant__` and `__device__` variables, which are copied there and back.
        """
        __tracebackhide__ = True
        launch = check_launch(self.signature, self.device.target, arguments, grid, block, dynamic_lds, symbols)
        self.device.launches += 1
        self.launches += 1
        for listener in listeners.current():
            listener.launched(self.device)
        with self.device.noting_faults():
            self.executable.launch(launch)

    def profile(
        self, *arguments: Any, grid: Any, block: Any, dynamic_lds: int = 0, symbols: Mapping[str, Any] | None = None
    ) -> Profile:
        """A launch that also counts. It runs machine code, whatever the level of the load."""
        __tracebackhide__ = True
        with self.device.profiling() as profiles:
            self(*arguments, grid=grid, block=block, dynamic_lds=dynamic_lds, symbols=symbols)
        return profiles[0]


# Each module has `open_device(arch)`, which raises MissingRequirement where there is no such device.
_MODULES = {"gpu": "rocke.runtime.gpu", "emulator": "rocke.runtime.emulator"}
KINDS = ("auto", *_MODULES)


def open_device(arch: str, kind: str = "auto", level: str | None = None) -> Device:
    """`kind` is "emulator", "gpu", or "auto": a matching GPU if there is one, else the emulator.

    `level` is what the emulator runs of a source: its "ir", or its "machine" code. None takes ROCKE_LEVEL.
    """
    checked_level(level)
    if kind not in KINDS:
        raise ValueError(f"unknown kind of device {kind!r}; the kinds are {', '.join(KINDS)}")
    if kind == "auto":
        try:
            return open_device(arch, "gpu", level)
        except MissingRequirement:
            kind = "emulator"
    device: Device = importlib.import_module(_MODULES[kind]).open_device(arch)
    device.level = level or device.level
    return device
