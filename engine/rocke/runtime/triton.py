"""Launch a Triton kernel on a device of ours, with NumPy arrays for tensors.

Triton itself binds the arguments and specialises the kernel on them, so the code is what a GPU would be given.
"""

import dataclasses
import functools
import importlib
import math
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from .device import Device, Run
from .launch import skew, span


class _Tensor:
    """What Triton, a grid function or a heuristic asks of a tensor."""

    def __init__(self, array: NDArray[Any]) -> None:
        self.array = array
        self.dtype, self.shape = array.dtype.name, array.shape

    def stride(self, axis: int) -> int:
        return self.array.strides[axis] // self.array.itemsize

    def data_ptr(self) -> int:
        return skew(self.array)

    def ptr_range(self) -> int:
        return span(self.array).nbytes


class TritonKernel:
    """`kernel[grid](*arguments, **options)` launches, as in Triton, and returns the compiled kernel."""

    def __init__(self, device: Device, function: Any) -> None:
        self.device = device
        self.decorators = []  # @triton.autotune and @triton.heuristics, the outermost first
        while hasattr(function, "configs") or hasattr(function, "values"):
            self.decorators.append(function)
            function = function.fn
        if not hasattr(function, "_pack_args"):
            wanted = "a @triton.jit function, of Triton 3.9 and without TRITON_INTERPRET"
            raise TypeError(f"load_triton takes {wanted}, but got {function!r}")
        self.function = function
        self.compiler, jit = map(importlib.import_module, ("triton.compiler.compiler", "triton.runtime.jit"))
        self.backend = self.compiler.make_backend(self.compiler.GPUTarget("hip", device.arch, device.target.wave_size))
        self.bind = jit.create_function_from_signature(function.signature, function.params, self.backend)
        self.compiled: dict[str, Any] = {}
        self.runs: dict[Any, Run] = {}

    def __getitem__(self, grid: Any) -> Callable[..., Any]:
        if not callable(grid) and not isinstance(grid, tuple | list):
            raise TypeError(f"Triton's grid is a tuple or a function, as in kernel[({grid},)](...)")
        return functools.partial(self._launch, grid)

    def __call__(self, *arguments: Any, **options: Any) -> NoReturn:
        raise TypeError("a Triton kernel is launched with its grid in brackets, as in kernel[(4,)](...)")

    def compile(self, *arguments: Any, **options: Any) -> Any:
        """Triton's `CompiledKernel` for these arguments. Its LLVM text is `.asm["llir"]`."""
        return self._compile(arguments, options)[0]

    def _compile(self, arguments: tuple[Any, ...], options: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        function, arguments = self.function, _wrap(arguments)
        options = {"debug": function.debug} | {name: _wrap(value) for name, value in options.items()}
        for decorator in self.decorators:
            if hasattr(decorator, "configs"):  # nothing here is worth timing, so the first stands for the winner
                options = decorator.configs[0].all_kwargs() | options
            for name, rule in getattr(decorator, "values", {}).items():
                options[name] = rule(dict(zip(function.arg_names, arguments, strict=False)) | options)
        try:
            bound, *specialised = self.bind(*arguments, **options)
        except TypeError as error:
            problem = str(error).removeprefix("dynamic_func() ")  # Triton's name for every kernel's binder
            raise TypeError(f"cannot launch {function.__name__}({', '.join(function.arg_names)}): {problem}") from None
        if (key := repr(specialised)) not in self.compiled:
            parsed, *described = function._pack_args(self.backend, options, bound, *specialised)
            source = self.compiler.ASTSource(function, *described)
            self.compiled[key] = self.compiler.compile(source, self.backend.target, vars(parsed))
        return self.compiled[key], bound

    def _launch(self, grid: Any, /, *arguments: Any, **options: Any) -> Any:
        __tracebackhide__ = True
        compiled, bound = self._compile(arguments, options)
        grid, about = grid(bound) if callable(grid) else grid, compiled.metadata
        passed = [each for name, kind in compiled.src.signature.items() for each in _passed(name, kind, bound[name])]
        for name in ("global_scratch", "profile_scratch"):
            size = getattr(about, f"{name}_size") * math.prod(grid)
            passed.append((name, np.zeros(size, np.uint8) if size else None))
        names, values = zip(*passed, strict=True)
        if not (run := self.runs.get(compiled)):
            run = self.runs[compiled] = self.device.load_compiled_triton(compiled)
            pairs = zip(run.signature.parameters, names, strict=True)
            named = tuple(dataclasses.replace(parameter, name=name) for parameter, name in pairs)
            run.signature = dataclasses.replace(run.signature, parameters=named)
        if all(grid):  # Triton takes an empty grid for nothing to do
            run(*values, grid=grid, block=about.num_warps * about.warp_size, dynamic_lds=about.shared)
        return compiled


def _wrap(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_wrap, value))
    if isinstance(value, np.generic):
        return value.item()
    return _Tensor(value) if isinstance(value, np.ndarray) else value


def _passed(name: str, kind: Any, value: Any) -> Iterator[tuple[str, Any]]:
    """The arguments that remain at run time. Triton compiles None, and an integer that is 1, into the kernel."""
    if isinstance(kind, tuple):
        for index, member in enumerate(kind):
            yield from _passed(f"{name}[{index}]", member, value[index])
    elif kind != "constexpr":
        yield name, value.array if isinstance(value, _Tensor) else value
