import numpy as np
import pytest

from rocke import F32, TemporalHint, dtype_to_ir_type, lower_kernel_to_llvm
from rocke.helpers import activations, io, spec
from tests.helpers.support import NUMPY, emulated, launch, pointers, refusals, results, whole_numbers


def test_names_signatures_and_grids():
    assert spec.kernel_name_join("gemm", "", "a/b", 0, flags={"fused": True, "off": False}) == "gemm_a_b_0_fused"
    built = spec.SignatureBuilder().ptr("A", "fp16").ptr("T", "i32", "constant").scalar("n", "i64").build()
    assert [(each["name"], each["type"]) for each in built] == [
        ("A", "ptr<f16, global>"),
        ("T", "ptr<i32, constant>"),
        ("n", "i64"),
    ]
    assert spec.ceil_div_grid((65, 32), (7, 7)) == (3, 1, 1)
    assert (spec.align_up(65, 32), spec.align_up(64, 32)) == (96, 64)


@pytest.mark.parametrize(
    ("rule", "reason"),
    [
        (("bf16", 256, 4, 2048, 8), "ok"),
        (("f32", 256, 4), "unsupported dtype"),
        (("f16", 96, 4), "block_size"),
        (("f16", 64, 3), "vec"),
        (("f16", 64, 4, 320), "n_per_block"),
        (("f16", 64, 4, 0), "n_per_block"),
        (("f16", 256, 4, 2048, 7), "elems_per_thread"),
    ],
)
def test_validate_io(rule, reason):
    is_valid, text = spec.validate_io(spec.IOSpecRule(*rule))
    assert is_valid == (reason == "ok") and text.startswith(reason)


@pytest.mark.parametrize(
    ("arguments", "width"),
    [((128, 128, 32, 256), 8), ((128, 32, 32, 256), 4), ((256, 256, 6, 64), 2), ((128, 128, 64, 64, 1), 16)],
)
def test_choose_load_vec(arguments, width):
    assert spec.choose_load_vec(*arguments) == width


@emulated
@pytest.mark.parametrize("dtype", ["f16", "bf16", "f64"])
@pytest.mark.parametrize("n", [1, 2, 4, 8])
def test_a_load_widens_and_a_store_narrows(b, dtype, n):
    source, target = pointers(b, *[dtype_to_ir_type(dtype)] * 2)
    at, half = b.mul(b.thread_id_x(), b.const_i32(n)), b.const_f32(0.5)
    if n == 1:
        io.store_scalar_from_f32(
            b, target, at, b.fadd(io.load_scalar_as_f32(b, source, at, dtype=dtype), half), dtype=dtype
        )
    else:
        values = [b.fadd(value, half) for value in io.load_vec_as_f32(b, source, at, dtype=dtype, n=n)]
        io.store_vec(b, target, at, io.pack_f32_to(b, values, dtype=dtype), n=n)
    x, y = whole_numbers(dtype, 64 * n), np.zeros(64 * n, NUMPY[dtype])
    launch(b, x, y)
    np.testing.assert_array_equal(y.astype(float), x.astype(float) + 0.5)


@emulated
@pytest.mark.parametrize("count", [1, 3, 8, 13])
def test_a_slice_of_any_length_starts_anywhere(b, count):
    [source], x = pointers(b, io.io_ir_type("fp16")), whole_numbers("f16", 64 + count)
    values = io.load_lane_slice_f32(b, source, b.const_i32(1), b.thread_id_x(), dtype="f16", ept=count)
    np.testing.assert_array_equal(results(b, values, x), [x[1 + step : 65 + step] for step in range(count)])


def test_a_hint_reaches_the_access(b):
    [pointer], at = pointers(b, io.io_ir_type("f16")), b.const_i32(0)
    vector = io.load_vec(b, pointer, at, dtype="f16", n=8, temporal_hint=TemporalHint.STREAMING)
    io.store_vec(b, pointer, at, vector, n=8, temporal_hint=TemporalHint.STREAMING)
    assert lower_kernel_to_llvm(b.kernel, arch="gfx942").count("align 16, !nontemporal") == 2


@emulated
@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("_sigmoid_via_exp2", lambda x: 1 / (1 + np.exp(-x))),
        ("_tanh_via_exp2", np.tanh),
        ("softplus", lambda x: np.logaddexp(0, x)),
    ],
)
def test_activations_are_right_far_from_zero_too(b, name, reference):
    x = np.float32([*np.linspace(-8, 8, 58), -200, -50, 19.5, 20.5, 50, 200])
    value = b.global_load_f32(*pointers(b, F32), b.thread_id_x())
    [found] = results(b, [getattr(activations, name)(b, value)], x)
    np.testing.assert_allclose(found, reference(x.astype(float)), rtol=2e-6, atol=2e-7)


@refusals(
    (lambda b: spec.ceil_div_grid(), ValueError, "1, 2 or 3"),
    (lambda b: spec.ceil_div_grid((4, 0)), ValueError, "the divisor is 0"),
    (lambda b: spec.sig_scalar("n", "f16"), ValueError, "scalar type"),
    (lambda b: spec.choose_load_vec(8, 8, 4, 256), ValueError, "evenly"),
    (lambda b: io.io_ir_type("f32"), ValueError, "unknown I/O dtype"),
    (lambda b: io.load_vec(b, *pointers(b, F32), b.lane_id(), dtype="f16", n=3), ValueError, "2, 4 or 8"),
    (lambda b: io.store_scalar(b, *pointers(b, F32), b.lane_id(), b.const_f32(1), dtype="f16"), TypeError, "narrows"),
)
def test_refusals(b, call, error, text):
    with pytest.raises(error, match=text):
        call(b)
