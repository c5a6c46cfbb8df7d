"""Follow the devices that the running test launches on, whoever opened them."""

import contextlib
from collections import Counter

from rocke.runtime import Device, listeners
from rocke.runtime.allowances import Allowance

_MOST_NANS = 3


class Launches(listeners.Listener):
    def __init__(self) -> None:
        self._devices: dict[Device, None] = {}
        self._allowed: Counter[str] = Counter()
        self._resources = contextlib.ExitStack()
        self._resources.enter_context(listeners.listening(self))

    def close(self) -> None:
        self._resources.close()

    def _is_innermost(self) -> bool:
        """Where a test runs a pytest of its own, the launches belong to that."""
        return [each for each in listeners.current() if hasattr(each, "take_allowed")][-1] is self

    def launched(self, device: Device) -> None:
        if device not in self._devices and self._is_innermost():
            self._devices[device] = None
            device.nans.clear()  # an earlier test's, if the device outlives it

    def allowed(self, device: Device, allowance: Allowance, faults: int) -> None:
        if self._is_innermost():
            self._allowed[str(allowance)] += faults

    def take_allowed(self) -> list[tuple[str, int]]:
        taken = self._allowed
        self._allowed = Counter()
        return list(taken.items())

    def forget_devices(self) -> None:
        self._devices.clear()

    def hints(self) -> list[str]:
        """What may explain wrong numbers."""
        quiet = [device for device in self._devices if not device.faults]
        clipped = [note for device in quiet for note in device.clipped]
        nans = [note for device in quiet for note in device.nans][:_MOST_NANS]
        headed = {
            "Nothing faulted, but these buffer accesses left their range, and so read zero or vanished:": clipped,
            "A NaN was first made here:": nans[:1],
            "Later ones were made here:": nans[1:],
        }
        return ["\n".join([heading, *notes]) for heading, notes in headed.items() if notes]
