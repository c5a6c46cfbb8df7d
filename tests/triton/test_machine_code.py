"""Triton's own code objects run as machine code."""

import numpy as np
import pytest

from rocke import assert_close
from rocke.runtime import KernelFault
from tests.hip.support import junk, normal

pytestmark = pytest.mark.rocke(needs=["triton", "machine_code"], archs=["gfx942", "gfx1100", "gfx1250"])


def test_a_softmax_and_its_overrun(device, kernels):
    launch, x, y = device.load_triton(kernels.softmax, level="machine")[(3,)], normal(7, 100), junk(7, 100)
    launch(x, y, 100, 100, 7, 100, BLOCK=128)
    assert_close(y, np.exp(x) / np.exp(x).sum(axis=1, keepdims=True))
    with pytest.raises(KernelFault, match=r"(?s)out_of_bounds.*tl.store.*at 0x\w+: (global|buffer)_store"):
        launch(x, y[1:], 100, 100, 7, 100, BLOCK=128)
