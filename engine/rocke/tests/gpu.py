"""rocKE's helpers for tests that launch kernels. Where rocKE would skip for want of a GPU, these emulate.

They follow `--rocke-device`, or outside pytest ROCKE_DEVICE.
"""

import os
import unittest
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rocke.data.targets import TARGETS
from rocke.requirements import MissingRequirement
from rocke.runtime import Device, open_device
from rocke.runtime.gpu import survey

EMULATED_ARCH = "gfx950"  # for a test that takes any target; rocKE's own default
SPARE_BYTES = 1 << 30

# The plugin empties this after each test, to count the runs and to hold them to the run's requirements.
opened: deque[Device] = deque(maxlen=1000)


def probe_device_arch() -> tuple[str | None, str]:
    """The target that launches run on, or None and the reason."""
    try:
        device = _device()
    except unittest.SkipTest as skip:
        return None, str(skip)
    return device.arch, f"{device.kind} {device.arch}"


def current_device_arch() -> str:
    return _device().arch


def current_device_arch_in(arches: Iterable[str], subject: str = "this test") -> str:
    return _device(arches, subject).arch


def supported_device_arch(kernel: Any, arches: Iterable[str]) -> str:
    return current_device_arch_in(arches, kernel.name)


def run_on_device(kernel: Any, buffers: Mapping[str, Any], threads: int, arches: Iterable[str]) -> None:
    """Launch one workgroup. `buffers` has an array for each parameter, in order; they are updated in place."""
    _device(arches, kernel.name).load(kernel)(*buffers.values(), grid=1, block=threads)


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
    run = _device([artifact.isa.rpartition("--")[2]], artifact.kernel.name).load(artifact.kernel)
    run(*(values[name] for name in names), grid=grid, block=block)


def skip_without_device_memory(allocated_bytes: int, subject: str = "this test") -> None:
    """The emulator never skips: its memory grows only with the bytes that a kernel touches."""
    device = _device()
    if hasattr(device, "free_memory") and (free := device.free_memory()) < allocated_bytes + SPARE_BYTES:
        reason = f"{subject} needs {allocated_bytes} bytes and 1 GiB to spare, but the GPU has {free} free"
        raise MissingRequirement("gpu", reason)


def _device(arches: Iterable[str] | None = None, subject: str = "this test") -> Device:
    opened.append(device := _open(arches, subject))
    return device


def _open(arches: Iterable[str] | None, subject: str) -> Device:
    """A GPU for one of the targets if there is one and it is allowed, else the emulator for the first."""
    kind, machine = os.environ.get("ROCKE_DEVICE") or "auto", survey()
    if arches is None:
        gpu = machine.choose() if kind != "emulator" else None
        if kind == "gpu" and not gpu:
            raise MissingRequirement("gpu", machine.why_not())
        return open_device(gpu.arch if gpu else EMULATED_ARCH, kind)
    names = (
        [arches] if isinstance(arches, str) else sorted(arches) if isinstance(arches, set | frozenset) else list(arches)
    )
    known = [name for name in names if name.partition(":")[0] in TARGETS]
    if not known:
        raise ValueError(f"{subject} names no known target ({', '.join(names)}); the targets are {', '.join(TARGETS)}")
    present = [name for name in known if kind != "emulator" and machine.choose(name)]
    return open_device((present or known)[0], kind)
