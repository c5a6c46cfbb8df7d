"""rocKE's way to hand an array's bytes to a copy."""

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray


def as_u8_buffer(array: NDArray[Any]) -> "ctypes.Array[ctypes.c_uint8]":
    """A copy from the device into the buffer fills the array."""
    if not array.flags.c_contiguous:
        raise ValueError("as_u8_buffer takes a C-contiguous array; make one with np.ascontiguousarray")
    data = array.reshape(-1).view(np.uint8).data
    buffer = ctypes.c_uint8 * array.nbytes
    return buffer.from_buffer(data) if array.flags.writeable else buffer.from_buffer_copy(data)
