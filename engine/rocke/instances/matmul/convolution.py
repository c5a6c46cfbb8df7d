"""A 2-D convolution as an implicit GEMM: the loader gathers each output pixel's patch, and no patch is ever stored.

Images are NHWC, and filters are (filter, row, column, channel). So M counts output pixels, N filters, and K the
window's taps times the channels, which are a multiple of 16 bytes. Stride, padding and dilation are arguments.
"""

import itertools
import math
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from rocke import Family, IRBuilder, KernelDef, Value, dtype_to_ir_type
from rocke.data.targets import DEFAULT_TARGETS
from rocke.instances.common import NO_SPILLS, Run, counters, destination, linear, size, source, split
from rocke.instances.matmul.loaders import Matrix, gathering, read_run
from rocke.instances.matmul.main_loop import Workgroup
from rocke.instances.matmul.operands import operand, output_like, rounded
from rocke.instances.matmul.tiles import accumulator, common_dtypes, launch_shape, longest_run, quarter
from rocke.instances.parts.data import assert_equal

Pair = tuple[int, int]  # down, across
TILE = (32, 32)


def build(arch: str, dtype: str, window: Pair, buffers: int) -> KernelDef:
    mma = quarter(arch, TILE, dtype)
    b = IRBuilder("convolution")
    x = source(b, "images", mma.a_dtype)
    w = source(b, "filters", mma.b_dtype)
    out = destination(b, "out", mma.c_dtype)
    batch = size(b, "batch")
    n = size(b, "filter_count")
    channels = size(b, "channels", longest_run(mma.a_dtype))
    extent, out_extent, stride, padding, dilation = (
        [size(b, f"{name}_{axis}") for axis in "yx"] for name in ("extent", "out", "stride", "padding", "dilation")
    )
    m = b.mul(batch, b.mul(*out_extent))
    k = b.mul(channels, b.const_i32(window[0] * window[1]))

    def read_patch(b: IRBuilder, pixel: Value, column: Value, count: int) -> Value:
        line = b.div(pixel, out_extent[1])
        index = b.div(line, out_extent[0])
        outputs = (b.mod(line, out_extent[0]), b.mod(pixel, out_extent[1]))
        taps = split(b, b.div(column, channels), window[1])
        inside = b.land(b.cmp_lt(pixel, m), b.cmp_lt(column, k))
        for axis in range(2):
            at = linear(b, outputs[axis], stride[axis], b.sub(b.mul(taps[axis], dilation[axis]), padding[axis]))
            inside = b.land(inside, b.cmp_ult(at, extent[axis]))  # unsigned, so that it fails below zero too
            index = linear(b, index, extent[axis], at)
        return read_run(b, x, linear(b, index, channels, b.mod(column, channels)), inside, count)

    group = Workgroup(b, mma)
    sums = group.multiply(gathering(mma.a_dtype, read_patch), Matrix(w, n, k, k).loader, b.const_i32(0), k, buffers)
    group.store(sums, Matrix(out, m, n, n))
    return b.kernel


def patches(images: NDArray[Any], window: Pair, stride: Pair, padding: Pair, dilation: Pair) -> NDArray[Any]:
    """What each output pixel reads, as (image, down, across, channel, tap down, tap across)."""
    padded = np.pad(images, [(0, 0), *((each, each) for each in padding), (0, 0)])
    reach = [(taps - 1) * apart + 1 for taps, apart in zip(window, dilation, strict=True)]
    windows = sliding_window_view(padded, reach, axis=(1, 2))
    return windows[:, :: stride[0], :: stride[1], :, :: dilation[0], :: dilation[1]]


# Images, filters, runs of channels, and then down and across: the extent, the stride, the padding and the dilation.
PROBLEMS = (
    (3, 43, 3, (9, 14), (2, 3), (1, 4), (1, 2)),
    (2, 21, 1, (13, 6), (4, 1), (5, 2), (3, 1)),
)


def check(run: Run, arch: str, dtype: str, window: Pair, buffers: int) -> None:
    for batch, n, runs, extent, *geometry in PROBLEMS:
        channels = runs * longest_run(dtype_to_ir_type(dtype))
        images = operand(arch, dtype, batch, *extent, channels)
        filters = operand(arch, dtype, n, *window, channels)
        sums = np.tensordot(patches(images.values, window, *geometry), filters.values, axes=([4, 5, 3], [1, 2, 3]))
        expected = rounded(sums, accumulator(dtype).name)
        if dtype != "i8":  # a pixel that the stride skips must not be read, even to be multiplied by zero
            numbers = 1 + np.arange(batch * math.prod(extent)).reshape(batch, *extent, 1)
            images.memory[np.isin(numbers[..., 0], patches(numbers, window, *geometry), invert=True)] = np.nan
        out = output_like(expected)
        sizes = itertools.chain(extent, expected.shape[1:3], *geometry)
        shape = launch_shape(arch, TILE, out.size // n, n)
        run(images.memory, filters.memory, out, batch, n, channels, *sizes, **shape)
        assert_equal(out, expected)


def configs(arch: str) -> list[dict[str, Any]]:
    return [
        *({"dtype": dtype, "window": (3, 3), "buffers": 1} for dtype in common_dtypes(arch)),
        {"dtype": "f16", "window": (2, 5), "buffers": 2},
        {"dtype": "i8", "window": (5, 3), "buffers": 2},
    ]


CONVOLUTION = Family(
    "convolution",
    build,
    archs=DEFAULT_TARGETS,
    configs=configs,
    check=check,
    budget={**NO_SPILLS, "vgprs": 80, **counters(conflicts=0, coalescing=0.35, occupancy=5)},
)
