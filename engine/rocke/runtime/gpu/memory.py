"""Mirror host arrays in GPU memory for one launch."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from numpy.typing import NDArray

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

        for start, end in _spans(arrays):
            (allocation,) = runtime.call("hipMalloc", max(end - start, 1))
            # The status is ignored: after a fault every call fails, and the first error is the one to show.
            allocations.callback(runtime.api.hipFree, allocation)
            bases[start] = int(allocation)
            runtime.copy(bases[start], start, end - start, "HostToDevice")
        yield address
        for array in arrays:
            if array.flags.writeable:
                runtime.copy(array.ctypes.data, address(array), array.nbytes, "DeviceToHost")


def _spans(arrays: Sequence[Array]) -> list[tuple[int, int]]:
    """Arrays that overlap on the host must overlap on the GPU, so they share one allocation."""
    spans: list[tuple[int, int]] = []
    for start, end in sorted((array.ctypes.data, array.ctypes.data + array.nbytes) for array in arrays):
        if spans and (start < spans[-1][1] or start == spans[-1][0]):
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return spans
