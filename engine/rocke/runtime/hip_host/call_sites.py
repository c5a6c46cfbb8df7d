"""From the return addresses of a call to the lines of the program's source."""

import contextlib
import linecache
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from ..emulator.program.places import Location
from ..ranges import Ranges
from .program import Call

_EVERYWHERE = range(1 << 64)
_RUNTIME = re.compile(r"/(libamdhip64|libc|libstdc\+\+|ld-linux[\w-]*)\.so[.\d]*$")
_LIBRARY_HEADER = re.compile(r"/include/(hip|c\+\+)/")
_MOST_SHOWN = 3


class Mapping(NamedTuple):
    file: str
    shift: int  # from an address to its offset in the file


class Frame(NamedTuple):
    place: str  # a line, or else a function and the file that holds its code
    location: Location | None = None


class CallSites:
    def __init__(self, process: int) -> None:
        self._maps = Path(f"/proc/{process}/maps")
        self._mappings = Ranges[Mapping]()
        self._noted: set[tuple[int, ...]] = set()
        self._frames: dict[int, list[Frame]] = {}

    def note(self, call: Call) -> None:
        """A report may come when the process has gone, and its map of files with it."""
        if call.callers not in self._noted:
            self._noted.add(call.callers)
            for address in filter(None, call.callers):
                self.mapping_at(address)

    def mapping_at(self, address: int) -> Mapping | None:
        if not self._mappings.at(address, _EVERYWHERE)[1]:
            with contextlib.suppress(OSError):
                for line in self._maps.read_text(errors="surrogateescape").splitlines():
                    bounds, _, offset, _, _, *file = line.split(maxsplit=5)
                    start, stop = (int(bound, 16) for bound in bounds.split("-"))
                    self._mappings.put(range(start, stop), Mapping("".join(file), int(offset, 16) - start))
        return self._mappings.at(address, _EVERYWHERE)[1]

    def frames(self, call: Call) -> list[Frame]:
        """Those of the program's own code, the innermost first."""
        for address in set(call.callers) - self._frames.keys():
            self._frames[address] = self._look_up(address)
        frames = [frame for address in call.callers for frame in self._frames[address]]
        return frames or [Frame("an unknown place")]

    def show(self, call: Call, caption: str) -> list[str]:
        (place, location), *callers = self.frames(call)[:_MOST_SHOWN]
        source = linecache.getline(*location).strip()[:200] if location else ""
        shown = [f"      {source}"] if source else []
        return [f"  {place}: {caption}", *shown, *(f"      called from {caller.place}" for caller in callers)]

    def _look_up(self, address: int) -> list[Frame]:
        mapping = self.mapping_at(address) if address else None
        if not mapping or _RUNTIME.search(mapping.file):
            return []
        offset = address + mapping.shift - 1  # within the call, and not after it
        code = f"{Path(mapping.file).name}+{offset:#x}"
        try:
            lines = _addr2line(mapping.file, offset)
        except (OSError, ELFError, subprocess.CalledProcessError, StopIteration):
            return [Frame(code)]
        frames = []
        for function, where in zip(lines[::2], lines[1::2], strict=True):
            if "__device_stub__" in function or function == "_start":
                continue
            found = re.match(r"(.+):([1-9]\d*)", where)
            if not found:
                frames.append(Frame(code if function == "??" else f"{function[:120]} ({code})"))
            elif not _LIBRARY_HEADER.search(found[1]):
                location = Location(found[1], int(found[2]))
                frames.append(Frame(str(location), location))
        return frames


def _addr2line(file: str, offset: int) -> list[str]:
    """A function and its place, for the code at an offset and for each function that it was inlined into."""
    with Path(file).open("rb") as stream:
        segments = ELFFile(stream).iter_segments("PT_LOAD")
        segment = next(each for each in segments if 0 <= offset - each["p_offset"] < each["p_filesz"])
    address = offset - segment["p_offset"] + segment["p_vaddr"]
    command = ["addr2line", "--functions", "--inlines", "--demangle", "--exe", file, hex(address)]
    printed = subprocess.run(command, capture_output=True, check=True, errors="surrogateescape")
    return printed.stdout.splitlines()
