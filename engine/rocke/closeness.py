"""Compare a kernel's output with what was expected. NumPy is imported on first use, not with `rocke`."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

# Other floats, the 8-bit and smaller ones, get half a unit in the last place: they must be rounded correctly.
RTOL = {"float64": 1e-7, "float32": 1.3e-6, "float16": 1e-3, "bfloat16": 1.6e-2}
ATOL = 1e-5
_SHOWN = 5


def assert_close(
    actual: ArrayLike, expected: ArrayLike, *, rtol: float | None = None, atol: float | None = None
) -> None:
    """Assert that `|actual - expected| <= atol + rtol * |expected|` everywhere.

    The defaults follow the coarser of the two dtypes, and integer output must be exact. The default `atol` shrinks
    for tiny data, so that zeros do not pass for it. NaN is close to nothing, and an infinity only to itself.
    In an array from `device.empty`, an element that was never written fails too.
    """
    __tracebackhide__ = True
    import numpy as np

    from rocke.unwritten import never_written

    for name, tolerance in (("rtol", rtol), ("atol", atol)):
        if tolerance is not None and not 0 <= tolerance < math.inf:
            raise ValueError(f"{name} must be finite and not negative, not {tolerance}")
    got, wanted = np.asarray(actual), np.asarray(expected)
    if got.shape != wanted.shape:
        raise AssertionError(f"the shapes differ: actual is {got.shape} and expected is {wanted.shape}")
    if got.size == 0:
        raise AssertionError(f"both arrays are empty, of shape {got.shape}, so nothing was compared")
    if np.shares_memory(got, wanted):
        raise AssertionError("actual and expected share memory; copy the expected values before the launch")
    for side, array in (("actual", got), ("expected", wanted)):
        missing = never_written(array)
        if missing is not None and missing.any():
            raise AssertionError(_describe_unwritten(side, missing))

    got_rtol, wanted_rtol = _default_rtol(got), _default_rtol(wanted)
    with np.errstate(invalid="ignore", over="ignore"):
        reference = wanted.astype(np.float64)
        if rtol is None:
            rtol = max(got_rtol, wanted_rtol) if got_rtol else 0.0
        if atol is None:
            atol = _default_atol(got, reference) if got_rtol else 0.0
        if got_rtol or wanted_rtol or max(got.itemsize, wanted.itemsize) < 8:
            values = got.astype(np.float64)
            error = np.where(values == reference, 0.0, abs(values - reference))
        else:  # float64 cannot tell neighbouring 64-bit integers apart
            error = np.asarray(abs(got.astype(object) - wanted.astype(object)), dtype=np.float64)
        allowed = atol + rtol * np.where(np.isfinite(reference), abs(reference), 0.0)
        off = ~(error <= allowed)
    if off.any():
        raise AssertionError(_describe(got, wanted, error, off, f"rtol={rtol:g}, atol={atol:g}"))


def _default_rtol(array: NDArray[Any]) -> float:
    """Zero for integers and booleans."""
    import ml_dtypes

    name = array.dtype.name
    if name.startswith(("int", "uint", "bool")):
        return 0.0
    if "float" not in name:
        raise TypeError(f"assert_close compares real numbers, not an array of {array.dtype}")
    return RTOL.get(name) or float(ml_dtypes.finfo(array.dtype).eps) / 2  # type: ignore[no-untyped-call]


def _default_atol(got: NDArray[Any], reference: NDArray[Any]) -> float:
    import ml_dtypes
    import numpy as np

    largest = float(np.max(abs(reference), where=np.isfinite(reference), initial=0.0))
    underflow = float(ml_dtypes.finfo(got.dtype).smallest_subnormal) / 2  # type: ignore[no-untyped-call]
    return max(min(ATOL, largest / 1000) if largest else ATOL, underflow)


def _describe(got: NDArray[Any], wanted: NDArray[Any], error: NDArray[Any], off: NDArray[Any], limits: str) -> str:
    import numpy as np

    def at(flat: int) -> str:
        index = [int(axis) for axis in np.unravel_index(flat, got.shape)]
        return f"{index}: actual {got.flat[flat]!s}, expected {wanted.flat[flat]!s}, off by {error.flat[flat]:.3g}"

    places = np.flatnonzero(off)
    lines = [f"{places.size} of {got.size} values are off ({got.dtype}, {limits})"]
    if not_numbers := int(np.isnan(error).sum()):
        lines.append(f"  {not_numbers} of them are NaN on one side or both, and NaN is close to nothing")
    lines.append(f"  worst at {at(places[np.argmax(error.flat[places])])}")
    if places.size > 1:
        lines += [f"  at {at(place)}" for place in places[:_SHOWN]]
        lines.append(_extent(off))
    return "\n".join(lines)


def _describe_unwritten(side: str, missing: NDArray[Any]) -> str:
    import numpy as np

    indices = np.argwhere(missing)
    lines = [f"{len(indices)} of {missing.size} elements of {side} were never written"]
    lines += [f"  at {index}" for index in indices[:_SHOWN].tolist()]
    return "\n".join([*lines, _extent(missing)] if len(indices) > 1 else lines)


def _extent(chosen: NDArray[Any]) -> str:
    ranges = ", ".join(f"{axis.min()}:{axis.max() + 1}" for axis in chosen.nonzero())
    return f"  all of them lie within [{ranges}]"
