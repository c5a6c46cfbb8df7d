"""The listener of a process under `rocke run`."""

import atexit
import json
import os
import traceback
from collections.abc import Callable
from typing import TYPE_CHECKING

from . import journal, listeners
from .allowances import Allowance
from .device import Device
from .errors import KernelFault, Unsupported
from .journal import Entry
from .measures import Measures

if TYPE_CHECKING:
    from .emulator.counting.meter import Meter

_MOST_PENDING = 64  # a meter keeps its kernel alive
_MOST_MARKS = 20


class Reporter(listeners.Listener):
    def __init__(self, path: str) -> None:
        self.path = path
        self._pending: dict[Meter, None] = {}
        self._marks = 0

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

    def counted(self, meter: "Meter") -> None:
        """A launch that went somewhere new is written at once, so a crash loses only repeats of what is known."""
        self._pending[meter] = None
        if meter.has_news() or len(self._pending) > _MOST_PENDING:
            self.flush()

    def marked(self, measures: Callable[[], Measures]) -> None:
        self._marks += 1
        if self._marks <= _MOST_MARKS:
            self._write(measures())

    def flush(self) -> None:
        pending = self._pending
        self._pending = {}
        for meter in list(pending):
            self._write(meter.take())

    def _write(self, measures: Measures) -> None:
        journal.write(Entry("measured", json.dumps(measures.as_plain())), self.path)


def report_of(error: BaseException) -> str:
    """With its notes, and without its class."""
    return "".join(traceback.format_exception_only(error)).partition(": ")[2].rstrip()


def start() -> None:
    """For the rest of this process's life. Outside `rocke run` it does nothing."""
    if path := os.environ.get(journal.VARIABLE):
        reporter = Reporter(path)
        listeners.add(reporter)
        atexit.register(reporter.flush)
        os.register_at_fork(before=reporter.flush)


def finish() -> None:
    """For a process that will end without Python's exit handlers."""
    for listener in listeners.current():
        if isinstance(listener, Reporter):
            listener.flush()
