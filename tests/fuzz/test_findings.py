"""What the fuzzer has found, so that it stays fixed."""

from pathlib import Path

import numpy as np
import pytest

from rocke import F16, IRBuilder, PtrType, VectorType, parse
from rocke.core.backend import get_engine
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


@pytest.mark.rocke(flavors=["llvm20"])
def test_an_instruction_that_llvm_misprints_is_not_held_against_the_text(toolchain):
    kernel = parse(Path(__file__).with_name("negated_literal.ir").read_text("utf-8"))
    text = get_engine("python").lower_llvm(kernel, arch="gfx1100", flavor="llvm20")
    assert "neg(0x" in toolchain.compile_or_skip(text, "gfx1100").assembly
