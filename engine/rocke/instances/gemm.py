"""C = A times B transposed, on the matrix cores of every target, for every dtype that each has and any M, N and K.

Four waves share tiles of A and B in LDS, and each owns a quarter of C's tile. Below 8 bits, K must fill whole words.
"""

from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from rocke import F32, F64, I32, Family, IRBuilder, KernelDef, Type, assert_close, dtype_to_ir_type, type_bits
from rocke.core.arch import ArchTarget, MmaOp
from rocke.core.storage import BitPacking, is_register_packed
from rocke.data.dtypes import DTYPES
from rocke.data.targets import DEFAULT_TARGETS, TARGETS
from rocke.helpers import tiling as t
from rocke.instances.common import NO_SPILLS, NUMPY_TYPES, Run, blocks, destination, source, split
from rocke.runtime.launch import FP8

SHAPE = (50, 40, 144)  # M, N and K, each of which ends within a tile
TILE = 32


def build(arch: str, dtype: str, b_dtype: str = "", shape: tuple[int, int, int] = SHAPE, tile: int = TILE) -> KernelDef:
    (m, n, k), dtypes = shape, [dtype_to_ir_type(name) for name in (dtype, b_dtype or dtype)]
    op, total, half = instructions(arch, *dtypes)[-1], accumulator(dtypes[0]), tile // 2
    depth, atom = max(op.k, 32), t.Tiling(atom_shape=(op.m, op.n, op.k))
    mma = t.TileMma((half, half, depth), a=dtypes[0], b=dtypes[1], c=total, target=arch, tiling=atom)
    copy = copy_tile(tile, depth, mma.wave_size)

    b = IRBuilder("gemm")
    b.kernel.attrs["workgroup_size"] = 4 * mma.wave_size
    pointers, c_pointer = [source(b, "A", dtypes[0]), source(b, "B", dtypes[1])], destination(b, "C", total)
    thread = b.thread_id_x()
    corner = [b.mul(block, b.const_i32(tile)) for block in (b.block_id_y(), b.block_id_x())]
    quarter = [b.mul(side, b.const_i32(half)) for side in split(b, b.div(thread, b.const_i32(mma.wave_size)), 2)]
    # Padding each row spreads a column over the banks.
    staged = [t.make_tensor_desc((tile, depth), (depth + 16, 1), each) for each in dtypes]
    buffers = [b.smem_alloc(element, [count]) for element, count in map(t.lds_allocation, staged)]

    sums = t.make_fragment(mma.c_desc, total)
    t.fill_fragment(b, sums, 0)
    loop = b.scf_for_iter(b.const_i32(0), b.const_i32(k), b.const_i32(depth), [("sums", sums.value)])
    with loop as (k0, [sums.value]):
        for side, rows in enumerate((m, n)):
            window = t.make_window(row_major(rows, k, dtypes[side]), (corner[side], k0))
            packed = is_register_packed(dtypes[side].name)
            loaded = t.load_fragment(b, pointers[side], window, copy, thread, packed_runs_aligned=packed)
            t.store_fragment(b, buffers[side], t.make_window(staged[side], (0, 0)), loaded, thread)
        b.sync()
        a_part, b_part = (
            t.load_fragment(b, buffers[side], t.make_window(staged[side], (quarter[side], 0)), desc, thread)
            for side, desc in enumerate((mma.a_desc, mma.b_desc))
        )
        updated = mma(b, a_part, b_part, sums)
        b.sync()
        b.scf_yield(updated.value)

    [sums.value] = loop.results
    # A quarter may lie wholly outside C, and only a bound that is a Value is sure to be tested.
    origin, bounds = list(map(b.add, corner, quarter)), (b.const_i32(m), b.const_i32(n))
    t.store_fragment(b, c_pointer, t.make_window(row_major(m, n, total), origin, bounds), sums, thread)
    return b.kernel


def row_major(rows: int, columns: int, dtype: Type) -> t.TensorDesc:
    return t.make_tensor_desc((rows, columns), (columns, 1), dtype)


def copy_tile(rows: int, depth: int, wave_size: int) -> t.TileDesc:
    """A tile for four waves, in which each thread has one run of K."""
    across = 4 * wave_size // rows
    lanes, run = (rows // 4, across), (1, depth // across)
    return t.make_tile_desc(
        shape=(rows, depth), thread_tile=run, thread_dist=lanes, wave_dist=(4, 1), wave_size=wave_size
    )


def accumulator(dtype: Type) -> Type:
    return F64 if dtype is F64 else I32 if DTYPES[dtype.name].kind in ("signed", "unsigned") else F32


def instructions(arch: str, a: Type, b: Type) -> list[MmaOp]:
    """The target's 16 x 16 instructions for these inputs, by rising K."""
    target = ArchTarget.from_gfx(arch)
    family = "mma" if target.has_mfma else "wmma"
    found = target.mma.enumerate(family=family, a_dtype=a, b_dtype=b, c_dtype=accumulator(a), m=16, n=16)
    return sorted(found, key=lambda op: op.k)


def configs(arch: str) -> list[dict[str, str]]:
    """Each dtype by itself, and one pair whose operands number K differently."""
    wanted = [*({"dtype": name} for name in DTYPES), {"dtype": "fp8e4m3", "b_dtype": "fp4e2m1"}]
    return [
        each for each in wanted if instructions(arch, Type(each["dtype"]), Type(each.get("b_dtype", each["dtype"])))
    ]


_NUMPY_TYPES: dict[str, Any] = {
    **NUMPY_TYPES,
    "f64": np.float64,
    "tf32": np.float32,
    "i32": np.int32,
    "i8": np.int8,
    "u8": np.uint8,
    "i4": ml_dtypes.int4,
    "u4": ml_dtypes.uint4,
    "fp4e2m1": ml_dtypes.float4_e2m1fn,
    "fp6e2m3": ml_dtypes.float6_e2m3fn,
    "fp6e3m2": ml_dtypes.float6_e3m2fn,
}


def random_matrix(arch: str, dtype: Type, *shape: int) -> tuple[NDArray[Any], NDArray[np.float64]]:
    """A matrix as the kernel reads it, and its values. They are so short that every sum of products is exact."""
    bits, rng = type_bits(dtype), np.random.default_rng(shape)
    values = rng.integers(0, 1 << bits, shape) if accumulator(dtype) is I32 else rng.integers(-24, 25, shape) / 4
    name = dtype.name
    typed = values.astype(FP8[name][TARGETS[arch].fp8 or "ocp"] if name in FP8 else _NUMPY_TYPES[name])
    if bits >= 8:
        return typed, typed.astype(np.float64)
    codes = typed.view(np.uint8) % (1 << bits)
    return np.frombuffer(BitPacking(bits).pack(codes.ravel().tolist()), np.int32).copy(), typed.astype(np.float64)


def check(
    run: Run, arch: str, dtype: str, b_dtype: str = "", shape: tuple[int, int, int] = SHAPE, tile: int = TILE
) -> None:
    (m, n, k), a_type, b_type = shape, dtype_to_ir_type(dtype), dtype_to_ir_type(b_dtype or dtype)
    (a, a_values), (b, b_values) = random_matrix(arch, a_type, m, k), random_matrix(arch, b_type, n, k)
    expected = (a_values @ b_values.T).astype(_NUMPY_TYPES[accumulator(a_type).name])
    c = expected + 1000
    run(a, b, c, grid=(blocks(n, tile), blocks(m, tile)), block=4 * TARGETS[arch].wave_size)
    assert_close(c, expected)


GEMM = Family("gemm", build, archs=DEFAULT_TARGETS, configs=configs, check=check, budget={**NO_SPILLS, "vgprs": 128})
