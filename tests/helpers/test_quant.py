import ml_dtypes
import numpy as np
import pytest

from rocke import F32, I8, U8
from rocke.helpers import quant
from rocke.helpers.elements import load, load_run, unpack
from tests.helpers.support import emulated, launch, pointers, refusals, results

FORMATS = pytest.mark.parametrize(
    ("qdtype", "arch", "code", "bound"),
    [
        ("int8", "gfx1151", np.int8, 127),
        ("fp8", "gfx942", ml_dtypes.float8_e4m3fnuz, 240),
        ("fp8_e4m3", "gfx950", ml_dtypes.float8_e4m3fn, 448),
        ("fp8_e5m2", "gfx942", ml_dtypes.float8_e5m2fnuz, 57344),
        ("bf8", "gfx1250", ml_dtypes.float8_e5m2, 57344),
    ],
)


def rounded(values, code):
    return (np.rint(values) if code is np.int8 else values).astype(code)


@emulated
@FORMATS
def test_quantizing_clamps_and_rounds_to_even(b, qdtype, arch, code, bound):
    x = np.float32([*np.linspace(-0.6, 0.6, 57) * bound, 0.25, 0.75, 1.25, 1e30, np.inf, -np.inf, np.nan])
    value = load(b, *pointers(b, F32), b.thread_id_x())
    coded = quant.quantize_scalar_f32(b, value, inv_scale=b.const_f32(2), qdtype=qdtype, arch=arch)
    [found] = results(b, [quant.dequantize_scalar_to_f32(b, coded, scale=b.const_f32(4))], x, arch=arch)
    expected = rounded(np.clip(2 * x[:-1], -bound, bound), code).astype(np.float32)
    np.testing.assert_array_equal(found / 4, [*expected, -127 if code is np.int8 else np.nan])
    assert quant.quant_max_abs(qdtype, arch=arch) == bound


@emulated
@FORMATS
@pytest.mark.parametrize("n", [4, 8])
def test_a_packed_chunk(b, qdtype, arch, code, bound, n):
    x = np.linspace(-1, 1, 64 * n, dtype=np.float32) * (200 if code is np.int8 else bound)
    t, first = quant.quant_ir_type(qdtype), b.mul(b.thread_id_x(), b.const_i32(n))
    source, target = pointers(b, F32, t)
    packed = quant.pack_quant_chunk_local_f32(
        b, unpack(b, load_run(b, source, first, F32, n)), q_ty=t, out_dtype=qdtype
    )
    quant.store_packed_chunk_local(b, target, first, packed, n=n)
    found = np.zeros(64 * n, code)
    launch(b, x, found, arch=arch)
    np.testing.assert_array_equal(found.astype(float), rounded(np.clip(x, -bound, bound), code).astype(float))


def test_which_outputs_a_target_takes():
    pairs = [("i8", "gfx1151"), ("fp8e4m3", "gfx942"), ("fp8", "gfx942"), ("bf8e5m2", "gfx90a"), ("bf8e5m2", "gfx1201")]
    assert [quant.validate_quant_out_dtype(*pair)[0] for pair in pairs] == [True, True, False, False, False]
    assert quant.ir_to_qdtype(quant.quant_ir_type("bf6")) == "fp6e3m2"


@refusals(
    (lambda b: quant.quant_ir_type("f16"), ValueError, "unknown quantised dtype"),
    (lambda b: quant.ir_to_qdtype(U8), ValueError, "'u8'"),
    (lambda b: quant.quant_max_abs("fp4", arch="gfx950"), ValueError, "unknown 8-bit dtype"),
    (lambda b: quant.quant_max_abs("fp8", arch="gfx90a"), ValueError, "a target that converts"),
    (lambda b: quant.quantize_prescaled_f32(b, b.fp16_zero(), qdtype="i8"), ValueError, "must be f32"),
    (
        lambda b: quant.pack_quant_chunk_local_f32(b, [b.const_f32(0)] * 4, q_ty=I8, out_dtype="fp8"),
        ValueError,
        "agree",
    ),
)
def test_refusals(b, call, error, text):
    with pytest.raises(error, match=text):
        call(b)
