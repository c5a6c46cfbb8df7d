"""The memory of one launch: an extent for the executor, and words for a report, for each thing that it can reach."""

import itertools
import struct
from collections import deque
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rocke.data.executor.machine import LDS_APERTURE, PRIVATE_APERTURE, Axis, Extent, Space
from rocke.unwritten import Storage, owner_of

from ..launch import Launch, bounds
from ..records import Record
from . import services
from .memory import FIRST_ADDRESS, LAUNCH_ADDRESSES, Found, Memory
from .program.kernel import Kernel
from .program.objects import LDS_SPACING, PRIVATE_GAP, Object

_LAUNCH_SPACING = 1 << 28
NEAR_NULL = 1 << 32
_LABELS = {
    "lds": "LDS array",
    "dynamic lds": "dynamic LDS array",
    "private": "private array",
    "whole lds": "workgroup's LDS",
}
NULL, NOWHERE, FREED, HOST = "a null pointer", "no buffer", "freed", "the host's"


class Region(NamedTuple):
    name: str
    extent: Extent
    element: int = 1  # bytes in an element, where known
    lead: int = 0  # how far into the extent the kernel's pointer points
    array: NDArray[Any] | None = None
    lack: str = ""  # NULL, NOWHERE, FREED or HOST, if there is no memory behind it
    blame: tuple[str, str] | None = None  # or else why there is none, and what to do about it

    @property
    def pointer(self) -> int:
        return self.extent.address + self.lead


def name_of(object: Object) -> str:
    if object.name.startswith("the "):
        return object.name
    label = _LABELS.get(object.kind, object.kind)
    return f"{label} {object.name!r}" if object.name and not object.name.isdigit() else f"the {label}"


def local_region(object: Object, size: int) -> Region:
    """Of LDS or of private memory."""
    is_private = object.kind == "private"
    address = ((PRIVATE_APERTURE if is_private else LDS_APERTURE) << 32) | object.address
    margin = PRIVATE_GAP // 2 if is_private else LDS_SPACING // 2
    reach = 2 * margin + size if is_private else LDS_SPACING
    space = Space.PRIVATE if is_private else Space.LDS
    extent = Extent(space, address, size, address - margin, reach, writable=True, watched=not is_private)
    return Region(name_of(object), extent, object.element or 1)


def _gaps(array: NDArray[Any]) -> tuple[tuple[Axis, ...], int]:
    """A view's axes, widest first, and how long the runs of bytes are that they lead to.

    If its axes interleave, the gaps are not told from the elements.
    """
    if array.flags.c_contiguous or not array.size:
        return (), 0
    sides = zip(map(abs, array.strides), array.shape, strict=True)
    axes: list[Axis] = []
    run = reach = array.itemsize
    for stride, count in sorted(side for side in sides if side[0] and side[1] > 1):
        if stride <= run and not axes:
            run += stride * (count - 1)
        elif stride < reach:
            return (), 0
        else:
            axes.append(Axis(stride, count))
        reach += stride * (count - 1)
    return tuple(reversed(axes)), run


def _flags_at(owner: NDArray[Any], host_address: int) -> int:
    return int(owner.written.ctypes.data + host_address - owner.ctypes.data) if isinstance(owner, Storage) else 0


def _grown_down(extent: Extent, more: int) -> Extent:
    if not more:
        return extent
    written = extent.written and extent.written - more
    return extent._replace(
        address=extent.address - more, size=extent.size + more, data=extent.data - more, written=written
    )


def _packet(kind: str, launch: Launch) -> bytes:
    threads = [groups * side for groups, side in zip(launch.grid, launch.block, strict=True)]
    axes = max((axis + 1 for axis, count in enumerate(threads) if count > 1), default=1)
    if kind == "dispatch packet":
        lds = launch.signature.static_lds + launch.dynamic_lds
        return struct.pack("<2xH3H2x3I4xI32x", axes, *launch.block, *threads, lds)
    if kind == "hidden arguments":  # of code object version 5
        return struct.pack("<3I3H46xH54xI132x", *launch.grid, *launch.block, axes, launch.dynamic_lds)
    return b""


class Regions:
    """By number: first the kernel's objects, then the arrays in its structs, then what the executor asks for."""

    def __init__(
        self, memory: Memory, kernel: Kernel, launch: Launch, fixed: Mapping[int, Region | NDArray[Any]]
    ) -> None:
        """`fixed` has the regions and the variables that are the same in every launch."""
        self.memory = memory
        self.kernel = kernel
        self.launch = launch
        self._transient = iter(LAUNCH_ADDRESSES[_LAUNCH_SPACING::_LAUNCH_SPACING])
        self._members: list[Region] = []
        self._kept_alive: list[Found] = []
        self._values = [
            each.resolved(self._add_member) if isinstance(each, Record) else each for each in launch.arguments
        ]
        self.all: list[Region] = []
        for number, object in enumerate(kernel.objects):
            self.all.append(self._region_of(object, fixed.get(number)))
        self.all += self._members

        may_be_written = {number for number, object in enumerate(kernel.objects) if object.may_be_written}
        self.written = [
            region
            for number, region in enumerate(self.all)
            if region.array is not None
            and region.extent.writable
            and (kernel.stores_anywhere or number in may_be_written)
        ]
        self._settle([number for number, region in enumerate(self.all) if region.array is not None])
        if any(object.kind == "argument block" for object in kernel.objects):
            self._claim_addresses()

    def arguments(self) -> tuple[int, ...]:
        """The words of the program's first registers."""
        values = self._parameters()
        for object, region in zip(self.kernel.objects, self.all, strict=False):
            if object.fill and region.array is not None:
                values = [region.array[4 * word :][:4].tobytes().ljust(4, b"\0") for word in object.words]
        values += (self.all[number].pointer.to_bytes(8, "little") for number in self.kernel.placed)
        data = b"".join(value + bytes(-len(value) % 4) for value in values)
        return struct.unpack(f"<{len(data) // 4}I", data)

    def _parameters(self) -> list[bytes]:
        values = list(self._values)
        for object, region in zip(self.kernel.objects, self.all, strict=False):
            if object.kind == "parameter":
                values[object.parameter] = region.pointer.to_bytes(8, "little")
        return [value for value in values if isinstance(value, bytes)]

    def history(self, number: int | None) -> list[str]:
        """Lines for the report of a fault in this region, on what the host has done."""
        return []

    # The executor calls these two.

    def find(self, address: int) -> Extent:
        found = self.memory.find(address)
        self._kept_alive.append(found)
        region = self._found_region(address, found)
        territory = found.territory
        if region.lack in (NULL, NOWHERE) and territory.start < NEAR_NULL < territory.stop:
            territory = territory[:NEAR_NULL] if region.lack == NULL else range(NEAR_NULL, territory.stop)
        extent = region.extent._replace(
            territory_start=territory.start, territory_size=territory.stop - territory.start
        )
        self.all.append(region._replace(extent=extent))
        return extent

    def refresh(self, number: int) -> None:
        array = self.all[number].array
        if array is not None and isinstance(storage := owner_of(array), Storage):
            storage.refresh()

    def _found_region(self, address: int, found: Found) -> Region:
        allocation = found.allocation
        if allocation is None:
            lack = NULL if address < NEAR_NULL else NOWHERE
            return Region(lack, Extent(), lack=lack)
        is_of_host = address < FIRST_ADDRESS
        host = allocation.host if is_of_host else allocation.shown
        device_address = host.start + allocation.distance
        extent = Extent(address=host.start if is_of_host else device_address, device_address=device_address)
        if not found.owners:
            return Region(allocation.name, extent, allocation.element, lack=FREED)
        extent = extent._replace(
            size=len(host),
            writable=allocation.writable,
            data=host.start,
            written=max(_flags_at(owner, host.start) for owner in found.owners),
        )
        extent = extent._replace(watched=self._is_watched(extent))
        return Region(allocation.name, extent, allocation.element, array=found.owners[0])

    def _region_of(self, object: Object, fixed: Region | NDArray[Any] | None) -> Region:
        if isinstance(fixed, Region):
            return fixed
        if fixed is not None:
            return self._view(name_of(object), fixed)._replace(element=object.element)
        if object.kind in ("dynamic lds", "whole lds"):
            return local_region(object, object.size + self.launch.dynamic_lds)
        if object.kind == "host service":
            return self._transient_region(HOST, b"")._replace(lack=HOST)
        if object.kind in services.CONTENTS:
            return self._service(object)
        if object.fill:
            places = {each.kind: region.pointer for each, region in zip(self.kernel.objects, self.all, strict=False)}
            return self._transient_region(name_of(object), object.fill(self.launch, self._parameters(), places))
        if object.kind == "null":
            return Region(NULL, Extent(), lack=NULL)
        if object.kind != "parameter":
            return self._transient_region(name_of(object), _packet(object.kind, self.launch))
        parameter = self.launch.signature.parameters[object.parameter]
        value = self._values[object.parameter]
        name = f"parameter {parameter.name!r}"
        if value is None:
            return Region(name, Extent(), lack=NULL)
        if isinstance(value, bytes):
            return self._transient_region(name, value)
        region = self._view(name, value)
        return (
            region._replace(extent=region.extent._replace(writable=False))
            if parameter.attrs.get("readonly")
            else region
        )

    def _transient_region(self, name: str, data: bytes) -> Region:
        address = next(self._transient)
        array = np.frombuffer(data, np.uint8)
        territory = address - _LAUNCH_SPACING // 2, _LAUNCH_SPACING
        return Region(name, Extent(Space.GLOBAL, address, len(data), *territory, data=array.ctypes.data), array=array)

    def _service(self, object: Object) -> Region:
        """The atomics of a grid's sync order the workgroups, and so are watched. Those of printf must not."""
        region = self._transient_region(name_of(object), b"")
        array = services.CONTENTS[object.kind](self.launch, region.pointer)
        is_watched = object.kind == "grid state"
        extent = region.extent._replace(size=array.size, data=array.ctypes.data, writable=True, watched=is_watched)
        return region._replace(extent=extent, array=array)

    def _add_member(self, name: str, array: NDArray[Any]) -> int:
        self._members.append(self._view(f"parameter {name!r}", array))
        return self._members[-1].pointer

    def _view(self, name: str, array: NDArray[Any]) -> Region:
        label = name if name.startswith("global") else f"the array that was {name} of {self.launch.signature.name}"
        start, end = bounds(array)
        axes, run = _gaps(array)
        extent = Extent(
            address=start + self.memory.admit(array, label),
            size=end - start,
            writable=array.flags.writeable,
            data=start,
            written=_flags_at(owner_of(array), start),
            axes=axes,
            run=run,
        )
        return Region(name, extent, array.itemsize, array.ctypes.data - start, array)

    def _settle(self, numbers: list[int]) -> None:
        """What depends on the other arrays of the launch."""
        numbers.sort(key=lambda number: self.all[number].extent.address)
        views = [self.all[number] for number in numbers]
        widest = {view.pointer: view.extent.size for view in sorted(views, key=lambda view: view.extent.size)}
        unended = deque(view.extent for view in views)
        for number, region in zip(numbers, views, strict=True):
            extent = region.extent
            while unended and unended[0].address + unended[0].size <= extent.address:
                unended.popleft()
            # A pointer in a struct is read from memory, and so finds its bounds by its address.
            if number >= len(self.kernel.objects) and extent.size == widest[region.pointer]:
                extent = extent._replace(territory_start=region.pointer, territory_size=1)
            # With `x` and `x[n:]` for the two ends of a range, a kernel may walk back from the second.
            below = max(extent.address - unended[0].address, 0) if unended and not extent.axes else 0
            extent = _grown_down(extent, below)
            self.all[number] = region._replace(
                extent=extent._replace(watched=self._is_watched(extent)), lead=region.lead + below
            )

    def _claim_addresses(self) -> None:
        """In machine code a pointer is only a number, so each view gets the addresses that are nearest to it.

        Views that overlap are left to `find`, and so are those that a table of pointers may lead beyond.
        """
        views: dict[range, list[int]] = {}
        for number, region in enumerate(self.all):
            if region.array is not None and region.extent.address not in LAUNCH_ADDRESSES:
                found = self.memory.find(region.pointer)
                is_whole = found.allocation and len(found.allocation.shown) == region.extent.size
                if found.allocation and (is_whole or not found.allocation.is_exposed):
                    views.setdefault(found.territory, []).append(number)
        for territory, numbers in views.items():
            numbers.sort(key=lambda number: self.all[number].extent.writable)
            spans = {(self.all[number].extent.address, self.all[number].extent.size): number for number in numbers}
            places = sorted(spans)
            gaps = [range(start + size, following) for (start, size), (following, _) in itertools.pairwise(places)]
            if any(gap.start > gap.stop for gap in gaps):
                continue
            borders = [territory.start, *((gap.start + gap.stop) // 2 for gap in gaps), territory.stop]
            for place, (start, stop) in zip(places, itertools.pairwise(borders), strict=True):
                region = self.all[spans[place]]
                extent = region.extent._replace(territory_start=start, territory_size=stop - start)
                self.all[spans[place]] = region._replace(extent=extent)

    def _is_watched(self, extent: Extent) -> bool:
        if extent.address in LAUNCH_ADDRESSES:
            return extent.watched
        if self.kernel.stores_anywhere and extent.data:
            return True
        others = (each.extent for each in self.written)
        return any(extent.data < other.data + other.size and other.data < extent.data + extent.size for other in others)
