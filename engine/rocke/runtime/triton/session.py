"""Launches from Triton to one device."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import Unsupported
from . import internals
from .descriptors import packed
from .tensors import array_of

if TYPE_CHECKING:
    from ..device import Device, Run

Tuning = Literal["first", "all"]


class Compiled(NamedTuple):
    """What a device needs of Triton's `CompiledKernel`."""

    asm: Any
    metadata: Any


class Session:
    def __init__(self, arch: str, open_device: Callable[[], Device], tuning: Tuning = "first") -> None:
        self.arch = arch
        self.tuning = tuning
        self.open_device = open_device
        self.index = 0  # by which Triton keeps its compiled kernels
        self.level: str | None = None  # None leaves it to the device
        self.only_compiles = False  # with Triton's own backend, down to machine code
        self.takes_configs = False  # a launch may pass an autotune config's keywords, which Triton refuses
        self.check_array: Callable[[int], None] = lambda elements: None
        self.unfit: dict[str, None] = {}  # a description of each config that needs more than the target has
        self._runs: dict[str, Run] = {}

    @property
    def device(self) -> Device:
        return self.open_device()

    def show(self, array: NDArray[Any]) -> None:
        self.device.show(array, "a tensor whose data_ptr() was taken")

    def launch(
        self, source: Any, metadata: Any, binary: bytes, grid: tuple[int, ...], arguments: tuple[Any, ...]
    ) -> None:
        __tracebackhide__ = True
        in_hardware = list(getattr(metadata, "tensordesc_meta", None) or ())
        if in_hardware and (self.device.kind != "emulator" or any(len(each["block_size"]) > 2 for each in in_hardware)):
            with self.device.noting_faults():
                raise Unsupported(
                    f"{self.arch}'s host tensor descriptors run only on the emulator, and in one or two dimensions "
                    f"({metadata.name})"
                )
        packers: list[Callable[..., Any]] = [
            functools.partial(packed, about=each, waves=metadata.num_warps) for each in in_hardware
        ]
        pairs = zip(source.signature.items(), arguments, strict=True)
        passed = [each for (name, kind), value in pairs for each in _passed(str(name), kind, value, packers)]
        for name in ("global_scratch", "profile_scratch"):
            size = (getattr(metadata, f"{name}_size", 0) or 0) * math.prod(grid)
            passed.append((name, np.zeros(size, np.uint8) if size else None))
        names, values = zip(*passed, strict=True)
        self.check_array(max((value.size for value in values if isinstance(value, np.ndarray)), default=0))
        if all(grid):  # Triton takes an empty grid for nothing to do
            run = self._runs.get(metadata.hash) or self._load(Compiled(internals.stages_of(binary), metadata), names)
            run(*values, grid=grid, block=metadata.num_warps * metadata.warp_size, dynamic_lds=metadata.shared)

    def _load(self, compiled: Compiled, names: tuple[str, ...]) -> Run:
        __tracebackhide__ = True
        run = self._runs[compiled.metadata.hash] = self.device.load_compiled_triton(compiled, self.level)
        run.signature = run.signature.named(names)
        return run


def _passed(name: str, kind: Any, value: Any, packers: list[Callable[..., Any]]) -> Iterator[tuple[str, Any]]:
    """The arguments that remain at run time. Triton compiles None, and an integer that is 1, into the kernel.

    Each of `packers` is used up by a tensor descriptor.
    """
    if isinstance(kind, tuple):
        for index, member in enumerate(kind):
            yield from _passed(f"{name}[{index}]", member, value[index], packers)
    elif kind.startswith("tensordesc") and packers:
        yield name, packers.pop(0)(value)
        yield from ((f"{name}[{index}]", number) for index, number in enumerate((*value.shape, *value.strides), 1))
    elif kind.startswith("tensordesc"):
        base, *numbers = internals.expand_descriptor(value)
        yield name, array_of(base)
        yield from ((f"{name}[{index}]", number) for index, number in enumerate(numbers, 1))
    elif kind.startswith("*"):
        yield name, value if value is None else array_of(value)
    elif kind.startswith(("fp", "bf")):
        yield name, _as_float(kind, value)
    elif kind != "constexpr":
        yield name, value


def _as_float(kind: str, value: Any) -> Any:
    """As C converts it, so that a number too large for a float is infinite."""
    with np.errstate(over="ignore"):
        return np.float32(value) if kind == "fp32" else value
