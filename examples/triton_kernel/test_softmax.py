"""A Triton kernel, compiled for each target and run with no GPU."""

import numpy as np
import pytest

from rocke import Family, assert_close
from rocke.runtime import open_device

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


def compiled(arch):
    x = np.zeros((5, 300), np.float32)  # Triton specialises on the arguments, so these are like those of `check`
    return open_device(arch).load_triton(softmax).compile(x, x, 300, BLOCK=512)


def check(run, arch):
    x, about = np.random.default_rng(0).normal(size=(5, 300)).astype(np.float32), compiled(arch).metadata
    out = np.zeros_like(x)
    run(x, out, 300, None, None, grid=5, block=about.num_warps * about.warp_size, dynamic_lds=about.shared)
    assert_close(out, np.exp(x) / np.exp(x).sum(axis=1, keepdims=True))


SOFTMAX = Family(
    "softmax", lambda arch: compiled(arch).asm["llir"], archs=["gfx942"], check=check, budget={"vgprs": 32}
)
