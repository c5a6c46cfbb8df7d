"""Streams, events and host functions."""

from __future__ import annotations

import struct
from typing import TYPE_CHECKING

from ...errors import Unsupported
from ..declarations import require
from ..graphs import Work
from ..ordering import Timeline
from ..streams import NON_BLOCKING, Event, Stream

if TYPE_CHECKING:
    from ..runtime import Runtime

_LEAST_PRIORITY = 1
_GREATEST_PRIORITY = -1
_DISABLE_TIMING, _INTERPROCESS = 2, 4
_EXTERNAL = 1
_EVENT_FLAGS = 0xE000_0007


def calling(hip: Runtime, function: int, *arguments: int, is_in_graph: bool) -> Work:
    def call(timeline: Timeline) -> None:
        # The function may wake a thread of the host, which then knows that the earlier work is done.
        hip.order.wait_for(timeline.now())
        hip.call_back(function, arguments, is_in_graph)

    require(function)
    return call


def hipDeviceGetStreamPriorityRange(hip: Runtime, least: int, greatest: int) -> None:
    if least:
        hip.program.write_int(least, _LEAST_PRIORITY)
    if greatest:
        hip.program.write_int(greatest, _GREATEST_PRIORITY)


def hipStreamCreate(hip: Runtime, stream: int, flags: int = 0, priority: int = 0) -> None:
    require(stream and flags in (0, NON_BLOCKING))
    is_negative = priority >> 63  # a word is unsigned
    clamped = _GREATEST_PRIORITY if is_negative else min(priority, _LEAST_PRIORITY)
    hip.hand_out(stream, hip.streams.create(flags, clamped))


hipStreamCreateWithFlags = hipStreamCreateWithPriority = hipStreamCreate


def hipStreamDestroy(hip: Runtime, handle: int) -> None:
    hip.stream(handle)
    stream = hip.object(handle, Stream)
    hip.streams.destroy(stream)
    hip.withdraw(stream)


def hipStreamSynchronize(hip: Runtime, stream: int) -> None:
    hip.streams.wait_for(hip.stream(stream))


def hipStreamQuery(hip: Runtime, stream: int) -> None:
    require(not hip.streams.backlog.is_held or hip.stream(stream).capture, "NotReady")
    hipStreamSynchronize(hip, stream)


def hipStreamGetFlags(hip: Runtime, stream: int, flags: int) -> None:
    hip.program.write_int(flags, hip.stream(stream).flags)


def hipStreamGetPriority(hip: Runtime, stream: int, priority: int) -> None:
    hip.program.write_int(priority, hip.stream(stream).priority)


def hipStreamGetDevice(hip: Runtime, stream: int, device: int) -> None:
    hip.stream(stream)
    hip.program.write_int(device, 0)


def hipGetStreamDeviceId(hip: Runtime, stream: int) -> int:
    return 0


def hipStreamWaitEvent(hip: Runtime, stream: int, event: int, flags: int) -> None:
    require(flags == 0)
    hip.streams.wait_for_event(hip.stream(stream), hip.object(event, Event))


def hipStreamAddCallback(hip: Runtime, stream: int, function: int, data: int, flags: int) -> None:
    require(flags == 0)
    hip.streams.refuse_during([hip.stream(stream)], "StreamCaptureUnsupported")
    hip.submit(stream, calling(hip, function, stream, 0, data, is_in_graph=False))


def hipLaunchHostFunc(hip: Runtime, stream: int, function: int, data: int) -> None:
    hip.submit(stream, calling(hip, function, data, is_in_graph=hip.stream(stream).capture is not None))


def __hipHostFunctionReturned(hip: Runtime) -> None:
    hip.streams.backlog.release()


def hipEventCreate(hip: Runtime, event: int, flags: int = 0) -> None:
    require(event and not (flags & ~_EVENT_FLAGS))
    if flags & _INTERPROCESS:
        require(flags & _DISABLE_TIMING)
    hip.hand_out(event, Event(flags))


hipEventCreateWithFlags = hipEventCreate


def hipEventDestroy(hip: Runtime, event: int) -> None:
    hip.withdraw(hip.object(event, Event))


def hipEventRecord(hip: Runtime, event: int, stream: int) -> None:
    hip.streams.record(hip.object(event, Event), hip.stream(stream))


def hipEventRecordWithFlags(hip: Runtime, event: int, stream: int, flags: int) -> None:
    require(flags in (0, _EXTERNAL))
    if flags and hip.stream(stream).capture:
        raise Unsupported("the emulator's HIP runtime does not model the capture of an external event")
    hipEventRecord(hip, event, stream)


def hipEventSynchronize(hip: Runtime, handle: int) -> None:
    event = hip.object(handle, Event)
    require(not event.capture or event.capture.has_ended, "CapturedEvent")
    hip.streams.backlog.require_empty()
    hip.order.wait_for(event.clock)


def hipEventQuery(hip: Runtime, event: int) -> None:
    require(not hip.streams.backlog.is_held, "NotReady")
    hipEventSynchronize(hip, event)


def hipEventElapsedTime(hip: Runtime, milliseconds: int, *handles: int) -> None:
    """That of the emulator."""
    require(milliseconds)
    hip.streams.backlog.require_empty()
    events = [hip.object(handle, Event) for handle in handles]
    times = [event.time for event in events if event.time is not None and not event.flags & _DISABLE_TIMING]
    require(len(times) == 2, "InvalidHandle")
    hip.program.write(milliseconds, struct.pack("<f", 1000 * (times[1] - times[0])))
