"""What gfx1250's tensor transfers are checked for. The op samples show what they move."""

import numpy as np
import pytest

from rocke import I32
from rocke.runtime import KernelFault, Unsupported
from tests.runtime.emulator.support import EMULATOR, emulator, start, zeros

pytestmark = [EMULATOR]


def launch(rows=4, pending=0, **options):
    """The first thread alone asks for a tile of 4 by 8, of which each thread then reads an element."""
    b, tid, x, out = start("x", "out")
    tile, eight = b.smem_alloc(I32, [32], "tile"), b.const_i32(8)
    sizes = {
        "tensor_dim0": eight,
        "tensor_dim1": b.const_i32(rows),
        "row_stride": eight,
        "tile_dim0": 8,
        "tile_dim1": 4,
    }
    with b.scf_if(b.cmp_eq(tid, b.const_i32(0))):
        b.tensor_load_to_lds(*b.tdm_descriptor_2d(x, b.smem_addr_of(tile), elem_bytes=4, **sizes, **options))
    b.s_wait_tensorcnt(pending)
    b.global_store(out, tid, b.vec_extract(b.smem_load_vN(tile, tid, dtype=I32, n=1), 0), align=4)
    result = zeros(32)
    emulator("gfx1250").load(b.kernel, flavor="llvm23")(np.arange(24, dtype=np.int32), result, grid=1, block=32)
    return result.tolist()


def test_rows_past_the_tensor_are_zeros():
    assert launch(rows=3) == [*range(24), *[0] * 8]


def test_a_tensor_that_is_larger_than_its_array_is_out_of_bounds():
    with pytest.raises(KernelFault, match=r"out_of_bounds.*element 24.*'x'"):
        launch(rows=4)


def test_a_wait_that_leaves_the_transfer_pending_is_a_race():
    with pytest.raises(KernelFault, match=r"race.*tile"):
        launch(rows=3, pending=1)


def test_a_multicast_is_refused():
    with pytest.raises(Unsupported, match="a tensor transfer to several workgroups"):
        launch(workgroup_mask=3)
