"""What the host's calls did wrong, in the form of a kernel's faults. The program goes on after each."""

import linecache
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from .. import allowances, journal
from ..device import Device
from ..emulator.program.places import Location
from .call_sites import CallSites
from .program import Call


class Exhibit(NamedTuple):
    """One place that a report shows."""

    shown: list[str]
    locations: list[Location]


class Findings:
    def __init__(self, device: Device, sites: CallSites, journal_path: str) -> None:
        self.device = device
        self.sites = sites
        self._journal_path = journal_path
        self._seen: set[Hashable] = set()

    def write(self, entry: journal.Entry) -> None:
        journal.write(entry, self._journal_path)

    def is_new(self, *key: Hashable) -> bool:
        """A loop repeats its mistake, and to put one into words is slow."""
        was_seen = key in self._seen
        self._seen.add(key)
        return not was_seen

    def exhibit(self, call: Call, caption: str) -> Exhibit:
        locations = [frame.location for frame in self.sites.frames(call) if frame.location]
        return Exhibit(self.sites.show(call, caption), locations)

    def place_of(self, call: Call) -> str:
        return self.sites.frames(call)[0].place

    def note(self, call: Call, text: str) -> None:
        if self.is_new("note", call.callers):
            self.write(journal.Entry("note", f"{call.name} at {self.place_of(call)} {text}"))

    def report(self, kind: str, subject: str, problem: str, exhibits: Iterable[Exhibit], advice: str = "") -> None:
        exhibits = list(exhibits)
        locations = [location for exhibit in exhibits for location in exhibit.locations]
        for allowance in (*self.device.allowances, *_commented(locations)):
            if allowance.covers(kind, subject, locations or [("", 0)]):
                self.device.count_allowed(allowance, 1)
                return
        shown = "\n".join(line for exhibit in exhibits for line in exhibit.shown)
        paragraphs = [f"{kind} in {subject} on {self.device.arch}: {problem}", shown, advice]
        self.write(journal.Entry("finding", "\n\n".join(filter(None, paragraphs))))


def _commented(locations: Iterable[Location]) -> Iterable[allowances.Allowance]:
    for file, line in locations:
        yield from (each._replace(line=line) for each in allowances.in_comments(file, [linecache.getline(file, line)]))
