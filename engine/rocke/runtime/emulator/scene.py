"""The words for the things that a finding names by number."""

from typing import NamedTuple

from rocke.data.executor.findings import Place
from rocke.data.executor.machine import Counter
from rocke.data.executor.operations import OPERATIONS, Access
from rocke.data.targets import Target

from ..launch import Launch
from .listing import Listing
from .program.code import Statement
from .program.kernel import Kernel
from .regions import Region, Regions


class Scene(NamedTuple):
    target: Target
    kernel: Kernel
    listing: Listing
    launch: Launch
    regions: Regions
    step_limit: int
    most_resident: int

    @property
    def is_machine_code(self) -> bool:
        return self.listing.front_end.level == "machine"

    def statement(self, place: Place) -> Statement:
        return self.kernel.program.statements[place.instruction]

    def action(self, place: Place) -> str:
        statement = self.statement(place)
        if isinstance(statement.fields, Access) and statement.fields.counters & ~(1 << Counter.LDS):
            return "async copy"
        return OPERATIONS[statement.name].action or statement.site.opcode

    def who(self, place: Place) -> str:
        width, height, _ = self.launch.grid
        ids = place.group % width, place.group // width % height, place.group // width // height
        group = ids[0] if self.launch.grid[1:] == (1, 1) else ids
        thread = place.wave * self.target.wave_size + place.lane
        return f"workgroup {group}, wave {place.wave}, lane {place.lane} (thread {thread})"

    def region(self, extent: int) -> Region:
        return self.regions.all[extent]

    def offset(self, extent: int, offset: int) -> str:
        """From the pointer that the kernel was given."""
        region = self.region(extent)
        offset -= region.lead
        index = f" (element {offset // region.element})" if region.element > 1 else ""
        return f"byte offset {offset}{index}"

    def where(self, extent: int, offset: int) -> str:
        return f"{self.offset(extent, offset)} of {self.region(extent).name}"
