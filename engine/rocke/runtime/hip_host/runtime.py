"""The state of one process's HIP runtime, and the loop that serves its calls."""

import contextlib
import itertools
import socket
import sys
import traceback
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from rocke.core.extension import BackendError
from rocke.requirements import MissingRequirement
from rocke.toolchain import CompileError

from .. import journal, reporting
from ..emulator.device import Emulator
from ..errors import KernelFault, Unsupported
from ..journal import Entry
from . import api
from .backlog import NotYet
from .binaries import Binaries, Function
from .call_sites import CallSites
from .declarations import HipError
from .findings import Findings
from .graphs import Work
from .memory import Block, Heap
from .ordering import ATOMIC, READS, Order, Race
from .program import LAUNCHES, Call, Output, Program, ProgramEnded
from .properties import memory_of
from .streams import Stream, Streams

Object = TypeVar("Object")

_NULL_STREAMS = (0, 1)
_PER_THREAD = 2
_FIRST_HANDLE = 0x7E_0000_0000_0000  # no address of the host's or of the device's
_ORDER_THEM = (
    "Put both on one stream, or record an event after the earlier one and have the other stream wait for it "
    "with hipStreamWaitEvent. Nodes of a graph need a dependency."
)


class Runtime:
    def __init__(self, program: Program, device: Emulator, journal_path: str) -> None:
        self.program = program
        self.device = device
        self.call = Call("", 0, (), ())
        self.findings = Findings(device, CallSites(program.process), journal_path)
        self.heap = Heap(program, device.memory, self.findings, memory_of(device.target))
        self.binaries = Binaries(program, device, self.heap)
        self.order = Order(self._report_race)
        self.streams = Streams(self.order)
        self.settings: dict[object, int] = {}  # what a program may set and get back, and which has no other effect
        self._objects: dict[int, Any] = {}
        self._handles: dict[Any, int] = {}
        self._numbers = itertools.count(_FIRST_HANDLE, 16)

    def handle_of(self, thing: object) -> int:
        if thing not in self._handles:
            handle = self._handles[thing] = next(self._numbers)
            self._objects[handle] = thing
        return self._handles[thing]

    def hand_out(self, address: int, thing: object) -> None:
        self.program.write_word(address, self.handle_of(thing))

    def object(self, handle: int, type: type[Object], error: str = "InvalidHandle") -> Object:
        thing = self._objects.get(handle)
        if not isinstance(thing, type):
            raise HipError(error)
        return thing

    def withdraw(self, thing: Any) -> None:
        self._objects.pop(self._handles.pop(thing, 0), None)

    def function(self, handle: int) -> Function:
        """By the address of its stub in the host's code, or by the handle that a module gave."""
        return self.object(handle, Function) if handle >= _FIRST_HANDLE else self.binaries.function(handle)

    def stream(self, handle: int) -> Stream:
        if handle == _PER_THREAD or (not handle and self.call.name.endswith("_spt")):
            return self.streams.of_thread(self.call.thread)
        return self.streams.null if handle in _NULL_STREAMS else self.object(handle, Stream, "ContextIsDestroyed")

    def submit(self, handle: int, work: Work) -> None:
        self.streams.submit(self.stream(handle), work)

    def complete(self, handle: int, work: Work) -> None:
        """For a call that returns only when its work is done."""
        stream = self.stream(handle)
        self.streams.refuse_during([stream], "StreamCaptureUnsupported")
        self.streams.backlog.require_empty()
        self.streams.submit(stream, work)
        self.streams.wait_for(stream)

    def synchronize(self) -> None:
        self.streams.refuse_if_unsafe(self.call.thread)
        self.streams.backlog.require_empty()
        self.order.wait_for_all()

    def call_back(self, function: int, arguments: Sequence[int], is_in_graph: bool) -> None:
        """A graph runs all at once, so it waits for its host functions."""
        self.program.call_back(function, arguments, in_new_thread=not is_in_graph)
        if is_in_graph:
            outer = self.call
            self.serve()
            self.call = outer
        else:
            self.streams.backlog.is_held = True

    def report(self, kind: str, call: Call, problem: str, block: Block | None) -> None:
        if self.findings.is_new(kind, call.callers):
            exhibits = [self.findings.exhibit(call, call.name), *(self.heap.history(block) if block else ())]
            self.findings.report(kind, call.name, problem, exhibits)

    def serve(self) -> None:
        """Up to the return of a host function. Raises ProgramEnded."""
        while (call := self.program.next_call()).name:
            if told := api.TOLD.get(call.name):
                told(self, *call.words)
                continue
            self.call = call
            self.findings.sites.note(call)
            function: Callable[..., int | None] | None = api.FUNCTIONS.get(call.name.removesuffix("_spt"))
            if function is None:
                raise Unsupported(f"the emulator's HIP runtime does not model {call.name}")
            try:
                result = function(self, *call.words)
            except HipError as error:
                result = error.code
                if "Launch" in call.name:  # programs often ignore these errors, and then see only wrong results
                    self.findings.note(call, f"returned hipError{error}, so nothing was launched")
            except NotYet:
                self.program.retry()
                continue
            if call.is_answered:
                self.program.answer(result or 0, may_repeat=not result and self._is_unseen_launch(call))

    def _is_unseen_launch(self, call: Call) -> bool:
        """Whether the program could not tell when such a launch runs."""
        return call.name in LAUNCHES and not self.heap.has_host_memory and not self.function(call.words[0]).prints

    def _report_race(self, race: Race) -> None:
        sides = (race.later, race.timeline, ""), (race.earlier, race.rival, "earlier ")
        if not self.findings.is_new("race", *((each.call.callers, each.instruction) for each, _, _ in sides)):
            return
        exhibits = []
        for access, timeline, when in sides:
            atomic = "atomic " if access.manner & ATOMIC else ""
            verb = "read" if access.manner & READS else "write"
            action = f"{when}{atomic}{verb}"
            if access.show:
                exhibits.append(access.show(action))
            caption = "the launch," if access.show else f"{action} by {access.call.name}"
            exhibits.append(self.findings.exhibit(access.call, f"{caption} on {timeline.name}"))
        # A line is often many instructions, and one report is enough for two calls.
        if not self.findings.is_new("race", race.later.call.callers, race.earlier.call.callers):
            return
        block = self.heap.block_at(race.address)
        where = f"byte offset {race.address - block.address:,} of {block.name}" if block else "a __device__ variable"
        problem = f"{race.rival.name} and {race.timeline.name} both touch {where}, and nothing orders them"
        exhibits += self.heap.history(block) if block else ()
        self.findings.report("race", "work on two streams", problem, exhibits, _ORDER_THEM)


def serve(connection: socket.socket, arch: str, journal_path: str) -> None:
    """For the life of one process of the program. This takes over the process that calls it."""
    program = Program(connection)
    sys.stdout = Output(program, 1)
    sys.stderr = Output(program, 2)
    reporting.start()
    hip = None
    try:
        hip = Runtime(program, Emulator(arch), journal_path)
        hip.serve()
    except (ProgramEnded, ConnectionError):
        for leak in hip.heap.leaks() if hip else ():
            journal.write(Entry("note", leak), journal_path)
        return
    except Exception as error:
        if not hip or error not in hip.device.faults:  # or the device has reported it
            journal.write(_entry_for(error, hip), journal_path)
    finally:
        reporting.finish()
    with contextlib.suppress(ConnectionError):
        program.stop()


def _entry_for(error: Exception, hip: Runtime | None) -> Entry:
    shown = "".join(f"\n{line}" for line in hip.findings.sites.show(hip.call, hip.call.name)) if hip else ""
    if isinstance(error, MissingRequirement):
        return Entry("unsupported", f"{error.reason}\n{shown}", requirement=error.requirement)
    if isinstance(error, CompileError | KernelFault | ValueError | MemoryError | BackendError):
        return Entry("finding", f"{error}\n{shown}")
    return Entry("finding", f"rocke itself has failed:\n{''.join(traceback.format_exception(error))}{shown}")
