"""Pick the device for code that is given none, as rocKE's tests are. It follows `--rocke-device`, or ROCKE_DEVICE."""

import os
from collections import deque
from collections.abc import Iterable

from rocke.data.targets import TARGETS
from rocke.requirements import MissingRequirement

from .device import Device, open_device
from .gpu import survey

EMULATED_ARCH = "gfx950"  # for a test that takes any target; rocKE's own default

# The plugin empties this after each test, to count the runs and to hold them to the run's requirements.
opened: deque[Device] = deque(maxlen=1000)


def choose_device(arches: Iterable[str] | None = None, subject: str = "this test") -> Device:
    """`arches` are the targets that would do, or None for any."""
    opened.append(device := _open(arches, subject))
    return device


def _emulated_arch() -> str:
    """The plugin puts the targets of `--rocke-arch` in ROCKE_ARCHS, and `rocke run` its own in ROCKE_ARCH."""
    chosen = os.environ.get("ROCKE_ARCHS", "").split() or [os.environ.get("ROCKE_ARCH") or EMULATED_ARCH]
    return EMULATED_ARCH if EMULATED_ARCH in chosen else chosen[0]


def _in_order(arches: Iterable[str]) -> list[str]:
    if isinstance(arches, str):
        return [arches]
    return sorted(arches) if isinstance(arches, set | frozenset) else list(arches)


def _open(arches: Iterable[str] | None, subject: str) -> Device:
    """A GPU for one of the targets if there is one and it is allowed, else the emulator for the first."""
    kind = os.environ.get("ROCKE_DEVICE") or "auto"
    machine = survey()
    if arches is None:
        gpu = machine.choose() if kind != "emulator" else None
        if kind == "gpu" and not gpu:
            raise MissingRequirement("gpu", machine.why_not())
        return open_device(gpu.arch if gpu else _emulated_arch(), kind)
    names = _in_order(arches)
    known = [name for name in names if name.partition(":")[0] in TARGETS]
    if not known:
        raise ValueError(f"{subject} names no known target ({', '.join(names)}); the targets are {', '.join(TARGETS)}")
    present = [name for name in known if kind != "emulator" and machine.choose(name)]
    return open_device((present or known)[0], kind)
