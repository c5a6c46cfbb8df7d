"""Copies and fills, with their checks."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..emulator.memory import FIRST_ADDRESS
from .declarations import HipError, require
from .memory import Block, Bytes
from .ordering import READS, WRITES, Access, Timeline
from .program import Call

if TYPE_CHECKING:
    from .runtime import Runtime

# What the host gets for bytes that nothing wrote. It is huge in every type, where a NaN would pass `error > limit`.
_JUNK = 0x7B


class Box(NamedTuple):
    """Rows of bytes, in one, two or three dimensions."""

    address: int
    width: int
    height: int = 1
    pitch: int = 0
    depth: int = 1
    slice_pitch: int = 0

    @property
    def is_empty(self) -> bool:
        return not (self.width and self.height and self.depth)

    @property
    def span(self) -> int:
        return (self.depth - 1) * self.slice_pitch + (self.height - 1) * self.pitch + self.width

    @property
    def is_dense(self) -> bool:
        return self.span == self.width * self.height * self.depth

    def runs(self) -> Iterator[tuple[int, int]]:
        """The start and the size of each."""
        if self.is_dense:
            yield self.address, self.span
            return
        for layer in range(self.depth):
            for row in range(self.height):
                yield self.address + layer * self.slice_pitch + row * self.pitch, self.width

    def within(self, block: Block, memory: Bytes) -> Bytes:
        shape = (self.depth, self.height, self.width)
        strides = (self.slice_pitch, self.pitch, 1)
        return np.ndarray(shape, np.uint8, memory, self.address - block.address, strides)

    def access(self, manner: int, call: Call) -> Access:
        return Access.of_runs([end for start, size in self.runs() for end in (start, start + size)], manner, call)


def checked_block(hip: "Runtime", box: Box, call: Call, what: str, meant: Block | None = None) -> Block | None:
    """The allocation that holds the box, or None for ordinary memory of the host. `what` is like "a copy to"."""
    require(box.address)
    block = meant or hip.heap.block_at(box.address)
    offset = box.address - block.address if block else 0
    if block and not block.freed and 0 <= offset <= block.size - box.span:
        return block
    if box.address < FIRST_ADDRESS and (not block or block.kind == "registered"):
        return None
    if not block:
        problem = f"{what} {box.address:#x}, which belongs to no allocation"
    elif block.freed:
        problem = f"use after {block.freed.name}: {what} {block.name}, which was freed"
    else:
        fault = "starts before it" if offset < 0 else "runs past its end"
        problem = (
            f"{what} {block.name}, which has {block.size:,} bytes, {fault}: "
            f"it covers {box.span:,} bytes from byte offset {offset:,}"
        )
    hip.report("out_of_bounds", call, problem, block)
    raise HipError("InvalidValue")


def copy(hip: "Runtime", target: Box, source: Box, call: Call, timeline: Timeline) -> None:
    to = checked_block(hip, target, call, "a copy to")
    origin = checked_block(hip, source, call, "a copy from")
    sides = (to, target, WRITES), (origin, source, READS)
    hip.order.record(timeline, [box.access(manner, call) for block, box, manner in sides if block])
    to, origin = (block if block and block.kind != "registered" else None for block in (to, origin))
    data, written = _read(hip, source, origin)
    if origin and written is not None and (not to or to.is_shared) and not origin.is_shared:
        _tell_of_unwritten(hip, origin, written, call)
        data = np.where(written, data, np.uint8(_JUNK))
    if not to:
        for (address, _), run in zip(target.runs(), _as_runs(np.ascontiguousarray(data), target), strict=True):
            hip.program.write(address, run.data)
        return
    to.is_used |= written is None or bool(origin and origin.is_used)
    target.within(to, to.data)[...] = data
    if to.written is not None:
        target.within(to, to.written)[...] = 1 if written is None else written


def fill(hip: "Runtime", target: Box, pattern: bytes, call: Call, timeline: Timeline) -> None:
    block = checked_block(hip, target, call, "a fill of")
    require(block)
    assert block
    hip.order.record(timeline, [target.access(WRITES, call)])
    if block.kind == "registered":
        for address, size in target.runs():
            hip.program.write(address, pattern * (size // len(pattern)))
        return
    block.is_used = True
    target.within(block, block.data).view(f"<u{len(pattern)}")[...] = int.from_bytes(pattern, "little")
    if block.written is not None:
        target.within(block, block.written)[...] = 1


def _as_runs(data: Bytes, box: Box) -> Bytes:
    return data.reshape(-1, box.span if box.is_dense else box.width)


def _read(hip: "Runtime", box: Box, block: Block | None) -> tuple[Bytes, Bytes | None]:
    """The bytes, and their flags if some were never written."""
    if not block:
        data = np.empty((box.depth, box.height, box.width), np.uint8)
        for (address, _), run in zip(box.runs(), _as_runs(data, box), strict=True):
            hip.program.read_into(address, run.data)
        return data, None
    hip.heap.notice_host_writes(block)
    written = None if block.written is None else box.within(block, block.written)
    return box.within(block, block.data), None if written is None or written.all() else written


def _tell_of_unwritten(hip: "Runtime", block: Block, written: Bytes, call: Call) -> None:
    """Programs often fetch a whole buffer and read only the part that a kernel has filled, so that is just a note."""
    if not block.is_used:
        problem = f"{block.name} is copied to the host before anything was written there"
        hip.report("uninitialized", call, problem, block)
        return
    count = written.size - np.count_nonzero(written)
    text = f"gave the host {count:,} of {written.size:,} bytes that nothing wrote, as {_JUNK:#x}"
    hip.findings.note(call, text)
