"""The author's source lines, as a report shows them."""

import linecache
import os
import re
from collections.abc import Iterator, Sequence

from .. import allowances
from ..device import Source
from ..measures.profile import NO_SOURCE
from .program.kernel import FrontEnd
from .program.places import TEXT, Location, Site

HIP_FILE = "kernel.hip"  # what the toolchain calls the source
_OWN_FILES = {"hip": HIP_FILE, "assembly": "kernel.s"}
LIBRARY_HEADER = re.compile(r"include.c\+\+|lib.clang.\d+.include|^.usr.include")


class Listing:
    def __init__(self, source: Source, front_end: FrontEnd) -> None:
        self.source = source
        self.front_end = front_end

    def frames(self, site: Site) -> list[Location]:
        """From the innermost frame in the kernel's own file outwards: the rest are a library's."""
        frames = site.frames()
        if self.source.lang == "hip":  # here the author's own headers can be told from the rest
            return [frame for frame in frames if not LIBRARY_HEADER.search(frame.file)] or frames
        return frames[[frame.file for frame in frames].index(frames[-1].file) :]

    def location(self, site: Site) -> Location:
        return self.frames(site)[0]

    def show(self, site: Site, caption: str) -> list[str]:
        (file, line), *callers = self.frames(site)
        shown = [f"      {text.strip()[:200]}" for text in self.lines(file)[line - 1 : line]]
        shown += [f"      at {site}"] if self.front_end.level == "machine" else []
        where = file if file == NO_SOURCE else f"{file}:{line}"
        return [f"  {where}: {caption}", *shown, *(f"      called from {caller}" for caller in callers)]

    def allowances(self) -> Iterator[allowances.Allowance]:
        files = {file for file in self.front_end.files() if not LIBRARY_HEADER.search(file)}
        for file in sorted(files or {TEXT}):
            yield from allowances.in_comments(file, self.lines(file))

    def is_string(self, file: str) -> bool:
        """Whether the name stands for the text that was loaded, and not for a file."""
        return file in (TEXT, _OWN_FILES.get(self.source.lang))

    def lines(self, file: str) -> Sequence[str]:
        if file == TEXT:
            return self.front_end.lines
        if file == _OWN_FILES.get(self.source.lang):
            return self.source.text.split("\n")
        if self.source.image and not os.path.isfile(file) and file not in linecache.cache:  # noqa: PTH113
            # A code object may name a pipe, a device, or what is no path at all.
            return []
        linecache.checkcache(file)
        return linecache.getlines(file)
