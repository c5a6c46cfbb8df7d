"""Turn each call of torch that names or asks for "cuda" into one on the CPU."""

import contextlib
import functools
import threading
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import torch
import torch.utils._device
import torch.utils.checkpoint
from torch import Tensor
from torch.overrides import TorchFunctionMode

from ..triton.session import Session
from ..triton.tensors import bytes_of, mark_unwritten, mark_written
from .placement import CUDA, is_on_device, names_cuda, place, tensors_in

Call = Callable[..., Any]

_FACTORIES = torch.utils._device._device_constructors()
_SHARING = (torch.as_tensor, torch.asarray)  # their result may have the memory of what they were given
_FROM_DATA = (torch.tensor, *_SHARING)
_PRODUCTS = (torch.mm, torch.bmm, torch.addmm, torch.baddbmm)
_EMPTY = (torch.empty, torch.empty_like, torch.empty_strided, Tensor.new_empty, Tensor.new_empty_strided)
_OVERWRITING = (Tensor.copy_, Tensor.fill_, Tensor.zero_)
# A GPU's autocast runs these in float32, and a CPU's does not.
_NEED_RANGE = """softmax log_softmax sum cumsum cumprod logsumexp norm layer_norm group_norm exp expm1 log log2 log10
    log1p pow __pow__ reciprocal rsqrt softplus"""
_AUTOCAST_TO_FLOAT = {
    getattr(owner, name)
    for owner in (torch, Tensor, torch.nn.functional)
    for name in _NEED_RANGE.split()
    if hasattr(owner, name)
}
# What a tensor on the device answers.
_ANSWERS = {
    Tensor.device.__get__: CUDA,
    Tensor.is_cuda.__get__: True,
    Tensor.is_cpu.__get__: False,
    Tensor.get_device: 0,
}


def _without_out_dtype(arguments: Any, options: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Only a GPU has a product with a wider result than its operands."""
    options = dict(options)
    wide = arguments[-1] if isinstance(arguments[-1], torch.dtype) else options.pop("out_dtype", None)
    if wide is None:
        return arguments, options
    return [each.to(wide) for each in arguments if isinstance(each, Tensor)], options


def _widened(value: Any) -> Any:
    is_narrow = isinstance(value, Tensor) and value.dtype in (torch.float16, torch.bfloat16)
    return value.float() if is_narrow else value


def _is_plain(value: Any) -> bool:
    return type(value) is Tensor and not value.is_sparse


def _without_modes(function: Call, *arguments: Any) -> Any:
    with torch._C.DisableTorchFunction():
        return function(*arguments)


class PretendMode(TorchFunctionMode):  # type: ignore[misc]
    """While it handles a call it is off, so torch's own code sees only the CPU."""

    def __init__(self, session: Session, sizes_matter: bool) -> None:
        self.session = session
        self.sizes_matter = sizes_matter
        self._thread = threading.local()
        self._has_graphs_across = False  # some loss on the host may lead back to the device
        self._special: dict[Any, Call] = {
            Tensor.to: self._to,
            Tensor.cuda: lambda tensor, device=None, non_blocking=False, **options: self._to(
                tensor, "cuda" if device is None else device, **options
            ),
            Tensor.cpu: lambda tensor, **options: self._to(tensor, "cpu", **options),
            Tensor.type_as: lambda tensor, other: self._to(tensor, other),
            Tensor.pin_memory: lambda tensor, *device: tensor.clone(),
            Tensor.record_stream: lambda tensor, stream: None,
            Tensor.data_ptr: self._data_pointer,
            torch.device: torch.device,
            torch._C._nn._parse_to: torch._C._nn._parse_to,
        }

    @contextlib.contextmanager
    def everywhere(self) -> Iterator[None]:
        """A mode holds in one thread, and is off in `backward`, which is a call that it handles."""
        run_backward = torch.autograd._engine_run_backward
        run_thread = threading.Thread._bootstrap_inner  # type: ignore[attr-defined]

        def backward(outputs: Any, *arguments: Any, **options: Any) -> Any:
            __tracebackhide__ = True
            if self.is_off():
                return run_backward(outputs, *arguments, **options)
            with torch._C.DisableTorchFunction():
                on_device = self._has_graphs_across or any(map(self.holds, tensors_in(outputs)))
            with self.guessing(on_device), self:
                return run_backward(outputs, *arguments, **options)

        def in_thread(thread: threading.Thread) -> None:
            with self:
                run_thread(thread)

        # A checkpoint compares devices that it has asked for with the mode on and with it off.
        checks = torch.utils.checkpoint._allowed_determinism_checks_to_fns
        with (
            mock.patch.dict(checks, default=functools.partial(_without_modes, checks["default"])),
            mock.patch.object(torch.autograd, "_engine_run_backward", backward),
            mock.patch.object(threading.Thread, "_bootstrap_inner", in_thread),
            self,
        ):
            yield

    @contextlib.contextmanager
    def guessing(self, on_device: bool) -> Iterator[None]:
        """Autograd and compiled graphs make tensors where no mode sees it. This says where those are."""
        __tracebackhide__ = True
        before = self.guess
        self._thread.guess = on_device
        try:
            yield
        finally:
            self._thread.guess = before

    @property
    def guess(self) -> bool:
        return getattr(self._thread, "guess", False)

    def again(self) -> contextlib.AbstractContextManager[Any]:
        """For code that torch calls while this mode handles a call."""
        return contextlib.nullcontext() if self in torch.overrides._get_current_function_mode_stack() else self

    def is_off(self) -> bool:
        """torch.compile traces and compiles for the CPU."""
        return torch._guards.TracingContext.try_get() is not None

    def holds(self, tensor: Tensor) -> bool:
        return is_on_device(tensor, self.guess)

    def __torch_function__(self, function: Any, types: Any, arguments: Any = (), options: Any = None) -> Any:
        __tracebackhide__ = True
        options = options or {}
        if self.is_off():
            return function(*arguments, **options)
        if function in _ANSWERS:
            return _ANSWERS[function] if self.holds(arguments[0]) else function(*arguments)
        if special := self._special.get(function):
            return special(*arguments, **options)

        device = options.get("device")
        inputs = place(list(tensors_in((arguments, options))), self.guess)
        if device is None and function in _FACTORIES and not inputs:
            device = torch.utils._device.CURRENT_DEVICE
        on_device = any(map(self.holds, inputs)) if device is None else names_cuda(device)
        if "pin_memory" in options:
            options = {**options, "pin_memory": False}
        if on_device and device is not None:
            options = {**options, "device": "cpu"}
        if self.sizes_matter and function in _FACTORIES and function not in _FROM_DATA:
            self._check_before_allocating(function, arguments, options)

        if function in _PRODUCTS:
            arguments, options = _without_out_dtype(arguments, options)
        if on_device and function in _AUTOCAST_TO_FLOAT and torch.is_autocast_enabled() and not options.get("dtype"):
            arguments = [_widened(each) for each in arguments]
        result = function(*arguments, **options)
        if function in _SHARING and device is not None and on_device != is_on_device(result):
            result = result.clone()
        return self._settle(function, result, on_device)

    def _settle(self, function: Any, result: Any, on_device: bool) -> Any:
        __tracebackhide__ = True
        for tensor in tensors_in(result):
            if self.sizes_matter and not tensor.is_meta:
                self.session.check_array(tensor.numel() if tensor._base is None else 0)  # a view allocates nothing
        place(result, on_device)
        if function in _OVERWRITING and _is_plain(result):
            mark_written(result)
        if on_device and function in _EMPTY and _is_plain(result) and is_on_device(result):
            mark_unwritten(result)
        return result

    def _check_before_allocating(self, function: Any, arguments: Any, options: dict[str, Any]) -> None:
        __tracebackhide__ = True
        if "out" not in options and not torch._C._are_functorch_transforms_active():
            plain = {name: value for name, value in options.items() if name != "generator"}
            with contextlib.suppress(RuntimeError, TypeError):  # the real call will say what is wrong
                shape_only = function(*arguments, **(plain | {"device": "meta"}))
                self.session.check_array(shape_only.numel())

    def _to(self, tensor: Tensor, *arguments: Any, copy: bool = False, **options: Any) -> Tensor:
        """A move copies, so that a test cannot compare a tensor with itself."""
        target = options.get("device", next(iter(arguments), None))
        was_on_device = on_device = self.holds(tensor)
        if isinstance(target, Tensor):
            on_device = self.holds(target)
        elif isinstance(target, int | str | torch.device):
            on_device = names_cuda(target)
            if on_device and "device" in options:
                options["device"] = "cpu"
            elif on_device:
                arguments = ("cpu", *arguments[1:])
        moved: Tensor = tensor.to(*arguments, copy=copy or on_device != was_on_device, **options)
        self._has_graphs_across |= was_on_device and not on_device and moved.requires_grad
        place(moved, on_device)
        return moved

    def _data_pointer(self, tensor: Tensor) -> int:
        """The address may go into a table, so the device must know the tensor from now on."""
        if type(tensor) in (Tensor, torch.nn.Parameter) and tensor.numel() and is_on_device(tensor):
            self.session.show(bytes_of(tensor.untyped_storage()))
        return int(tensor.data_ptr())
