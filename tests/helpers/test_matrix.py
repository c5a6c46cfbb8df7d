"""Atoms, the inner loop of a GEMM, and the operands of matrix instructions."""

import ml_dtypes
import numpy as np
import pytest

from rocke import BF16, F16, F32, FP4E2M1, FP6E2M3, I8, I16, I32, I64, TF32, VectorType, dtype_to_ir_type
from rocke import helpers as h
from rocke.core import mma_operand, tf32
from rocke.core.arch import ArchTarget, wmma_scale
from rocke.core.storage import BitPacking, FragmentPacking, TensorStorage
from rocke.helpers import mma_io
from rocke.helpers.elements import load, unpack
from tests.helpers.support import NUMPY, emulated, launch, pointers, refusals, results, whole_numbers
from tests.tiling.support import pack

GFX942, GFX950 = map(ArchTarget.from_gfx, ("gfx942", "gfx950"))
CODES = {"fp16": np.float16, "fp32": np.float32, "fp8e4m3": ml_dtypes.float8_e4m3fn, "bf8e5m2": ml_dtypes.float8_e5m2}
ISSUABLE = [atom for atom in h.MFMA_ATOMS if GFX950.mma.by_op_id(atom.name) and atom.m > 4]


def gemm(b, atom, k, loop, dtype=F32, **store):
    """A 2 x 1 grid of atoms, at column `atom.n` of a wider C."""
    t, n = dtype_to_ir_type(atom.dtype_in), 2 * atom.n + 1
    (a, bb, c), lanes = pointers(b, t, t, dtype), h.decode_mfma_lanes(b, atom, b.thread_id_x())
    common = {"atom": atom, "lane_decode": lanes}
    row, column, depth = b.mul(b.block_id_x(), b.const_i32(atom.m)), b.const_i32(atom.n), b.const_i32(atom.k)
    acc = loop(
        atom=atom,
        load_a=lambda b, kt: h.load_a_row_major_contiguous(
            b, A=a, **common, m_tile_base=row, k_tile_base=b.mul(kt, depth), K=k
        ),
        load_b=lambda b, kt: h.load_b_col_strided_scalars(
            b, B=bb, **common, n_tile_base=column, k_tile_base=b.mul(kt, depth), N=n
        ),
    )
    h.store_acc_to_global(
        b, C=c, **common, m_tile_base=row, n_tile_base=column, acc=acc, N=n, out_dtype=dtype.name, **store
    )
    x, w = (whole_numbers((NUMPY | CODES)[atom.dtype_in], *shape) for shape in ((2 * atom.m, k), (k, n)))
    out = np.ones((2 * atom.m, n), NUMPY[dtype.name])
    launch(b, x, w, out, arch="gfx950", grid=2)
    assert (out[:, : atom.n] == 1).all() and (out[:, -1] == 1).all()
    return out[:, atom.n : -1], x.astype(float), w.astype(float)[:, atom.n : -1]


@emulated
@pytest.mark.parametrize("atom", ISSUABLE, ids=lambda atom: atom.name)
def test_each_atom_multiplies(b, atom):
    out, x, w = gemm(b, atom, 3 * atom.k, lambda **loop: h.mfma_k_loop(b, K=3 * atom.k, **loop))
    np.testing.assert_array_equal(out, x @ w)


@emulated
def test_a_run_time_loop_with_a_hook_adds_to_c(b):
    def loop(**keywords):
        keywords |= {
            "initial_acc": b.vector_splat(b.const_f32(3), 4),
            "per_tile_post_mfma": lambda b, acc, kt: b.vector_add(acc, acc),
        }
        return h.mfma_k_loop_dynamic_K(b, K_runtime=b.const_i32(32), **keywords)

    out, x, w = gemm(b, h.mfma_atom("fp16", 16, 16, 16), 32, loop, atomic_add=True)
    np.testing.assert_array_equal(out, 1 + 12 + 4 * x[:, :16] @ w[:16] + 2 * x[:, 16:] @ w[16:])


@emulated
def test_a_store_narrows(b):
    out, x, w = gemm(b, h.MfmaAtom.bf16_32x32x8(), 64, lambda **loop: h.mfma_k_loop(b, K=64, **loop), BF16)
    np.testing.assert_array_equal(out, (x @ w).astype(out.dtype))


def test_the_atoms_agree_with_the_catalog():
    assert len(ISSUABLE) == 14
    for atom in (*ISSUABLE, h.MfmaAtom.f16_4x4x4(), *h.WMMA_ATOMS):
        op = atom.mma_op() if atom in h.WMMA_ATOMS else GFX950.mma.by_op_id(atom.name)
        assert (atom.m, atom.n, atom.k) == op.shape
        assert (atom.a_per_lane, atom.b_per_lane, atom.c_per_lane) == (op.a_frag_len, op.b_frag_len, op.c_frag_len)
    choices = [("f16", 16, True), ("f16", 32, False), ("bf16", 16, False), ("bf16", 32, False), ("fp8e4m3", 16, False)]
    depths = [h.mfma_atom_for_dtype(dtype, side, side, prefer_packed_k=packed).k for dtype, side, packed in choices]
    assert depths == [32, 8, 16, 16, 32]
    assert [atom.mfma_cycle for atom in (h.mfma_atom("fp8", 16, 16, 128), *h.MFMA_MX_ATOMS)] == [32, 16, 8]


@emulated
@pytest.mark.parametrize("needs_mask", [True, False])
def test_a_fragment_from_lds(b, needs_mask):
    tile, tid = b.smem_alloc(F16, [1, 80 - 16 * needs_mask]), b.thread_id_x()
    [source], zero = pointers(b, F16), b.const_i32(0)
    for column in [tid] if needs_mask else [tid, b.add(tid, b.const_i32(16))]:
        b.smem_store_vN(tile, [zero, column], load(b, source, column), 1)
    b.sync()
    fragment = h.load_smem_frag_contiguous_f16(b, tile, zero, tid, 16, needs_mask=needs_mask, valid_k=61)
    x = np.arange(1, 81, dtype=np.float16)
    kept = np.where(x <= 61, x, 0) if needs_mask else x
    np.testing.assert_array_equal(results(b, unpack(b, fragment), x), [kept[step : step + 64] for step in range(16)])


@emulated
@pytest.mark.parametrize(("bits", "carrier"), [(4, 32), (6, 32), (6, 64), (8, 32)])
def test_packed_bits_may_straddle_words(b, bits, carrier):
    [source], first = pointers(b, I8), b.mul(b.thread_id_x(), b.const_i32(32))
    fragment = FragmentPacking(BitPacking(bits), 32, carrier, 256 // carrier)
    words = mma_io.pack_fragment_bits(b, lambda j: load(b, source, b.add(first, b.const_i32(j))), fragment)
    codes = np.random.default_rng(bits).integers(-128, 128, (64, 32), np.int8)
    found = results(b, words, codes, dtype=f"i{carrier // 8}").T.copy().view(np.int32)
    np.testing.assert_array_equal(found[:, :bits], pack(codes, bits).reshape(64, bits))
    assert not found[:, bits:].any()


@emulated
@pytest.mark.parametrize(
    ("short", "dtype", "bits"), [("fp8", "fp8e4m3", 8), ("fp6", "fp6e2m3", 6), ("fp4", "fp4e2m1", 4)]
)
def test_a_loaded_fragment_is_the_catalogs_operand(b, short, dtype, bits):
    op = wmma_scale.gfx1250_scaled_wmma(f"tile.wmma_gfx1250_f32_16x16x128_{short}_{short}_scale_e8m0_e8m0_k16")
    assert (op.scale16, op.scale_packing("a").llvm_type, op.matrix_llvm_types[0]) == (True, "i64", "<16 x i32>")
    assert op.matrix_formats == ({8: 0, 6: 2, 4: 4}[bits],) * 2
    storage, tid, sixteen = TensorStorage(dtype, (16, 256)), b.thread_id_x(), b.const_i32(16)
    row_base = b.mul(b.mod(tid, sixteen), b.const_i32(storage.row_stride_bytes))
    [source] = pointers(b, mma_io.storage_ir_type(dtype))
    vector = mma_io.load_matrix_fragment(
        b, source, row_base, b.div(tid, sixteen), 128, storage=storage, layout=op.matrix_layout("a")
    )
    codes = np.random.default_rng(bits).integers(0, 1 << bits, (16, 256))
    memory = pack(codes, bits).view(ml_dtypes.float8_e4m3fn if bits == 8 else np.int8)
    assert memory.size == storage.byte_size
    found = results(b, unpack(b, vector), memory, arch="gfx1250", block=32).T
    _, rows, ks = np.array(op.atom.row.lane_map("a")).transpose(2, 0, 1)
    np.testing.assert_array_equal(found[:, : 2 * bits], pack(codes[rows, 128 + ks], bits).reshape(32, -1))
    assert not found[:, 2 * bits :].any()


def test_storage_types_and_scale_formats():
    assert [mma_io.storage_ir_type(name) for name in ("fp4", "e8m0", "tf32", "bf16")] == [I8, I8, I32, BF16]
    assert mma_io.storage_vector_type(FP6E2M3, 32) is mma_io.mma_operand_ir_type("fp6e2m3", 32) is VectorType(I32, 6)
    assert mma_io.mma_operand_ir_type("tf32", 2) is VectorType(TF32, 2)
    assert wmma_scale.SCALE_FORMATS == {"e8m0": 0, "e5m3": 1, "e4m3": 2}
    assert wmma_scale.gfx1250_scaled_wmma("wmma_gfx1250_f32_16x16x32_f16") is None


def reinterpret(operand):
    return mma_operand.mma_operand_needs_reinterpret("mfma_f32_16x16x16_bf16", "a", operand, VectorType(I16, 4), GFX942)


def test_only_the_same_format_is_reinterpreted():
    assert [reinterpret(VectorType(dtype, 4)) for dtype in (I16, BF16)] == [False, True]


def test_the_checks_of_tf32(b):
    name, pair, sums = "mfma_f32_16x16x8_xf32", b.vec_bitcast(b.zero_vec_f32(2), VectorType(TF32, 2)), b.zero_vec_f32(4)
    assert {name: 4, "mfma_f32_32x32x4_xf32": 16} == tf32.TF32_MMA
    assert tf32.tf32_mma_target_error(name, GFX942) is None
    assert tf32.tf32_mma_target_error(name, GFX950).endswith("does not list it; it is listed for gfx942")
    product = b.mma(name, pair, pair, sums)
    assert tf32.tf32_op_error(product.op) is None and mma_operand.mma_operand_value(product.op, "c") is sums
    assert tf32.tf32_mma_error(name, [pair, sums, sums]).startswith("XF32 MMA requires two")
    assert tf32.tf32_mma_error(name, [pair, pair, sums], [pair]).startswith("XF32 MMA result")
    assert tf32.tf32_mma_error("other", [pair]) == "TF32 operands require an XF32 MMA"
    assert tf32.tf32_mma_error("other", [sums], [pair]) == "MMA results must not use TF32"
    moved = b.vec_extract(pair, 0).op
    assert tf32.tf32_op_error(moved) is None
    moved.name = "vector.sum"
    assert tf32.tf32_op_error(moved) == "TF32 arithmetic requires an explicit conversion to f32"


def fragment(b, dtype=I8, k0=0, storage="fp4"):
    layout = wmma_scale.scaled_matrix_layout("fp4", 16)
    mma_io.load_matrix_fragment(
        b, *pointers(b, dtype), b.lane_id(), b.lane_id(), k0, storage=TensorStorage(storage, (1, 136)), layout=layout
    )


@refusals(
    (lambda b: h.mfma_atom("f16", 16, 16, 8), ValueError, "no 16x16x8 atom"),
    (lambda b: h.mfma_k_loop(b, K=24, atom=h.MFMA_F16_ATOMS[1], load_a=None, load_b=None), ValueError, "K is 24"),
    (
        lambda b: h.validate_mfma_atom_in_catalog(h.mfma_atom_for_dtype("f16"), "gfx942", where="mine"),
        NotImplementedError,
        "mine: gfx942",
    ),
    (lambda b: h.WMMA_ATOMS[0].a_layout("gfx942"), ValueError, "gfx942 has no wmma"),
    (lambda b: mma_io.storage_vector_type(FP4E2M1, 4), ValueError, "not a whole number of 32-bit registers"),
    (
        lambda b: mma_io.pack_fragment_bits(b, b.const_i64, FragmentPacking(BitPacking(4), 8, 32, 1)),
        ValueError,
        "element 0 is i64",
    ),
    (lambda b: fragment(b, I64), ValueError, "a pointer to i8"),
    (lambda b: fragment(b, storage="fp6"), ValueError, "the storage's packing"),
    (lambda b: fragment(b, k0=10), ValueError, "within the row"),
    (lambda b: fragment(b, k0=1), ValueError, "inside an i8"),
    (
        lambda b: reinterpret(VectorType(F16, 4)),
        ValueError,
        "holds f16 values; the instruction takes bf16 or i16 -- convert",
    ),
    (lambda b: reinterpret(VectorType(BF16, 8)), ValueError, "64 bits. -- pass a 64-bit value"),
)
def test_refusals(b, call, error, text):
    with pytest.raises(error, match=text):
        call(b)
