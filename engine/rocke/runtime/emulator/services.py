"""The memory that ROCm's runtime gives machine code through hidden arguments, in the layouts of its device library.

A wave calls the host through the mailbox. It takes a packet from a stack of free ones, fills a slot for each lane, puts
the packet on a second stack, raises an interrupt, and waits for the host to clear the packet's flag.
"""

import math
import struct

import numpy as np
from numpy.typing import NDArray

from ..launch import Launch

MOST_PACKETS = 1 << 14  # no target holds more waves at once
HEADER = np.dtype([("next", "<u8"), ("lanes", "<u8"), ("service", "<u4"), ("is_pending", "<u4")])
SLOT_BYTES, PACKET_BYTES = 64, 4096
# Offsets in the mailbox
_SIGNAL, _INTERRUPT, HEADERS = 64, 128, 256
PACKETS = HEADERS + MOST_PACKETS * HEADER.itemsize
# An offset in the grid's state. This counter is ours, and stands for the hardware's barrier across workgroups.
ARRIVALS = 48

_NARROWEST_WAVE = 32


def mailbox(launch: Launch, address: int) -> NDArray[np.uint8]:
    waves = math.prod(launch.grid) * math.ceil(math.prod(launch.block) / _NARROWEST_WAVE)
    count = min(waves + 1, MOST_PACKETS)
    memory = np.zeros(PACKETS + count * PACKET_BYTES, np.uint8)
    # A link is a packet's number, with a count of its uses above that.
    links = MOST_PACKETS + np.arange(count, dtype=np.uint64)
    memory[HEADERS:PACKETS].view(HEADER)["next"][: count - 1] = links[1:]
    parts = address + HEADERS, address + PACKETS, address + _SIGNAL
    struct.pack_into("<4Q8xQ", memory.data, 0, *parts, links[0], MOST_PACKETS - 1)
    struct.pack_into("<16xQ", memory.data, _SIGNAL, address + _INTERRUPT)
    return memory


def grid_state(launch: Launch, address: int) -> NDArray[np.uint8]:
    """Of a cooperative launch on one device: the numbers of grids, of threads and of workgroups, among counters."""
    groups = math.prod(launch.grid)
    return np.frombuffer(
        bytearray(struct.pack("<12xI8xQ8xI12x", 1, groups * math.prod(launch.block), groups)), np.uint8
    )


CONTENTS = {"mailbox": mailbox, "grid state": grid_state}
