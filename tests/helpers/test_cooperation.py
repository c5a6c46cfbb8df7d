"""Reductions, scans and histograms. The emulator also reports any race or unwritten read in them."""

import numpy as np
import pytest

from rocke import F32, F64, I32
from rocke.helpers import reduction, scan
from rocke.helpers.elements import load, read_tile
from tests.helpers.support import NUMPY, emulated, pointers, refusals, results, whole_numbers

COMBINERS = {"sum": np.sum, "max": np.max, "min": np.min, "prod": np.prod}


def terms(count, dtype=np.float32):
    """Sums and products of these are exact in any order, and the extremes are in the last threads."""
    values = np.random.default_rng(count).choice([-1.0, 1.0, 2.0, 0.5], count, p=[0.4, 0.4, 0.1, 0.1])
    values[-2:] = 4, -8
    return values.astype(dtype)


@emulated
@pytest.mark.parametrize("combine", COMBINERS)
@pytest.mark.parametrize("block", [64, 100, 256])
def test_block_lds_reduce(b, combine, block):
    x, tid = terms(block), b.thread_id_x()
    value = load(b, *pointers(b, F32), tid)
    total = reduction.block_lds_reduce(b, value, b.smem_alloc_f32([block]), tid, block_size=block, combine=combine)
    np.testing.assert_array_equal(results(b, [total], x, block=block), COMBINERS[combine](x))


@emulated
@pytest.mark.parametrize(("combine", "dtype"), [("sum", F32), ("max", F32), ("min", F64), ("prod", F64)], ids=str)
@pytest.mark.parametrize(("arch", "wave", "block"), [("gfx942", 64, 64), ("gfx942", 64, 192), ("gfx1151", 32, 128)])
def test_the_wave_prologue(b, combine, dtype, arch, wave, block):
    x, tid = terms(block, NUMPY[dtype.name]), b.thread_id_x()
    value, slots = load(b, *pointers(b, dtype), tid), b.smem_alloc(dtype, [block // wave])
    total = reduction.block_lds_reduce_with_wave_prologue(
        b, value, slots, tid, block_size=block, combine=combine, wave_size=wave
    )
    np.testing.assert_array_equal(results(b, [total], x, arch=arch, block=block), COMBINERS[combine](x))


@emulated
def test_a_pair_and_an_index(b):
    x, tid = whole_numbers("f32", 128), b.thread_id_x()
    value, buffers = load(b, *pointers(b, F32), tid), [b.smem_alloc(dtype, [128]) for dtype in (F32, F32, F32, I32)]
    pair = reduction.block_lds_reduce_pair(b, value, value, *buffers[:2], tid, block_size=128, combine_c="min")
    best, index = reduction.block_lds_reduce_with_index(b, value, tid, *buffers[2:], tid, block_size=128)
    assert (x == x.max()).sum() > 1
    found = results(b, [*pair, best, b.sitofp_f32(index)], x, block=128)
    np.testing.assert_array_equal(found.T, [[x.sum(), x.min(), x.max(), x.argmax()]] * 128)


def test_tree_reduce_folds_neighbours_and_carries_an_odd_one_over(b):
    assert reduction.tree_reduce(b, lambda left, right: f"({left}{right})", "abcde") == "(((ab)(cd))e)"
    assert [reduction.row_norm_needs_two_pass(count) for count in (64, 65)] == [False, True]


@emulated
@pytest.mark.parametrize("length", [1, 37, 65, 192])
@pytest.mark.parametrize("wave", [None, 32, 64])
def test_scans(b, length, wave):
    x, tid, buffer = whole_numbers("i32", 192), b.thread_id_x(), b.smem_alloc(I32, [192])
    b.smem_store_vN(buffer, [tid], load(b, *pointers(b, I32), tid), 1)
    b.sync()
    if wave:
        scan.block_two_level_scan_i32(b, buffer, tid=tid, block_size=192, length=length, wave_size=wave)
    else:
        scan.block_exclusive_scan_i32(b, buffer, tid=tid, block_size=192, length=length)
    mirrored = read_tile(b, buffer, b.sub(b.const_i32(191), tid))  # another wave's, so that the last barrier counts
    [found] = results(b, [mirrored], x, block=192, arch="gfx1201" if wave == 32 else "gfx942")
    np.testing.assert_array_equal(found[::-1], [*(np.cumsum(x) - x)[:length], *x[length:]])


@emulated
def test_a_histogram_drops_masked_keys_and_those_out_of_range(b):
    keys = np.random.default_rng(0).integers(-5, 205, (3, 128), np.int32)
    [source], tid, bins = pointers(b, I32), b.thread_id_x(), b.smem_alloc(I32, [200])
    own = [load(b, source, b.add(tid, b.const_i32(128 * row))) for row in range(3)]
    masks = [b.cmp_lt(tid, b.const_i32(limit)) for limit in (128, 128, 50)]
    scan.block_histogram_i32(b, bins, own, tid=tid, block_size=128, num_bins=200, valid_mask=masks)
    counts = [read_tile(b, bins, b.add(tid, b.const_i32(first))) for first in (0, 72)]
    expected = np.bincount([key for key in keys.ravel()[:306] if 0 <= key < 200], minlength=200)
    np.testing.assert_array_equal(results(b, counts, keys, block=128), [expected[:128], expected[72:]])


def reduce(b, value, slots, **keywords):
    reduction.block_lds_reduce(b, value, b.smem_alloc_f32([slots]), b.thread_id_x(), block_size=64, **keywords)


def scanned(b, length):
    scan.block_exclusive_scan_i32(b, b.smem_alloc(I32, [128]), tid=b.thread_id_x(), block_size=64, length=length)


@refusals(
    (lambda b: reduce(b, b.const_i32(1), 64), ValueError, "must be f32"),
    (lambda b: reduce(b, b.const_f32(1), 63), ValueError, "at least 64 f32"),
    (lambda b: reduce(b, b.const_f32(1), 64, combine="mean"), ValueError, "unknown combine"),
    (lambda b: reduction.tree_reduce(b, b.fadd, []), ValueError, "empty"),
    (lambda b: scanned(b, 0), ValueError, "length is 0"),
    (lambda b: scanned(b, 65), ValueError, "length is 65"),
)
def test_refusals(b, call, error, text):
    with pytest.raises(error, match=text):
        call(b)
