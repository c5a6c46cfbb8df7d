"""Structs and tables that hold pointers, given as tuples and lists."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_POINTER_SIZE = 8


class Record(NamedTuple):
    data: bytes
    align: int
    pointers: tuple[tuple[int, str, NDArray[Any]], ...] = ()  # each one's offset, name and array

    def resolved(self, address: Callable[[str, NDArray[Any]], int]) -> bytes:
        """The bytes, once a device has said where each array is."""
        data = bytearray(self.data)
        for offset, name, array in self.pointers:
            data[offset : offset + _POINTER_SIZE] = address(name, array).to_bytes(_POINTER_SIZE, "little")
        return bytes(data)


def lay_out(name: str, members: Sequence[Any]) -> Record:
    """As C does, with each member at its natural alignment."""
    data = bytearray()
    align = 1
    pointers = []
    for index, value in enumerate(members):
        member = _member(f"{name}[{index}]", value)
        data += bytes(-len(data) % member.align)
        pointers += [(len(data) + offset, label, array) for offset, label, array in member.pointers]
        data += member.data
        align = max(align, member.align)
    return Record(bytes(data) + bytes(-len(data) % align), align, tuple(pointers))


def _member(name: str, value: Any) -> Record:
    if isinstance(value, tuple | list):
        return lay_out(name, value)
    if value is None or isinstance(value, np.ndarray):
        return Record(bytes(_POINTER_SIZE), _POINTER_SIZE, () if value is None else ((0, name, value),))
    if not isinstance(value, np.generic):
        raise TypeError(f"{name} needs a type of known size, such as np.int32(1) or an array, but is {value!r}")
    return Record(value.tobytes(), value.dtype.alignment)
