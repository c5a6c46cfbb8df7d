"""gfx950's conversions of 4-bit and 6-bit floats, as clang emits them, against ml_dtypes."""

import ml_dtypes
import numpy as np
import pytest

from tests.runtime.machine_code.support import MACHINE_CODE, device

pytestmark = MACHINE_CODE

SOURCE = """template <class T, int N> using V = T __attribute__((ext_vector_type(N)));
#define CVT(name) __builtin_amdgcn_cvt_scalef32_##name
#define SIX(narrow) \\
  extern "C" __global__ void narrow(V<float, 32>* x, V<unsigned, 6>* codes, V<float, 32>* back) { \\
    const int t = threadIdx.x; \\
    const auto packed = CVT(2xpk16_##narrow##_f32)(x[t].even, x[t].odd, 4.0f); \\
    const auto halves = CVT(pk32_f16_##narrow)(packed, 2.0f); \\
    const auto bfloats = CVT(pk32_bf16_##narrow)(CVT(pk32_##narrow##_f16)(halves, 2.0f), 0.5f); \\
    codes[t] = CVT(pk32_##narrow##_bf16)(bfloats, 0.5f); \\
    back[t] = CVT(pk32_f32_##narrow)(packed, 4.0f); \\
  }
SIX(fp6)
SIX(bf6)
#define PAIR(byte) word = CVT(pk_fp4_f32)(word, x[t][8 * w + 2 * byte], x[t][8 * w + 2 * byte + 1], 4.0f, byte);
#define BACK(byte) ((V<float, 2>*)(back + t))[4 * w + byte] = CVT(pk_f32_fp4)(word, 4.0f, byte);
extern "C" __global__ void fp4(V<float, 32>* x, unsigned* codes, V<float, 32>* back) {
  const int t = threadIdx.x;
  for (int w = 0; w < 4; ++w) {
    unsigned word = ~0u;
    PAIR(2) PAIR(0) PAIR(3) PAIR(1)
    codes[8 * t + w] = word;
    BACK(0) BACK(1) BACK(2) BACK(3)
  }
}"""


@pytest.mark.parametrize(
    ("name", "dtype"),
    [("fp4", ml_dtypes.float4_e2m1fn), ("fp6", ml_dtypes.float6_e2m3fn), ("bf6", ml_dtypes.float6_e3m2fn)],
)
def test_they_round_saturate_and_pack_as_ml_dtypes_says(name, dtype):
    info = ml_dtypes.finfo(dtype)
    x = np.random.default_rng(0).permutation(np.arange(-1024, 1024, dtype=np.float32) / 8).reshape(64, 32)
    codes, back = np.zeros((64, 8), np.uint32), np.zeros_like(x)
    device("gfx950").load_hip(SOURCE, name)(x, codes, back, grid=1, block=64)
    expected = (x / 4).clip(-float(info.max), float(info.max)).astype(dtype)
    bits = np.unpackbits(codes[:, : info.bits].view(np.uint8), axis=1, bitorder="little").reshape(64, 32, info.bits)
    np.testing.assert_array_equal(np.packbits(bits, axis=2, bitorder="little")[..., 0], expected.view(np.uint8))
    np.testing.assert_array_equal(back, 4 * expected.astype(np.float32))
