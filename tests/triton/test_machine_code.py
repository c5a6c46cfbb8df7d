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


@pytest.mark.rocke(archs=["gfx942"])
def test_tritons_fusion_spoils_the_sine_of_a_large_double(device, kernels):
    """A bug of Triton 3.9: it also fuses the exact sums with which AMD's library reduces an angle."""
    launch, x, errors = device.load_triton(kernels.sine, level="machine")[(1,)], np.logspace(10, 20, 64), []
    for fuses in (False, True):
        launch(x, y := junk(64, dtype=np.float64), 64, num_warps=1, enable_fp_fusion=fuses)
        errors.append(abs(y - np.sin(x)).max())
    assert errors[0] < 1e-15 and errors[1] > 0.1


def test_a_profile_names_triton_s_lines(device, kernels):
    x, y = normal(8, 128), junk(8, 128)
    profile = device.load_triton(kernels.softmax).profile(x, y, 128, 128, 8, 128, BLOCK=128, grid=(2,))
    assert_close(y, np.exp(x) / np.exp(x).sum(axis=1, keepdims=True))
    moving = [line for line in profile.lines if line.cache_lines]
    assert [("tl.load" in line.text, "tl.store" in line.text) for line in moving] == [(True, False), (False, True)]
    assert moving[1].distinct_bytes == y.nbytes
    assert profile.coalescing == 1
