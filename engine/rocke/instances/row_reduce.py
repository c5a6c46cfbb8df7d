"""The sum or the maximum of each row: a workgroup strides along its row, then folds its partial results in LDS."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from rocke import F32, Family, IRBuilder, KernelDef, Value, assert_close, dtype_to_ir_type, type_bytes
from rocke.data.targets import DEFAULT_TARGETS
from rocke.instances.common import NO_SPILLS, Run, destination, linear, random, size, source, unwritten

BLOCK = 128
REDUCTIONS: dict[str, tuple[Callable[..., Value], float, Callable[..., Any]]] = {
    "sum": (IRBuilder.fadd, 0.0, np.sum),
    "max": (IRBuilder.fmax, -math.inf, np.max),
}


def build(arch: str, dtype: str, reduction: str) -> KernelDef:
    b = IRBuilder(f"row_{reduction}_{dtype}")
    b.kernel.attrs["workgroup_size"] = BLOCK
    t, (combine, identity, _) = dtype_to_ir_type(dtype), REDUCTIONS[reduction]
    x, out, columns = source(b, "x", t), destination(b, "out", F32), size(b, "columns")
    row, thread = b.block_id_x(), b.thread_id_x()

    loop = b.scf_for_iter(thread, columns, b.const_i32(BLOCK), [("partial", b.const_f32(identity))], "column")
    with loop as (column, (partial,)):
        element = b.global_load(x, linear(b, row, columns, column), t, align=type_bytes(t))
        b.scf_yield(combine(b, partial, b.cast_to_f32(element)))

    partials = b.smem_alloc(F32, [BLOCK], "partials")

    def read(index: Value) -> Value:
        return b.vec_extract(b.smem_load_vN_f32(partials, index, n=1), 0)

    b.smem_store_vN(partials, [thread], loop.results[0], 1)
    for level in range(1, BLOCK.bit_length()):
        half = b.const_i32(BLOCK >> level)
        b.sync()
        with b.scf_if(b.cmp_lt(thread, half)):
            b.smem_store_vN(partials, [thread], combine(b, read(thread), read(b.add(thread, half))), 1)
    with b.scf_if(b.cmp_eq(thread, b.const_i32(0))):
        b.store(read(thread), out, row)
    return b.kernel


def check(run: Run, arch: str, dtype: str, reduction: str) -> None:
    rows, columns = 7, 1000
    x, out = random(dtype, rows, columns), unwritten("f32", rows)
    run(x, out, columns, grid=rows, block=BLOCK)
    assert_close(out, REDUCTIONS[reduction][2](x.astype(np.float64), axis=1).astype(np.float32), atol=1e-4)


ROW_REDUCE = Family(
    "row_reduce",
    build,
    archs=DEFAULT_TARGETS,
    configs=[{"dtype": "f32", "reduction": "sum"}, {"dtype": "f16", "reduction": "max"}],
    check=check,
    budget={**NO_SPILLS, "vgprs": 16, "lds_bytes": 4 * BLOCK},
)
