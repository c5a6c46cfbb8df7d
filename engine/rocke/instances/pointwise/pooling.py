"""The maximum or the average over each window of an NHWC image. A thread takes a vector of one output's channels.

A window is cut to the image before the loops start, so they test no bound, and padding counts in no average.
"""

import math
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rocke import Family, IRBuilder, KernelDef, Value, dtype_to_ir_type
from rocke.core.builder.control import Scope
from rocke.core.refusal import choose
from rocke.data.targets import DEFAULT_TARGETS
from rocke.instances.common import (
    NO_SPILLS,
    Run,
    blocks,
    counters,
    destination,
    linear,
    random,
    size,
    source,
    unwritten,
)
from rocke.instances.parts.access import Span, full_vector
from rocke.instances.parts.data import assert_rounded, exact
from rocke.instances.parts.teams import State, kernel

BLOCK = 128
Number = TypeVar("Number", int, Value)


class Axis(NamedTuple, Generic[Number]):
    length: Number
    window: Number
    stride: Number
    padding: Number


def window(b: IRBuilder, axis: Axis[Value], output: Value) -> tuple[Value, Value]:
    first = b.sub(b.mul(output, axis.stride), axis.padding)
    return b.smax(first, b.const_i32(0)), b.smin(b.add(first, axis.window), axis.length)


def build(arch: str, dtype: str, mode: str) -> KernelDef:
    choose("mode", mode, ("max", "average"))
    b = kernel(f"{mode}_pool", BLOCK)
    t = dtype_to_ir_type(dtype)
    lanes = full_vector(dtype)
    combine, identity = (b.fmax, -math.inf) if mode == "max" else (b.fadd, 0.0)
    x = source(b, "x", t)
    out = destination(b, "out", t)
    channels = size(b, "channels", multiple_of=lanes)
    down, across = (Axis(*(size(b, f"{name}_{field}") for field in Axis._fields)) for name in ("down", "across"))
    out_height, out_width = size(b, "out_height"), size(b, "out_width")

    image = b.block_id_z()
    out_row = b.block_id_y()
    item = linear(b, b.block_id_x(), BLOCK, b.thread_id_x())
    first = b.mul(item, b.const_i32(lanes))
    out_column = b.div(first, channels)
    channel = b.mod(first, channels)
    with b.scf_if(b.cmp_ge(out_column, out_width)):
        b.ret()

    def pixel(row: Value, column: Value, height: Value, width: Value) -> Span:
        return Span(b, linear(b, linear(b, linear(b, image, height, row), width, column), channels, channel), lanes)

    def loop(name: str, first: Value, end: Value, state: State) -> Scope[Any]:
        carried = [(f"{name}_state{lane}", value) for lane, value in enumerate(state)]
        return b.scf_for_iter(first, end, b.const_i32(1), carried, name)

    (top, bottom) = window(b, down, out_row)
    (left, right) = window(b, across, out_column)
    rows = loop("row", top, bottom, [b.const_f32(identity)] * lanes)
    with rows as (row, above):
        columns = loop("column", left, right, above)
        with columns as (column, so_far):
            b.scf_yield(*map(combine, so_far, pixel(row, column, down.length, across.length).load_f32(x)))
        b.scf_yield(*columns.results)

    results = list(rows.results)
    if mode == "average":
        share = b.rcp(b.sitofp_f32(b.mul(b.sub(bottom, top), b.sub(right, left))))
        results = [b.fmul(total, share) for total in results]
    pixel(out_row, out_column, out_height, out_width).store_f32(out, results)
    return b.kernel


def check(run: Run, arch: str, dtype: str, mode: str) -> None:
    images = 2
    vectors = 11
    down = Axis(9, 3, 2, 1)
    across = Axis(41, 5, 3, 2)
    x = random(dtype, images, down.length, across.length, vectors * full_vector(dtype))
    padded = np.pad(exact(x), [(0, 0), (down.padding,) * 2, (across.padding,) * 2, (0, 0)], constant_values=np.nan)
    windows = sliding_window_view(padded, (down.window, across.window), axis=(1, 2))[
        :, :: down.stride, :: across.stride
    ]
    expected = (np.nanmax if mode == "max" else np.nanmean)(windows, axis=(4, 5))
    out = unwritten(dtype, *expected.shape)
    (_, height, width, channels) = expected.shape
    grid = blocks(width * vectors, BLOCK), height, images
    run(x, out, channels, *down, *across, height, width, grid=grid, block=BLOCK)
    assert_rounded(out, expected)


POOLING = Family(
    "pooling",
    build,
    archs=DEFAULT_TARGETS,
    configs=[{"dtype": dtype, "mode": mode} for dtype in ("f16", "bf16", "f32") for mode in ("average", "max")],
    check=check,
    budget={**NO_SPILLS, "vgprs": 64, "lds_bytes": 0, **counters(conflicts=0, coalescing=0.5, occupancy=7)},
)
