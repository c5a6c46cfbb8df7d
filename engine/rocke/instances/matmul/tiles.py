"""How a workgroup divides its tile of a product among waves and matrix instructions. Nothing here emits IR."""

from typing import Any

from rocke import F32, F64, I32, Type, dtype_to_ir_type, type_bits
from rocke.core.arch import ArchTarget, MmaOp
from rocke.core.refusal import refuse
from rocke.data.dtypes import DTYPES
from rocke.helpers import tiling as t
from rocke.instances.common import blocks
from rocke.instances.parts.access import VECTOR_BYTES

Tile = tuple[int, int]
WAVES = 4
# The most lanes that take 16 bytes each of one row. More would come round to the same banks of LDS.
RUNS_SIDE_BY_SIDE = 8


def accumulator(dtype: str) -> Type:
    return (
        F64 if dtype == "f64" else I32 if DTYPES[dtype_to_ir_type(dtype).name].kind in ("signed", "unsigned") else F32
    )


def instructions(arch: str, dtype: str, b_dtype: str = "", atom: int = 16) -> list[MmaOp]:
    """The target's `atom` x `atom` instructions for these inputs, by rising K."""
    target = ArchTarget.from_gfx(arch)
    dtypes: dict[str, Any] = {"a_dtype": dtype, "b_dtype": b_dtype or dtype, "c_dtype": accumulator(dtype)}
    found = target.mma.enumerate(family="mma" if target.has_mfma else "wmma", m=atom, n=atom, **dtypes)
    return sorted(found, key=lambda op: op.k)


def common_dtypes(arch: str) -> list[str]:
    """Those of the dtypes in everyday use that the target's matrix cores take."""
    return [dtype for dtype in ("f16", "bf16", "fp8e4m3", "i8") if instructions(arch, dtype)]


def deepest(arch: str, shape: tuple[int, int, int], dtype: str, b_dtype: str = "", atom: int = 16) -> t.TileMma:
    """One wave's product of `shape`, on the instruction with the largest K. The shape's K grows to that if need be."""
    if not (found := instructions(arch, dtype, b_dtype, atom)):
        raise ValueError(f"{arch} has no {atom} x {atom} matrix instruction for {dtype} times {b_dtype or dtype}")
    (m, n, k) = shape
    op = found[-1]
    a, b = dtype_to_ir_type(dtype), dtype_to_ir_type(b_dtype or dtype)
    tiling = t.Tiling(atom_shape=(op.m, op.n, op.k))
    return t.TileMma((m, n, max(k, op.k)), a=a, b=b, c=accumulator(dtype), target=arch, tiling=tiling)


def quarter(arch: str, tile: Tile, dtype: str, b_dtype: str = "", atom: int = 16) -> t.TileMma:
    """What each of four waves does for a step along K: 64 bytes of each row, but at most 64 elements."""
    if tile[0] % 2 or tile[1] % 2:
        raise refuse(f"four waves cannot share a tile of {tile[0]} x {tile[1]}; make both sides even")
    depth = min(64, 4 * longest_run(dtype_to_ir_type(dtype)))
    return deepest(arch, (tile[0] // 2, tile[1] // 2, depth), dtype, b_dtype, atom)


def longest_run(dtype: Type) -> int:
    """The elements in one access: 16 bytes, or at 6 bits the 12 that hold a power of two."""
    return 1 << ((8 * VECTOR_BYTES // type_bits(dtype)).bit_length() - 1)


def copy_tile(rows: int, columns: int, dtype: Type, wave_size: int) -> t.TileDesc:
    """A tile for the whole workgroup, in which neighbouring lanes hold neighbouring runs of a row."""
    threads = WAVES * wave_size
    run = min(longest_run(dtype), rows * columns // threads)
    across = min(columns // run, RUNS_SIDE_BY_SIDE * longest_run(dtype) // run)
    return t.make_tile_desc(
        shape=(rows, columns),
        thread_tile=(1, run),
        thread_dist=(wave_size // across, across),
        wave_dist=(WAVES, 1),
        block_repeat=(rows * across // threads, columns // run // across),
        wave_size=wave_size,
    )


def launch_shape(arch: str, tile: Tile, m: int, n: int, layers: int = 1) -> dict[str, Any]:
    """The grid and the block for a C of M x N."""
    grid = (blocks(n, tile[1]), blocks(m, tile[0]), layers)
    return {"grid": grid, "block": WAVES * ArchTarget.from_gfx(arch).wave_size}
