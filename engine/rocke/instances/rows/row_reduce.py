"""The sum, the maximum or the minimum of each row. Each thread folds its share, then the team combines them."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from rocke import F32, Family, IRBuilder, KernelDef, Value, dtype_to_ir_type
from rocke.data.targets import DEFAULT_TARGETS
from rocke.instances.common import NO_SPILLS, Run, counters, destination, source, unwritten
from rocke.instances.parts.access import Span, full_vector
from rocke.instances.parts.data import assert_rounded, exact, table
from rocke.instances.parts.rows import Row, Threads, shapes
from rocke.instances.parts.teams import State

REDUCTIONS: dict[str, tuple[Callable[[IRBuilder, Value, Value], Value], float, Callable[..., Any]]] = {
    "sum": (IRBuilder.fadd, 0.0, np.sum),
    "max": (IRBuilder.fmax, -math.inf, np.max),
    "min": (IRBuilder.fmin, math.inf, np.min),
}


def build(arch: str, dtype: str, reduction: str, threads: Threads) -> KernelDef:
    b = IRBuilder(f"row_{reduction}")
    combine, identity, _ = REDUCTIONS[reduction]
    x = source(b, "x", dtype_to_ir_type(dtype))
    out = destination(b, "out", F32)
    row = Row(b, arch, threads, full_vector(dtype))
    [x] = row.of(x)

    def step(span: Span, partial: Value) -> State:
        return [functools.reduce(functools.partial(combine, b), span.load_f32(x), partial)]

    result = row.team.reduce(combine, *row.sweep().fold(step, b.const_f32(identity)))
    with row.team.leader():
        b.store(result, out, row.index)
    return b.kernel


def check(run: Run, arch: str, dtype: str, reduction: str, threads: Threads) -> None:
    for shape in shapes(arch, threads, full_vector(dtype)):
        x = shape.random(dtype)
        out = unwritten("f32", shape.rows)
        x[0], x[1] = abs(x[0]), -abs(x[1])  # zero is no identity for these
        shape.launch(run, shape.pad(x), out)
        assert_rounded(out, REDUCTIONS[reduction][2](exact(x), axis=1), atol=1e-4 if reduction == "sum" else 0)


ROW_REDUCE = Family(
    "row_reduce",
    build,
    archs=DEFAULT_TARGETS,
    configs=table(
        "dtype reduction threads",
        ("f32", "sum", 256),
        ("f16", "sum", "wave"),
        ("bf16", "sum", 1024),
        ("f16", "max", 128),
        ("f32", "max", "wave"),
        ("bf16", "min", 256),
    ),
    check=check,
    budget={**NO_SPILLS, "vgprs": 24, "lds_bytes": 128, **counters(conflicts=0, coalescing=0.75, occupancy=8)},
)
