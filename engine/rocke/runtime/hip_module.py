"""rocKE's view of the HIP runtime: allocations that are known by their addresses, and copies to and from them.

An allocation is an array of the host's, which a launch on a real GPU copies there and back like any other.
"""

import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocke import unwritten

from .choosing import choose_device
from .ranges import Ranges

_ALLOCATIONS: dict[int, unwritten.Storage] = {}  # by address
# The address of the allocation that last lay in each range. The collector may call `free` in the middle of a search,
# so that leaves this alone.
_STARTS: Ranges[int] = Ranges()
_LOCK = threading.Lock()


class HipError(RuntimeError):
    """An address or a size that HIP would refuse."""


def current_device() -> int:
    return 0


def get_device_arch(device_id: int = 0) -> str:
    """That of the GPU. With none it is the emulator's, which `--rocke-arch` can choose."""
    if device_id != current_device():
        raise HipError(f"there is one device, and no device {device_id}")
    return choose_device().arch


def bytes_at(address: int, size: int | None = None) -> NDArray[np.uint8]:
    """Part of an allocation, by default up to its end."""
    storage, part = _locate(address, size)
    return np.asarray(storage)[part]


def _locate(address: int, size: int | None) -> tuple[unwritten.Storage, slice]:
    with _LOCK:
        starts = _STARTS.items_meeting(range(address, address + 1))
    storage = _ALLOCATIONS.get(starts[0]) if starts else None
    if storage is None:
        raise HipError(f"{address:#x} is in no allocation; it may have been freed")
    offset = address - starts[0]
    if size is not None and not 0 <= size <= storage.size - offset:
        raise HipError(f"{size} bytes from offset {offset} do not fit an allocation of {storage.size} bytes")
    return storage, slice(offset, None if size is None else offset + size)


def _start_of(buffer: Any, size: int) -> NDArray[np.uint8]:
    data = np.frombuffer(buffer, np.uint8)
    if data.size < size:
        raise HipError(f"the host's buffer has {data.size} bytes, but {size} are to be copied")
    return data[:size]


class Runtime:
    """All share one memory. Each call is finished when it returns."""

    def alloc(self, nbytes: int) -> int:
        """The bytes count as unwritten."""
        if nbytes < 0:
            raise HipError(f"cannot allocate {nbytes} bytes")
        storage = unwritten.Storage.over(memoryview(bytearray(nbytes + 1))[:nbytes], np.dtype(np.uint8))
        start = int(storage.ctypes.data)
        _ALLOCATIONS[start] = storage
        with _LOCK:
            _STARTS.put(range(start, start + nbytes + 1), start)  # the address of its end belongs to it
        return start

    def free(self, address: int) -> None:
        if _ALLOCATIONS.pop(address, None) is None:
            raise HipError(f"{address:#x} is not the start of an allocation; it may have been freed already")

    def memcpy_h2d(self, address: int, buffer: Any, nbytes: int) -> None:
        self._write(address, _start_of(buffer, nbytes), nbytes)

    def memset(self, address: int, value: int, nbytes: int) -> None:
        self._write(address, value & 0xFF, nbytes)

    def memcpy_d2h(self, buffer: Any, address: int, nbytes: int) -> None:
        _start_of(buffer, nbytes)[:] = bytes_at(address, nbytes)

    def sync(self) -> None:
        """There is nothing to wait for."""

    def _write(self, address: int, data: Any, nbytes: int) -> None:
        storage, part = _locate(address, nbytes)
        storage[part] = data
        storage.written[part] = 1
