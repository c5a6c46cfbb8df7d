"""NumPy arrays as Triton's tensors, and torch's tensors as NumPy arrays. Neither way copies."""

import ctypes
import math
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from rocke import unwritten

from ..launch import bounds, skew

_BYTES = "_rocke_bytes"  # on a torch storage


class ArrayTensor:
    """What Triton, a grid function, a heuristic or an autotuner's hook asks of a tensor."""

    def __init__(self, array: NDArray[Any]) -> None:
        self.array = array
        self.dtype = array.dtype.name
        self.shape = array.shape

    def stride(self, axis: int) -> int:
        return self.array.strides[axis] // self.array.itemsize

    def numel(self) -> int:
        return self.array.size

    def data_ptr(self) -> int:
        return skew(self.array)

    def ptr_range(self) -> float:
        """Triton reaches a small tensor through a buffer descriptor, which takes no negative offset."""
        start, end = bounds(self.array)
        return end - start if start == self.array.ctypes.data else math.inf

    def zero_(self) -> None:
        self.array[...] = 0

    def clone(self) -> "ArrayTensor":
        return ArrayTensor(self.array.copy())

    def copy_(self, other: "ArrayTensor") -> None:
        self.array[...] = other.array


def wrapped(value: Any) -> Any:
    """An argument of `load_triton`'s launch, as Triton takes it."""
    if type(value) is tuple:
        return tuple(map(wrapped, value))
    if isinstance(value, np.generic):
        return value.item()
    return ArrayTensor(value) if isinstance(value, np.ndarray) else value


def array_of(tensor: Any) -> NDArray[Any]:
    """A NumPy array over the tensor's own memory."""
    if isinstance(tensor, ArrayTensor):
        return tensor.array
    if not hasattr(tensor, "untyped_storage"):
        if not hasattr(tensor, "base"):  # as what `triton.reinterpret` gives has
            raise TypeError(f"a pointer takes a torch tensor, or with load_triton a NumPy array, but got {tensor!r}")
        return array_of(tensor.base)
    storage = tensor.untyped_storage()
    dtype = _numpy_type(tensor)
    if storage.device.type != "cpu":
        raise TypeError(f"a pointer takes a tensor in the host's memory, but got one on {storage.device}")
    if not tensor.numel():
        return np.empty(0, dtype)
    strides = [stride * dtype.itemsize for stride in tensor.stride()]
    return np.ndarray(tuple(tensor.shape), dtype, bytes_of(storage), tensor.storage_offset() * dtype.itemsize, strides)


def _numpy_type(tensor: Any) -> np.dtype[Any]:
    name = str(tensor.dtype).removeprefix("torch.")
    return np.dtype(getattr(np, name, None) or getattr(ml_dtypes, name, f"u{tensor.element_size()}"))


def _buffer(storage: Any) -> Any:
    """It does not keep the storage alive, so that the storage can keep it."""
    return (ctypes.c_char * storage.nbytes()).from_address(storage.data_ptr())


def bytes_of(storage: Any) -> NDArray[Any]:
    """One array for as long as the storage has these bytes, so that a device knows when they are freed."""
    known: NDArray[Any] | None = getattr(storage, _BYTES, None)
    if known is None or (known.ctypes.data, known.size) != (storage.data_ptr(), storage.nbytes()):
        known = np.frombuffer(_buffer(storage), np.uint8)
        setattr(storage, _BYTES, known)
    return known


def mark_unwritten(tensor: Any) -> None:
    """All of its storage."""
    storage = tensor.untyped_storage()
    if storage.nbytes():
        setattr(storage, _BYTES, unwritten.Storage.over(_buffer(storage), _numpy_type(tensor)))


def mark_written(tensor: Any) -> None:
    """Otherwise a write by torch shows only in that the bytes change, and it may write what they held."""
    storage = getattr(tensor.untyped_storage(), _BYTES, None)
    if isinstance(storage, unwritten.Storage) and tensor.numel() and storage is bytes_of(tensor.untyped_storage()):
        unwritten.flags_of(array_of(tensor), storage)[...] = 1
