"""Host tensor descriptors, which gfx1250 follows in hardware, and other targets with plain loads."""

import numpy as np
import pytest

from rocke.runtime import Unsupported

pytestmark = pytest.mark.rocke(needs=["triton", "torch", "emulator"], archs=["gfx942", "gfx1250"])


def described(array, block):
    import torch
    from triton.tools.tensor_descriptor import TensorDescriptor

    return TensorDescriptor.from_tensor(torch.from_numpy(array), list(block))


def integers(shape, dtype):
    return np.random.default_rng(0).integers(1, 8, shape).astype(dtype)


@pytest.mark.parametrize("stages", [1, 3])
def test_a_ragged_matmul(device, kernels, stages):
    a, b, c = integers((70, 104), np.float16), integers((104, 40), np.float16), np.zeros((70, 40), np.float32)
    tiles = [described(each, (32, 32)) for each in (a, b, c)]
    device.load_triton(kernels.matmul_of_descriptors)[(3, 2)](*tiles, 104, 32, num_stages=stages)
    assert np.array_equal(c, np.float32(a) @ np.float32(b))


@pytest.mark.parametrize(
    ("shape", "block", "dtype"), [((100,), (64,), np.int16), ((5, 64), (2, 32), np.float64)], ids=["a row", "few rows"]
)
def test_waves_share_a_block(device, kernels, shape, block, dtype):
    source, target, expected = integers(shape, dtype), np.zeros(shape, dtype), np.zeros(shape, dtype)
    device.load_triton(kernels.copy_block)[(1,)](described(source, block), described(target, block), block, num_warps=8)
    second = tuple(slice(size, 2 * size) for size in block)
    expected[second] = source[second]
    assert np.array_equal(target, expected)


@pytest.mark.parametrize("arch", ["gfx1250"])
def test_three_dimensions_are_refused(device, kernels):
    cube = described(integers((4, 4, 16), np.float32), (2, 2, 16))
    with pytest.raises(Unsupported, match="one or two dimensions"):
        device.load_triton(kernels.copy_block)[(1,)](cube, cube, (0, 0, 0))
