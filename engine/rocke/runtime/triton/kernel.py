"""`device.load_triton`: launch one Triton kernel on a device of ours, with NumPy arrays or torch tensors.

Triton itself binds the arguments and specialises the kernel on them, so the code is what a GPU would be given.
"""

import functools
import itertools
from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

from ..measures import Profile
from .tensors import wrapped
from .versions import triton_version

if TYPE_CHECKING:
    from ..device import Device
    from .session import Session

# Triton keeps a function's compiled kernels by the device's index. These are beyond those of real GPUs.
_INDICES: dict[object, int] = defaultdict(itertools.count(1000).__next__)


class TritonKernel:
    """`kernel[grid](*arguments, **options)` launches, as in Triton, and returns the compiled kernel."""

    def __init__(self, device: "Device", function: Any, level: str | None = None) -> None:
        triton_version()
        from . import internals

        self.device = device
        self.level = level
        self.decorated = function
        while hasattr(function, "configs") or hasattr(function, "values"):  # @triton.autotune, @triton.heuristics
            function = function.fn
        if not internals.is_jitted(function):
            raise TypeError(f"load_triton takes a @triton.jit function, without TRITON_INTERPRET, but got {function!r}")
        self.function = function
        self._launching = self._session(only_compiles=False)

    def __getitem__(self, grid: Any) -> Callable[..., Any]:
        if not callable(grid) and not isinstance(grid, tuple | list):
            raise TypeError(f"Triton's grid is a tuple or a function, as in kernel[({grid},)](...)")
        return functools.partial(self._run, self._launching, grid)

    def __call__(self, *arguments: Any, **options: Any) -> NoReturn:
        raise TypeError("a Triton kernel is launched with its grid in brackets, as in kernel[(4,)](...)")

    def compile(self, *arguments: Any, **options: Any) -> Any:
        """Triton's `CompiledKernel` for these arguments. Its LLVM text is `.asm["llir"]`."""
        return self._run(self._session(only_compiles=True), None, *arguments, **options)

    def profile(self, *arguments: Any, grid: Any, **options: Any) -> Profile:
        """A launch of Triton's own machine code that also counts. With autotuning, it is of the chosen config."""
        __tracebackhide__ = True
        with self.device.profiling() as profiles:
            self._machine_code[grid](*arguments, **options)
        if not profiles:
            raise ValueError(f"the grid {grid} is empty, so there is nothing to profile")
        return profiles[-1]

    @functools.cached_property
    def _machine_code(self) -> "TritonKernel":
        return TritonKernel(self.device, self.decorated, "machine")

    def _session(self, only_compiles: bool) -> "Session":
        from .session import Session

        device = self.device
        session = Session(device.arch, lambda: device)
        session.only_compiles = only_compiles
        session.takes_configs = True
        session.level = self.level
        session.index = _INDICES[device.arch, device.kind, self.level or device.level, only_compiles]
        return session

    def _run(self, session: "Session", grid: Any, /, *arguments: Any, **options: Any) -> Any:
        __tracebackhide__ = True
        from .driver import DRIVER

        options = {name: wrapped(value) for name, value in options.items()}
        try:
            with DRIVER.serving(session, whole_process=False):
                return self.decorated.run(*wrapped(arguments), grid=grid, warmup=session.only_compiles, **options)
        except TypeError as error:
            problem = str(error).removeprefix("dynamic_func() ")  # Triton's name for every kernel's binder
            if problem == str(error):
                raise
            function = self.function
            raise TypeError(f"cannot launch {function.__name__}({', '.join(function.arg_names)}): {problem}") from None
