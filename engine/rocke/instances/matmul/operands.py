"""Data for the checks. Its values are so short that every sum of products is exact, and no check needs a tolerance."""

from typing import Any, NamedTuple

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from rocke import I32, dtype_to_ir_type, type_bits
from rocke.data.targets import TARGETS
from rocke.instances.matmul.tiles import accumulator, longest_run
from rocke.instances.parts.data import JUNK
from rocke.runtime.launch import FLOATS, FP8
from rocke.unwritten import empty

_NUMPY_TYPES: dict[str, Any] = {
    **FLOATS,
    "tf32": np.float32,
    "i32": np.int32,
    "i8": np.int8,
    "u8": np.uint8,
    "i4": ml_dtypes.int4,
    "u4": ml_dtypes.uint4,
    "fp4e2m1": ml_dtypes.float4_e2m1fn,
    "fp6e2m3": ml_dtypes.float6_e2m3fn,
    "fp6e3m2": ml_dtypes.float6_e3m2fn,
}

# M, N, and K in runs. Among them they end in every quarter of a tile, and take from less than a step of K to several.
_SHAPES = ((101, 75, 27), (7, 90, 1), (83, 45, 14), (59, 55, 8))


def shapes(dtype: str) -> list[tuple[int, int, int]]:
    return [(m, n, runs * longest_run(dtype_to_ir_type(dtype))) for m, n, runs in _SHAPES]


class Operand(NamedTuple):
    memory: NDArray[Any]  # as the kernel reads it
    values: NDArray[np.float64]


def operand(arch: str, dtype: str, *shape: int) -> Operand:
    """Random values, the same on every run and different for every shape. Below 8 bits they are packed in words."""
    element = dtype_to_ir_type(dtype)
    rng = np.random.default_rng(shape)
    bits = type_bits(element)
    name = element.name
    drawn = rng.integers(0, 1 << bits, shape) if accumulator(name) is I32 else rng.integers(-24, 25, shape) / 4
    typed = drawn.astype(FP8[name][TARGETS[arch].fp8 or "ocp"] if name in FP8 else _NUMPY_TYPES[name])
    if bits >= 8:
        return Operand(typed, typed.astype(np.float64))
    fields = np.unpackbits(typed.view(np.uint8)[..., None], axis=-1, count=bits, bitorder="little")
    return Operand(np.packbits(fields, bitorder="little").view(np.int32), typed.astype(np.float64))


def product(a: Operand, b: Operand, dtype: str) -> NDArray[Any]:
    """A times B transposed, rounded to `dtype`."""
    return rounded(a.values @ b.values.swapaxes(-1, -2), dtype)


def rounded(values: NDArray[Any], dtype: str) -> NDArray[Any]:
    return values.astype(_NUMPY_TYPES[dtype])


def output_like(array: NDArray[Any]) -> NDArray[Any]:
    return empty(array.shape, array.dtype)


def junk_like(array: NDArray[Any]) -> NDArray[Any]:
    return np.full_like(array, JUNK)


def spread(array: NDArray[Any], stride: int) -> NDArray[Any]:
    """The entries of the first axis, `stride` elements apart, with junk between them and nothing after the last."""
    rows = array.reshape(len(array), -1)
    memory = np.full((len(rows), stride), JUNK, array.dtype)
    memory[:, : rows.shape[1]] = rows
    return memory.ravel()[: (len(rows) - 1) * stride + rows.shape[1]].copy()
