"""Operations across lanes, as rearrangements of NumPy arrays."""

import numpy as np
import pytest

from rocke.runtime import Unsupported
from tests.runtime.emulator.support import EMULATOR, per_lane

pytestmark = EMULATOR
OLD = -7
X = np.arange(100, 164, dtype=np.int32)
LANES = np.arange(64)


def call(text, arch="gfx950", x=X, result="i32", dtype=np.int32, **options):
    return per_lane(f"%r = call {result} @llvm.amdgcn.{text}", result, dtype, ("i32", x), arch=arch, **options)


def groups(size):
    return X.reshape(-1, size)


def filled(rows, left=0, right=0, value=OLD):
    return np.pad(rows, [(0, 0), (left, right)], constant_values=value)


@pytest.mark.parametrize(
    ("control", "expected"),
    [
        (0x1B, groups(4)[:, ::-1]),
        (0x103, filled(groups(16)[:, 3:], right=3)),
        (0x112, filled(groups(16)[:, :-2], left=2)),
        (0x125, np.roll(groups(16), 5, axis=1)),
        (0x130, filled(groups(64)[:, 1:], right=1)),
        (0x134, np.roll(X, -1)),
        (0x138, filled(groups(64)[:, :-1], left=1)),
        (0x13C, np.roll(X, 1)),
        (0x140, groups(16)[:, ::-1]),
        (0x141, groups(8)[:, ::-1]),
        (0x142, np.repeat([OLD, X[15], X[31], X[47]], 16)),
        (0x143, np.repeat([OLD, X[31]], 32)),
        (0x153, np.repeat(groups(16)[:, 3], 16)),
    ],
)
def test_dpp(control, expected):
    expected = expected.ravel()
    assert (call(f"update.dpp.i32(i32 {OLD}, i32 %a, i32 {control}, i32 15, i32 15, i1 false)") == expected).all()
    masked = call(f"update.dpp.i32(i32 {OLD}, i32 %a, i32 {control}, i32 11, i32 14, i1 true)")
    assert (masked == np.where((LANES // 16 == 2) | (LANES % 16 < 4), OLD, expected * (expected != OLD))).all()


@pytest.mark.parametrize(
    ("arch", "text", "expected"),
    [
        ("gfx1100", "update.dpp.i32(i32 0, i32 %a, i32 357, i32 15, i32 15, i1 false)", X[LANES ^ 5]),
        ("gfx1100", f"mov.dpp8.i32(i32 %a, i32 {0o01234567})", groups(8)[:, ::-1]),
        (
            "gfx1100",
            f"permlane16.i32(i32 0, i32 %a, i32 {0x89ABCDEF}, i32 {0x01234567}, i1 0, i1 0)",
            groups(16)[:, ::-1],
        ),
        ("gfx1100", f"permlanex16.i32(i32 0, i32 %a, i32 {0x76543210}, i32 {0xFEDCBA98}, i1 0, i1 0)", X[LANES ^ 16]),
        ("gfx1100", "permlane64.i32(i32 %a)", X),
        ("gfx1100", "readlane.i32(i32 %a, i32 37)", np.repeat([X[5], X[37]], 32)),
        ("gfx950", f"ds.swizzle(i32 %a, i32 {0x1F | 9 << 10})", X[LANES ^ 9]),
        ("gfx950", f"ds.swizzle(i32 %a, i32 {0x801B})", groups(4)[:, ::-1]),
        ("gfx950", f"ds.swizzle(i32 %a, i32 {0xC000 | 3 << 5})", np.roll(groups(32), -3, axis=1)),
        ("gfx950", f"ds.swizzle(i32 %a, i32 {0xE000})", X.reshape(2, 2, 2, 2, 2, 2).transpose(0, 5, 4, 3, 2, 1)),
        ("gfx950", "ds.bpermute(i32 %a, i32 %a)", X[X // 4 % 64]),
        ("gfx950", "ds.permute(i32 %a, i32 %a)", np.pad(X[3::4], (25, 23))),
        ("gfx950", "writelane.i32(i32 5, i32 66, i32 %a)", np.where(LANES == 2, 5, X)),
        ("gfx950", "mbcnt.lo(i32 -1, i32 %a)", X + np.minimum(LANES, 32)),
        ("gfx950", "mbcnt.hi(i32 -1, i32 0)", np.maximum(LANES - 32, 0)),
    ],
)
def test_permutations(arch, text, expected):
    np.testing.assert_array_equal(call(text, arch), expected.ravel())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("readfirstlane.i32(i32 %a)", X[1]),
        ("readlane.i32(i32 %a, i32 2)", X[2]),
        ("ds.bpermute(i32 8, i32 %a)", 0),
        (f"update.dpp.i32(i32 {OLD}, i32 %a, i32 177, i32 15, i32 15, i1 false)", OLD),
        ("wave.reduce.add.i32(i32 %a, i32 0)", X[1::2].sum()),
        ("wave.reduce.min.i32(i32 %a, i32 0)", X[1]),
        ("wave.reduce.umax.i32(i32 %a, i32 0)", X[-1]),
    ],
)
def test_with_only_odd_lanes_active(text, expected):
    assert call(text, active="%odd").tolist() == [0, expected] * 32


@pytest.mark.parametrize(("arch", "mask"), [("gfx942", 0xAAAA_AAAA_AAAA_AAAA), ("gfx1100", 0xAAAA_AAAA)])
def test_a_ballot_counts_active_lanes(arch, mask):
    assert call("ballot.i64(i1 true)", arch, result="i64", dtype=np.uint64, active="%odd")[1] == mask


@pytest.mark.parametrize("distance", [16, 32])
def test_lane_swaps(distance):
    text = f"permlane{distance}.swap(i32 %a, i32 %tid, i1 false, i1 false)"
    pairs = np.stack([X, LANES]).reshape(2, -1, 2, distance).swapaxes(0, 2).reshape(2, 64).T
    np.testing.assert_array_equal(call(text, result="{ i32, i32 }", dtype=(np.int32, 2)), pairs)
    with pytest.raises(Unsupported, match="inactive lanes"):
        call(text, result="{ i32, i32 }", dtype=(np.int32, 2), active="%odd")


@pytest.mark.parametrize(
    ("arch", "callee", "dtype", "count", "shape", "axes"),
    [
        ("gfx950", "@llvm.amdgcn.ds.read.tr16.b64", np.uint16, 4, (4, 4, 16), (0, 2, 1)),
        ("gfx950", "@llvm.amdgcn.ds.read.tr8.b64", np.uint8, 8, (4, 8, 16), (0, 2, 1)),
        ("gfx950", 'asm "ds_read_b64_tr_b8 $0, $1", "=v,v"', np.uint8, 8, (4, 8, 16), (0, 2, 1)),
        ("gfx1250", "@llvm.amdgcn.ds.load.tr16.b128", np.uint16, 8, (8, 8, 8), (0, 2, 1)),
        ("gfx1250", "@llvm.amdgcn.ds.load.tr8.b64", np.uint8, 8, (4, 2, 2, 4, 8), (0, 2, 4, 1, 3)),
    ],
)
def test_transposing_reads(arch, callee, dtype, count, shape, axes):
    data = np.random.default_rng(0).integers(0, 256, (64, count), dtype)
    type = f"<{count} x i{8 * data.itemsize}>"
    body = f"""%at = getelementptr {type}, ptr addrspace(3) @tile, i32 %tid
        store {type} %a, ptr addrspace(3) %at
        %r = call {type} {callee}(ptr addrspace(3) %at)"""
    tile = f"@tile = addrspace(3) global [64 x {type}] poison"
    actual = per_lane(body, type, (dtype, count), (type, data), arch=arch, before=tile)
    np.testing.assert_array_equal(actual, data.reshape(shape).transpose(axes).reshape(64, count))
