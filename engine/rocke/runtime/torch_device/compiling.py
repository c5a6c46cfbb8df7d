"""torch.compile on the pretend device: Inductor believes that it compiles for a CPU, and writes Triton for that."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import torch
import torch._dynamo  # it reads torch.cuda as it is imported, and must find the real one
from torch._dynamo.variables import ConstantVariable, TensorVariable
from torch.overrides import TorchFunctionMode

from ..triton.driver import DRIVER
from .mode import PretendMode
from .placement import place, tensors_in


class _OnCpu(TorchFunctionMode):  # type: ignore[misc]
    """As much of `PretendMode` as Dynamo can trace."""

    def __torch_function__(self, function: Any, types: Any, arguments: Any = (), options: Any = None) -> Any:
        options = options or {}
        device = options.get("device")
        if device is not None and torch.device(device).type == "cuda":
            options = {**options, "device": "cpu"}
        if function is torch.Tensor.cuda:
            return arguments[0].clone()
        if function is torch.Tensor.to and len(arguments) > 1 and isinstance(arguments[1], str | torch.device):
            arguments = (arguments[0], "cpu", *arguments[2:])
        return function(*arguments, **options)


@contextlib.contextmanager
def compiling_for(mode: PretendMode) -> Iterator[None]:
    real = torch.compile
    with contextlib.ExitStack() as patches:
        steer_inductor = functools.cache(lambda: patches.enter_context(_steering_inductor()))

        def compile(model: Any = None, **options: Any) -> Any:
            if model is None:
                return functools.partial(compile, **options)
            compiled = real(model, **options)
            if not isinstance(compiled, torch.nn.Module):
                return _outside(mode, compiled, steer_inductor)
            compiled.forward = _outside(mode, compiled.forward, steer_inductor)
            return compiled

        patches.enter_context(mock.patch.object(torch, "compile", compile))
        yield


def _outside(mode: PretendMode, compiled: Callable[..., Any], prepare: Callable[[], None]) -> Callable[..., Any]:
    @functools.wraps(compiled)
    def call(*arguments: Any, **options: Any) -> Any:
        __tracebackhide__ = True
        if torch.compiler.is_compiling():
            return compiled(*arguments, **options)
        prepare()
        with _replacing(mode, _OnCpu()):
            inputs = list(tensors_in((arguments, options)))
            on_device = not inputs or any(map(mode.holds, inputs))
            place(inputs, mode.guess)
            answer = ConstantVariable.create(on_device)
            with mode.guessing(on_device), mock.patch.object(TensorVariable, "method_attr_is_cuda", lambda *_: answer):
                return place(compiled(*arguments, **options), on_device)

    return call


@contextlib.contextmanager
def _replacing(mode: TorchFunctionMode, other: TorchFunctionMode) -> Iterator[None]:
    """On this thread's stack of modes."""
    __tracebackhide__ = True

    def set_stack(modes: list[Any]) -> None:
        while torch._C._len_torch_function_stack():
            torch._C._pop_torch_function_stack()
        for each in modes:
            torch._C._push_on_torch_function_stack(each)

    before = torch.overrides._get_current_function_mode_stack()
    set_stack([other if each is mode else each for each in before])
    try:
        yield
    finally:
        set_stack(before)


@contextlib.contextmanager
def _steering_inductor() -> Iterator[None]:
    """Inductor takes seconds to import, so this waits for the first compiled call."""
    from torch._dynamo.device_interface import CpuInterface
    from torch._inductor import config
    from torch._inductor.runtime import triton_helpers, triton_heuristics

    describe = triton_heuristics.CachingAutotuner._create_compile_meta

    def describe_for_hip(tuner: Any, chosen: Any) -> Any:
        """Only there does Inductor tell options such as `waves_per_eu` from the kernel's arguments."""
        with mock.patch.object(tuner, "device_props", tuner.device_props._replace(type="hip")):
            return describe(tuner, chosen)

    with (
        config.patch(cpu_backend="triton", compile_threads=1),
        mock.patch.object(triton_helpers, "set_driver_to_cpu", lambda: None),
        mock.patch.object(CpuInterface, "raise_if_triton_unavailable", staticmethod(lambda device=None: None)),
        mock.patch.object(triton_heuristics, "GPUTarget", lambda *its_own: DRIVER.get_current_target()),
        mock.patch.object(triton_heuristics.CachingAutotuner, "bench", lambda *arguments, **options: 1.0),
        mock.patch.object(triton_heuristics.CachingAutotuner, "_create_compile_meta", describe_for_hip),
    ):
        yield
