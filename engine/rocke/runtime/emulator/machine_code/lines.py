"""Source lines for addresses, from a code object's DWARF. A damaged table only costs a report its lines."""

import bisect
import contextlib
import functools
import os
import posixpath
from collections.abc import Iterator
from typing import Any

from ...measures.profile import NO_SOURCE
from ..program.places import Location
from .image import Image


def _file_names(program: Any) -> dict[int, str]:
    is_recent = program["version"] >= 5
    folders = [os.fsdecode(each) for each in program["include_directory"]]
    folders = folders if is_recent else ["", *folders]
    return {
        number: posixpath.normpath(posixpath.join(folders[0], folders[each.dir_index], os.fsdecode(each.name)))
        for number, each in enumerate(program["file_entry"], 0 if is_recent else 1)
    }


class LineTable:
    def __init__(self, image: Image) -> None:
        self._units: list[tuple[Any, Any, dict[int, str]]] = []
        with contextlib.suppress(Exception):
            if image.has_lines:
                self._dwarf: Any = image.elf.get_dwarf_info(relocate_dwarf_sections=False, follow_links=False)
                programs = [(unit, self._dwarf.line_program_for_CU(unit)) for unit in self._dwarf.iter_CUs()]
                self._units = [(unit, program, _file_names(program)) for unit, program in programs]

    def files(self) -> Iterator[str]:
        return (name for _, _, names in self._units for name in names.values())

    def locations(self) -> list[tuple[int, Location]]:
        """All that have code, each after its address."""
        return [(address, location) for address, location in dict(self._rows).items() if location and location.line]

    def frames(self, address: int) -> list[Location]:
        """The innermost first."""
        position = bisect.bisect(self._rows, address, key=lambda row: row[0]) - 1
        location = self._rows[position][1] if position >= 0 else None
        callers = [caller for spans, caller in self._calls if any(address in span for span in spans)]
        found = [each for each in (location, *reversed(callers)) if each and each.line]
        return found or [Location(NO_SOURCE, address)]

    @functools.cached_property
    def _rows(self) -> list[tuple[int, Location | None]]:
        rows = []
        with contextlib.suppress(Exception):
            for _, program, names in self._units:
                for state in (entry.state for entry in program.get_entries() if entry.state):
                    rows.append(
                        (state.address, None if state.end_sequence else Location(names[state.file], state.line))
                    )
        return sorted(rows, key=lambda row: (row[0], row[1] is not None))

    @functools.cached_property
    def _calls(self) -> list[tuple[list[range], Location]]:
        """The inlined ones, each before those within it."""
        calls = []
        with contextlib.suppress(Exception):
            for unit, _, names in self._units:
                for entry in (each for each in unit.iter_DIEs() if each.tag == "DW_TAG_inlined_subroutine"):
                    file, line = (entry.attributes[f"DW_AT_call_{key}"].value for key in ("file", "line"))
                    calls.append((list(self._spans(unit, entry.attributes)), Location(names[file], line)))
        return calls

    def _spans(self, unit: Any, attributes: Any) -> Iterator[range]:
        if "DW_AT_ranges" not in attributes:
            start = attributes["DW_AT_low_pc"].value
            yield range(start, start + attributes["DW_AT_high_pc"].value)
            return
        base = unit.get_top_DIE().attributes["DW_AT_low_pc"].value
        for each in self._dwarf.range_lists().get_range_list_at_offset(attributes["DW_AT_ranges"].value, unit):
            if hasattr(each, "base_address"):
                base = each.base_address
            else:
                start = 0 if each.is_absolute else base
                yield range(start + each.begin_offset, start + each.end_offset)
