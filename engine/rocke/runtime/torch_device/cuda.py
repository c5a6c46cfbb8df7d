"""What `torch.cuda` and its kin say of the pretend device. All work is done by the time that its call returns."""

import contextlib
import functools
import os
import re
import time
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any, NoReturn
from unittest import mock

import torch
from torch import Generator as _Generator

from rocke.data.targets import TARGETS, Target

from ..errors import Unsupported
from ..triton.driver import PROCESSORS, REGISTERS
from ..triton.session import Session
from .placement import CUDA, names_cuda

_HIP_VERSION = "7.0.0"


def _nothing(*arguments: Any, **options: Any) -> None:
    return None


def _always(value: Any) -> Callable[..., Any]:
    return lambda *arguments, **options: value


class Event:
    def __init__(self, *arguments: Any, **options: Any) -> None:
        self._time = time.perf_counter()

    def record(self, stream: Any = None) -> None:
        self._time = time.perf_counter()

    def elapsed_time(self, end: "Event") -> float:
        """In milliseconds. It is the emulator's time, and says nothing of a GPU's."""
        return (end._time - self._time) * 1000

    query = _always(True)
    wait = synchronize = _nothing


class Stream(contextlib.nullcontext["Stream"]):
    device = CUDA
    device_index = cuda_stream = stream_id = priority = 0

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(self)

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record()
        return event

    query = _always(True)
    is_capturing = _always(False)
    wait_event = wait_stream = synchronize = _nothing


class _Selecting(contextlib.nullcontext[None]):
    def __init__(self, device: Any = None) -> None:
        names_cuda(device)  # which refuses a second device
        super().__init__()


class _AnyGenerator(type(_Generator)):  # type: ignore[misc]
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, _Generator)


class Generator(_Generator, metaclass=_AnyGenerator):  # type: ignore[misc]
    def __new__(cls, device: Any = "cpu") -> Any:
        return _Generator("cpu" if names_cuda(device) else device)


def _properties(target: Target) -> SimpleNamespace:
    # HIP gives gfx90a as 9.0, gfx942 as 9.4 and gfx1100 as 11.0.
    numbers = re.match(r"gfx(\d+?)(?:(\d)\w|-generic)$", target.name)
    assert numbers
    return SimpleNamespace(
        name=f"AMD {target.name} (emulated)",
        gcnArchName=target.name,
        major=int(numbers[1]),
        minor=int(numbers[2] or 0),
        total_memory=os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"),
        multi_processor_count=PROCESSORS,
        warp_size=target.wave_size,
        regs_per_multiprocessor=REGISTERS,
        max_threads_per_multi_processor=4 * target.unit.waves_per_simd * target.wave_size,
        shared_memory_per_block=target.lds_bytes,
        shared_memory_per_multiprocessor=target.unit.lds_bytes,
        L2_cache_size=4 << 20,
        is_integrated=0,
        is_multi_gpu_board=0,
    )


def _cuda_functions(session: Session) -> dict[str, Any]:
    about = _properties(TARGETS[session.arch])
    stream = Stream()

    def refuse(what: str, *arguments: Any, **options: Any) -> NoReturn:
        with session.device.noting_faults():
            raise Unsupported(f"the pretend device does not model {what}")

    class Graph:
        __init__ = functools.partial(refuse, "graphs")

    seed = torch.default_generator.manual_seed
    return {
        **dict.fromkeys(("is_available", "is_initialized", "is_bf16_supported"), _always(True)),
        **dict.fromkeys(("init", "_lazy_init", "synchronize", "empty_cache", "ipc_collect", "set_stream"), _nothing),
        **dict.fromkeys(("_sleep", "reset_peak_memory_stats", "reset_max_memory_allocated"), _nothing),
        **dict.fromkeys(("current_stream", "default_stream"), _always(stream)),
        **dict.fromkeys(("device", "device_of", "set_device", "stream"), _Selecting),
        **dict.fromkeys(("manual_seed", "manual_seed_all"), lambda number: seed(int(number)) and None),
        **dict.fromkeys(("CUDAGraph", "graph", "make_graphed_callables"), Graph),
        **dict.fromkeys(
            ("memory_allocated", "max_memory_allocated", "memory_reserved", "max_memory_reserved", "memory_stats"),
            functools.partial(refuse, "the counts of torch's allocator"),
        ),
        "seed": _nothing,
        "device_count": _always(1),
        "current_device": _always(0),
        "is_current_stream_capturing": _always(False),
        "get_device_properties": _always(about),
        "get_device_name": _always(about.name),
        "get_device_capability": _always((about.major, about.minor)),
        "get_arch_list": lambda: [about.gcnArchName],
        "mem_get_info": _always((about.total_memory, about.total_memory)),
        "initial_seed": torch.initial_seed,
        "get_rng_state": lambda device=None: torch.get_rng_state(),
        "set_rng_state": lambda state, device=None: torch.set_rng_state(state),
        "get_rng_state_all": lambda: [torch.get_rng_state()],
        "set_rng_state_all": lambda states: torch.set_rng_state(*states),
        "Stream": Stream,
        "Event": Event,
    }


@contextlib.contextmanager
def _autocasting_on_cpu() -> Iterator[None]:
    start = torch.autocast.__init__
    is_enabled = torch.is_autocast_enabled
    dtype_of = torch.get_autocast_dtype

    def on_cpu(device_type: str) -> str:
        return "cpu" if device_type == "cuda" else device_type

    def start_on_cpu(self: Any, device_type: str, dtype: Any = None, *arguments: Any, **options: Any) -> None:
        start(self, on_cpu(device_type), dtype or dtype_of(device_type), *arguments, **options)

    def current_dtype(device_type: str = "cuda") -> torch.dtype:
        return dtype_of("cpu" if device_type == "cuda" and is_enabled("cpu") else device_type)

    with (
        mock.patch.object(torch.autocast, "__init__", start_on_cpu),
        mock.patch.object(torch, "is_autocast_enabled", lambda device_type="cuda": is_enabled(on_cpu(device_type))),
        mock.patch.multiple(torch, get_autocast_dtype=current_dtype, get_autocast_gpu_dtype=current_dtype),
    ):
        yield


def _distinct(functions: dict[str, Any]) -> dict[str, Any]:
    """Dynamo has tables of torch's functions, in which none may stand twice."""

    def anew(function: Callable[..., Any]) -> Callable[..., Any]:
        return lambda *arguments, **options: function(*arguments, **options)

    return {name: each if isinstance(each, type) else anew(each) for name, each in functions.items()}


@contextlib.contextmanager
def replacing_cuda(session: Session) -> Iterator[None]:
    functions = _cuda_functions(session)
    real = torch.get_device_module
    module_of = functools.wraps(real)(lambda device=None: real(device or "cuda"))
    shared = ("is_available", "device_count", "synchronize", "current_stream", "empty_cache")
    accelerator = {name: functions[name] for name in shared} | {
        "current_accelerator": _always(torch.device("cuda")),
        "current_device_index": _always(0),
    }
    with (
        mock.patch.multiple(torch.cuda, create=True, **_distinct(functions)),
        mock.patch.multiple(torch.accelerator, create=True, **_distinct(accelerator)),
        mock.patch.multiple(torch.cuda.nvtx, range_push=_always(0), range_pop=_always(0), mark=_always(None)),
        mock.patch.object(torch.cuda, "default_generators", (torch.default_generator,)),
        mock.patch.object(torch, "get_device_module", module_of),
        mock.patch.object(torch.version, "hip", _HIP_VERSION),
        mock.patch.object(torch, "Generator", Generator),
        _autocasting_on_cpu(),
    ):
        yield
