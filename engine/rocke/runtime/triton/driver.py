"""The driver through which Triton finds its target and launches its kernels."""

import contextlib
import contextvars
import importlib
import threading
from collections.abc import Callable, Iterator
from typing import Any

from triton.backends.amd.compiler import HIPBackend
from triton.backends.compiler import GPUTarget
from triton.backends.driver import DriverBase

from rocke.data.targets import MAX_THREADS_PER_BLOCK, TARGETS

from . import autotune, internals
from .session import Session

# Persistent kernels size their grids by this, and each workgroup costs time here.
PROCESSORS = 8
REGISTERS = 65536
_NOMINAL_REGISTERS = 64  # of a kernel: suites divide by it, and the true count would take a compilation to machine code


class Launcher:
    """Triton makes one for a compiled kernel."""

    def __init__(self, source: Any, metadata: Any) -> None:
        self.source = source
        self.metadata = metadata

    def __call__(self, *given: Any) -> None:
        __tracebackhide__ = True
        grid = given[:3]
        _stream, binary, _packed, about, before, after = given[3:9]
        arguments = given[9:]
        if before:
            before(about)
        DRIVER.session.launch(self.source, self.metadata, binary, tuple(map(int, grid)), arguments)
        if after:
            after(about)


class Driver(DriverBase):  # type: ignore[misc]
    """There is one, `DRIVER`. Its session is that of the whole process, unless this thread is in `load_triton`'s."""

    launcher_cls = Launcher

    def __init__(self) -> None:
        self.utils = self
        self._of_process: list[Session] = []
        self._of_thread = contextvars.ContextVar[Session | None]("session", default=None)
        self._lock = threading.Lock()
        self._users = 0
        self._patches = contextlib.ExitStack()

    @property
    def session(self) -> Session:
        if session := self._of_thread.get() or next(reversed(self._of_process), None):
            return session
        raise RuntimeError("launch this kernel through load_triton, or run with --rocke-triton")

    @contextlib.contextmanager
    def serving(self, session: Session, whole_process: bool) -> Iterator[None]:
        __tracebackhide__ = True
        with contextlib.ExitStack() as stack:
            stack.enter_context(self._installed())
            if whole_process:
                self._of_process.append(session)
                stack.callback(self._of_process.remove, session)
            else:
                stack.callback(self._of_thread.reset, self._of_thread.set(session))
            yield

    @contextlib.contextmanager
    def _installed(self) -> Iterator[None]:
        __tracebackhide__ = True
        with self._lock:
            if not self._users:
                self._patches.enter_context(internals.installed(self, self._backend, _tune))
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._patches.close()

    def _backend(self) -> Any:
        session = self.session
        if session.only_compiles:
            return HIPBackend
        runs_text = session.device.kind == "emulator" and getattr(session.device, "level", None) != "machine"
        return internals.PrintingBackend if runs_text else internals.LeanBackend

    # What Triton asks of a driver

    @classmethod
    def is_active(cls) -> bool:
        return True

    def map_python_to_cpp_type(self, type: str) -> str:
        return str(importlib.import_module("triton.backends.amd.driver").ty_to_cpp(type))

    def get_current_target(self) -> Any:
        return GPUTarget("hip", self.session.arch, TARGETS[self.session.arch].wave_size)

    def get_current_device(self) -> int:
        return self.session.index

    def set_current_device(self, index: int) -> None:
        if index != self.session.index:
            raise RuntimeError(f"there is one emulated device, and no device {index}")

    def get_current_stream(self, index: int | None = None) -> int:
        return 0

    def get_active_torch_device(self) -> Any:
        return importlib.import_module("torch").device("cuda", 0)

    def get_device_interface(self) -> Any:
        return importlib.import_module("torch").cuda

    def get_benchmarker(self) -> Callable[..., Any]:
        return _call_once

    def get_empty_cache_for_benchmark(self) -> None:
        return None

    def clear_cache(self, cache: None) -> None:
        """There is no cache whose state would change a time."""

    # What it asks of a driver's `utils`

    def get_device_properties(self, index: int) -> dict[str, Any]:
        target = TARGETS[self.session.arch]
        return {
            "arch": target.name,
            "max_shared_mem": target.lds_bytes,
            "max_num_regs": REGISTERS,
            "max_threads_per_sm": 4 * target.unit.waves_per_simd * target.wave_size,
            "multiprocessor_count": PROCESSORS,
            "warpSize": target.wave_size,
            "cooperativeLaunch": True,
        }

    def load_binary(self, name: str, binary: bytes, shared: int, index: int) -> tuple[None, bytes, int, int, int]:
        """A module, a function, its registers and spills, and the most threads.

        With no module, Triton has nothing to unload later, when this driver may be gone.
        """
        return None, binary, _NOMINAL_REGISTERS, 0, MAX_THREADS_PER_BLOCK


def _call_once(call: Callable[[], Any], quantiles: list[float] | None = None, **options: Any) -> Any:
    call()
    return [1.0] * len(quantiles) if quantiles else 1.0


def _tune(tuner: Any, run: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    __tracebackhide__ = True
    return autotune.tune(DRIVER.session, tuner, run, arguments, options)


DRIVER = Driver()
