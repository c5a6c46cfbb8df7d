"""Tell a test runner what devices do, whoever opened them and in whichever thread they run."""

import contextlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from .allowances import Allowance
from .errors import KernelFault, Unsupported

if TYPE_CHECKING:
    from .device import Device
    from .emulator.counting.meter import Meter
    from .measures import Measures


class Listener:
    """Override the events of interest. Each is called in the thread that uses the device."""

    def launched(self, device: "Device") -> None:
        """A launch has passed its checks, and is about to run."""

    def raised(self, device: "Device", error: KernelFault | Unsupported) -> None:
        """A load or a launch is raising this, though its caller may yet swallow it."""

    def allowed(self, device: "Device", allowance: Allowance, faults: int) -> None:
        """A launch has let so many faults pass. It is 0 when the device first hears of the allowance."""

    def counted(self, meter: "Meter") -> None:
        """A device that profiles or covers has something new for `meter.take`."""

    def marked(self, measures: Callable[[], "Measures"]) -> None:
        """A launch is raising a fault. The function gives the kernel's source, with the fault at its line."""


_LISTENERS: list[Listener] = []


def current() -> tuple[Listener, ...]:
    return tuple(_LISTENERS)


def add(listener: Listener) -> None:
    _LISTENERS.append(listener)


@contextlib.contextmanager
def listening(listener: Listener) -> Iterator[None]:
    add(listener)
    try:
        yield
    finally:
        _LISTENERS.remove(listener)
