"""Streams and events: what orders work, and how it is captured into a graph."""

import itertools
import time
from dataclasses import dataclass, field

from .backlog import Backlog
from .declarations import NUMBERS, HipError, require
from .graphs import Graph, Node, Work
from .ordering import Clock, Order, Timeline

NON_BLOCKING = 1
GLOBAL_MODE = NUMBERS["hipStreamCaptureModeGlobal"]
RELAXED_MODE = NUMBERS["hipStreamCaptureModeRelaxed"]


@dataclass(eq=False)
class Capture:
    number: int
    origin: "Stream"
    mode: int
    thread: int
    graph: Graph = field(default_factory=Graph)
    is_valid: bool = True
    has_ended: bool = False


@dataclass(eq=False)
class Stream:
    timeline: Timeline
    flags: int = 0
    priority: int = 0
    capture: Capture | None = None
    frontier: list[Node] = field(default_factory=list)  # what the next captured node comes after


@dataclass(eq=False)
class Event:
    flags: int
    clock: Clock = field(default_factory=dict)
    time: float | None = None
    capture: Capture | None = None
    frontier: list[Node] = field(default_factory=list)


class Streams:
    def __init__(self, order: Order) -> None:
        self.order = order
        self.backlog = Backlog()
        self.null = Stream(Timeline("the null stream"))
        self.blocking: dict[Stream, None] = {}  # the null stream waits for these, and they for it
        self.capturing: dict[Stream, None] = {}
        self.modes: dict[int, int] = {}  # of each thread
        self._of_threads: dict[int, Stream] = {}
        self._numbers = itertools.count(1)
        self._capture_numbers = itertools.count(1)

    def create(self, flags: int = 0, priority: int = 0) -> Stream:
        stream = Stream(Timeline(f"stream {next(self._numbers)}"), flags, priority)
        if not flags & NON_BLOCKING:
            self.blocking[stream] = None
        return stream

    def destroy(self, stream: Stream) -> None:
        self.backlog.require_empty()
        if stream.capture:
            stream.capture.is_valid = False
        self.order.wait_for(stream.timeline.now())
        self.blocking.pop(stream, None)
        self.capturing.pop(stream, None)

    def of_thread(self, thread: int) -> Stream:
        if thread not in self._of_threads:
            self._of_threads[thread] = self.create()
        return self._of_threads[thread]

    def submit(self, stream: Stream, work: Work) -> None:
        if stream.capture:
            require(stream.capture.is_valid, "StreamCaptureInvalidated")
            stream.frontier = [stream.capture.graph.add(work, stream.frontier)]
        else:
            self._queue(stream, work)

    def wait_for(self, stream: Stream) -> None:
        """The host does."""
        self.refuse_during([stream], "StreamCaptureUnsupported")
        self.backlog.require_empty()
        self._queue(stream, lambda timeline: self.order.wait_for(timeline.now()))

    def record(self, event: Event, stream: Stream) -> None:
        def stamp(timeline: Timeline) -> None:
            event.clock = timeline.now()
            event.time = time.perf_counter()

        event.capture = stream.capture
        event.frontier = stream.frontier
        if not stream.capture:
            self._queue(stream, stamp)

    def wait_for_event(self, stream: Stream, event: Event) -> None:
        capture = event.capture
        if capture and not capture.has_ended:
            require(stream is not self.null, "StreamCaptureImplicit")
            require(stream.capture in (None, capture), "StreamCaptureMerge")
            self._enlist(stream, capture, list(dict.fromkeys(stream.frontier + event.frontier)))
        elif not stream.capture:
            self._queue(stream, lambda timeline: timeline.follow(event.clock))

    def begin_capture(self, stream: Stream, mode: int, thread: int) -> None:
        require(stream is not self.null, "StreamCaptureUnsupported")
        require(not stream.capture, "IllegalState")
        self._enlist(stream, Capture(next(self._capture_numbers), stream, mode, thread), [])

    def end_capture(self, stream: Stream, thread: int) -> Graph:
        capture = stream.capture
        require(capture, "IllegalState")
        assert capture
        require(capture.origin is stream, "StreamCaptureUnmatched")
        require(capture.thread == thread or capture.mode == RELAXED_MODE, "StreamCaptureWrongThread")
        followed = {earlier for node in capture.graph.nodes for earlier in node.after}
        joined = followed.union(stream.frontier)
        enlisted = [each for each in self.capturing if each.capture is capture]
        for each in enlisted:
            each.capture = None
            each.frontier = []
            del self.capturing[each]
        capture.has_ended = True
        require(capture.is_valid, "StreamCaptureInvalidated")
        require(joined.issuperset(capture.graph.nodes), "StreamCaptureUnjoined")
        return capture.graph

    def refuse_if_unsafe(self, thread: int) -> None:
        """For a call that takes effect at once, and so would be missing from the graph."""
        mode = self.modes.get(thread, GLOBAL_MODE)
        if mode == RELAXED_MODE:
            return

        def forbids(capture: Capture) -> bool:
            if capture.thread == thread:
                return capture.mode != RELAXED_MODE
            return capture.mode == mode == GLOBAL_MODE

        watchful = [stream for stream in self.capturing if stream.capture and forbids(stream.capture)]
        self.refuse_during(watchful, "StreamCaptureUnsupported")

    def refuse_during(self, streams: list[Stream], error: str) -> None:
        if captures := [stream.capture for stream in streams if stream.capture]:
            for capture in captures:
                capture.is_valid = False
            raise HipError(error)

    def _enlist(self, stream: Stream, capture: Capture, frontier: list[Node]) -> None:
        stream.capture = capture
        stream.frontier = frontier
        self.capturing[stream] = None

    def _queue(self, stream: Stream, work: Work) -> None:
        if stream is self.null and self.capturing:
            self.refuse_during(list(self.blocking), "StreamCaptureImplicit")
        self.backlog.do(lambda: work(self._timeline_of(stream)))

    def _timeline_of(self, stream: Stream) -> Timeline:
        """For the next work, which may have to follow that of other streams."""
        if stream is self.null:
            for other in self.blocking:
                stream.timeline.follow(other.timeline.now())
        elif stream in self.blocking:
            stream.timeline.follow(self.null.timeline.now())
        return stream.timeline
