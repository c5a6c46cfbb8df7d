"""Every row of the catalog computes A·B + C."""

import ml_dtypes
import numpy as np
import pytest

from rocke.data.matrix import ARGUMENTS, CATALOG, ROWS_BY_ID
from rocke.runtime import KernelFault, Unsupported
from tests.runtime.emulator.support import EMULATOR, llvm, per_lane

pytestmark = EMULATOR
DTYPES = {"fp16": np.float16, "bf16": ml_dtypes.bfloat16, "fp32": np.float32, "fp64": np.float64}
ROWS = [row for row in CATALOG if row.family == "dense" and row.a_dtype in DTYPES]


def matrices(row):
    blocks, (m, n, k) = row.dims.B, row.dims[:3]
    return [
        np.random.default_rng(seed).integers(-3, 4, (blocks, *shape))
        for seed, shape in enumerate([(m, k), (k, n), (m, n)])
    ]


def pack(row, operand, matrix):
    lanes = [[matrix[element] if element else 99 for element in lane] for lane in row.lane_map(operand)]
    return np.array(lanes).astype(DTYPES[row.dtype(operand)])


def issue(row, a, b, c, first="", active="true", **modifiers):
    """`first` is text that may define %x in place of %a."""
    types = {key: f"<{row.slots(key)} x i{8 * np.dtype(DTYPES[row.dtype(key)]).itemsize}>" for key in "abcd"}
    values = {"a": "%x" if first else "%a", "b": "%b", "c": "%c"}
    arguments = [
        f"{types[key]} {values[key]}" if key in values else f"{ARGUMENTS[key]} {modifiers.get(key, 0)}"
        for key in row.arguments_at(22)
    ]
    body = f"{first}\n%r = call {types['d']} @{row.llvm_intrinsic}({', '.join(arguments)})"
    dtype, inputs = (DTYPES[row.d_dtype], row.slots("d")), zip(map(types.get, "abc"), (a, b, c), strict=True)
    return per_lane(body, types["d"], dtype, *inputs, arch=row.supported_targets[0], active=active)


def packed(row):
    return [pack(row, operand, matrix) for operand, matrix in zip("abc", matrices(row), strict=True)]


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.op_id)
def test_the_product(row):
    a, b, c = matrices(row)
    np.testing.assert_array_equal(issue(row, *packed(row)), pack(row, "d", a @ b + c))


def test_the_sum_is_rounded_once():
    row = ROWS_BY_ID["mfma_f32_16x16x16_f16"]
    a, b = np.ones((1, 16, 16)), np.ones((1, 16, 16))
    assert (issue(row, pack(row, "a", a), pack(row, "b", b), pack(row, "c", a * 2**24)) == 2**24 + 16).all()


def test_broadcasts_of_a_and_b():
    row = ROWS_BY_ID["mfma_f32_4x4x4_f16"]
    (a, b, c), blocks = matrices(row), np.arange(16)
    expected = a[blocks // 4 * 4 + 1] @ b[blocks % 8] + c
    np.testing.assert_array_equal(issue(row, *packed(row), cbsz=2, abid=1, blgp=1), pack(row, "d", expected))


@pytest.mark.parametrize(
    ("blgp", "lanes"),
    [(3, np.roll(np.arange(64), -16)), (6, np.tile(np.arange(32, 48), 4))],
    ids=["rotated", "one quarter for all"],
)
def test_lanes_of_b_that_move_by_less_than_a_line_of_the_matrix(blgp, lanes):
    row = ROWS_BY_ID["mfma_f32_32x32x8_f16"]
    a, b, c = packed(row)
    np.testing.assert_array_equal(issue(row, a, b, c, blgp=blgp), issue(row, a, b[lanes], c))


@pytest.mark.parametrize(
    ("last_of_a", "last_of_b", "notes"),
    [(np.inf, 0, 1), (np.inf, -1, 0), (np.nan, 0, 0)],
    ids=["one made from numbers", "infinities of both signs", "one that was given"],
)
def test_a_nan_is_noted_only_where_it_is_made(last_of_a, last_of_b, notes):
    body = """
        %a.at = getelementptr float, ptr %a.in, i32 %tid
        %b.at = getelementptr float, ptr %b.in, i32 %tid
        %d.at = getelementptr <16 x float>, ptr %out, i32 %tid
        %a = load float, ptr %a.at
        %b = load float, ptr %b.at
        %d = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x2f32(
            float %a, float %b, <16 x float> zeroinitializer, i32 0, i32 0, i32 0)
        store <16 x float> %d, ptr %d.at, align 4"""
    run = llvm(body, "ptr %out, ptr %a.in, ptr %b.in")
    a, b = np.float32([1] * 63 + [last_of_a]), np.float32([1] * 63 + [last_of_b])
    out = np.full(64 * 16 + 1, np.nan, np.float32)  # notes are kept only if a NaN is left, as the last one is
    run(out, a, b, grid=1, block=64)
    assert len(run.device.nans) == notes


def test_negations():
    row = ROWS_BY_ID["wmma_gfx1250_f32_16x16x32_f16"]
    a, b, c = matrices(row)
    np.testing.assert_array_equal(issue(row, *packed(row), neg_a=1, cmod=3), pack(row, "d", -a @ b - abs(c)))


def test_what_the_hardware_leaves_undefined_is_refused():
    row = ROWS_BY_ID["wmma_f32_16x16x16_f16"]
    a, b, c = packed(row)
    with pytest.raises(Unsupported, match="inactive lanes"):
        issue(row, a, b, c, active="%odd")
    a[20, 3] += 1
    with pytest.raises(Unsupported, match=r"differ between the two halves.*lane 20"):
        issue(row, a, b, c)


def test_a_bad_row_of_a_spoils_only_that_row_of_the_result():
    row = ROWS_BY_ID["mfma_f32_16x16x16_f16"]
    first = """%is5 = icmp eq i32 %tid, 5
        %bad = shl <4 x i16> %a, splat (i16 16)
        %x = select i1 %is5, <4 x i16> %bad, <4 x i16> %a"""
    with pytest.raises(KernelFault, match=r"(?s)lane 5 .*global memory.*lane 16 "):
        issue(row, *packed(row), first)
