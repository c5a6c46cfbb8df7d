"""Each bug that people make in HIP is reported at its own line, and bad input is named."""

import numpy as np
import pytest

from rocke.runtime import KernelFault, Unsupported, open_device
from rocke.toolchain import CompileError

from .support import junk, line_of, normal, source

pytestmark = pytest.mark.rocke(needs=["emulator", "llvm22"])


def load(text, name=None):
    return open_device("gfx942", kind="emulator").load_hip(text, name)


def kernel(body, before=""):
    return f"{before}\n__global__ void k(float* x) {{\nconst int t = threadIdx.x;\n{body}\n}}"


# Most are what an optimiser deletes or folds, or go wrong inside a header. The faulty line ends in a comment.
BUGS = [
    ("out_of_bounds", "float unused = x[t + 1]; //"),
    ("out_of_bounds", "float local[4] = {};\nlocal[4] = 1; //\nx[t] = local[0];"),
    ("out_of_bounds", "float2 pair = {1, 2};\nx[t] = (&pair.x)[2]; //"),
    ("out_of_bounds", "__shared__ float never_read[127];\nnever_read[t] = 1; //"),
    ("out_of_bounds", "__shared__ float s[128];\ns[t] = 1;\nx[t] = s[t - 1]; //"),
    ("out_of_bounds", "extern __shared__ float s[];\ns[t] = 1; //"),
    ("out_of_bounds", "atomicAdd(&x[t + 1], 1); //"),
    ("out_of_bounds", "float y = 0;\ny = __ldg(x - 1); //"),
    ("out_of_bounds", "x[t] = std::max(x[t], x[128]); //"),
    ("misaligned", "float4 v;\nv = *(float4*)(x + 1); //"),
    ("uninitialized", "__shared__ float never_written[128];\nfloat y = never_written[t]; //\nx[t] = tanhf(y);"),
    ("uninitialized", "float sum;\nsum += 1;\nx[t] = __shfl_xor(sum, 1); //"),
    ("uninitialized", "float4 v;\nv.x = v.y = v.z = 1;\nif (t < 32) ((float4*)x)[t] = v; //"),
    ("uninitialized", "float v[1];\nconst float y = v[0]; //\nx[t] = y > 0 ? x[t] : 1;"),
    ("uninitialized", "float v;\nfloat y = 1;\nif (v == 7) y = 2; //\nx[t] = y;"),
    ("uninitialized", "float v;\nif (v == 7) x[t] = 2; //"),
    ("uninitialized", "float v, y = 0;\nif (t) v = 1;\nif (v != 7) y = __ballot(1); //\nif (t) x[t] = y;"),
    ("uninitialized", "int at[1];\nfloat v[2] = {};\nconst int i = at[0] & 1; //\nx[t] = v[i];"),
    (
        "uninitialized",
        "struct { char c; int i; } s = {};\nfloat v;\nint i = v > 0 ? t : 1; //\ns.i = i;\n"
        "if (t < 64) ((decltype(s)*)x)[t] = s;",
    ),
    ("overflow", "const int offset = t * 40000000; //\nx[t] = offset / 40000000;"),
    ("race", "__shared__ float s[128];\ns[t] = x[t]; //\nx[t] = s[127 - t];"),
    ("barrier_divergence", "if (t < 64) {\n__syncthreads();\n} else {\n__syncthreads(); //\n}"),
    ("trap", "x[t] = 0;\nassert(t < 100); //"),
]


@pytest.mark.parametrize(("kind", "body"), BUGS)
def test_a_bug_is_reported_at_its_line(kind, body):
    text = kernel(body)
    with pytest.raises(KernelFault) as caught:
        load(text)(normal(128), grid=1, block=128)
    line = text[: text.index("//")].count("\n") + 1
    assert (caught.value.kind, caught.value.file, caught.value.line) == (kind, "kernel.hip", line)
    assert text.split("\n")[line - 1] in str(caught.value)
    assert "include" not in str(caught.value)


def test_a_barrier_dropped_from_a_real_kernel_is_a_race():
    text = source("structures").replace("    __syncthreads();\n    for (int kk", "    for (int kk")
    with pytest.raises(KernelFault, match=r"(?s)race .* LDS array '(left|right)'.*sums\(i, j\) \+="):
        load(text, "gemm")(normal(32, 32), normal(32, 32), junk(32, 32), 32, 32, 32, grid=1, block=(16, 16))


def test_a_race_within_one_line_has_advice_of_its_own():
    text = kernel("for (int s = 1; s < 128; s *= 2) if (t >= s) x[t] += x[t - s];")
    with pytest.raises(KernelFault, match="Both are on one line"):
        load(text)(normal(128), grid=1, block=128)


@pytest.mark.parametrize("dtype", ["float64", "int64"])
def test_a_forgotten_dtype_is_refused(dtype):
    run, x = load(kernel("x[t] = 1;")), np.zeros(64, dtype)
    with pytest.raises(TypeError, match=f"uses parameter 'x' as float32, but the array is {dtype}"):
        run(x, grid=1, block=64)
    run(x.view(np.float32), grid=1, block=128)
    assert (x.view(np.float32) == 1).all()
    load(kernel("((double*)x)[t] = x[2 * t];"))(x, grid=1, block=64)
    assert (x.view(np.float64) == 1).all()


def test_the_wrong_thing_to_load_is_named(tmp_path):
    device = open_device("gfx942", kind="emulator")
    with pytest.raises(ValueError, match=r"give Path\('my kernels/k.hip'\)"):
        device.load_hip("my kernels/k.hip")
    with pytest.raises(TypeError, match=r"takes a KernelDef.*got str.*load_hip"):
        device.load(kernel(""))
    (tmp_path / "k.ll").write_text("define amdgpu_kernel void @k() {\n  ret void\n}", "utf-8-sig", newline="\r\n")
    assert device.load_llvm(tmp_path / "k.ll").signature.name == "k"


def test_a_file_finds_its_own_headers_and_faults_name_them(tmp_path):
    folder = tmp_path / "größe (1)"
    folder.mkdir()
    (folder / "next.h").write_text("\n__device__ float next(float* x) { return x[1]; }  // the load\n")
    text = kernel("x[t] = next(x + t);", '#include "next.h"')
    (folder / "k.hip").write_text(text, encoding="utf-8-sig", newline="\r\n")
    with pytest.raises(KernelFault, match=r"(?s)return x\[1\].*called from .*k.hip:4") as caught:
        load(folder / "k.hip")(normal(64), grid=1, block=64)
    assert (caught.value.file, caught.value.line) == line_of(folder / "next.h", "the load")


@pytest.mark.parametrize(
    ("before", "body", "named"),
    [
        ("__device__ int f(int n) { return n < 2 ? n : f(n - 1); }", "x[t] = f(t);", "recursion"),
        ("struct A { __device__ virtual int f() { return 1; } };", "A a; x[t] = (&a)->f();", "vtable"),
        ("", "x[t] = (t ? +[](float) { return 1; } : +[](float) { return 2; })(0);", "a call through a pointer"),
        ("", 'asm("v_mov_b32 %0, 1" : "=v"(x[t]));', "inline assembly 'v_mov_b32"),
        ("", "x[t] = tex2D<float>(hipTextureObject_t(x), t, 0);", "external function @__ockl_image_access"),
        ("", "x[t] = *new float(1);", "external function @__ockl_dm_alloc"),
        ("__device__ float elsewhere(float);", "x[t] = elsewhere(1);", "external function @_Z9elsewheref"),
    ],
)
def test_what_cannot_run_is_named(before, body, named):
    with pytest.raises(Unsupported, match=rf"{named}.*\(kernel.hip:[14]\)"):
        open_device("gfx942", "emulator", level="ir").load_hip(kernel(body, before))


def test_a_syntax_error_is_clangs_own():
    with pytest.raises(CompileError, match=r"kernel.hip:4:\d+: error: use of undeclared identifier 'y'"):
        load(kernel("x[t] = y;"))


def test_a_template_needs_its_arguments():
    text = "template <class T> __global__ void fill(T* x) { *x = 3; }"
    with pytest.raises(ValueError, match="for a template, give its arguments"):
        load(text, "fill")
    with pytest.raises(CompileError, match=r"name=:1:.*'fil'"):
        load(text, "fil<int>")
    x = np.zeros(1, np.int16)
    load(text, "fill<short>")(x, grid=1, block=1)
    assert x[0] == 3
