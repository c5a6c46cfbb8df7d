"""The everyday GEMM: any M, N, K and leading dimensions, on MFMA or WMMA, with an epilogue fused into the store.

| `epilogue` | C | Further arguments |
|---|---|---|
| plain | A B, as f32 or i32 | |
| bias_relu | max(alpha A B + bias, 0), as 16-bit floats | alpha, and an f32 bias for each column |
| residual | alpha A B + beta C, as 16-bit floats | alpha and beta |
"""

from typing import Any

import numpy as np

from rocke import F32, I32, Family, IRBuilder, KernelDef, dtype_to_ir_type
from rocke.core.refusal import choose
from rocke.data.targets import DEFAULT_TARGETS
from rocke.instances.common import NO_SPILLS, Run, counters, in_place, size, source
from rocke.instances.matmul.loaders import Matrix
from rocke.instances.matmul.main_loop import Workgroup
from rocke.instances.matmul.operands import operand, rounded, shapes, spread
from rocke.instances.matmul.tiles import (
    Tile,
    accumulator,
    common_dtypes,
    instructions,
    launch_shape,
    longest_run,
    quarter,
)
from rocke.instances.parts.access import load
from rocke.instances.parts.data import assert_equal


def result_dtype(dtype: str, epilogue: str) -> str:
    if choose("epilogue", epilogue, ("plain", "bias_relu", "residual")) == "plain":
        return accumulator(dtype).name
    return "bf16" if dtype == "bf16" else "f16"


def build(arch: str, dtype: str, tile: Tile, buffers: int, epilogue: str, atom: int = 16) -> KernelDef:
    mma = quarter(arch, tile, dtype, atom=atom)
    result = dtype_to_ir_type(result_dtype(dtype, epilogue))
    b = IRBuilder("gemm_universal")
    x, w = source(b, "A", mma.a_dtype), source(b, "B", mma.b_dtype)
    out = in_place(b, "C", result)
    m, n = size(b, "M"), size(b, "N")
    k, lda, ldb = (size(b, name, multiple_of=longest_run(mma.a_dtype)) for name in ("K", "lda", "ldb"))
    c = Matrix(out, m, n, size(b, "ldc"))

    group = Workgroup(b, mma)
    sums = group.multiply(Matrix(x, m, k, lda).loader, Matrix(w, n, k, ldb).loader, b.const_i32(0), k, buffers)
    with group.each_element(sums, c) as (row, column, value):
        if epilogue != "plain":
            value = b.fmul(b.param("alpha", F32), b.sitofp_f32(value) if value.type is I32 else value)
        if epilogue == "bias_relu":
            value = b.fmax(b.fadd(value, b.global_load_f32(source(b, "bias", F32), column)), b.const_f32(0))
        if epilogue == "residual":
            before = load(b, out, c.index(b, row, column))
            value = b.fma(b.param("beta", F32), b.cast_to_f32(before), value)
        c.write(b, row, column, value)
    return b.kernel


def check(run: Run, arch: str, dtype: str, tile: Tile, buffers: int, epilogue: str, atom: int = 16) -> None:
    alpha = 3 / 128
    beta = -1.5
    result = result_dtype(dtype, epilogue)
    for m, n, k in shapes(dtype):
        a, b = operand(arch, dtype, m, k), operand(arch, dtype, n, k)
        before, bias = operand(arch, result, m, n), operand(arch, "f32", n)
        sums = a.values @ b.values.T
        expected, further = {
            "plain": (sums, ()),
            "bias_relu": (np.maximum(alpha * sums + bias.values, 0), (alpha, bias.memory)),
            "residual": (alpha * sums + beta * before.values, (alpha, beta)),
        }[epilogue]
        lda, ldb, ldc = k + 688, k + 912, n + 601  # far enough apart that an index needs more than 16 bits
        c = spread(before.memory, ldc)
        arguments = spread(a.memory, lda), spread(b.memory, ldb), c, m, n, k, lda, ldb, ldc, *further
        run(*arguments, **launch_shape(arch, tile, m, n))
        assert_equal(c, spread(rounded(expected, result), ldc))


def configs(arch: str) -> list[dict[str, Any]]:
    variants = [
        {"tile": (64, 32), "buffers": 2, "epilogue": "bias_relu"},
        {"tile": (64, 32), "buffers": 1, "epilogue": "plain"},
        {"tile": (32, 64), "buffers": 2, "epilogue": "residual"},
        {"tile": (64, 64), "buffers": 2, "epilogue": "plain", "atom": 32 if instructions(arch, "f16", atom=32) else 16},
    ]
    return [{"dtype": dtype, **variant} for dtype in common_dtypes(arch) for variant in variants]


GEMM_UNIVERSAL = Family(
    "gemm_universal",
    build,
    archs=DEFAULT_TARGETS,
    configs=configs,
    check=check,
    budget={**NO_SPILLS, "vgprs": 168, **counters(conflicts=0, coalescing=0.35, occupancy=2)},
)
