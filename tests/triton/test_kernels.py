"""What Triton compiles for each target computes the right numbers on the emulator, and its bugs are caught."""

import math

import ml_dtypes
import numpy as np
import pytest

from rocke import assert_close
from rocke.runtime import KernelFault
from rocke.runtime.launch import FP8
from tests.hip.support import junk, line_of, normal

pytestmark = pytest.mark.rocke(needs=["triton", "emulator"], archs=["gfx942", "gfx950", "gfx1100", "gfx1201"])


def strides(array):
    return tuple(stride // array.itemsize for stride in array.strides)


def softmax(x):
    weights = np.exp(x - x.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def test_softmax_of_a_slice(device, kernels):
    x, y = normal(7, 800)[:, 3:784], junk(7, 781)
    device.load_triton(kernels.softmax)[(3,)](x, y, 800, 781, 7, 781, BLOCK=1024)
    assert_close(y, softmax(x))


@pytest.mark.parametrize(("dtype", "biased"), [(np.float16, True), (ml_dtypes.bfloat16, False)])
def test_layer_norm(device, kernels, dtype, biased):
    x, (weight, bias), y, means = normal(3, 1200, dtype=dtype), normal(2, 1200), junk(3, 1200, dtype=dtype), junk(3)
    device.load_triton(kernels.layer_norm)[(3,)](x, weight, bias if biased else None, y, means, 1200, 1e-5, BLOCK=512)
    wide = x.astype(np.float32)
    assert_close(means, wide.mean(axis=1), atol=1e-6)
    centred = wide - wide.mean(axis=1, keepdims=True)
    assert_close(y, (centred / np.sqrt(wide.var(axis=1, keepdims=True) + 1e-5) * weight + bias * biased).astype(dtype))


@pytest.mark.parametrize(
    ("dtype", "m", "n", "k", "config"),
    [("float16", 70, 90, 100, 0), ("bfloat16", 80, 128, 272, 1), ("float32", 33, 48, 80, 0), ("int8", 48, 80, 112, 0)],
)
def test_matmul(device, kernels, dtype, m, n, k, config):
    a, b = np.rint(4 * normal(m, k)).astype(dtype), np.rint(4 * normal(k, n)).astype(dtype, order="CF"[dtype == "int8"])
    c = junk(m, n, dtype=np.int32 if dtype == "int8" else np.float32)
    run = device.load_triton(kernels.matmul)[lambda given: (math.ceil(m / given["BM"]) * math.ceil(n / given["BN"]),)]
    chosen = kernels.matmul.configs[config].all_kwargs() if config else {}
    run(a, b, c, m, n, k, strides(a), strides(b), **chosen)
    assert np.array_equal(c, a.astype(np.float64) @ b.astype(np.float64))


def test_attention(device, kernels):
    (q, k, v), out = normal(3, 2, 100, 32, dtype=np.float16), junk(2, 100, 32)
    device.load_triton(kernels.attention)[(2, 2)](q, k, v, out, 100, 32**-0.5, HEAD=32, BM=64, BN=32)
    scores = q.astype(np.float32) @ k.astype(np.float32).transpose(0, 2, 1) * 32**-0.5
    assert_close(out, softmax(np.where(np.tri(100, dtype=bool), scores, -np.inf)) @ v, atol=2e-3)


def test_scans(device, kernels):
    (gains, x), (sums, states) = normal(2, 4, 256) / 2, junk(2, 4, 256)
    device.load_triton(kernels.scans)[(1,)](gains, x, sums, states, 4, 256)
    assert_close(sums, x[::-1].cumsum(axis=0)[::-1], atol=1e-5)
    for column in range(1, 256):
        x[:, column] += x[:, column - 1] * gains[:, column]
    assert_close(states, x, atol=1e-5)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_atomics(device, kernels, dtype):
    keys, values = (1000 * normal(700)).astype(np.int32) % 64, np.rint(3 * normal(700, 1)[:, 0]).astype(dtype)
    counts, totals, largest = np.zeros(64, np.int32), np.zeros(64, dtype), np.full(64, -np.inf, np.float32)
    device.load_triton(kernels.scatter)[(3,)](keys, values, counts, totals, largest, 700, BLOCK=256, BINS=64)
    assert np.array_equal(counts, np.bincount(keys))
    assert np.array_equal(totals, np.bincount(keys, values))
    assert list(largest) == [values[keys == key].max() for key in range(64)]


def test_a_lock_orders_programs_and_its_absence_is_a_race(device, kernels):
    x, sums, run = normal(5, 256), np.zeros(256, np.float32), device.load_triton(kernels.column_sums)[(5,)]
    run(x, sums, np.zeros(1, np.int32), 256, LOCKED=True)
    assert_close(sums, x.sum(axis=0), atol=1e-5)
    with pytest.raises(KernelFault, match=r"race .* of parameter 'sums'") as caught:
        run(x, sums, None, 256, LOCKED=False)
    assert (caught.value.file, caught.value.line) == line_of(kernels.__file__, "the update")


def test_sort_and_argmax(device, kernels):
    x, ordered, best = normal(2, 128), junk(2, 128), junk(2, dtype=np.int64)
    device.load_triton(kernels.rank)[(2,)](x, ordered, best, 128, num_warps=2)
    assert np.array_equal(ordered, -np.sort(-x))
    assert np.array_equal(best, x.argmax(axis=1))


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 2e-5), (np.float64, 1e-12)])
def test_amds_own_math_library(device, kernels, dtype, tolerance):
    x, y = normal(200, dtype=dtype), junk(200, dtype=dtype)
    x[:2] = -1e7, -1e15  # where the sine needs many digits of pi
    device.load_triton(kernels.activations)[(2,)](x, y, 200, BLOCK=128)
    with np.errstate(over="ignore"):
        expected = x / (1 + np.exp(-x)) + np.vectorize(math.erf)(x) + np.tanh(x) + np.sin(9 * x) + (x * x) ** x
    expected += np.log(1 + x * x) + np.arctan2(x, x * x) + np.sqrt(abs(x))
    assert_close(y, expected.astype(dtype), rtol=tolerance, atol=tolerance)


def test_dropout(device, kernels):
    x, y = normal(4000), junk(4000)
    device.load_triton(kernels.dropout)[(16,)](x, y, 4000, 123, 0.25, BLOCK=256)
    assert_close(y, np.where(y == 0, 0, x / 0.75))
    assert 900 < (y == 0).sum() < 1100


def test_a_descriptor_and_fp8(device, kernels):
    dtype = FP8["bf8e5m2"][device.target.fp8 or "ocp"]
    x, y, scales = normal(50, 64, dtype=np.float16), junk(64, 50, dtype=dtype), junk(2, 2)
    device.load_triton(kernels.quantise_transposed)[(2, 2)](x, y, scales, 50, 64, 32)
    assert np.array_equal(scales, abs(np.pad(x, ((0, 14), (0, 0)))).reshape(2, 32, 2, 32).max(axis=(1, 3)) / 128)
    assert_close(y.astype(np.float32).T * scales.repeat(32, 0).repeat(32, 1)[:50], x.astype(np.float32), rtol=0.13)


def test_a_mask_that_is_off_by_one_is_out_of_bounds(device, kernels):
    (x, y), total, run = normal(2, 1000), junk(1000), device.load_triton(kernels.add)[(4,)]
    run(x, y, total, 1000, BLOCK=256)
    assert np.array_equal(total, x + y)
    assert not device.clipped
    with pytest.raises(KernelFault, match=r"out_of_bounds .*\(element 1000\) of parameter 'x'") as caught:
        run(x, y, total, 1000, BLOCK=256, SLACK=1)
    assert (caught.value.file, caught.value.line) == line_of(kernels.__file__, "the first load")


def test_a_failed_device_assert_is_a_trap(device, kernels):
    table, out, run = normal(64), junk(64), device.load_triton(kernels.checked_gather)[(1,)]
    run(table, np.arange(64)[::-1].copy(), out, 64, 64)
    assert np.array_equal(out, table[::-1])
    with pytest.raises(KernelFault, match="trap") as caught:
        run(table, np.arange(1, 65), out, 64, 64)
    assert (caught.value.file, caught.value.line) == line_of(kernels.__file__, "the assertion")


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
@pytest.mark.parametrize("arch", ["gfx950"])
def test_scaled_fp4_and_fp8_conversions(device, kernels, dtype):
    random = np.random.default_rng(0)
    codes, exponents = random.integers(0, 256, (32, 64), np.uint8), random.integers(125, 130, (32, 4), np.uint8)
    weights, product = np.rint(normal(128, 32)).astype(ml_dtypes.float8_e4m3fn), junk(32, 32)
    narrow = junk(128, 32, dtype=ml_dtypes.float8_e5m2)
    wide = "fp16" if dtype is np.float16 else "bf16"
    device.load_triton(kernels.mx_matmul)[(1,)](codes, exponents, weights, product, narrow, wide)
    values = np.stack([codes & 15, codes >> 4], axis=-1).view(ml_dtypes.float4_e2m1fn).astype(float).reshape(32, 128)
    assert np.array_equal(product, values * 2.0 ** (exponents.repeat(32, 1) - 127.0) @ weights.astype(float))
    assert np.array_equal(narrow, (weights.astype(np.float32) * 5).astype(narrow.dtype))


@pytest.mark.parametrize("arch", ["gfx942"])
def test_anything_else_is_refused(device):
    with pytest.raises(TypeError, match=r"takes a @triton\.jit function"):
        device.load_triton(softmax)


@pytest.mark.parametrize("arch", ["gfx942"])
def test_a_wrong_launch_is_named(device, kernels):
    add, x = device.load_triton(kernels.add), junk(8)
    with pytest.raises(TypeError, match=r"as in kernel\[\(3,\)\]"):
        add[3](x, x, x, 8, BLOCK=8)
    with pytest.raises(TypeError, match="grid in brackets"):
        add(x, x, x, 8, BLOCK=8, grid=1)
    with pytest.raises(TypeError, match=r"cannot launch add\(x, .*missing .* 'BLOCK'"):
        add[(1,)](x, x, x, 8)


@pytest.mark.rocke(needs=["torch"])
@pytest.mark.parametrize("arch", ["gfx942"])
def test_a_torch_tensor_is_updated_in_place(device, kernels):
    import torch

    x = torch.arange(128.0)
    device.load_triton(kernels.double_in_place)[(1,)](x[64:], N=64)
    assert x.tolist() == [*range(64), *range(128, 256, 2)]


def test_gluon(device, kernels):
    x, y = normal(256), junk(256)
    layout = kernels.gl.BlockedLayout([1], [device.target.wave_size], [4], [0])
    device.load_triton(kernels.gluon_copy)[(1,)](x, y, layout)
    assert np.array_equal(x, y)


@pytest.mark.parametrize("arch", ["gfx942"])
def test_the_first_config_that_is_not_pruned_runs_with_its_hook(device, kernels):
    counts = np.full(64, 7, np.int32)
    device.load_triton(kernels.tuned_count)[(3,)](counts)
    assert counts.tolist() == [3] * 32 + [0] * 32
