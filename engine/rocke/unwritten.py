"""Arrays that know which of their bytes have been written.

The emulator sets a flag for each byte that a kernel stores. What the host or a real GPU writes shows only in that the
bytes no longer hold the filler that they began with.
"""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

# Each is a NaN that no arithmetic makes.
_NANS = {"float16": 0x7EA5, "bfloat16": 0x7FE5, "float32": 0x7FE5A5A5, "float64": 0x7FFDA5A5A5A5A5A5}
_PATTERN_BYTES = 4096
_BLOCK = 8  # so many bytes of a narrow integer type do not equal the filler by chance


class Storage(np.ndarray[Any, Any]):
    """The bytes under an array from `empty`."""

    written: NDArray[np.uint8]
    filler: NDArray[np.uint8]  # repeats
    unit: int  # if the host has changed any of so many bytes, it has written them all

    @classmethod
    def over(cls, buffer: Any, element: np.dtype[Any]) -> "Storage":
        """Fills the buffer, and counts all of it as unwritten."""
        storage = cls(len(buffer), np.uint8, buffer)
        nan = _NANS.get(element.name)
        storage.unit = element.itemsize if nan or element.itemsize >= 4 else math.lcm(_BLOCK, element.itemsize)
        storage.written = np.zeros(storage.size, np.uint8)
        storage.filler = (
            np.frombuffer(nan.to_bytes(storage.unit, "little") * 512, np.uint8) if nan else _irregular_bytes()
        )
        storage[:] = np.resize(storage.filler, storage.size)
        return storage

    def refresh(self) -> None:
        """Set the flags of what the host has written."""
        changed = (np.asarray(self) != np.resize(self.filler, self.size)) & (self.written == 0)
        if changed.any():
            units = np.logical_or.reduceat(changed, np.arange(0, self.size, self.unit))
            self.written |= np.repeat(units, self.unit)[: self.size]


@functools.cache
def _irregular_bytes() -> NDArray[np.uint8]:
    return np.random.default_rng(0).integers(0x81, 0xFC, _PATTERN_BYTES, np.uint8)


def empty(shape: Any, dtype: DTypeLike) -> NDArray[Any]:
    element = np.dtype(dtype)
    if element.hasobject:
        raise TypeError(f"a device holds plain numbers, not {element}")
    sides = np.broadcast_shapes(shape)
    storage = Storage.over(memoryview(bytearray(math.prod(sides) * element.itemsize)), element)
    return np.ndarray(sides, element, buffer=storage)


def owner_of(array: NDArray[Any]) -> NDArray[Any]:
    """The array whose memory a view shows."""
    owner = array
    holder = array.base
    while holder is not None:
        if isinstance(holder, np.ndarray):
            owner = holder
        holder = holder.obj if isinstance(holder, memoryview) else getattr(holder, "base", None)
    return owner


def never_written(array: NDArray[Any]) -> NDArray[np.bool_] | None:
    """For a view of an array from `empty`, whether each element has a byte that nothing has written."""
    storage = owner_of(array)
    if not isinstance(storage, Storage):
        return None
    storage.refresh()
    return np.asarray(~flags_of(array, storage).all(axis=-1))


def flags_of(view: NDArray[Any], storage: Storage) -> NDArray[np.uint8]:
    """With one more axis, for the bytes of an element."""
    offset = view.ctypes.data - storage.ctypes.data
    return np.ndarray((*view.shape, view.itemsize), np.uint8, storage.written, offset, (*view.strides, 1))
