import ml_dtypes
import numpy as np
import pytest

from rocke.runtime import KernelFault

pytestmark = pytest.mark.rocke(needs=["emulator", "llvm22"], archs=["gfx942"])

DECODE = "#include <hip/hip_fp8.h>\n__global__ void k(const {}* x, float* out) {{ out[threadIdx.x] = x[threadIdx.x]; }}"
CODES = np.arange(256, dtype=np.uint8)


def decoded(device, type, dtype):
    out = np.zeros(256, np.float32)
    device.load_hip(DECODE.format(type))(CODES.view(dtype), out, grid=1, block=256)
    return out


@pytest.mark.parametrize("arch", ["gfx90a", "gfx950"])
def test_every_code_means_what_it_does_in_numpy(device):
    dtype = ml_dtypes.float8_e5m2
    np.testing.assert_array_equal(decoded(device, "__hip_fp8_e5m2", dtype), CODES.view(dtype).astype(np.float32))


def test_an_array_of_the_other_dialect_is_named(device):
    with pytest.raises(TypeError, match=r"'x' is float8_e4m3fn, but .* take float8_e4m3fnuz on gfx942"):
        decoded(device, "__hip_fp8_e4m3_fnuz", ml_dtypes.float8_e4m3fn)


def test_a_type_of_the_other_dialect_is_named(device):
    with pytest.raises(KernelFault, match="the fp8 of this target is FNUZ, and not OCP"):
        decoded(device, "__hip_fp8_e4m3", np.uint8)
