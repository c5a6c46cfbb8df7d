"""out = (x - mean) / sqrt(variance + epsilon) * gamma + beta, for each row.

Neither method subtracts two large sums. "two_pass" reads the row for its mean, and again for the squared deviations.
"welford" reads it once, merging (count, mean, squared deviations) over vectors, then lanes, then waves. The mean and
the reciprocal of the deviation are kept for the backward pass.
"""

import functools

import numpy as np

from rocke import F32, Family, IRBuilder, KernelDef, Value, dtype_to_ir_type
from rocke.data.targets import DEFAULT_TARGETS
from rocke.instances.common import NO_SPILLS, NUMPY_TYPES, Run, counters, destination, random, source, unwritten
from rocke.instances.parts.access import Span, Sweep, full_vector
from rocke.instances.parts.data import assert_rounded, exact, table
from rocke.instances.parts.rows import Row, Threads, shapes
from rocke.instances.parts.teams import State


def squared_deviations(b: IRBuilder, values: State, mean: Value) -> Value:
    deviations = [b.fsub(value, mean) for value in values]
    return functools.reduce(b.fadd, [b.fmul(deviation, deviation) for deviation in deviations])


def merge_moments(b: IRBuilder, left: State, right: State) -> State:
    (left_count, left_mean, left_squares) = left
    (right_count, right_mean, right_squares) = right
    count = b.fadd(left_count, right_count)
    gap = b.fsub(right_mean, left_mean)
    shift = b.fmul(gap, b.fdiv(right_count, b.fmax(count, b.const_f32(1))))  # both sides may be empty
    return count, b.fadd(left_mean, shift), b.fma(b.fmul(gap, shift), left_count, b.fadd(left_squares, right_squares))


def welford(b: IRBuilder, row: Row, sweep: Sweep, x: Value) -> tuple[Value, Value]:
    def step(span: Span, *moments: Value) -> State:
        values = span.load_f32(x)
        mean = b.fmul(functools.reduce(b.fadd, values), b.const_f32(1 / span.width))
        return merge_moments(b, moments, (b.const_f32(span.width), mean, squared_deviations(b, values, mean)))

    count, mean, squares = row.team.merge(merge_moments, sweep.fold(step, *[b.const_f32(0)] * 3))
    return mean, b.fdiv(squares, count)


def two_pass(b: IRBuilder, row: Row, sweep: Sweep, x: Value) -> tuple[Value, Value]:
    mean = row.mean(sweep, lambda span: functools.reduce(b.fadd, span.load_f32(x)))
    return mean, row.mean(sweep, lambda span: squared_deviations(b, span.load_f32(x), mean))


METHODS = {"welford": welford, "two_pass": two_pass}


def build(arch: str, dtype: str, method: str, threads: Threads) -> KernelDef:
    b = IRBuilder("layer_norm")
    t = dtype_to_ir_type(dtype)
    x = source(b, "x", t)
    gamma = source(b, "gamma", t)
    beta = source(b, "beta", t)
    out = destination(b, "out", t)
    means = destination(b, "means", F32)
    scales = destination(b, "scales", F32)
    epsilon = b.param("epsilon", F32)
    row = Row(b, arch, threads, full_vector(dtype))
    (x, out) = row.of(x, out)
    sweep = row.sweep()

    mean, variance = METHODS[method](b, row, sweep, x)
    scale = b.rsqrt(b.fadd(variance, epsilon))
    with row.team.leader():
        b.store(mean, means, row.index)
        b.store(scale, scales, row.index)
    for span in sweep:
        columns = zip(span.load_f32(x), span.load_f32(gamma), span.load_f32(beta), strict=True)
        span.store_f32(out, [b.fma(b.fmul(b.fsub(value, mean), scale), gain, bias) for value, gain, bias in columns])
    return b.kernel


def check(run: Run, arch: str, dtype: str, method: str, threads: Threads) -> None:
    epsilon = 0.01
    for shape in shapes(arch, threads, full_vector(dtype)):
        x = shape.random(dtype)
        out = shape.output(NUMPY_TYPES[dtype])
        x[1] += 3
        gamma, beta = (random(dtype, shape.columns, seed=seed) for seed in (1, 2))
        means, scales = unwritten("f32", shape.rows, 1), unwritten("f32", shape.rows, 1)
        shape.launch(run, shape.pad(x), gamma, beta, out, means, scales, epsilon)
        mean = exact(x).mean(axis=1, keepdims=True)
        variance = exact(x).var(axis=1, keepdims=True)
        assert_rounded(means, mean)
        assert_rounded(scales, 1 / np.sqrt(variance + epsilon))
        assert_rounded(out, shape.pad((exact(x) - mean) / np.sqrt(variance + epsilon) * exact(gamma) + exact(beta)))


LAYER_NORM = Family(
    "layer_norm",
    build,
    archs=DEFAULT_TARGETS,
    configs=table(
        "dtype method threads",
        ("f32", "welford", 256),
        ("f16", "welford", "wave"),
        ("bf16", "welford", 128),
        ("f32", "two_pass", "wave"),
        ("f16", "two_pass", 256),
        ("bf16", "two_pass", 512),
    ),
    check=check,
    budget={**NO_SPILLS, "vgprs": 56, "lds_bytes": 128, **counters(conflicts=0, coalescing=0.8, occupancy=7)},
)
