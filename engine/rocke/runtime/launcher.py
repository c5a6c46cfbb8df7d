"""rocKE's launcher: run a code object's kernel with arguments by name, on a matching GPU or else on the emulator."""

import numbers
import operator
import weakref
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .bundles import target_of
from .choosing import choose_device, opened
from .hip_module import Runtime, bytes_at
from .triton.tensors import array_of


@dataclass(frozen=True)
class LaunchConfig:
    """Each launch is finished when it returns, so `stream` and `fence` change nothing."""

    stream: int = 0
    grid: tuple[int, int, int] = (1, 1, 1)
    block: tuple[int, int, int] = (64, 1, 1)
    shared_bytes: int = 0
    fence: bool = True


@dataclass(frozen=True)
class LaunchSummary:
    """What a call of a launcher gives: the number of launches that it made."""

    launches: int


@dataclass(frozen=True)
class StreamConfig:
    """All but `stream_id` are for timing, which `launch_kernel` refuses."""

    stream_id: int = 0
    time_kernel: bool = False
    log_level: int = 0
    cold_niters: int = 3
    nrepeat: int = 10
    is_gpu_timer: bool = True
    flush_cache: bool = False


class DeviceMem:
    """An allocation that lasts as long as this object."""

    def __init__(self, nbytes: int) -> None:
        runtime = Runtime()
        self.nbytes = nbytes
        self._address = runtime.alloc(nbytes)
        weakref.finalize(self, runtime.free, self._address)

    def ptr(self) -> int:
        """Its address, for `Runtime`'s copies and for a kernel's arguments."""
        return self._address


class KernelLauncher:
    """`signature` has each parameter's "name" and "type", in order, as `SignatureBuilder` gives them."""

    def __init__(
        self, *, hsaco: bytes, kernel_name: str, signature: Sequence[Mapping[str, str]], cache_key: object = None
    ) -> None:
        self.kernel_name = kernel_name
        self.signature = list(signature)
        self._run = choose_device([target_of(hsaco)], kernel_name).load_code_object(hsaco, kernel_name)
        if (taken := len(self._run.signature.parameters)) != len(self.signature):
            raise ValueError(f"{kernel_name} takes {taken} arguments, but the signature has {len(self.signature)}")
        self._run.signature = self._run.signature.named([each["name"] for each in self.signature])

    def __call__(self, values: Mapping[str, Any], *, config: LaunchConfig) -> LaunchSummary:
        """A pointer is a `DeviceMem`, an address within one, a NumPy array or a tensor in the host's memory."""
        __tracebackhide__ = True
        if missing := [each["name"] for each in self.signature if each["name"] not in values]:
            raise KeyError(f"cannot launch {self.kernel_name}: no value was given for {', '.join(missing)}")
        arguments = [_argument(each["type"], values[each["name"]]) for each in self.signature]
        opened.append(self._run.device)  # a launcher may serve many tests
        self._run(*arguments, grid=config.grid, block=config.block, dynamic_lds=config.shared_bytes)
        return LaunchSummary(launches=1)


def _argument(type: str, value: Any) -> Any:
    if not type.startswith("ptr"):
        return float(value) if type == "f32" else operator.index(value)
    if isinstance(value, DeviceMem):
        return bytes_at(value.ptr())
    if isinstance(value, numbers.Integral):
        return bytes_at(int(value)) if value else None
    return array_of(value) if hasattr(value, "data_ptr") else value


def synchronize_and_release(stream: int = 0) -> None:
    """There is nothing to wait for."""


def make_kernel(
    launcher: KernelLauncher,
    values: Mapping[str, Any],
    grid: tuple[int, int, int],
    block: tuple[int, int, int],
    *,
    lds_bytes: int = 0,
) -> Callable[[StreamConfig], None]:
    """A launch for `launch_kernel`, with the values as they are now."""
    kept = dict(values)

    def launch(config: StreamConfig) -> None:
        __tracebackhide__ = True
        launcher(kept, config=LaunchConfig(config.stream_id, grid, block, lds_bytes, fence=False))

    return launch


def launch_kernel(config: StreamConfig, *functions: Callable[[StreamConfig], None]) -> float:
    """Call them in order. The result stands for their time, which is not measured."""
    __tracebackhide__ = True
    if config.time_kernel:
        raise ValueError("launch_kernel does not time kernels: each launch here also copies or emulates")
    for function in functions:
        function(config)
    return 0.0
