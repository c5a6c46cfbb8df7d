"""16-bit activations times 4-bit weights, as in quantised language models.

A weight is (code - 8) times the scale of its `group` along K. Weights stay packed in global memory, and are expanded
on their way to LDS, so the matrix cores see 16-bit floats. K is a multiple of 8.
"""

import numpy as np

from rocke import F32, I32, Family, IRBuilder, KernelDef, Value, VectorType, dtype_to_ir_type
from rocke.data.targets import DEFAULT_TARGETS
from rocke.instances.common import NO_SPILLS, Run, blocks, counters, destination, linear, size, source
from rocke.instances.matmul.loaders import Matrix, gathering, read_run
from rocke.instances.matmul.main_loop import Workgroup
from rocke.instances.matmul.operands import operand, output_like, product, shapes
from rocke.instances.matmul.tiles import launch_shape, quarter
from rocke.instances.parts.data import assert_equal

TILE = (32, 64)  # few tokens and many outputs; each thread then reads whole words of weights
PER_WORD, ZERO_POINT = 8, 8


def build(arch: str, dtype: str, group: int) -> KernelDef:
    if group < 1 or group % PER_WORD:
        raise ValueError(f"group is {group}, but must be a multiple of {PER_WORD}, so that a word has one scale")
    mma = quarter(arch, TILE, dtype)
    b = IRBuilder("gemm_i4_weights")
    x, codes = source(b, "A", mma.a_dtype), source(b, "codes", dtype_to_ir_type("u4"))
    scales = source(b, "scales", mma.b_dtype)
    out = destination(b, "C", mma.a_dtype)
    m = size(b, "M")
    n = size(b, "N")
    k = size(b, "K", multiple_of=PER_WORD)
    groups = size(b, "groups")
    weights = Matrix(codes, n, k, k)
    shifts = b.vec_pack([b.const_i32(4 * each) for each in range(PER_WORD)], I32)

    def read_weights(b: IRBuilder, row: Value, column: Value, count: int) -> Value:
        inside = weights.holds(b, row, column)
        word = read_run(b, codes, weights.index(b, row, column), inside, count)
        scale = read_run(b, scales, linear(b, row, groups, b.div(column, b.const_i32(group))), inside, 1)
        return b.vec_cast_f32_to(expand(b, word, shifts, b.cast_to_f32(scale)), mma.b_dtype)

    workgroup = Workgroup(b, mma)
    sums = workgroup.multiply(Matrix(x, m, k, k).loader, gathering(mma.b_dtype, read_weights), b.const_i32(0), k, 1)
    workgroup.store(sums, Matrix(out, m, n, n))
    return b.kernel


def expand(b: IRBuilder, word: Value, shifts: Value, scale: Value) -> Value:
    """A word's eight weights as f32. A code in the mantissa of 2**23 makes 2**23 + code, with no conversion."""

    def each(scalar: Value) -> Value:
        return b.vector_splat(scalar, PER_WORD)

    codes = b.vector_and(b.vector_lshr(each(word), shifts), each(b.const_i32(0xF)))
    biased = b.vec_bitcast(b.vector_or(codes, each(b.const_i32(0x4B000000))), VectorType(F32, PER_WORD))
    return b.vector_mul(b.vector_sub(biased, each(b.const_f32(2**23 + ZERO_POINT))), each(scale))


def check(run: Run, arch: str, dtype: str, group: int) -> None:
    for m, n, k in shapes(dtype):
        a = operand(arch, dtype, m, k)
        codes = operand(arch, "u4", n, k)
        groups = blocks(k, group)
        scales = operand(arch, dtype, n, groups)
        weights = (codes.values - ZERO_POINT) * np.repeat(scales.values, group, axis=1)[:, :k]
        expected = product(a, codes._replace(values=weights), dtype)
        c = output_like(expected)
        run(a.memory, codes.memory, scales.memory, c, m, n, k, groups, **launch_shape(arch, TILE, m, n))
        assert_equal(c, expected)


GEMM_I4_WEIGHTS = Family(
    "gemm_i4_weights",
    build,
    archs=DEFAULT_TARGETS,
    configs=[{"dtype": dtype, "group": group} for dtype in ("f16", "bf16") for group in (32, 64, 128)],
    check=check,
    budget={**NO_SPILLS, "vgprs": 96, **counters(conflicts=0, coalescing=0.3, occupancy=4)},
)
