"""What host code does around a launch: structs and tables of pointers, symbols, and instances of templates."""

import numpy as np
import pytest

from rocke.runtime import KernelFault

from .support import junk, normal, source

pytestmark = pytest.mark.rocke(needs=["emulator", "llvm22"], archs=["gfx942"])

SOURCE = """
struct Matrix { float* data; short rows; };
struct Arguments { char power; Matrix in, out; const float* bias; double scale; };
__constant__ float taps[8];
__device__ int launches;

__global__ void scale(Arguments a) {
  if (threadIdx.x < a.in.rows) a.out.data[threadIdx.x] = pow(a.in.data[threadIdx.x], a.power) * a.scale + !a.bias;
}

__global__ void blend(const float* const* inputs, float* out) {
  for (int k = 0; k < 3; ++k) out[threadIdx.x] += taps[k] * inputs[k][threadIdx.x];
  if (threadIdx.x == 0) ++launches;
}
"""


def arguments(x, y, rows=40):
    return np.int8(2), (x, np.int16(rows)), (y, np.int16(rows)), None, np.float64(0.5)


def test_a_tuple_is_a_struct_whose_arrays_are_checked_pointers(device):
    x, y, run = np.float32(range(40)), junk(40), device.load_hip(SOURCE, "scale")
    run(arguments(x, y), grid=1, block=64)
    assert np.array_equal(y, x * x / 2 + 1)
    with pytest.raises(KernelFault, match=r"\(element 39\) of parameter '.*\[2\]\[0\]', which has 156 bytes"):
        run(arguments(x, y[:39]), grid=1, block=64)


@pytest.mark.parametrize(
    ("given", "error", "words"),
    [
        ((2, *arguments(None, None)[1:]), TypeError, r"\[0\] needs a type of known size"),
        (arguments(None, None)[:-1], ValueError, "takes 56 bytes.* these members make 48"),
        (arguments(junk(80, dtype=">f4"), None), TypeError, r"\[1\]\[0\]' needs plain numbers"),
    ],
)
def test_a_bad_struct_is_refused(device, given, error, words):
    with pytest.raises(error, match=words):
        device.load_hip(SOURCE, "scale")(given, grid=1, block=64)


def test_a_list_is_a_table_of_pointers_and_symbols_go_both_ways(device):
    inputs, out, count = np.rint(9 * normal(3, 64)), np.zeros(64, np.float32), np.int32([5])
    run = device.load_hip(SOURCE, "blend")
    run(list(inputs), out, grid=1, block=64, symbols={"taps": np.float32([1, 2, 4]), "launches": count})
    run(list(inputs), out, grid=1, block=64)  # a symbol keeps its value
    assert np.array_equal(out, [2, 4, 8] @ inputs)
    assert count[0] == 6
    for symbols, words in [({"tap": out}, "'tap' is no __constant__"), ({"taps": out}, "has 32 bytes, but got 256")]:
        with pytest.raises(ValueError, match=words):
            run(list(inputs), out, grid=1, block=64, symbols=symbols)


def test_a_name_picks_among_the_instances_that_host_code_launches(device):
    x, out = (99 * normal(3, 200)).astype(np.int32), junk(3, dtype=np.int32)
    device.load_hip(source("program"), "row_max<int, 128>")(x, out, 200, grid=3, block=128)
    assert np.array_equal(out, x.max(axis=1))
