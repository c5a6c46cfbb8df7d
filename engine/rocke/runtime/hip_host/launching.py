"""A launch whose pointers are a program's, and not arrays."""

import functools
import struct
from typing import TYPE_CHECKING, Any

from rocke.data.executor.findings import Outcome, Place
from rocke.data.executor.machine import Extent

from ..emulator.device import EmulatedKernel
from ..emulator.launching import Launching
from ..emulator.memory import FIRST_ADDRESS, LAUNCH_ADDRESSES
from ..emulator.program.objects import Object
from ..emulator.regions import NEAR_NULL, NULL, Region, Regions
from ..launch import Launch
from .findings import Exhibit
from .memory import Block
from .ordering import ATOMIC, READS, WRITES, Access, Timeline
from .program import Call

if TYPE_CHECKING:
    from .runtime import Runtime

_HOST_POINTER = (
    "through a host pointer, which the device cannot reach",
    "Give kernels memory from hipMalloc, hipMallocManaged or hipHostMalloc, or register it with hipHostRegister.",
)


class ProgramRegions(Regions):
    def __init__(self, hip: "Runtime", call: Call, loaded: EmulatedKernel, launch: Launch) -> None:
        self.hip = hip
        self.call = call
        self.blocks: dict[int, Block] = {}  # by address, those that the launch has been shown
        super().__init__(hip.device.memory, loaded.kernel, launch, loaded.fixed)

    def find(self, address: int) -> Extent:
        territory, block = self.hip.heap.territory_of(address)
        if block or address < FIRST_ADDRESS:
            region = self._region_at(address, block)
            if not block:
                near_null = range(territory.start, NEAR_NULL)
                beyond_null = range(max(territory.start, NEAR_NULL), territory.stop)
                territory = near_null if address in near_null else beyond_null
            self.all.append(region)
        else:  # a variable, or nothing
            found = super().find(address)
            end = found.territory_start + found.territory_size
            territory = range(max(territory.start, found.territory_start), min(territory.stop, end))
        region = self.all[-1]
        extent = region.extent._replace(
            territory_start=territory.start,
            territory_size=territory.stop - territory.start,
            watched=self._is_watched(region.extent),
        )
        self.all[-1] = region._replace(extent=extent)
        return extent

    def history(self, number: int | None) -> list[str]:
        block = None if number is None else self.blocks.get(self.all[number].extent.address)
        exhibits = [
            self.hip.findings.exhibit(self.call, "the launch"),
            *(self.hip.heap.history(block) if block else ()),
        ]
        return [line for exhibit in exhibits for line in exhibit.shown]

    def _region_of(self, object: Object, fixed: Any) -> Region:
        parameter = self.launch.signature.parameters[object.parameter] if object.kind == "parameter" else None
        if not parameter or parameter.kind != "pointer":
            return super()._region_of(object, fixed)
        value = self.launch.arguments[object.parameter]
        assert isinstance(value, bytes)
        address = int.from_bytes(value, "little")
        block = self.hip.heap.block_at(address)
        if block and not block.freed:
            name = f"{block.name} (parameter {parameter.name!r})"
            lead = address - block.address
            if lead:  # a report counts from the pointer
                name = f"parameter {parameter.name!r} ({block.name} from byte {lead:,} on)"
            return Region(name, self._extent_of(block), 1, lead, block.data)
        if not block and address >= FIRST_ADDRESS:
            region = self._found_region(address, self.memory.find(address))
        else:
            region = self._region_at(address, block)
        name = f"{region.name} (parameter {parameter.name!r})" if block else f"parameter {parameter.name!r}"
        return region._replace(name=name, lead=address - region.extent.address)

    def _region_at(self, address: int, block: Block | None) -> Region:
        if not block:
            if address < NEAR_NULL:
                return Region(NULL, Extent(), lack=NULL)
            return Region(f"the address {address:#x}", Extent(address=address), blame=_HOST_POINTER)
        extent = self._extent_of(block)
        if block.freed:
            return Region(block.name, extent, blame=(f"which was freed: a use after {block.freed.name}", ""))
        return Region(block.name, extent, array=block.data)

    def _extent_of(self, block: Block) -> Extent:
        if block.address not in self.blocks:
            self.blocks[block.address] = block
            self.hip.heap.notice_host_writes(block)
            block.is_used = True
        return block.extent

    def _settle(self, numbers: list[int]) -> None:
        """Each region is a whole allocation, so none has a neighbour to reach into."""
        for number in numbers:
            region = self.all[number]
            if self._is_watched(region.extent):
                self.all[number] = region._replace(extent=region.extent._replace(watched=True))

    def _claim_addresses(self) -> None:
        """Machine code finds an allocation by its address, and this saves it from asking."""
        for number, region in enumerate(self.all):
            if region.array is not None:
                territory, block = self.hip.heap.territory_of(region.extent.address)
                if block:
                    extent = region.extent._replace(territory_start=territory.start, territory_size=len(territory))
                    self.all[number] = region._replace(extent=extent)

    def _is_watched(self, extent: Extent) -> bool:
        """Memory without flags must be watched to be in the footprint."""
        is_lasting = bool(extent.data) and extent.address not in LAUNCH_ADDRESSES
        return (is_lasting and not extent.written) or super()._is_watched(extent)


class ProgramLaunching(Launching):
    lists_footprint = True

    def __init__(self, hip: "Runtime", loaded: EmulatedKernel, launch: Launch, call: Call, timeline: Timeline) -> None:
        self.hip = hip
        self.call = call
        self.timeline = timeline
        self.shown = ProgramRegions(hip, call, loaded, launch)
        super().__init__(loaded, launch, self.shown)

    def ended(self, outcome: Outcome) -> None:
        accesses = []
        for extent, place, writes, is_atomic, start, end, bounds in outcome.footprint:
            origin = self.regions.all[extent].extent.address
            if origin in LAUNCH_ADDRESSES:
                continue  # the launch's own copy of a struct, or of its sizes
            manner = (WRITES if writes else READS) | (ATOMIC if is_atomic else 0)
            show = functools.partial(_exhibit, self.loaded, place)
            instruction = (self.loaded, place.instruction)
            accesses.append(Access(origin, start, end, bounds, manner, self.call, instruction, show))
            block = self.shown.blocks.get(origin)
            if writes and block and block.kind == "registered":
                for first, last in struct.iter_unpack("<2Q", bounds):
                    self.hip.program.write(origin + first, block.data.data[first:last])
        self.hip.order.record(self.timeline, accesses)


def _exhibit(loaded: EmulatedKernel, place: Place, caption: str) -> Exhibit:
    site = loaded.kernel.program.statements[place.instruction].site
    return Exhibit(loaded.listing.show(site, f"{caption} by kernel {loaded.signature.name!r}"), site.frames())
