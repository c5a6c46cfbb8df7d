"""What the fuzzer has found, so that it stays fixed."""

import numpy as np
import pytest

from rocke import F16, IRBuilder, PtrType, VectorType
from rocke.runtime import open_device


@pytest.mark.rocke(needs=["emulator", "llvm22"])
@pytest.mark.parametrize("via", ["llvm", "hip"])
@pytest.mark.parametrize("lanes", [3, 5, 6])
def test_an_access_of_an_odd_lane_count_touches_no_padding(via, lanes):
    b = IRBuilder("odd")
    source, target, zero = b.param("x", PtrType(F16, "global")), b.param("y", PtrType(F16, "global")), b.const_i32(0)
    b.global_store(target, zero, b.global_load(source, zero, VectorType(F16, lanes), align=2), align=2)
    x, y = np.arange(lanes, dtype=np.float16), np.full(8, -1, np.float16)
    open_device("gfx942", "emulator").load(b.kernel, via, "llvm22")(x, y, grid=1, block=1)
    assert y.tolist() == [*range(lanes), *[-1] * (8 - lanes)]
