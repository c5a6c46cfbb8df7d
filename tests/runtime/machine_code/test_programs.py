"""What compiled programs need beyond arithmetic, on each target."""

import numpy as np
import pytest

from rocke.data.targets import DEFAULT_TARGETS
from rocke.runtime import KernelFault, Source, Unsupported, open_device
from tests.runtime.machine_code.support import MACHINE_CODE, device, run

pytestmark = MACHINE_CODE

SOURCE = """
#define CALLED __device__ __attribute__((noinline))
__device__ int total, steps[3] = {1, 10, 100}, *chosen = steps + 1;
__constant__ int scale;
CALLED int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
CALLED int twice(int n) { return 2 * n; }
CALLED int follow(const int* p) { return *p; }
__device__ int (*functions[2])(int) = {twice, fibonacci};
struct Pair { char tag; double weight; };
using Sixteen = int __attribute__((ext_vector_type(16)));

__global__ void calls(int* out) { out[threadIdx.x] = functions[threadIdx.x % 2](threadIdx.x % 9); }
__global__ void spaces(int* out) {
  __shared__ int shared[128];
  const int t = threadIdx.x;
  int own[40];
  for (int i = 0; i < 40; ++i) own[i] = t + i;
  shared[t] = -t;
  out[t] = 1000;
  __syncthreads();
  out[t] = follow(t % 3 == 0 ? own + t % 40 : t % 3 == 1 ? shared + 127 - t : out + t);
}
__global__ void indices(int* out, int read, int written) {
  Sixteen v = ((Sixteen*)out)[threadIdx.x];
  v[written] = v[read] + 1;
  ((Sixteen*)out)[threadIdx.x] = v;
}
__global__ void shape(int* out, Pair pair, float factor) {
  extern __shared__ int dynamic[];
  const int t = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  dynamic[t] = t;
  __syncthreads();
  out[((blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x) * 30 + t] =
      dynamic[29 - t] * factor + pair.tag + pair.weight;
}
__global__ void add() { atomicAdd(&total, *chosen * scale); }
__global__ void get(int* out) { *out = total; }
__global__ void lanes(int* out) {
  const int t = threadIdx.x;
  out[t] = __builtin_amdgcn_readfirstlane(t) + 1000 * __builtin_popcountll(__builtin_amdgcn_ballot_w64(t % 2));
}
__global__ void flags(int* x, int* out) {
  __shared__ int flag, value;
  if (threadIdx.x == 0) flag = 0;
  __syncthreads();
  if (threadIdx.x == 127) {
    value = 9;
    __hip_atomic_store(&flag, 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_WORKGROUP);
  }
  if (threadIdx.x) return;
  while (!__hip_atomic_load(&flag, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_WORKGROUP)) {}
  if (blockIdx.x) {
    x[1] = value;
    __hip_atomic_store(x, 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
  } else {
    while (!__hip_atomic_load(x, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT)) {}
    *out = x[1];
  }
}
__global__ void divide(float* x, double* y) {
  x[threadIdx.x] /= x[128 + threadIdx.x];
  y[threadIdx.x] /= y[128 + threadIdx.x];
}
"""
T = np.arange(128)


@pytest.fixture(params=[*DEFAULT_TARGETS, "gfx1100 wave64", "gfx1201 wave64"])
def module(request):
    arch, *wide = request.param.split()
    first = device(arch).load_hip(SOURCE, "get", flags=["-mwavefrontsize64"] * len(wide))
    first.module.wave = 64 if wide else first.device.target.wave_size
    return first.module


def launched(module, name, *arguments, size=128, **options):
    out = np.arange(size, dtype=np.int32)
    module.kernel(name)(out, *arguments, **{"grid": 1, "block": 128} | options)
    return out


def test_calls_recursion_and_function_pointers(module):
    expected = np.where(T % 2, np.array([0, 1, 1, 2, 3, 5, 8, 13, 21])[T % 9], 2 * (T % 9))
    np.testing.assert_array_equal(launched(module, "calls"), expected)


def test_flat_pointers_to_scratch_lds_and_global_memory(module):
    np.testing.assert_array_equal(launched(module, "spaces"), np.choose(T % 3, [T + T % 40, T - 127, 1000]))


def test_a_vector_with_a_variable_index(module):
    expected = np.arange(2048).reshape(128, 16)
    expected[:, 11] = expected[:, 5] + 1
    np.testing.assert_array_equal(launched(module, "indices", 5, 11, size=2048), expected.ravel())


def test_hidden_arguments_structs_and_dynamic_lds(module):
    pair, shape = (np.int8(3), np.float64(4)), {"grid": (2, 3, 2), "block": (5, 3, 2), "dynamic_lds": 120}
    np.testing.assert_array_equal(launched(module, "shape", pair, 2.0, size=360, **shape), np.tile(65 - 2 * T[:30], 12))


def test_kernels_share_their_variables(module):
    module.kernel("add")(grid=2, block=3, symbols={"scale": np.int32([7])})
    assert launched(module, "get", block=1)[0] == 420


def test_the_size_of_a_wave(module):
    np.testing.assert_array_equal(launched(module, "lanes"), T // module.wave * module.wave + 500 * module.wave)


def test_flags_that_look_like_plain_accesses_order_memory(module):
    out = np.zeros(1, np.int32)
    module.kernel("flags")(np.zeros(2, np.int32), out, grid=2, block=128)
    assert out[0] == 9


def test_division_is_exact_at_the_edges(module):
    arrays = []
    for dtype in (np.float32, np.float64):
        limits, random = np.finfo(dtype), np.random.default_rng(1)
        edges = [0, np.inf, np.nan, limits.max, limits.tiny, limits.smallest_subnormal, 3 * limits.tiny, 1, 3, 0.1, 7e9]
        arrays.append((random.choice(edges, 256) * random.choice([1, -1, 0.7], 256)).astype(dtype))
    with np.errstate(all="ignore"):
        expected = [each[:128] / each[128:] for each in arrays]
    module.kernel("divide")(*arrays, grid=1, block=128)
    for array, quotients in zip(arrays, expected, strict=True):
        np.testing.assert_array_equal(array[:128], quotients)


@pytest.mark.parametrize("arch", ["gfx942", "gfx1250"])
def test_preloaded_arguments(arch):
    text = """define amdgpu_kernel void @k(ptr addrspace(1) inreg %out, i32 inreg %a, i64 inreg %b) {
      %narrow = trunc i64 %b to i32
      %sum = add i32 %a, %narrow
      store i32 %sum, ptr addrspace(1) %out
      ret void
    }"""
    out, loaded = np.zeros(1, np.int32), device(arch).load_llvm(text)
    loaded(out, 3, 4, grid=1, block=1)
    assert out[0] == 7
    assert loaded.executable.front_end.image.kernels["k"].descriptor.preload


def test_more_than_256_registers():
    body = """s_set_vgpr_msb 0x40 | v_add_nc_u32 v2, 5, v0 | s_set_vgpr_msb 0x4000 | v_mov_b32 v2, 1
        s_set_vgpr_msb 4 | global_store_b32 v1, v2, s[6:7]"""
    np.testing.assert_array_equal(run(body, "gfx1250", next_free_vgpr=300), T[:64] + 5)


@pytest.mark.parametrize(("mode", "expected"), [(3, 2), (0, 0)])
def test_the_descriptor_says_whether_denormals_are_flushed(mode, expected):
    body = "v_mov_b32 v2, 1 | v_add_f32 v2, v2, v2 | global_store_dword v1, v2, s[6:7]"
    assert (run(body, float_denorm_mode_32=mode) == expected).all()


def test_with_no_level_the_machine_code_runs_only_where_the_ir_cannot(monkeypatch):
    monkeypatch.delenv("ROCKE_LEVEL", raising=False)
    source = '__global__ void plain() {} __global__ void k(int* x) { asm("v_mov_b32 %0, 7" : "=v"(*x)); }'
    plain, x = open_device("gfx942", "emulator").load_hip(source, "plain"), np.zeros(1, np.int32)
    assert plain.executable.front_end.level == "ir"
    plain.module.kernel("k")(x, grid=1, block=1)
    assert x[0] == 7
    with pytest.raises(Unsupported, match="inline assembly"):
        plain.device.load_hip(source, "k", level="ir")
    monkeypatch.setenv("ROCKE_LEVEL", "machine")
    assert open_device("gfx942", "emulator").load_hip(source, "plain").executable.front_end.level == "machine"
    with pytest.raises(ValueError, match="level is 'ir' or 'machine', but got 'asm'"):
        plain.device.load_source(Source("hip", source, level="asm"))


def test_a_new_instance_of_a_template_cannot_share_variables():
    source = """__device__ int total;
      template <int N> __global__ void add() { total += N; }
      template __global__ void add<1>();"""
    module = device().load_hip(source, "add<2>").module
    total = np.int32([10])
    module.kernel("add<1>")(grid=1, block=1, symbols={"total": total})
    assert total[0] == 11
    with pytest.raises(ValueError, match="instantiate add<3> in the source"):
        module.kernel("add<3>")


@pytest.mark.parametrize("first", [0, 1])
def test_an_atomic_of_16_bits_touches_only_its_own_half_of_a_word(first):
    source = "__global__ void k(short* x, int n) { __hip_atomic_fetch_add(x + threadIdx.x % n, 1, 0, 4); }"
    whole, add = np.zeros(8, np.int16), device().load_hip(source)
    add(whole[first : first + 3], 3, grid=2, block=96)
    assert whole.tolist() == [0] * first + [64] * 3 + [0] * (5 - first)
    with pytest.raises(KernelFault, match="out_of_bounds"):
        add(whole[first : first + 3], 5, grid=2, block=96)
