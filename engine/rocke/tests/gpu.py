"""rocKE's helpers for tests that launch kernels. Where rocKE would skip for want of a GPU, these emulate.

They follow `--rocke-device`, or outside pytest ROCKE_DEVICE.
"""

import unittest
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rocke.requirements import MissingRequirement
from rocke.runtime.choosing import EMULATED_ARCH as EMULATED_ARCH
from rocke.runtime.choosing import choose_device
from rocke.runtime.choosing import opened as opened

SPARE_BYTES = 1 << 30


def probe_device_arch() -> tuple[str | None, str]:
    """The target that launches run on, or None and the reason."""
    try:
        device = choose_device()
    except unittest.SkipTest as skip:
        return None, str(skip)
    return device.arch, f"{device.kind} {device.arch}"


def current_device_arch() -> str:
    """The target on which this test's kernels will run: a GPU's, or else the emulated one."""
    return choose_device().arch


def current_device_arch_in(arches: Iterable[str], subject: str = "this test") -> str:
    """The one of these targets on which the test will run. A GPU's is preferred to an emulated one."""
    return choose_device(arches, subject).arch


def supported_device_arch(kernel: Any, arches: Iterable[str]) -> str:
    """`current_device_arch_in`, with the kernel's name as the subject of its messages."""
    return current_device_arch_in(arches, kernel.name)


def run_on_device(kernel: Any, buffers: Mapping[str, Any], threads: int, arches: Iterable[str]) -> None:
    """Launch one workgroup. `buffers` has an array for each parameter, in order; they are updated in place."""
    choose_device(arches, kernel.name).load(kernel)(*buffers.values(), grid=1, block=threads)


def launch_with_buffers(
    artifact: Any,
    signature: Sequence[Mapping[str, Any]],
    buffers: Mapping[str, Any],
    *,
    grid: Any,
    block: Any,
    scalars: Mapping[str, Any] | None = None,
) -> None:
    """`artifact` has `.kernel` and `.isa`, as in rocKE; `signature` has each parameter's "name", in order."""
    values = {**buffers, **(scalars or {})}
    names = [parameter["name"] for parameter in signature]
    if sorted(names) != sorted(values):
        raise TypeError(f"the signature has {', '.join(names)}, but values were given for {', '.join(values)}")
    run = choose_device([artifact.isa.rpartition("--")[2]], artifact.kernel.name).load(artifact.kernel)
    run(*(values[name] for name in names), grid=grid, block=block)


def skip_without_device_memory(allocated_bytes: int, subject: str = "this test") -> None:
    """The emulator never skips: its memory grows only with the bytes that a kernel touches."""
    device = choose_device()
    if hasattr(device, "free_memory") and (free := device.free_memory()) < allocated_bytes + SPARE_BYTES:
        reason = f"{subject} needs {allocated_bytes} bytes and 1 GiB to spare, but the GPU has {free} free"
        raise MissingRequirement("gpu", reason)
