"""The device's memory: every array that it has been shown, each at an address that is never given out again.

Kernels work on the host's bytes in place. An allocation lasts as long as Python keeps its array.
"""

import threading
import weakref
from collections import deque
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from numpy.typing import NDArray

from rocke.unwritten import owner_of

from ..launch import bounds
from ..ranges import Ranges

# No address of the host's is so high, and a buffer descriptor keeps 48 bits.
FIRST_ADDRESS = 1 << 47
LAUNCH_ADDRESSES = range(FIRST_ADDRESS, FIRST_ADDRESS + (1 << 44))  # for what lasts only through one launch
_END = 1 << 48
# The gap after the nth allocation is this divided by n, so that the addresses last for any number of launches.
_FIRST_GAP = 1 << 42
_PAGE = 1 << 12
_REMEMBERED = 1024  # freed allocations, for reports


@dataclass(eq=False)
class Allocation:
    territory: range  # the device addresses that are nearer to it than to any other
    distance: int  # from a host's address to the device's
    host: range  # the bytes of its owners
    shown: range  # those from the first to the last that a launch was given
    name: str  # how it was first shown
    element: int
    writable: bool = False
    is_exposed: bool = False  # someone has asked for its address, to put it in a table
    # Arrays on foreign memory, such as a tensor's, may overlap without being views of one another.
    owners: dict[int, "weakref.ref[NDArray[Any]]"] = field(default_factory=dict)

    def living_owners(self) -> tuple[NDArray[Any], ...]:
        return tuple(owner for reference in self.owners.values() if (owner := reference()) is not None)


class Found(NamedTuple):
    """What lies at an address."""

    territory: range
    allocation: Allocation | None = None
    owners: tuple[NDArray[Any], ...] = ()  # none if it was freed; the holder keeps them alive


def _hull(*ranges: range) -> range:
    return range(min(each.start for each in ranges), max(each.stop for each in ranges))


def _claimed(host: range) -> range:
    """Even an empty array has an address."""
    return range(host.start, max(host.stop, host.start + 1))


class Memory:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._on_device = Ranges[Allocation]()
        self._on_host = Ranges[Allocation]()
        self._next = LAUNCH_ADDRESSES.stop
        self._count = 0
        self._orphans = deque[tuple[Allocation, int]]()  # the collector may add to it at any time, in any thread
        self._freed = deque[Allocation]()

    def admit(self, array: NDArray[Any], name: str, exposes: bool = False) -> int:
        """Returns how far the device's addresses of the array are from the host's."""
        owner = owner_of(array)
        shown = range(*bounds(array))
        with self._lock:
            self._collect()
            allocation = self._allocation_for(_hull(range(*bounds(owner)), shown), shown, name, array.itemsize)
            allocation.shown = _hull(allocation.shown, shown)
            allocation.writable |= array.flags.writeable
            allocation.is_exposed |= exposes
            self._add_owner(allocation, owner)
            return allocation.distance

    def find(self, address: int) -> Found:
        with self._lock:
            self._collect()
            if address >= FIRST_ADDRESS:
                territory, allocation = self._on_device.at(address, range(FIRST_ADDRESS, 1 << 64))
            else:
                territory, allocation = self._at_host_address(address)
            return Found(territory, allocation, allocation.living_owners() if allocation else ())

    def _at_host_address(self, address: int) -> tuple[range, Allocation | None]:
        gap, allocation = self._on_host.at(address, range(FIRST_ADDRESS))
        if allocation or not gap.start:
            return gap, allocation
        if address == gap.start:  # just past an array's end
            return range(address, address + 1), self._on_host.at(address - 1, gap)[1]
        return gap[1:], None

    def _allocation_for(self, host: range, shown: range, name: str, element: int) -> Allocation:
        met = self._on_host.items_meeting(_claimed(host))
        host = _hull(host, *(each.host for each in met))
        if len(met) == 1 and all(end + met[0].distance in met[0].territory for end in (host.start, host.stop)):
            (allocation,) = met
            allocation.host = host
        else:
            allocation = self._allocate(host, shown, name, element)
            # Those that it joins keep their addresses too, for the pointers that earlier launches have saved.
            for owner in (owner for other in met for owner in other.living_owners()):
                self._add_owner(allocation, owner)
        self._on_host.put(_claimed(host), allocation)
        return allocation

    def _add_owner(self, allocation: Allocation, owner: NDArray[Any]) -> None:
        key = id(owner)
        orphans = self._orphans
        if key not in allocation.owners:
            allocation.owners[key] = weakref.ref(owner, lambda _: orphans.append((allocation, key)))

    def reserve(self, size: int) -> tuple[range, int]:
        """A territory that is nobody else's, and where in it to put so many bytes."""
        self._count += 1
        margin = (_FIRST_GAP // self._count // 2 // _PAGE + 1) * _PAGE
        territory = range(self._next, self._next + 2 * margin + (size // _PAGE + 1) * _PAGE)
        if territory.stop > _END:
            raise MemoryError("the emulated device has given out all of its 2**47 addresses; open another")
        self._next = territory.stop
        return territory, territory.start + margin

    def _allocate(self, host: range, shown: range, name: str, element: int) -> Allocation:
        territory, address = self.reserve(len(host))
        allocation = Allocation(territory, address - host.start, host, shown, name, element)
        self._on_device.put(territory, allocation)
        return allocation

    def _collect(self) -> None:
        while self._orphans:
            allocation, key = self._orphans.popleft()
            del allocation.owners[key]
            self._on_host.remove(_claimed(allocation.host), allocation)
            self._shrink(allocation)

    def _shrink(self, allocation: Allocation) -> None:
        """To the bytes that some owner still keeps alive."""
        if kept := [range(*bounds(owner)) for owner in allocation.living_owners()]:
            allocation.host = host = _hull(*kept)
            allocation.shown = range(max(host.start, allocation.shown.start), min(host.stop, allocation.shown.stop))
            if not self._on_host.items_meeting(_claimed(host)):
                self._on_host.put(_claimed(host), allocation)
        elif not allocation.owners:
            self._freed.append(allocation)
            if len(self._freed) > _REMEMBERED:
                forgotten = self._freed.popleft()
                self._on_device.remove(forgotten.territory, forgotten)
