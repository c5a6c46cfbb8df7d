"""Triton's own code objects."""

import numpy as np
import pytest

from rocke.runtime import KernelFault, open_device

pytestmark = [
    pytest.mark.rocke(needs=["machine_code", "triton"]),
    pytest.mark.filterwarnings("ignore:TRITON_DEFAULT_FP_FUSION"),
]


@pytest.fixture(scope="module")
def softmax_of_product():
    import triton
    import triton.language as tl

    @triton.jit
    def kernel(a, b, out, SIDE: tl.constexpr):
        places = tl.arange(0, SIDE)[:, None] * SIDE + tl.arange(0, SIDE)[None, :]
        weights = tl.exp(tl.dot(tl.load(a + places), tl.load(b + places)))
        tl.store(out + places, weights / tl.sum(weights, 1)[:, None])

    globals()["tl"] = tl  # where Triton looks for it
    return kernel


@pytest.mark.parametrize("arch", ["gfx942", "gfx1100", "gfx1250"])
def test_a_kernel_runs_as_triton_compiled_it(softmax_of_product, arch):
    a, b = np.random.default_rng(0).normal(scale=0.3, size=(2, 32, 32)).astype(np.float16)
    launch = open_device(arch, "emulator").load_triton(softmax_of_product, level="machine")[(1,)]
    out, weights = np.zeros((32, 32), np.float32), np.exp(a.astype(float) @ b)
    launch(a, b, out, 32)
    np.testing.assert_allclose(out, weights / weights.sum(1, keepdims=True), rtol=1e-4)
    with pytest.raises(KernelFault, match=r"(?s)out_of_bounds.*tl.store.*at 0x\w+: (global|buffer)_store"):
        launch(a, b, out[1:], 32)
