"""A program's allocations.

Device memory lies in this process, at addresses that no host has. Pinned and managed memory lies in one file that both
processes map. Registered memory stays the program's, and kernels work on a copy. No address is given out twice.
"""

import ctypes
import mmap
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from rocke.data.executor.machine import Extent

from ..emulator.memory import FIRST_ADDRESS, Memory
from ..ranges import Ranges
from .declarations import require
from .findings import Exhibit, Findings
from .program import Call, Program

Bytes = NDArray[np.uint8]
Kind = Literal["device", "pinned", "managed", "registered", "variable"]

_NO_RESERVE = 0x4000
_CLOSE_ON_EXEC = 1
_SHARED_BYTES = 1 << 42
_SHARED_MARGIN = 1 << 18  # on each side of an allocation
_MOST_LEAKS_SHOWN = 5


def _untouched(size: int) -> Bytes:
    """Zeros, which cost nothing until they are written."""
    flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _NO_RESERVE
    return np.frombuffer(mmap.mmap(-1, size, flags), np.uint8)


def _whole_pages(size: int) -> int:
    return -(-size // mmap.PAGESIZE) * mmap.PAGESIZE


@dataclass(eq=False)
class Block:
    kind: Kind
    name: str
    address: int
    size: int
    made: Call | None = None
    flags: int = 0
    data: Bytes = field(default_factory=lambda: np.empty(0, np.uint8))
    written: Bytes | None = None  # a flag for each byte; None if all count as written
    extent: Extent = field(default_factory=Extent)  # those two, as the executor takes them
    freed: Call | None = None
    is_used: bool = False  # whether a kernel, a copy or a fill has had the chance to write it
    unseen: list[range] = field(default_factory=list)  # the offsets of shared pages that nobody had touched

    def fill_with(self, data: Bytes, written: Bytes | None = None) -> None:
        self.data = data
        self.written = written
        self.extent = Extent(address=self.address)
        if data.size:
            flags = 0 if written is None else written.ctypes.data
            self.extent = self.extent._replace(size=data.size, writable=True, data=data.ctypes.data, written=flags)

    @property
    def is_shared(self) -> bool:
        return self.kind in ("pinned", "managed")


class Heap:
    def __init__(self, program: Program, memory: Memory, findings: Findings, capacity: int) -> None:
        self.program = program
        self.memory = memory
        self.findings = findings
        self.capacity = capacity
        self.used = 0  # of the device's own memory
        self.living: dict[int, Block] = {}
        self._territories = Ranges[Block]()
        self._variables = Ranges[Block]()
        self.has_host_memory = False  # whether the program has ever had memory that both sides reach
        self._count = 0
        self._shared: _SharedFile | None = None

    def territory_of(self, address: int) -> tuple[range, Block | None]:
        """The allocation that an address is nearest to, even a freed one, or else the gap."""
        half = range(FIRST_ADDRESS) if address < FIRST_ADDRESS else range(FIRST_ADDRESS, 1 << 64)
        found, block = self._territories.at(address, half)
        return range(max(found.start, half.start), min(found.stop, half.stop)), block

    def block_at(self, address: int) -> Block | None:
        return self.territory_of(address)[1] or self._variables.at(address, range(1 << 64))[1]

    def holder_of(self, address: int) -> Block | None:
        """The living allocation that holds this byte."""
        block = self.block_at(address)
        return block if block and not block.freed and 0 <= address - block.address < block.size else None

    def allocate(self, kind: Kind, size: int, call: Call, flags: int = 0) -> Block:
        require(size <= self.capacity - (self.used if kind == "device" else 0), "OutOfMemory")
        if kind == "device":
            territory, address = self.memory.reserve(size)
        else:
            self._shared = self._shared or _SharedFile(self.program)
            territory, address = self._shared.reserve(size)
        block = self._add(territory, kind, address, size, call, flags)
        self.revive(block)
        return block

    def register(self, address: int, size: int, call: Call, flags: int) -> None:
        where = range(address, address + size)
        require(not self._territories.items_meeting(where), "HostMemoryAlreadyRegistered")
        self._add(where, "registered", address, size, call, flags).fill_with(_untouched(size))

    def unregister(self, address: int) -> None:
        block = self.holder_of(address)
        require(block and block.kind == "registered", "HostMemoryNotRegistered")
        assert block
        self._territories.remove(range(block.address, block.address + block.size), block)

    def add_variable(self, name: str, address: int, data: Bytes) -> Block:
        block = Block("variable", f"the variable {name!r}", address, data.size)
        block.fill_with(data)
        self._variables.put(range(address, address + max(data.size, 1)), block)
        return block

    def revive(self, block: Block) -> None:
        """With nothing written. A graph allocates at the same address each time that it runs."""
        if block.address not in self.living:
            self.living[block.address] = block
            self.used += block.size if block.kind == "device" else 0
        block.freed = None
        if self._shared and block.is_shared:
            block.fill_with(self._shared.open(block), _untouched(block.size))
            block.unseen = [range(block.size)]
        else:
            both = _untouched(2 * block.size)
            block.fill_with(both[: block.size], both[block.size :])

    def release(self, block: Block, call: Call) -> None:
        del self.living[block.address]
        self.used -= block.size if block.kind == "device" else 0
        if self._shared and block.is_shared:
            self._shared.close(block)
        block.freed = call
        block.unseen = []
        block.fill_with(np.empty(0, np.uint8))

    def notice_host_writes(self, block: Block) -> None:
        if block.kind == "registered":
            self.program.read_into(block.address, block.data.data)
        elif block.unseen and self._shared:
            self._shared.notice_writes(block)

    def history(self, block: Block) -> list[Exhibit]:
        verb = "registered" if block.kind == "registered" else "allocated"
        events = (block.freed, "freed"), (block.made, verb)
        return [self.findings.exhibit(call, f"{block.name} was {what} by {call.name}") for call, what in events if call]

    def leaks(self) -> Iterator[str]:
        by_site: dict[tuple[int, ...], list[Block]] = {}
        for block in self.living.values():
            if block.made:
                by_site.setdefault(block.made.callers, []).append(block)
        sites = sorted(by_site.values(), key=lambda blocks: -sum(block.size for block in blocks))
        for blocks in sites[:_MOST_LEAKS_SHOWN]:
            call = blocks[0].made
            size = sum(block.size for block in blocks)
            assert call
            parts = f" in {len(blocks):,} allocations" if len(blocks) > 1 else ""
            yield f"leak: {size:,} bytes{parts} from {call.name} at {self.findings.place_of(call)} were never freed"
        if len(sites) > _MOST_LEAKS_SHOWN:
            yield f"leak: {len(sites) - _MOST_LEAKS_SHOWN} more places made allocations that were never freed"

    def _add(self, territory: range, kind: Kind, address: int, size: int, call: Call, flags: int) -> Block:
        self._count += 1
        self.has_host_memory |= kind != "device"
        block = Block(kind, f"allocation {self._count}", address, size, call, flags)
        self._territories.put(territory, block)
        return block


def _memory_file() -> int:
    """From the C library, because conda builds its Python without `os.memfd_create`."""
    descriptor: int = ctypes.CDLL(None, use_errno=True).memfd_create(b"rocke host memory", _CLOSE_ON_EXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor


class _SharedFile:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.descriptor = _memory_file()
        os.ftruncate(self.descriptor, _SHARED_BYTES)
        self.start = program.share(self.descriptor, _SHARED_BYTES)
        require(self.start, "OutOfMemory")
        self.mapped = mmap.mmap(self.descriptor, _SHARED_BYTES, mmap.MAP_SHARED | _NO_RESERVE)
        self.next = self.start

    def reserve(self, size: int) -> tuple[range, int]:
        territory = range(self.next, self.next + _whole_pages(size) + 2 * _SHARED_MARGIN)
        require(territory.stop <= self.start + _SHARED_BYTES, "OutOfMemory")
        self.next = territory.stop
        return territory, territory.start + _SHARED_MARGIN

    def open(self, block: Block) -> Bytes:
        self.program.protect(block.address, block.size, mmap.PROT_READ | mmap.PROT_WRITE)
        return np.frombuffer(self.mapped, np.uint8, block.size, block.address - self.start)

    def close(self, block: Block) -> None:
        self.program.protect(block.address, block.size, 0)
        self.mapped.madvise(mmap.MADV_REMOVE, block.address - self.start, _whole_pages(block.size))

    def notice_writes(self, block: Block) -> None:
        """The host's stores cannot be seen, but the file has holes where nobody has touched a page."""
        assert block.written is not None
        origin = block.address - self.start
        unseen = []
        for hole in block.unseen:
            start = hole.start
            while (touched := self._next_data(origin + start) - origin) < hole.stop:
                unseen.append(range(start, touched))
                start = os.lseek(self.descriptor, origin + touched, os.SEEK_HOLE) - origin
                block.written[touched:start] = 1
            unseen.append(range(start, hole.stop))
        block.unseen = list(filter(None, unseen))

    def _next_data(self, offset: int) -> int:
        try:
            return os.lseek(self.descriptor, offset, os.SEEK_DATA)
        except OSError:  # there is none
            return _SHARED_BYTES
