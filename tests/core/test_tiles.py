"""LDS: how much the compiler finds that a kernel takes, and what alignment an access claims."""

import re

import numpy as np
import pytest

from rocke import F32, F64, I8, I32, PtrType
from rocke.runtime import KernelFault, open_device

KIB = 1024


def use(b, tile):
    """Send a value through the tile, so that the compiler cannot drop it."""
    out = b.get_param("out") if b.kernel.params else b.param("out", PtrType(I32, "global"))
    tid = b.thread_id_x()
    b.smem_store_vN(tile, [tid], b.global_load_i32(out, tid), 1)
    b.sync()
    b.store(b.vec_extract(b.smem_load_vN(tile, b.xor(tid, b.const_i32(64)), dtype=I32, n=1), 0), out, tid)


def tiles(b, **options):
    return b.smem_alloc(I32, [50 * KIB // 4], "large"), b.smem_alloc(I32, [32 * KIB // 4], "small", **options)


def untouched(b):
    use(b, tiles(b)[0])


def one_after_the_other(b, **options):
    for tile in tiles(b, **options):
        use(b, tile)
        b.sync()


def no_barrier_between(b):
    for tile in tiles(b):
        use(b, tile)


def in_a_loop(b):
    with b.scf_for(b.const_i32(0), b.const_i32(2), b.const_i32(1)):
        one_after_the_other(b)


def address_taken(b):
    large, small = tiles(b)
    b.smem_addr_of(large)
    use(b, large)
    b.sync()
    use(b, small)


@pytest.mark.rocke(flavors=["llvm22"])
@pytest.mark.parametrize("build", [untouched, one_after_the_other])
def test_tiles_that_are_never_live_together_share_space(b, lower, toolchain, build):
    build(b)
    assert toolchain.compile_or_skip(lower(b.kernel), "gfx942", lower.lang).resources.lds_bytes == 51200


@pytest.mark.rocke(needs=["emulator"])
def test_sharing_makes_no_race(b):
    one_after_the_other(b)
    data = np.arange(128, dtype=np.int32)
    open_device("gfx942", kind="emulator").load(b.kernel)(data, grid=1, block=128)
    assert data.tolist() == list(range(128))


@pytest.mark.parametrize(
    "build", [no_barrier_between, in_a_loop, address_taken, lambda b: one_after_the_other(b, exclusive=True)]
)
def test_a_kernel_over_the_limit_is_refused_with_each_tile(b, lower, build):
    build(b)
    listed = r"%large\d+ \(smem<i32, \[12800\]>, 51200 bytes\), %small\d+ \(smem<i32, \[8192\]>, 32768 bytes\)"
    with pytest.raises(ValueError, match=f"needs 83968 bytes of LDS, but gfx942 has 65536; its tiles: {listed}"):
        lower(b.kernel)
    assert "51200" in lower(b.kernel, "gfx950")


@pytest.mark.rocke(needs=["emulator", "llvm22"])
@pytest.mark.parametrize("via", ["llvm", "hip"])
def test_two_small_tiles_take_the_place_of_a_large_one(b, via):
    use(b, b.smem_alloc(I32, [60 * KIB // 4]))
    b.sync()
    for tile in [b.smem_alloc(I32, [7001]) for _ in range(2)]:
        use(b, tile)
    data = np.arange(128, dtype=np.int32)
    open_device("gfx942", kind="emulator").load(b.kernel, via)(data, grid=1, block=128)
    assert data.tolist() == [index ^ 64 for index in range(128)]


@pytest.mark.parametrize(
    ("elem", "width", "column", "claimed"),
    [
        (F32, 64, lambda b, tid: b.const_i32(1), 4),
        (F32, 64, lambda b, tid: b.const_i32(8), 16),
        (F32, 64, lambda b, tid: tid, 4),
        (F32, 64, lambda b, tid: b.add(b.mul(tid, b.const_i32(4)), b.const_i32(2)), 8),
        (F32, 64, lambda b, tid: b.xor(b.shl(tid, b.const_i32(2)), b.land(tid, b.const_i32(-8))), 16),
        (F32, 64, lambda b, tid: b.param("n", I32, multiple_of=4), 16),
        (F32, 66, lambda b, tid: b.const_i32(0), 8),
        (F64, 33, lambda b, tid: tid, 8),
        (I8, 64, lambda b, tid: tid, 1),
    ],
)
def test_an_access_claims_only_the_alignment_that_it_has(b, engine, elem, width, column, claimed):
    tid = b.thread_id_x()
    b.smem_load_vN_f32(b.smem_alloc(elem, [8, width]), tid, column(b, tid), n=4)
    assert re.findall(r"load <4 x float>.*align (\d+)", engine.lower_llvm(b.kernel, arch="gfx942")) == [str(claimed)]


@pytest.mark.rocke(needs=["emulator"])
def test_the_emulator_holds_an_author_to_a_claim(b):
    b.smem_load_vN(b.smem_alloc(F32, [8]), b.const_i32(1), dtype=F32, n=4, align=16)
    with pytest.raises(KernelFault) as caught:
        open_device("gfx942", kind="emulator").load(b.kernel)(grid=1, block=1)
    assert caught.value.kind == "misaligned"
