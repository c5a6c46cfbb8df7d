"""out = x / sqrt(mean(x * x) + epsilon) * gamma, for each row.

With `fused`, as between the layers of a transformer, x is first added to a residual in place, and the sum is what is
normalised. A thread reads back only what it wrote itself, so that needs no barrier.
"""

import functools

import numpy as np

from rocke import F32, Family, IRBuilder, KernelDef, Value, dtype_to_ir_type
from rocke.data.targets import DEFAULT_TARGETS
from rocke.instances.common import NO_SPILLS, Run, counters, destination, in_place, random, source
from rocke.instances.parts.access import Span, full_vector
from rocke.instances.parts.data import assert_equal, assert_rounded, exact, table
from rocke.instances.parts.rows import Row, Threads, shapes


def build(arch: str, dtype: str, threads: Threads, fused: bool) -> KernelDef:
    b = IRBuilder("add_rms_norm" if fused else "rms_norm")
    t = dtype_to_ir_type(dtype)
    matrices = [source(b, "x", t), *([in_place(b, "residual", t)] if fused else [])]
    gamma = source(b, "gamma", t)
    out = destination(b, "out", t)
    epsilon = b.param("epsilon", F32)
    row = Row(b, arch, threads, full_vector(dtype))
    (out, *terms) = row.of(out, *matrices)
    sweep = row.sweep()
    x, total = terms[0], terms[-1]

    def squares(span: Span) -> Value:
        values = span.load_f32(x)
        if fused:
            values = list(map(b.fadd, values, span.load_f32(total)))
            span.store_f32(total, values)
        return functools.reduce(b.fadd, map(b.fmul, values, values))

    scale = b.rsqrt(b.fadd(row.mean(sweep, squares), epsilon))
    for span in sweep:
        columns = zip(span.load_f32(total), span.load_f32(gamma), strict=True)
        span.store_f32(out, [b.fmul(b.fmul(value, scale), gain) for value, gain in columns])
    return b.kernel


def check(run: Run, arch: str, dtype: str, threads: Threads, fused: bool) -> None:
    epsilon = 0.01
    for shape in shapes(arch, threads, full_vector(dtype)):
        terms = [shape.random(dtype, seed) for seed in range(1 + fused)]
        matrices = [shape.pad(term) for term in terms]
        gamma = random(dtype, shape.columns)
        out = shape.output(gamma.dtype)
        shape.launch(run, *matrices, gamma, out, epsilon)
        total = np.array(terms, np.float32).sum(axis=0)
        stored = total.astype(out.dtype)
        deviation = np.sqrt(np.mean(exact(total) ** 2, axis=1, keepdims=True) + epsilon)
        assert_rounded(out, shape.pad(exact(stored) / deviation * exact(gamma)), atol=0)
        if fused:
            assert_equal(matrices[1], shape.pad(stored))


RMS_NORM = Family(
    "rms_norm",
    build,
    archs=DEFAULT_TARGETS,
    configs=table(
        "dtype threads fused",
        ("f16", 256, True),
        ("bf16", 512, True),
        ("f32", "wave", True),
        ("f16", "wave", False),
        ("bf16", 256, False),
        ("f32", 128, False),
    ),
    check=check,
    budget={**NO_SPILLS, "vgprs": 48, "lds_bytes": 64, **counters(conflicts=0, coalescing=0.8, occupancy=7)},
)
