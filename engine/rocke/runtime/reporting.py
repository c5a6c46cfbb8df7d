"""The listener of a process under `rocke run`."""

import os
import traceback

from . import journal, listeners
from .allowances import Allowance
from .device import Device
from .errors import KernelFault, Unsupported
from .journal import Entry


class Reporter(listeners.Listener):
    def __init__(self, path: str) -> None:
        self.path = path

    def launched(self, device: Device) -> None:
        if device.launches == 1:
            journal.write(Entry("launched", device.kind), self.path)

    def raised(self, device: Device, error: KernelFault | Unsupported) -> None:
        if isinstance(error, Unsupported):
            journal.write(Entry("unsupported", error.reason, requirement=error.requirement), self.path)
        else:
            journal.write(Entry("finding", report_of(error)), self.path)

    def allowed(self, device: Device, allowance: Allowance, faults: int) -> None:
        journal.write(Entry("allowed", str(allowance), faults), self.path)


def report_of(error: BaseException) -> str:
    """With its notes, and without its class."""
    return "".join(traceback.format_exception_only(error)).partition(": ")[2].rstrip()


def start() -> None:
    """For the rest of this process's life. Outside `rocke run` it does nothing."""
    if path := os.environ.get(journal.VARIABLE):
        listeners.add(Reporter(path))
