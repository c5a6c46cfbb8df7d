"""Configs, arrays and comparisons for the checks."""

from collections.abc import Iterable
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import ArrayLike, NDArray

from rocke import assert_close

Array = NDArray[Any]

JUNK = 96  # exact in every dtype, and unlike NaN not ignored by a maximum
F32_ERROR = 4e-6  # what a few dozen operations in f32 may add, the hardware's approximate ones among them


def table(keywords: str, *rows: Iterable[object]) -> list[dict[str, Any]]:
    """Configs, one to a row."""
    return [dict(zip(keywords.split(), row, strict=True)) for row in rows]


def integers(values: ArrayLike) -> Array:
    return np.array(values, np.int32)


def exact(array: Array) -> Array:
    return array.astype(np.float64)


def assert_equal(actual: Array, expected: Array) -> None:
    assert_close(actual, expected, rtol=0, atol=0)


def assert_rounded(actual: Array, expected: Array, atol: float = F32_ERROR) -> None:
    """`actual` was computed in f32 and rounded once. `expected` is not rounded at all."""
    limits = ml_dtypes.finfo(actual.dtype)  # type: ignore[no-untyped-call]
    assert_close(actual, expected, rtol=float(limits.eps) / 2 + F32_ERROR, atol=atol + float(limits.smallest_subnormal))


def ragged_count(threads: int, lanes: int) -> int:
    """Elements for two trips of all the threads and a third of some, then the longest tail."""
    return (2 * threads + threads // 2 + 3) * lanes + lanes - 1
