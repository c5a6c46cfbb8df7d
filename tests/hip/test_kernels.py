"""HIP as people write it computes the right numbers, unoptimised and optimised, and links with no ROCm."""

import math

import numpy as np
import pytest
from ml_dtypes import bfloat16

from rocke import assert_close
from rocke.runtime import open_device

from .support import KERNELS, junk, normal, printed, source

# Each way to the emulator, on one target: between them, every clang at both levels and both wave sizes.
WAYS = [
    ("gfx942", "llvm23", "load_hip"),
    ("gfx1201", "llvm23", "-O3"),
    ("gfx1100", "llvm22", "-O0"),
    ("gfx950", "llvm22", "-O3"),
    ("gfx90a", "llvm20", "-O0"),
    ("gfx1151", "llvm20", "-O3"),
]


@pytest.fixture(
    params=[pytest.param(way, marks=pytest.mark.rocke(needs=["emulator", way[1]])) for way in WAYS], ids="-".join
)
def load(request):
    arch, flavor, level = request.param
    device = open_device(arch, kind="emulator")

    def load(file, name):
        if level == "load_hip":
            return device.load_hip(source(file), name)
        return device.load_llvm(printed(source(file), arch, flavor, level), name)

    return load


@pytest.mark.parametrize(("flavor", "arch"), [("llvm20", "gfx90a"), ("llvm22", "gfx1201"), ("llvm23", "gfx942")])
@pytest.mark.parametrize("file", sorted(path.stem for path in KERNELS.glob("*.hip")))
def test_every_file_links(toolchain, file, arch):
    assert toolchain.compile_or_skip(source(file), arch, lang="hip").kernels


def test_a_whole_program(load):
    x = normal(1000)
    expected = np.tanh(x) + np.maximum(x, 0) + x * x / 2 + np.sqrt(abs(x)) + np.minimum(x, 0.25)
    load("program", "apply")(x, x.size, grid=3, block=128)
    assert_close(x, expected, atol=1e-5)


def test_softmax(load):
    x, y = normal(3, 333), junk(3, 333)
    load("reductions", "softmax")(x, y, 333, grid=3, block=128, dynamic_lds=4 * 333)
    assert_close(y, np.exp(x) / np.exp(x).sum(axis=1, keepdims=True))


def test_the_last_block_finishes_a_dot_product(load):
    (a, b), run = normal(2, 1000, dtype=np.float64), load("reductions", "dot")
    for _ in range(2):  # the counter wraps to zero for the next launch
        result = junk(1, dtype=np.float64)
        run(a, b, 1000, junk(5, dtype=np.float64), result, grid=5, block=128)
        assert_close(result, np.array([a @ b]))


def test_scan(load):
    x, y = (100 * normal(2, 256)).astype(np.int32), junk(2, 256, dtype=np.int32)
    load("reductions", "scan")(x, y, grid=2, block=256)
    assert np.array_equal(y, x.cumsum(axis=1))


def test_compaction(load):
    x = (100 * normal(500)).astype(np.int32)
    out, count, per_block = junk((x > 0).sum(), dtype=np.int32), np.zeros(1, np.int32), junk(4, dtype=np.int32)
    load("reductions", "compact")(x, 500, out, count, per_block, grid=4, block=128)
    assert sorted(out) == sorted(x[x > 0])
    assert list(per_block) == [(x[start : start + 128] > 0).sum() for start in range(0, 500, 128)]


def test_histogram(load):
    data = (128 + 30 * normal(3000)).astype(np.uint8)
    bins, statistics, seen = np.zeros(256, np.uint32), np.float32([0, 999]), np.zeros(1, np.uint64)
    load("reductions", "histogram")(data, 3000, bins, statistics, seen, grid=3, block=128)
    assert np.array_equal(bins, np.bincount(data, minlength=256))
    assert list(statistics) == [data.sum(), data.min()]
    assert int(seen[0]) == sum(1 << int(quarter) for quarter in set(data // 4))


@pytest.mark.parametrize("edge", ["edge", "wrap", "reflect"])
def test_a_stencil_in_three_dimensions_with_a_struct_by_value(load, edge):
    x, y, weights = normal(5, 6, 11), junk(5, 6, 11), (0.1, 0.2, 0.3, -1)
    fields = [("size", "3i4"), ("edge", "i4"), ("weights", "4f4")]
    grid = np.array(((11, 6, 5), ["edge", "wrap", "reflect"].index(edge), weights), fields)
    load("structures", "stencil")(grid, x, y, grid=(2, 2, 2), block=(8, 4, 3))
    padded = np.pad(x, 1, edge)
    around = sum(weights[2 - axis] * np.roll(padded, step, axis) for axis in range(3) for step in (1, -1))
    assert_close(y, around[1:-1, 1:-1, 1:-1] - x, atol=1e-5)


def test_vector_types(load):
    bodies, accelerations = normal(256, 4), junk(256, 3)
    load("structures", "nbody")(bodies, accelerations, 256, grid=2, block=128, dynamic_lds=16 * 128)
    apart = bodies[None, :, :3] - bodies[:, None, :3]
    pulls = apart * (bodies[:, 3] * ((apart**2).sum(axis=2) + 0.01) ** -1.5)[..., None]
    assert_close(accelerations, pulls.sum(axis=1), atol=1e-3)


def test_a_local_array_of_structs(load):
    x, indices = normal(70, 19), junk(70, 4, dtype=np.int32)
    load("structures", "top_four")(x, 19, indices, grid=1, block=70)
    assert np.array_equal(indices, np.argsort(-x)[:, :4])


def test_gemm(load):
    a, b, c = normal(37, 41), normal(41, 35), junk(37, 35)
    load("structures", "gemm")(a, b, c, 37, 35, 41, grid=(2, 2), block=(16, 16))
    assert_close(c, a @ b, atol=1e-4)


def test_wide_products_unions_and_bit_fields(load):
    seed, out = 0xFEDCBA9876543210, junk(64, 2, dtype=np.uint32)
    load("structures", "hash")(seed, out, True, grid=1, block=64)
    for thread, found in enumerate(out.tolist()):
        high, low = divmod((seed + thread) * 0x9E3779B97F4A7C15, 1 << 64)
        assert found == [(high ^ seed * low >> 64) % 2**32, int(f"{low % 2**32 >> 5:032b}"[::-1], 2)]


def test_pairs_of_halves(load):
    x, y = normal(2, 200, dtype=np.float16)
    expected = (1.5 * x.astype(np.float64) + y).astype(np.float16)
    load("small_floats", "axpy")(np.float16(1.5), x, y, 100, grid=2, block=64)
    assert np.array_equal(y, expected)


@pytest.mark.parametrize(("name", "dtype"), [("rms_half", np.float16), ("rms_bf16", bfloat16), ("rms_old", bfloat16)])
def test_rms_norm(load, name, dtype):
    x, weight, y = normal(3, 200, dtype=dtype), normal(200, dtype=dtype), junk(3, 200, dtype=dtype)
    load("small_floats", name)(x, weight, y, 200, grid=3, block=32)
    wide = x.astype(np.float32)
    assert_close(y, (wide / np.sqrt((wide**2).mean(axis=1, keepdims=True) + 1e-5)).astype(dtype) * weight)


def test_gelu(load):
    x, y = normal(128, dtype=bfloat16), junk(128, dtype=np.float16)
    load("small_floats", "gelu")(x, y, grid=1, block=64)
    assert_close(y, np.float16([v / 2 * (1 + math.erf(v / 2**0.5)) for v in x.astype(float)]), atol=2e-3)


def test_halves_in_lds_shuffles_and_atomics(load):
    x, sums, counts = np.rint(3 * normal(64)).astype(np.float16), np.zeros(4, np.float16), np.zeros(1, bfloat16)
    load("small_floats", "neighbours")(x, sums, counts, grid=1, block=64)
    positive = np.maximum(x, 0)
    assert np.array_equal(sums, 2 * positive.reshape(4, 16).sum(axis=1))
    assert counts[0] == 2 * (positive.reshape(32, 2).sum(axis=1) > 0).sum()
