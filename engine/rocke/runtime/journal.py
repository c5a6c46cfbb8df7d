"""How the processes under `rocke run` tell it what happened: each appends lines of JSON to one file.

An entry is written at once and in one piece, so that it survives a crash, and never mingles with another process's.
"""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

VARIABLE = "ROCKE_RUN_JOURNAL"

Event = Literal["launched", "finding", "unsupported", "allowed", "note", "measured"]


class Entry(NamedTuple):
    event: Event
    text: str = ""  # a report, the kind of device, an allowance, or measures as JSON
    number: int = 0  # of the faults that an allowance let pass
    requirement: str = ""  # that would have let unsupported code run


def write(entry: Entry, path: str) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND)
    try:
        os.write(descriptor, json.dumps(entry).encode() + b"\n")
    finally:
        os.close(descriptor)


def read(path: Path) -> Iterator[Entry]:
    with path.open("rb") as lines:
        for line in lines:
            try:
                yield Entry(*json.loads(line))
            except (ValueError, TypeError):
                yield Entry("finding", "a process could not write all of its report; is the disk full?")
