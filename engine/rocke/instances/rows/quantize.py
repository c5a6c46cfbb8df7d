"""Quantise each row to 8 bits, with a scale of its own: x is about scale * (code - zero point).

The first pass finds the row's range, and the second encodes it. i8, fp8 and bf8 are symmetric: the largest magnitude
becomes the largest code. u8 spreads its codes from the minimum to the maximum, and so also has a zero point.
"""

import functools

import numpy as np

from rocke import F32, U8, Family, IRBuilder, KernelDef, Value, dtype_to_ir_type
from rocke.data.targets import DEFAULT_TARGETS
from rocke.instances.common import NO_SPILLS, Run, counters, destination, source, unwritten
from rocke.instances.parts.access import Span, full_vector
from rocke.instances.parts.codes import CODES, is_float, largest, numpy_type, supported
from rocke.instances.parts.data import JUNK, assert_equal, table
from rocke.instances.parts.rows import Row, Threads, shapes
from rocke.instances.parts.teams import State

SMALLEST_RANGE = 2.0**-30  # so that a row of zeros does not divide by zero


def build(arch: str, code: str, dtype: str, threads: Threads) -> KernelDef:
    b = IRBuilder(f"quantize_{code}")
    x = source(b, "x", dtype_to_ir_type(dtype))
    out = destination(b, "out", CODES[code].type)
    scales = destination(b, "scales", F32)
    zero_points = destination(b, "zero_points", U8) if code == "u8" else None
    row = Row(b, arch, threads, full_vector(dtype))
    (x, out) = row.of(x, out)
    sweep = row.sweep()

    def widen_magnitude(span: Span, magnitude: Value) -> State:
        return [functools.reduce(b.fmax, map(b.fabs, span.load_f32(x)), magnitude)]

    def widen_range(span: Span, low: Value, high: Value) -> State:
        values = span.load_f32(x)
        return functools.reduce(b.fmin, values, low), functools.reduce(b.fmax, values, high)

    if zero_points is None:
        extent = row.team.reduce(IRBuilder.fmax, *sweep.fold(widen_magnitude, b.const_f32(SMALLEST_RANGE)))
    else:
        own = sweep.fold(widen_range, b.const_f32(0), b.const_f32(SMALLEST_RANGE))
        low, high = row.team.merge(lambda b, one, other: (b.fmin(one[0], other[0]), b.fmax(one[1], other[1])), own)
        extent = b.fsub(high, low)
    scale = b.fdiv(extent, b.const_f32(largest(arch, code)))
    inverse = b.rcp(scale)
    with row.team.leader():
        b.store(scale, scales, row.index)
    if zero_points is not None:
        zero_point = b.rint_f32(b.fmul(b.fneg(low), inverse))
        with row.team.leader():
            b.store(b.cvt_f32_to_u8_sat(zero_point), zero_points, row.index)

    for span in sweep:
        values = [b.fmul(value, inverse) for value in span.load_f32(x)]
        if zero_points is not None:
            values = [b.fadd(b.rint_f32(value), zero_point) for value in values]
        span.store(out, CODES[code].encode(b, values))
    return b.kernel


def check(run: Run, arch: str, code: str, dtype: str, threads: Threads) -> None:
    """Every step is one correctly rounded operation in f32, so the codes must be exact."""
    for shape in shapes(arch, threads, full_vector(dtype)):
        x = shape.random(dtype)
        out = shape.output(numpy_type(arch, code))
        x[0], x[1] = 0, abs(x[1])
        scales = unwritten("f32", shape.rows, 1)
        zero_points = np.full((shape.rows, 1), JUNK, np.uint8)
        factors = (scales, zero_points) if code == "u8" else (scales,)
        shape.launch(run, shape.pad(x), out, *factors)

        values = x.astype(np.float32)
        low = values.min(axis=1, keepdims=True, initial=0) if code == "u8" else np.zeros_like(values[:, :1])
        high = (values if code == "u8" else abs(values)).max(axis=1, keepdims=True, initial=SMALLEST_RANGE)
        scale = (high - low) / largest(arch, code)
        codes = values * (1 / scale)
        zero_point = np.rint(-low * (1 / scale))
        if not is_float(code):
            codes = np.minimum(np.rint(codes) + zero_point, largest(arch, code))
        assert_equal(scales, scale)
        assert_equal(out, shape.pad(codes.astype(out.dtype)))
        if code == "u8":
            assert_equal(zero_points, zero_point)


QUANTIZE = Family(
    "quantize",
    build,
    archs=DEFAULT_TARGETS,
    configs=supported(
        table(
            "code dtype threads",
            ("fp8", "f16", 256),
            ("fp8", "bf16", "wave"),
            ("bf8", "f32", 128),
            ("u8", "f16", 256),
            ("u8", "f32", "wave"),
            ("i8", "bf16", 512),
            ("i8", "f16", "wave"),
            ("i8", "f32", 128),
        )
    ),
    check=check,
    budget={**NO_SPILLS, "vgprs": 40, "lds_bytes": 64, **counters(conflicts=0, coalescing=0.7, occupancy=7)},
)
