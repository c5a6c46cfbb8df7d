"""The catalog's rows. Each function holds what one generation of instructions shares."""

from ..dtypes import DTYPES
from ..targets import targets_of
from .schema import Dims, LayoutParams, MatrixRow, load

_FROM_CDNA1 = ("cdna1", "cdna2", "cdna3", "cdna4")
_BF16_AS_I16 = (("bf16", "i16"),)
_WMMA_PAIRS = (("f32", "f16"), ("f32", "bf16"), ("f16", "f16"), ("bf16", "bf16"))  # result, input


def _row(
    intrinsic: str, isas: tuple[str, ...], wave_size: int, dtypes: str, dims: Dims, k_runs: int, c_runs: int
) -> MatrixRow:
    """`dtypes` names the inputs, C and D; the op id follows from the intrinsic's name."""
    inputs, c, d = (DTYPES[name].canonical for name in dtypes.split())
    held = dims.N * dims.K * dims.B * dims.R // wave_size
    c_rows = min(dims.M, dims.M * dims.N * dims.B // wave_size) if dims.M == 4 else dims.M * dims.N // wave_size
    op_id = intrinsic.replace(".", "_")
    return MatrixRow(
        op_id=op_id,
        llvm_builtin=f"__builtin_amdgcn_{op_id}",
        llvm_intrinsic=f"llvm.amdgcn.{intrinsic}",
        wave_size=wave_size,
        supported_targets=targets_of(*isas),
        a_dtype=inputs,
        b_dtype=inputs,
        c_dtype=c,
        d_dtype=d,
        dims=dims,
        layout_params=LayoutParams(held, k_runs, k_runs, dims.R, dims.R, c_rows, c_runs),
        layout_source="calculator",
        arguments=((0, ("a", "b", "c")),),
        auto_select=dims.B == 1,
    )


def _mfma(dims: Dims, dtype: str, spelling: str, isas: tuple[str, ...], *, named: bool = True) -> MatrixRow:
    """`named` rows are those that rocKE's builder has an op id for."""
    shape = f"{dims.M}x{dims.N}x{dims.K}"
    row = _row(f"mfma.f32.{shape}{spelling}", isas, 64, f"{dtype} f32 f32", dims, 1, 4 if dims.M == 32 else 1)
    new_in_cdna4 = isas == ("cdna4",)
    return row._replace(
        layout_source="agreed" if new_in_cdna4 else "calculator",
        arguments=((0, ("a", "b", "c", "cbsz", "abid", "blgp")),),
        carriers=() if new_in_cdna4 else _BF16_AS_I16,
        aliases=(f"mfma_f32_{shape}_{dtype}",) if named else (),
    )


def _overloaded(row: MatrixRow, builtin_suffix: str, *operands: str) -> MatrixRow:
    """WMMA intrinsics end in the types of some operands, and their builtins name the wave size."""
    carriers = dict(row.carriers)
    names = {dtype.canonical: dtype.name for dtype in DTYPES.values()}
    types = {key: f".v{row.slots(key)}{carriers.get(row.dtype(key), names[row.dtype(key)])}" for key in ("a", "c", "d")}
    return row._replace(
        op_id=row.op_id + builtin_suffix,
        llvm_builtin=row.llvm_builtin + builtin_suffix,
        llvm_intrinsic=row.llvm_intrinsic + "".join(types[key] for key in operands),
    )


def _wmma_rdna(isa: str, result: str, dtype: str, tied: str = "") -> MatrixRow:
    """RDNA3 repeats the inputs in both halves of the wave, and gives each 16-bit result a whole register."""
    old = isa == "rdna3"
    name = f"wmma.{result}.16x16x16.{dtype}{tied}"
    dims = Dims(16, 16, 16, R=2 if old else 1)
    row = _row(name, (isa,), 32, f"{dtype} {result} {result}", dims, *((1, 8) if old else (2, 1)))
    row = row._replace(carriers=_BF16_AS_I16, auto_select=not tied)
    if result == "f32":
        row = row._replace(aliases=(f"wmma{'' if old else '_gfx12'}_f32_16x16x16_{dtype}",))
    else:
        row = row._replace(arguments=((0, ("a", "b", "c", "opsel")),), result_stride=2 if old else 1)
    return _overloaded(row, "_w32" if old else "_w32_gfx12", "d", "a")


def _wmma_gfx1250(result: str, dtype: str) -> MatrixRow:
    c, d = ("f32", "bf16") if result == "bf16f32" else (result, result)
    row = _row(f"wmma.{result}.16x16x32.{dtype}", ("gfx1250",), 32, f"{dtype} {c} {d}", Dims(16, 16, 32), 2, 1)
    rest = ("cmod", "c", "reuse_a", "reuse_b")
    row = row._replace(
        layout_source="k_order_open",
        arguments=((0, ("neg_a", "a", "neg_b", "b", *rest)), (23, ("a", "b", *rest))),
        aliases=(f"wmma_gfx1250_f32_16x16x32_{dtype}",) if result == "f32" else (),
    )
    return _overloaded(row, "", "d", "a", *("c" if c != d else ""))


def _mfma_shapes(k: int) -> list[Dims]:
    """The five shapes in which a lane holds `k` inputs."""
    return [Dims(32, 32, 2 * k), Dims(16, 16, 4 * k), Dims(4, 4, k, B=16), Dims(32, 32, k, B=2), Dims(16, 16, k, B=4)]


CATALOG = (
    *(_mfma(dims, "f16", "f16", _FROM_CDNA1, named=dims.B in (1, 16)) for dims in _mfma_shapes(4)),
    *(_mfma(dims, "bf16", "bf16.1k", _FROM_CDNA1[1:], named=dims.B in (1, 16)) for dims in _mfma_shapes(4)),
    *(_mfma(dims, "bf16", "bf16", _FROM_CDNA1[:2], named=False) for dims in _mfma_shapes(2)),
    *(_mfma(dims, dtype, f".{dtype}", ("cdna4",)) for dtype in ("f16", "bf16") for dims in _mfma_shapes(8)[:2]),
    *(_wmma_rdna(isa, result, dtype) for isa in ("rdna3", "rdna4") for result, dtype in _WMMA_PAIRS),
    *(_wmma_rdna("rdna3", dtype, dtype, ".tied") for dtype in ("f16", "bf16")),
    *(_wmma_gfx1250(result, dtype) for result, dtype in (*_WMMA_PAIRS, ("bf16f32", "bf16"))),
)

ROWS_BY_ID = load(CATALOG)
