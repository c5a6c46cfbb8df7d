"""The tiling package's predictions, held to what the emulator counts on compiled code."""

import numpy as np
import pytest

from rocke import F16, F32
from rocke.data.targets import TARGETS
from rocke.helpers import tiling as t
from rocke.helpers.tiling import lds_conflict as lds
from rocke.helpers.tiling.analysis import analyze_coalescing
from rocke.runtime import open_device
from tests.tiling.support import dense, kernel, whole

pytestmark = pytest.mark.rocke(needs=["machine_code", "llvm22"])

TARGETS_WITH_OWN_RULES = ("gfx942", "gfx950", "gfx1100", "gfx1201", "gfx1250")


def layouts(arch):
    """Two ways for a wave to hold 16 rows of 32 halves: along the rows, and as a matrix operand does."""
    size = TARGETS[arch].wave_size
    shape = {"shape": (16, 32), "thread_tile": (1, 8), "wave_size": size}
    along = t.make_tile_desc(thread_dist=(size // 4, 4), block_repeat=(64 // size, 1), **shape)
    return along, t.make_tile_desc(
        thread_dist=(16, size // 16), thread_order=(1, 0), block_repeat=(1, 64 // size), **shape
    )


def through_lds(arch, tensor, swizzle=False):
    """The lines of the load from global memory, of the store to LDS and of the load from it."""
    (along, operand), (b, thread, source, target) = layouts(arch), kernel(F16, F16)
    element, count = t.lds_allocation(tensor, swizzle)
    tile = b.smem_alloc(element, [count])
    fetched = t.load_fragment(b, source, whole(dense(F16, 16, 32)), along, thread)
    t.store_fragment(b, tile, whole(tensor), fetched, thread, lds_swizzle=swizzle)
    b.sync()
    read = t.load_fragment(b, tile, whole(tensor), operand, thread, lds_swizzle=swizzle)
    t.store_fragment(b, target, whole(dense(F16, 16, 32)), read, thread)
    x, y = np.arange(512, dtype=np.float16), np.zeros(512, np.float16)
    profile = open_device(arch, "emulator").load(b.kernel).profile(x, y, grid=1, block=TARGETS[arch].wave_size)
    np.testing.assert_array_equal(x, y)
    return [line for line in profile.lines if line.lds_cycles]


@pytest.mark.parametrize("target", TARGETS_WITH_OWN_RULES)
def test_predicted_conflicts_are_those_that_are_counted(target):
    lost = 0
    for pitch in (32, 40, 64):
        tensor = t.make_tensor_desc((16, 32), (pitch, 1), F16)
        for tile, direction, line in zip(layouts(target), ("write", "read"), through_lds(target, tensor), strict=True):
            accesses, _ = lds.addr_map(tile, tensor, n_lanes=TARGETS[target].wave_size)
            predicted = lds.simulate(accesses, target, 2, direction)
            assert (predicted["IDX"], predicted["BC"]) == (line.lds_cycles, line.bank_conflicts), (pitch, direction)
            lost += line.bank_conflicts
    assert lost


@pytest.mark.parametrize("target", TARGETS_WITH_OWN_RULES)
def test_the_swizzle_that_is_found_leaves_no_conflict(target):
    along, operand = layouts(target)
    swizzle = t.conflict_free_swizzle(target, F16, (16, 32), [t.reading(operand), t.writing(along)])
    assert swizzle.vw_elems >= 8
    assert [line.bank_conflicts for line in through_lds(target, dense(F16, 16, 32), swizzle)] == [0, 0]


def test_the_recommended_padding_is_the_least_that_is_counted_as_free():
    """On gfx942 half a wave writes 8 rows."""
    pad = lds.recommend_pad(64, "b128", "gfx942", dtype_bytes=2, pad0_depth=8)
    tensors = [t.make_tensor_desc((16, 32), (64 + each, 1), F16) for each in (pad - 8, pad)]
    assert [through_lds("gfx942", tensor)[0].bank_conflicts for tensor in tensors] == [8, 0]


@pytest.mark.parametrize(
    ("masks", "lengths", "strides"),
    [((32,), (16, 32), (32, 1)), ((8,), (16, 32), (40, 1)), ((0, 8), (15, 32), (32, 1))],
)
def test_a_swizzle_that_would_lose_elements_is_refused(masks, lengths, strides):
    with pytest.raises(ValueError, match=r"would make elements|rows that follow"):
        t.lds_allocation(t.make_tensor_desc(lengths, strides, F16), t.RowSwizzle(masks))


@pytest.mark.parametrize("target", ["gfx90a", "gfx942", "gfx1201"])
@pytest.mark.parametrize("stride", [16, 4096])
def test_predicted_cache_lines_are_those_that_are_counted(target, stride):
    size = TARGETS[target].wave_size
    tile = t.make_tile_desc(shape=(size // 4, 16), thread_tile=(1, 4), thread_dist=(size // 4, 4), wave_size=size)
    b, thread, source, out = kernel(F32, F32)
    held = t.load_fragment(b, source, whole(t.make_tensor_desc(tile.shape, (stride, 1), F32)), tile, thread)
    b.global_store(out, thread, b.vector_sum(held.value), align=4)
    run = open_device(target, "emulator").load(b.kernel)
    profile = run.profile(np.zeros(16 * stride, np.float32), np.zeros(size, np.float32), grid=1, block=size)
    line = next(line for line in profile.lines if line.cache_lines)
    (predicted,) = analyze_coalescing(tile, "MN", (stride, 1), 32, direction="load", arch=target).per_instruction
    assert (predicted.lines, predicted.fewest_lines) == (line.cache_lines, line.fewest_cache_lines)
