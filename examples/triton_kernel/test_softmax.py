"""A Triton kernel, compiled for each target and run with no GPU."""

import numpy as np
import pytest

from rocke import assert_close

triton = pytest.importorskip("triton")
tl = triton.language


@triton.jit
def softmax(x, out, columns, BLOCK: tl.constexpr):
    at = tl.program_id(0) * columns + tl.arange(0, BLOCK)
    inside = tl.arange(0, BLOCK) < columns
    row = tl.load(x + at, mask=inside, other=-float("inf"))
    powers = tl.exp(row - tl.max(row, axis=0))
    tl.store(out + at, powers / tl.sum(powers, axis=0), mask=inside)


@pytest.mark.rocke(archs=["gfx942", "gfx1201"])
def test_softmax(device):
    x = np.random.default_rng(0).normal(size=(5, 300)).astype(np.float32)
    out = np.zeros_like(x)
    device.load_triton(softmax)[(5,)](x, out, 300, BLOCK=512)
    assert_close(out, np.exp(x) / np.exp(x).sum(axis=1, keepdims=True))
