"""What the bundled families share."""

from collections.abc import Callable
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from rocke.core.ir import I32, IRBuilder, PtrType, Type, Value
from rocke.helpers.spec import ceil_div
from rocke.unwritten import empty

Run = Callable[..., None]

NUMPY_TYPES = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32}
NO_SPILLS = {"spills": 0, "scratch_bytes": 0}


def counters(conflicts: int, coalescing: float, occupancy: int) -> dict[str, float]:
    """The part of a budget that limits a check's launches. Ragged edges and odd pitches keep its coalescing below 1."""
    return {"bank_conflicts": conflicts, "min_coalescing": coalescing, "min_occupancy": occupancy}


def random(dtype: str, *shape: int, seed: int = 0) -> NDArray[Any]:
    """Values in -1..1, the same on every run and different for every shape and seed."""
    return np.random.default_rng([*shape, seed]).uniform(-1, 1, shape).astype(NUMPY_TYPES[dtype])


def unwritten(dtype: str, *shape: int) -> NDArray[Any]:
    """An output, as `device.empty` gives it."""
    return empty(shape, NUMPY_TYPES[dtype])


def blocks(count: int, per_block: int) -> int:
    return ceil_div(count, per_block)


def source(b: IRBuilder, name: str, dtype: Type) -> Value:
    return b.param(name, PtrType(dtype, "global"), readonly=True, align=16)


def destination(b: IRBuilder, name: str, dtype: Type) -> Value:
    return b.param(name, PtrType(dtype, "global"), noalias=True, writeonly=True, align=16)


def in_place(b: IRBuilder, name: str, dtype: Type) -> Value:
    return b.param(name, PtrType(dtype, "global"), noalias=True, align=16)


def shared(b: IRBuilder, name: str, dtype: Type) -> Value:
    """An array through which workgroups talk. `noalias` would let the compiler move its accesses across fences."""
    return b.param(name, PtrType(dtype, "global"), align=16)


def size(b: IRBuilder, name: str, multiple_of: int | None = None) -> Value:
    return b.param(name, I32, ge=0, multiple_of=multiple_of)


def linear(b: IRBuilder, major: Value, stride: Value | int, minor: Value | int) -> Value:
    """major * stride + minor."""
    stride, minor = (b.const_i32(each) if isinstance(each, int) else each for each in (stride, minor))
    return b.add(b.mul(major, stride), minor)


def split(b: IRBuilder, index: Value, width: int) -> tuple[Value, Value]:
    """The row and the column of a linear index."""
    return b.div(index, b.const_i32(width)), b.mod(index, b.const_i32(width))


def one_text(arch: str, **config: object) -> object:
    """The `marks` of a family whose text is long. Its goldens show that for gfx942, and have digests for the rest."""
    import pytest  # only a test run asks for marks

    return None if arch == "gfx942" else pytest.mark.golden(text=False)
