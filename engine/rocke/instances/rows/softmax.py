"""Online softmax, or its logarithm, of each row.

One pass finds both the maximum and the sum of exponentials: when the maximum rises, the sum so far is scaled down.
A second pass writes the result. Masked elements, which are -inf, get a probability of zero.
"""

import functools

import numpy as np

from rocke import Family, IRBuilder, KernelDef, Value, dtype_to_ir_type
from rocke.data.targets import DEFAULT_TARGETS
from rocke.instances.common import NO_SPILLS, NUMPY_TYPES, Run, counters, destination, source
from rocke.instances.parts.access import Span, full_vector
from rocke.instances.parts.activations import LOG2_E, exp
from rocke.instances.parts.data import assert_rounded, exact, table
from rocke.instances.parts.rows import Row, Threads, shapes
from rocke.instances.parts.teams import State

# Were this -inf, a thread that has seen only masked elements would compute exp(-inf + inf).
LOWEST = float(np.finfo(np.float32).min)


def build(arch: str, dtype: str, threads: Threads, log: bool) -> KernelDef:
    b = IRBuilder("log_softmax" if log else "softmax")
    t = dtype_to_ir_type(dtype)
    x = source(b, "x", t)
    out = destination(b, "out", t)
    row = Row(b, arch, threads, full_vector(dtype))
    (x, out) = row.of(x, out)
    sweep = row.sweep()

    def step(span: Span, old_peak: Value, total: Value) -> State:
        values = span.load_f32(x)
        peak = functools.reduce(b.fmax, values, old_peak)
        total = b.fmul(total, exp(b, b.fsub(old_peak, peak)))
        return peak, functools.reduce(b.fadd, [exp(b, b.fsub(value, peak)) for value in values], total)

    own_peak, own_total = sweep.fold(step, b.const_f32(LOWEST), b.const_f32(0))
    peak = row.team.reduce(IRBuilder.fmax, own_peak)
    total = row.team.reduce(IRBuilder.fadd, b.fmul(own_total, exp(b, b.fsub(own_peak, peak))))

    norm = b.fmul(b.log2(total), b.const_f32(1 / LOG2_E)) if log else b.rcp(total)
    for span in sweep:
        shifted = [b.fsub(value, peak) for value in span.load_f32(x)]
        span.store_f32(out, [b.fsub(value, norm) if log else b.fmul(exp(b, value), norm) for value in shifted])
    return b.kernel


def check(run: Run, arch: str, dtype: str, threads: Threads, log: bool) -> None:
    for shape in shapes(arch, threads, full_vector(dtype)):
        x = shape.random(dtype)
        out = shape.output(NUMPY_TYPES[dtype])
        # Softmax is the same for any shift, so only rows that would overflow or vanish show a wrong maximum.
        x[0] -= 120
        x[1, : shape.columns // 2] = -np.inf
        x[2:][x[2:] > 1] = 200
        shape.launch(run, shape.pad(x), out)
        shifted = exact(x) - exact(x).max(axis=1, keepdims=True)
        logarithms = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
        assert_rounded(out, shape.pad(logarithms if log else np.exp(logarithms)), atol=1e-6 if log else 1e-30)


SOFTMAX = Family(
    "softmax",
    build,
    archs=DEFAULT_TARGETS,
    configs=table(
        "dtype threads log",
        ("f32", 256, False),
        ("f16", 128, False),
        ("f16", "wave", False),
        ("bf16", 512, False),
        ("f32", "wave", True),
        ("bf16", 256, True),
    ),
    check=check,
    budget={**NO_SPILLS, "vgprs": 40, "lds_bytes": 128, **counters(conflicts=0, coalescing=0.75, occupancy=7)},
)
