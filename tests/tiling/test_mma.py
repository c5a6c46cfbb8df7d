"""TileMma against NumPy, and its layouts against the catalog's lane maps."""

import itertools

import numpy as np
import pytest

from rocke import BF16, F16, F32, FP4E2M1, FP8E4M3, I4, I8, I32, TF32, U4, U8, assert_close, normalize_dtype
from rocke.core import lower_kernel_to_hip, lower_kernel_to_llvm
from rocke.data.matrix import CATALOG
from rocke.helpers import tiling as t
from rocke.helpers.tiling.encoding import forward_map
from rocke.instances.matmul import every_dtype as gemm
from rocke.instances.matmul import operands
from rocke.runtime import open_device
from tests.tiling.support import dense, kernel, launch, whole

emulated = pytest.mark.rocke(needs=["emulator"])
STYLES = [t.CanonicalStyle(), t.InterleavedStyle()]
DENSE = [row for row in CATALOG if row.family == "dense" and row.dims.B == 1]
# One row for each distinct set of layouts.
DISTINCT = {(row.a_layout, row.b_layout, row.c_d_layout, row.result_stride): row for row in DENSE}.values()


def tiled(row, counts=(2, 3, 2), **options):
    shape = [count * length for count, length in zip(counts, row.dims, strict=False)]
    return t.TileMma(shape, atom_override=row.op_id, target=row.supported_targets[-1], **options)


def f16(shape=(32, 32, 32), **options):
    tiling = t.Tiling(atom_shape=(16, 16, 16), **options.pop("tiling", {}))
    return t.TileMma(shape, **{"a": F16, "b": F16, "c": F32, "target": "gfx942", "tiling": tiling} | options)


def multiply(mma, descs=None, dtypes=None):
    """D = A times B transposed plus C, for one wave."""
    dtypes = dtypes or (mma.a_dtype, mma.b_dtype, mma.c_dtype)
    b, thread, *pointers, out = kernel(*dtypes, mma.d_dtype)
    operands = zip(pointers, dtypes, descs or (mma.a_desc, mma.b_desc, mma.c_desc), strict=True)
    fragments = [
        t.load_fragment(b, ptr, whole(dense(dtype, *desc.shape)), desc, thread) for ptr, dtype, desc in operands
    ]
    t.store_fragment(b, out, whole(dense(mma.d_dtype, *mma.shape[:2])), mma(b, *fragments), thread)
    return b


def assert_multiplies(mma, **options):
    (m, n, k), arch = mma.shape, mma.target
    (a, a_values), (b, b_values), (c, c_values), (d, _) = (
        operands.operand(arch, dtype.name, *shape)
        for dtype, *shape in ((mma.a_dtype, m, k), (mma.b_dtype, n, k), (mma.c_dtype, m, n), (mma.d_dtype, m, n))
    )
    launch(multiply(mma, **options), a, b, c, d, arch=arch, block=mma.wave_size)
    expected = a_values @ b_values.T + c_values
    if mma.d_dtype is I32:
        assert (d == expected.astype(np.int64).astype(np.int32)).all()
    else:  # a 16-bit sum is rounded after each instruction
        assert_close(d, expected.astype(d.dtype), atol=4 if d.itemsize == 2 else 0)


@pytest.mark.parametrize("row", DISTINCT, ids=lambda row: row.op_id)
def test_canonical_layouts_are_blocks_of_the_lane_maps(row):
    mma = tiled(row)
    for operand, layout, grid, steps in (
        ("a", mma.a_layout, (2, 2), (row.m, row.k)),
        ("b", mma.b_layout, (3, 2), (row.n, row.k)),
        ("c", mma.c_layout, (2, 3), (row.m, row.n)),
    ):
        expected = {}
        for lane, slots in enumerate(row.lane_map(operand)):
            held = [element[:0:-1] if operand == "b" else element[1:] for element in slots if element]
            for register, (i, j, (x, y)) in enumerate(itertools.product(*map(range, grid), held)):
                expected[lane, register] = (i * steps[0] + x, j * steps[1] + y)
        assert forward_map(layout) == expected


@pytest.mark.parametrize("target", ["gfx942", "gfx1100", "gfx1201"])
def test_interleaved_layouts_follow_their_formula(target):
    mma = f16((32, 48, 32), target=target, style=t.InterleavedStyle())
    row, held = mma.traits, mma.traits.slots("a")
    read, operand = mma.style.lds_bridge(row, role="A", free_sub=2, k_sub=2)
    assert operand == mma.a_desc and t.CanonicalStyle().lds_bridge(row, role="A", free_sub=2, k_sub=2) is None
    for lane, mi, ki, s in itertools.product(range(row.wave_size), range(2), range(2), range(held)):
        element = (lane % 16 * 2 + mi, ki * 16 + lane // 16 % (16 // held) * held + s)
        assert forward_map(operand.layout)[lane, (mi * 2 + ki) * held + s] == element
        assert forward_map(read.layout)[lane, (ki * held + s) * 2 + mi] == element
    _, top, left = row.element("c", 21, 3)
    assert forward_map(mma.c_layout)[21, (1 * 3 + 2) * row.slots("c") + 3] == (top * 2 + 1, left * 3 + 2)


@emulated
@pytest.mark.parametrize("row", DENSE, ids=lambda row: row.op_id)
def test_every_dense_row_multiplies(row):
    style = STYLES[DENSE.index(row) % 2]
    assert_multiplies(tiled(row, (1, 2, 1 + (row.c_dtype == row.d_dtype)), style=style))


@emulated
@pytest.mark.parametrize("style", STYLES, ids=lambda style: style.name)
@pytest.mark.parametrize(
    ("target", "a", "b", "c", "atom"),
    [
        ("gfx950", FP8E4M3, FP4E2M1, F32, (16, 16, 128)),
        ("gfx1250", FP4E2M1, FP8E4M3, F32, (16, 16, 128)),
        ("gfx1100", U8, I8, I32, (16, 16, 16)),
        ("gfx1201", I4, U4, I32, (16, 16, 32)),
    ],
    ids=str,
)
def test_mixed_operands(target, a, b, c, atom, style):
    tiling = t.Tiling(atom_shape=atom, order="KNM")
    assert_multiplies(t.TileMma((32, 48, 2 * atom[2]), a=a, b=b, c=c, target=target, tiling=tiling, style=style))


@emulated
def test_a_tf32_instruction_takes_f32_fragments():
    assert_multiplies(t.TileMma((16, 16, 8), a=TF32, b=TF32, c=F32, target="gfx942"), dtypes=(F32, F32, F32))


@emulated
def test_sound_layouts_need_not_be_the_plans_own():
    other = f16(style=t.InterleavedStyle())
    assert_multiplies(f16(), descs=(other.a_desc, other.b_desc, other.c_desc))


@emulated
def test_staging_through_lds_with_the_interleaved_bridge():
    mma, copy = f16(style=t.InterleavedStyle()), t.cooperative_load_desc(32, 32, 1, vw=8)
    b, thread, *pointers, out = kernel(F16, F16, F32)
    staged = t.lds_tile_desc(copy, F16, buffers=2, n_waves=1)
    buffer, parts = b.smem_alloc(F16, [staged.element_span]), []
    for side, role in enumerate("AB"):
        loaded = t.load_fragment(b, pointers[side], whole(dense(F16, 32, 32).permute([1, 0])), copy, thread)
        t.lds_store(b, buffer, staged, (32 * side, 0), loaded, thread, n_lanes=64)
        b.sync()
        read, operand = mma.style.lds_bridge(mma.traits, role=role, free_sub=2, k_sub=2)
        parts.append(
            t.transform_fragment(b, t.lds_read(b, buffer, staged, (32 * side, 0), read, thread, n_lanes=64), operand)
        )
    sums = t.make_fragment(mma.c_desc, F32)
    t.fill_fragment(b, sums, 0)
    t.store_fragment(b, out, whole(dense(F32, 32, 32)), mma(b, *parts, sums), thread)
    (x, y), c = np.random.default_rng(0).integers(-9, 9, (2, 32, 32)).astype(np.float16), np.ones((32, 32), np.float32)
    launch(b, x, y, c)
    assert (c == x.T.astype(np.float32) @ y).all()


def test_the_order_of_instructions_and_their_priority():
    def issued(*shape, **tiling):
        ops = [
            op
            for op in multiply(f16(shape, tiling=tiling)).kernel.body.ops
            if op.name in ("tile.mma", "tile.s_setprio")
        ]
        return [op.attrs.get("level", "chained" if op.operands and op.operands[2].op in ops else "new") for op in ops]

    assert issued(32, 16, 32) == ["new", "chained", "new", "chained"]
    assert issued(32, 16, 32, order="KMN", mac_prio=2) == ["new", 2, "new", "chained", "chained", 0]
    assert issued(16, 16, 16, mac_prio=2) == ["new"]


def test_a_plan():
    mma = f16((32, 64, 32))
    assert (mma.op_id, mma.subtiles, mma.plan.mfma_count, mma.wave_size) == ("mfma_f32_16x16x16f16", (2, 4, 2), 16, 64)
    counts = t.derive_sched_group_counts(mma.plan, tile_m=64, tile_n=128, n_waves=4, vw=4)
    assert counts == {8: 16, 0x100: 12, 0x20: 6, 0x200: 6}
    named = t.TileMma(atom_override="wmma_bf16f32_16x16x32_bf16", target="gfx1250")
    assert (named.shape, named.a_dtype, named.c_dtype, named.d_dtype) == ((16, 16, 32), BF16, F32, BF16)
    assert t.TileMma((16, 16, 32), a=BF16, b=BF16, c=F32, d=BF16, target="gfx1250").emit_op() == named.emit_op()


def test_diagnostics():
    mma, other = f16(target="gfx1201"), f16(target="gfx1201", style=t.InterleavedStyle())
    canon = {"a_canon": mma.a_layout, "b_canon": mma.b_layout}
    runs_swapped = mma.b_desc.reorder_registers([0, 2, 1, 3]).layout
    severities = [
        t.mma_pair_compatible(mma.a_layout, b, **canon).severity for b in (mma.b_layout, runs_swapped, other.b_layout)
    ]
    assert severities == ["ok", "warning", "error"]
    turned = mma.a_desc.swap_dims(0, 1).layout
    assert t.mma_operand_layout_sound(turned, mma.a_layout).severity == "error"
    assert t.mma_operand_layout_sound(turned, mma.a_layout, free_axis=1, k_axis=0).severity == "ok"
    one_row_off = dict(forward_map(mma.a_layout))
    one_row_off[9, 30], one_row_off[9, 31] = one_row_off[9, 31], one_row_off[9, 30]
    assert t.mma_pair_k_aligned(one_row_off, mma.b_layout, **canon).severity == "error"
    derived = t.derive_c_distribution(other.a_layout, other.b_layout, **canon, c_canon=mma.c_layout)
    assert derived == forward_map(other.c_layout)


def called(mma, **descs):
    b, _ = kernel()
    fragments = [
        t.make_fragment(descs.get(name) or getattr(mma, f"{name}_desc"), getattr(mma, f"{name}_dtype"))
        for name in "abc"
    ]
    for fragment in fragments:
        t.fill_fragment(b, fragment, 0)
    mma(b, *fragments)


def mixed_in_the_others_layout():
    mma = t.TileMma((16, 16, 128), a=FP8E4M3, b=FP4E2M1, c=F32, target="gfx950")
    called(mma, a=mma.b_desc)


def named(op_id, target="gfx942", **options):
    return t.TileMma(atom_override=op_id, target=target, **options)


REFUSALS = [
    (lambda: f16(a="f16"), TypeError, "dtype_to_ir_type"),
    (lambda: f16(None), ValueError, "no shape"),
    (lambda: f16(c=None), ValueError, "no c;"),
    (lambda: f16(target="gfx1250"), ValueError, "it has .*16x16x32"),
    (lambda: f16((24, 16, 16)), ValueError, "no multiple"),
    (lambda: f16(atom_override="mfma_f32_16x16x16f16"), ValueError, "keep one"),
    (lambda: named("mfma_f32_16x16x16f16", a=BF16), ValueError, "a is bf16"),
    (lambda: named("mfma_f32_16x16x16f16", "gfx1100"), ValueError, "gfx1100 has no"),
    (lambda: named("mfma_f32_4x4x4f16"), NotImplementedError, "16 separate blocks"),
    (lambda: t.Tiling(atom_shape="mfma_f32_16x16x16f16"), ValueError, "atom_override"),
    (lambda: t.Tiling(atom_shape=(16, 0, 16)), ValueError, "at least 1"),
    (lambda: t.Tiling(order="MNN"), ValueError, "each of M, N and K"),
    (lambda: t.Tiling(mac_prio=4), ValueError, r"0\.\.3"),
    (lambda: multiply(f16(), dtypes=(F16, BF16, F32)), ValueError, "B is .*bf16"),
    (
        lambda: called(f16(catalog=t.MmaTraitsCatalog([f16().traits._replace(op_id="mine")]))),
        NotImplementedError,
        "mine",
    ),
    (lambda: called(named("smfmac_f32_16x16x32_f16")), NotImplementedError, "sparse"),
    (lambda: called(tiled(next(row for row in CATALOG if row.scale))), NotImplementedError, "scaled"),
    (lambda: called(named("wmma_bf16f32_16x16x32_bf16", "gfx1250", shape=(16, 16, 64))), ValueError, "make K 32"),
    (lambda: called(f16(), b=f16().b_desc.swap_dims(0, 1)), ValueError, r"row 0 of B mixes.*b_desc for B as \(N, K\)"),
    (lambda: called(f16(), a=f16((16, 16, 32)).a_desc), ValueError, "64 lanes of 8 registers"),
    (lambda: called(f16(), c=f16().c_desc.swap_dims(0, 1)), ValueError, "accumulator stands for"),
    (lambda: called(f16(), a=f16(style=t.InterleavedStyle()).a_desc), ValueError, "accumulator stands for"),
    (mixed_in_the_others_layout, ValueError, "at hardware K 16"),
]


@pytest.mark.parametrize(("call", "error", "text"), REFUSALS, ids=list(range(len(REFUSALS))))
def test_refusals(call, error, text):
    with pytest.raises(error, match=text):
        call()


@emulated
@pytest.mark.parametrize(
    ("arch", "dtype", "shape", "tile"),
    [("gfx90a", "f16", (65, 1, 37), 64), ("gfx1151", "i8", (48, 16, 33), 32), ("gfx950", "fp6", (64, 64, 128), 64)],
)
def test_the_gemm_on_other_shapes(arch, dtype, shape, tile):
    run = open_device(arch, kind="emulator").load(gemm.build(arch, dtype, shape=shape, tile=tile))
    gemm.check(run, arch, dtype, shape=shape, tile=tile)


def test_the_gemm_has_a_case_for_every_dtype_of_every_target():
    for arch in gemm.GEMM.archs:
        offered = {row.a_dtype for row in CATALOG if row.supports(arch)}
        assert offered <= {normalize_dtype(config["dtype"]) for config in gemm.configs(arch)}


@pytest.mark.rocke(archs=["gfx1100"], flavors=["llvm22"])
def test_a_real_compiler_links_spread_results_and_priorities(arch, flavor, toolchain):
    kernel = multiply(f16(c=F16, target=arch, style=t.InterleavedStyle(), tiling={"mac_prio": 1})).kernel
    toolchain.compile_or_skip(lower_kernel_to_llvm(kernel, arch=arch, llvm_flavor=flavor), arch)
    toolchain.compile_or_skip(lower_kernel_to_hip(kernel, arch=arch), arch, lang="hip")
