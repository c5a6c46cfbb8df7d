"""Mirror host arrays in GPU memory for one launch."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from numpy.typing import NDArray

from rocke.unwritten import owner_of

from ..launch import ALLOCATION_ALIGN, bounds, skew
from .hip import Runtime

Array = NDArray[Any]


@contextlib.contextmanager
def mirrored(runtime: Runtime, arrays: Sequence[Array]) -> Iterator[Callable[[Array], int]]:
    """Gives each array's address on the GPU. The writable ones are copied back if the block succeeds."""
    with contextlib.ExitStack() as allocations:
        bases: dict[int, int] = {}  # by the host address of a span, in rising order

        def address(array: Array) -> int:
            start = max(start for start in bases if start <= array.ctypes.data)
            return bases[start] + array.ctypes.data - start

        for start, end, offset in _spans(arrays):
            (allocation,) = runtime.call("hipMalloc", max(offset + end - start, 1))
            # The status is ignored: after a fault every call fails, and the first error is the one to show.
            allocations.callback(runtime.api.hipFree, allocation)
            bases[start] = int(allocation) + offset
            runtime.copy(bases[start], start, end - start, "HostToDevice")
        yield address
        for array in arrays:
            if array.flags.writeable:
                start, end = bounds(array)
                runtime.copy(start, address(array) + start - array.ctypes.data, end - start, "DeviceToHost")


def _spans(arrays: Sequence[Array]) -> list[tuple[int, int, int]]:
    """Each one's start and end on the host, and how far into its allocation it lies.

    Views of one array share an allocation, so that they overlap, compare and subtract as they do on the host.
    """
    hulls: dict[int, tuple[int, int, int]] = {}
    for array in arrays:
        start, end = bounds(array)
        span = start, end, (skew(array) + start - array.ctypes.data) % ALLOCATION_ALIGN
        owner = id(owner_of(array))
        hulls[owner] = _hull(span, hulls.get(owner, span))
    spans: list[tuple[int, int, int]] = []
    for span in sorted(hulls.values()):
        overlaps = spans and (span[0] < spans[-1][1] or span[0] == spans[-1][0])
        spans.append(_hull(spans.pop(), span) if overlaps else span)
    return spans


def _hull(one: tuple[int, int, int], other: tuple[int, int, int]) -> tuple[int, int, int]:
    start, _, offset = min(one, other)
    return start, max(one[1], other[1]), offset
