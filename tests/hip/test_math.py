"""The math functions, as the emulator computes them and as our stand-in for the device library does."""

import math

import numpy as np
import pytest

from rocke.runtime import open_device

from .support import printed

pytestmark = pytest.mark.rocke(needs=["emulator", "llvm22"])

ALIKE = "exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh cbrt sqrt fabs floor ceil trunc rint"
OF_ONE = {
    **{name: getattr(np, name) for name in ALIKE.split()},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    "exp10": lambda x: 10**x,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "erf": np.vectorize(math.erf),
    "erfc": np.vectorize(math.erfc),
}
OF_TWO = {"pow": np.power, "atan2": np.arctan2, "hypot": np.hypot, "fmin": np.fmin, "copysign": np.copysign}
CALLS = [f"{name}(x)" for name in OF_ONE] + [f"{name}(x, y)" for name in OF_TWO]
SPECIAL = [0.0, -0.0, 1, -1, 0.5, 2, -3, 10, 1e-20, 1e10, math.inf, -math.inf, math.nan]


def kernel(type):
    stores = "".join(f"  *out++ = {call};\n" for call in CALLS)
    return f"""#include <hip/hip_runtime.h>
    __global__ void every(const {type}* xs, const {type}* ys, {type}* out) {{
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      const {type} x = xs[i], y = ys[i];
      out += i * {len(CALLS)};
      {stores}}}\n"""


@pytest.mark.parametrize("library", ["the emulator's", "the header's"])
@pytest.mark.parametrize(("type", "dtype", "tolerance"), [("float", np.float32, 1e-5), ("double", np.float64, 1e-12)])
def test_against_numpy(type, dtype, tolerance, library):
    device, random = open_device("gfx942", kind="emulator"), np.random.default_rng(0)
    optimised = library == "the header's"
    run = (
        device.load_llvm(printed(kernel(type), "gfx942", "llvm22", "-O3"))
        if optimised
        else device.load_hip(kernel(type))
    )
    spread = random.normal(size=(2, 2048 - len(SPECIAL) ** 2)) * 10 ** random.uniform(-2, 1.2, 2048 - len(SPECIAL) ** 2)
    x, y = np.hstack([np.reshape(np.meshgrid(SPECIAL, SPECIAL), (2, -1)), spread]).astype(dtype)
    out = np.zeros((2048, len(CALLS)), dtype)
    run(x, y, out, grid=8, block=256)
    with np.errstate(all="ignore"):
        x, y = x.astype(np.float64), y.astype(np.float64)
        expected = [function(x) for function in OF_ONE.values()] + [function(x, y) for function in OF_TWO.values()]
        for call, found, wanted in zip(CALLS, out.T, expected, strict=True):
            np.testing.assert_allclose(found, wanted.astype(dtype), tolerance, np.finfo(dtype).tiny, err_msg=call)


@pytest.mark.parametrize(("flavor", "arch"), [("llvm20", "gfx1100"), ("llvm23", "gfx950")])
def test_every_function_links(toolchain, arch):
    assert len(toolchain.compile_or_skip(kernel("float") + kernel("double"), arch, "hip").kernels) == 2
