"""Memory belongs to the device, and variables to a module."""

import gc
import warnings

import ml_dtypes
import numpy as np
import pytest

from rocke import assert_close
from rocke.runtime import KernelFault, SeparateLoadWarning
from tests.runtime.emulator.support import CLANG, EMULATOR, emulator, zeros

pytestmark = [EMULATOR, CLANG]

POINTERS = """
struct Node { Node* next; long value; };
__global__ void relate(int* a, int* b, long* out) { out[0] = b - a; out[1] = a == b; out[2] = a < b; }
__global__ void forward(int* begin, int* end) { for (int* p = begin + threadIdx.x; p < end; p += blockDim.x) *p = 1; }
__global__ void backward(int* begin, int* end) { while (end != begin) *--end = 1; }
__global__ void save(int** table, int* x) { *table = x; }
__global__ void poke(int** table, long at, int* other) { (*table)[at] = 7; }
__global__ void distance(int** table, int* x, long* out) { out[0] = *table - x; out[1] = *table == x + 2; }
__global__ void push(Node** head, Node* node, long value) { *node = {*head, value}; *head = node; }
__global__ void walk(Node** head, long* out) { for (Node* at = *head; at; at = at->next) *out++ = at->value; }
__global__ void pick(int* x, long at, int* out) { *out = x[at]; }
__global__ void copy(const float* x, float* y) { y[threadIdx.x] = x[threadIdx.x]; }
__global__ void count(int* x) { atomicAdd(x, 1); }
__global__ void through_a_word(int* out, int past) {
  __shared__ int before[64], tile[64];
  using Lds = __attribute__((address_space(3))) int*;
  before[threadIdx.x] = tile[threadIdx.x] = threadIdx.x;
  const unsigned word = (unsigned)(size_t)tile + 4 * (63 - threadIdx.x + past);
  out[threadIdx.x] = *(Lds)(size_t)word;
}
"""


@pytest.fixture
def launch():
    module = emulator().load_hip(POINTERS, "relate").module

    def launch(name, *arguments, block=1):
        module.kernel(name)(*arguments, grid=1, block=block)

    launch.device = module.device
    return launch


def test_views_of_one_array_compare_and_subtract(launch):
    x, out = zeros(256), zeros(3, np.int64)
    launch("relate", x, x[2:], out)
    assert out.tolist() == [2, 0, 1]
    launch("relate", x, x, out)
    assert out.tolist() == [0, 1, 0]
    for name, block in (("forward", 64), ("backward", 1)):
        x[:] = 0
        launch(name, x, x[128:], block=block)
        assert x.tolist() == [1] * 128 + [0] * 128


def test_a_saved_pointer_reaches_its_own_array_and_no_other(launch):
    table, x, other = zeros(1, np.uint64), zeros(4), zeros(4)
    launch("save", table, x)
    launch("poke", table, 3, other)
    assert (x.tolist(), other.any()) == ([0, 0, 0, 7], False)
    between = (launch.device.address_of(other) - int(table[0])) // 4
    for offset in (4, -1, between, 1 << 38, 1 << 60):
        with pytest.raises(KernelFault, match="the array that was parameter 'x' of save, which has 16 bytes"):
            launch("poke", table, offset, other)
        with pytest.raises(KernelFault, match="parameter 'x', which has 16 bytes"):
            launch("pick", x, offset, other)
    assert not other.any()


def test_a_pointer_into_a_freed_array_is_a_fault(launch):
    table = zeros(1, np.uint64)
    launch("save", table, zeros(4))
    gc.collect()
    with pytest.raises(KernelFault, match="which Python has freed") as caught:
        launch("poke", table, 0, zeros(4))
    assert caught.value.kind == "out_of_bounds"


def test_a_view_keeps_its_array_alive(launch):
    table, view = zeros(1, np.uint64), zeros(8)[4:]
    launch("save", table, view)
    launch("poke", table, 1, None)
    assert view.tolist() == [0, 7, 0, 0]


def test_a_host_address_of_a_known_array_is_a_pointer(launch):
    x, unknown, out = zeros(8), zeros(8), zeros(2, np.int64)
    table = np.uint64([x[2:].ctypes.data])
    launch("distance", table, x, out)
    assert out.tolist() == [2, 1]
    launch("poke", table, 5, None)
    assert x[7] == 7
    with pytest.raises(KernelFault, match="which has 32 bytes"):
        launch("poke", table, 6, None)
    with pytest.raises(KernelFault, match="belongs to no buffer"):
        launch("poke", np.uint64([unknown.ctypes.data]), 0, None)
    assert not unknown.any()


def test_two_arrays_on_one_foreign_buffer_are_one_allocation(launch):
    buffer, out = bytearray(64), zeros(3, np.int64)
    launch("relate", np.frombuffer(buffer, np.int32), np.frombuffer(buffer, np.int32, offset=12), out)
    assert out[0] == 3


def test_a_linked_list_grows_over_launches(launch):
    head, nodes, out = zeros(1, np.uint64), [zeros(2, np.int64) for _ in range(5)], zeros(5, np.int64)
    for value, node in enumerate(nodes):
        launch("push", head, node, value)
    launch("walk", head, out)
    assert out.tolist() == [4, 3, 2, 1, 0]


def test_an_lds_address_survives_a_word(launch):
    out = zeros(64)
    launch("through_a_word", out, 0, block=64)
    assert out.tolist() == list(range(63, -1, -1))
    with pytest.raises(KernelFault, match=r"byte offset 256 .* of LDS array 'tile'"):
        launch("through_a_word", out, 1, block=64)


@pytest.mark.parametrize("cut", [np.s_[:, 1:4], np.s_[::2, ::3], np.s_[::-1, 2], np.s_[1:, ::-2]])
def test_a_strided_view_is_taken_and_its_gaps_are_out_of_bounds(launch, cut):
    whole, out = np.arange(24, dtype=np.int32).reshape(4, 6), zeros(1)
    view, pick = whole[cut], launch.device.load_hip(POINTERS, "pick")
    first = int(view.flat[0])
    for element in range(-2, 26):
        if element in view:
            pick(view, element - first, out, grid=1, block=1)
            assert out[0] == element
        else:
            with pytest.raises(KernelFault, match="gap" if view.min() < element < view.max() else "which has"):
                pick(view, element - first, out, grid=1, block=1)


def test_what_no_launch_wrote_may_not_be_used(launch):
    x, y = launch.device.empty(64, np.float32), launch.device.empty(64, np.float32)
    assert type(x) is np.ndarray
    launch("copy", np.ones(64, np.float32), x, block=40)
    launch("copy", x, y, block=40)
    with pytest.raises(KernelFault, match=r"\(element 40\) of parameter 'x' is read before") as caught:
        launch("copy", x, y, block=64)
    assert caught.value.kind == "uninitialized"
    with pytest.raises(AssertionError, match=r"(?s)24 of 64 elements of actual were never written.*\[40:64\]"):
        assert_close(x, np.ones(64))
    assert_close(x[:40:2], np.ones(20))
    x[40:] = 1
    launch("copy", x, y, block=64)
    assert_close(y, np.ones(64))


def test_an_atomic_needs_a_written_counter(launch):
    counter = launch.device.empty(1, np.int32)
    with pytest.raises(KernelFault, match="uninitialized"):
        launch("count", counter)
    counter.fill(0)
    launch("count", counter)
    assert counter[0] == 1


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.int64, np.float16, ml_dtypes.bfloat16, ml_dtypes.float8_e5m2])
def test_whatever_the_host_writes_counts_as_written(dtype):
    array = emulator().empty((64, 256), dtype)
    with pytest.raises(AssertionError, match="16384 of 16384"):
        assert_close(array, np.zeros(array.shape))
    values = np.random.default_rng(1).integers(0, 256, array.shape).astype(dtype)
    array[:] = values
    assert_close(array, values)


VARIABLES = """
__device__ int total, steps[3] = {1, 10, 100};
__device__ int* chosen = steps + 1;
namespace tuning { __constant__ int scale; }
template <int N> __global__ void add() { total += N * *chosen * tuning::scale; }
__global__ void reset() { total = 0; }
__global__ void get(int* out) { *out = total; }
__global__ void other(int* out) { *out = steps[0]; }
"""


def test_the_kernels_of_a_module_share_its_variables():
    get, out = emulator().load_hip(VARIABLES, "get"), zeros(1)
    get(out, grid=1, block=1, symbols={"tuning::scale": np.int32([2])})
    get.module.kernel("add<3>")(grid=1, block=1)
    get.module.kernel("add<4>")(grid=1, block=1)
    get(out, grid=1, block=1)
    assert out[0] == 140
    get.device.load_hip(VARIABLES, "get")(out, grid=1, block=1)
    assert out[0] == 0


def test_a_second_load_warns_only_if_there_is_a_variable_to_share():
    device = emulator()
    with warnings.catch_warnings(action="error"):
        for name in ("get", "get", "other"):
            device.load_hip(VARIABLES, name)
    with pytest.warns(SeparateLoadWarning, match=r"'total'.*run.module.kernel\('reset'\)") as warned:
        device.load_hip(VARIABLES, "reset")
    assert warned[0].filename == __file__


PIPELINE = """
__device__ unsigned done;
__global__ void index_rows(float** table, float* rows, const int* starts) {
  table[threadIdx.x] = rows + starts[threadIdx.x];
}
__global__ void square(float** table) {
  for (float* at = table[blockIdx.x] + threadIdx.x; at < table[blockIdx.x + 1]; at += blockDim.x) *at *= *at;
  if (threadIdx.x == 0) atomicAdd(&done, 1);
}
__global__ void sum(float** table, float* out, unsigned* launched) {
  float total = 0;
  for (float* at = table[blockIdx.x]; at != table[blockIdx.x + 1]; ++at) total += *at;
  out[blockIdx.x] = total;
  __threadfence();
  if (atomicAdd(&done, 1) == 2 * gridDim.x - 1) *launched = 2 * gridDim.x;
}
"""


@pytest.mark.parametrize("schedule", [None, 1, 7])
def test_a_pipeline_that_follows_a_table_and_shares_a_counter(schedule):
    device = emulator()
    device.schedule = schedule
    starts, rows = np.int32([0, 5, 5, 300, 301]), np.arange(301, dtype=np.float32) % 7
    expected = [np.square(row).sum() for row in np.split(rows, starts[1:-1])]
    table, out, launched = device.empty(5, np.uint64), device.empty(4, np.float32), device.empty(1, np.uint32)
    first = device.load_hip(PIPELINE, "index_rows")
    first(table, rows, starts, grid=1, block=5)
    first.module.kernel("square")(table, grid=4, block=128)
    first.module.kernel("sum")(table, out, launched, grid=4, block=1)
    assert_close(out, expected)
    assert_close(launched, [8])
