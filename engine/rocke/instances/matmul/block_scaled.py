"""A GEMM in the MX formats: fp8, fp6 or fp4 values, of which each `block` along K shares a scale of one byte.

The matrix instruction applies the scales. K is a multiple of 32, and each row of scales is padded, with any finite
scale, to what a multiple of 128 would need.
"""

from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from rocke import F32, I8, I32, Family, IRBuilder, KernelDef, Value, dtype_to_ir_type
from rocke.data.matrix.schema import FORMATS
from rocke.helpers import tiling as t
from rocke.helpers.tiling.registers import lane_of
from rocke.instances.common import NO_SPILLS, Run, blocks, counters, destination, size, source
from rocke.instances.matmul.loaders import Matrix
from rocke.instances.matmul.main_loop import Workgroup
from rocke.instances.matmul.operands import Operand, operand, output_like, product
from rocke.instances.matmul.tiles import launch_shape
from rocke.instances.parts.data import assert_equal

DEPTHS = {16: 128, 32: 64}  # an instruction's K, by its M and N
PADDED = max(DEPTHS.values())
SCALE_TYPES = {"e8m0": ml_dtypes.float8_e8m0fnu, "fp8e4m3": ml_dtypes.float8_e4m3fn}


def build(arch: str, dtype: str, b_dtype: str, atom: int = 16, block: int = 32, scale: str = "e8m0") -> KernelDef:
    a_type = dtype_to_ir_type(dtype)
    b_type = dtype_to_ir_type(b_dtype)
    depth = DEPTHS[atom]
    row = t.load_mma_traits().select(
        target=arch, a=a_type, b=b_type, c=F32, m=atom, n=atom, k=depth, family="scaled", scale_block_k=block
    )
    mma = t.TileMma(target=arch, atom_override=row.op_id)
    b = IRBuilder("gemm_block_scaled")
    x, w = source(b, "A", a_type), source(b, "B", b_type)
    scale_pointers = [source(b, name, I8) for name in ("a_scales", "b_scales")]
    out = destination(b, "C", F32)
    m, n, k = size(b, "M"), size(b, "N"), size(b, "K", multiple_of=32)
    scale_stride = size(b, "scale_stride", multiple_of=PADDED // block)
    group = Workgroup(b, mma)
    layout = scale_tile(atom, depth // block, mma.wave_size)

    def scales(side: int, k0: Value) -> Value:
        """They are few, so each wave reads its own from global memory."""
        matrix = Matrix(scale_pointers[side], (m, n)[side], None, scale_stride)
        origin = b.add(group.corner[side], group.quarter[side]), b.div(k0, b.const_i32(block))
        loaded = matrix.loader(b, layout, origin).value
        return loaded if layout.register_count > 1 else b.zext(lane_of(b, loaded, 0), I32)

    def step(k0: Value, a_part: t.Fragment, b_part: t.Fragment, sums: t.Fragment) -> t.Fragment:
        operands = a_part.value, b_part.value, sums.value, scales(0, k0), scales(1, k0)
        return t.make_fragment(mma.c_desc, F32, b.mma(mma.emit_op(scale_format=scale), *operands))

    sums = group.multiply(Matrix(x, m, k, k).loader, Matrix(w, n, k, k).loader, b.const_i32(0), k, 2, step)
    group.store(sums, Matrix(out, m, n, n))
    return b.kernel


def scale_tile(rows: int, count: int, wave_size: int) -> t.TileDesc:
    """An MFMA takes a row's `count` scales from as many lanes, and a WMMA from the bytes of one."""
    shape = (rows, count)
    if wave_size == 64:
        return t.make_tile_desc(shape=shape, thread_dist=shape, thread_order=(1, 0), wave_size=64)
    return t.make_tile_desc(
        shape=shape, thread_tile=(1, count), thread_dist=(rows, 1), thread_broadcast=2, wave_size=32
    )


def scaled(arch: str, dtype: str, rows: int, k: int, block: int, scale: str) -> tuple[Operand, NDArray[Any]]:
    """An operand whose values include their scales, and the bytes of those."""
    plain = operand(arch, dtype, rows, k)
    shape = (rows, blocks(k, PADDED) * PADDED // block)
    scales = np.random.default_rng(shape).choice([0.5, 0.75, 1, 1.5, 2], shape).astype(SCALE_TYPES[scale])
    factors = scales.astype(np.float64).repeat(block, axis=1)[:, :k]
    return plain._replace(values=plain.values * factors), scales.view(np.int8)


def check(run: Run, arch: str, dtype: str, b_dtype: str, atom: int = 16, block: int = 32, scale: str = "e8m0") -> None:
    for m, n, k in ((83, 75, 416), (7, 45, 32), (59, 27, 192)):
        (a, a_scales) = scaled(arch, dtype, m, k, block, scale)
        (b, b_scales) = scaled(arch, b_dtype, n, k, block, scale)
        expected = product(a, b, "f32")
        c = output_like(expected)
        shape = launch_shape(arch, (2 * atom, 2 * atom), m, n)
        run(a.memory, b.memory, a_scales, b_scales, c, m, n, k, a_scales.shape[1], **shape)
        assert_equal(c, expected)


def configs(arch: str) -> list[dict[str, Any]]:
    fp8, bf8, fp6, bf6, fp4 = FORMATS
    pairs = [(fp8, fp4), (fp4, bf6), (fp6, bf8), *zip(FORMATS, FORMATS, strict=True)]
    variants: list[dict[str, int]] = [{}, {"atom": 32} if arch == "gfx950" else {"block": 16}]
    found: list[dict[str, Any]] = [{"dtype": a, "b_dtype": b, **variant} for variant in variants for a, b in pairs]
    if arch == "gfx1250":
        found += [{"dtype": fp4, "b_dtype": fp4, "block": block, "scale": fp8} for block in (16, 32)]
    return found


GEMM_BLOCK_SCALED = Family(
    "gemm_block_scaled",
    build,
    archs=["gfx950", "gfx1250"],
    configs=configs,
    check=check,
    budget={**NO_SPILLS, "vgprs": 96, **counters(conflicts=0, coalescing=0.25, occupancy=4)},
)
