"""Launches through the real hip-python. A process can load only one HIP runtime, so each test has its own."""

import subprocess
import sys
import textwrap

import pytest

from rocke.toolchain import install

pytestmark = pytest.mark.rocke(needs=["cc", "hip_python", "llvm22"])

PRELUDE = '''
import numpy as np, pytest
from rocke.requirements import MissingRequirement
from rocke.runtime import open_device

LLVM = """target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @scale(i8 %n, ptr addrspace(1) dereferenceable(4) %in, float %factor, ptr addrspace(1) %out) {
  ret void
}
"""
HIP = """
__attribute__((global)) void scale(char n, float* in, float factor, float* out) {}
struct Pair { int a, b, c; };
extern "C" __attribute__((global)) void other(Pair pair, double x) {}
"""
VARIABLES = """
namespace ns { __attribute__((device)) float addend; }
static __attribute__((device)) float hidden;
__attribute__((global)) void bump() { ns::addend = hidden++; }
"""
x, y = np.arange(8, dtype=np.float32), np.zeros(8, np.float32)
'''
TRITON = """
import triton
import triton.language as tl

@triton.jit
def tenth(x):
    tl.store(x, tl.load(x) * 0.1)
"""


def in_child(script):
    done = subprocess.run([sys.executable, "-c", PRELUDE + textwrap.dedent(script)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("load", ["load_llvm(LLVM)", "load_hip(HIP, 'scale')"])
def test_a_launch_packs_arguments_and_copies_both_ways(machine, hip_calls, load):
    machine("gfx1036", "gfx942")
    in_child(f"""
        device = open_device("gfx942")
        x.flags.writeable = False
        device.{load}(6, x, 2.5, y, grid=(3, 2), block=64, dynamic_lds=128)
        assert y.tolist() == [1, 3.5, 6, 8.5, 11, 13.5, 0, 0]
        assert (device.kind, device.launches) == ("gpu", 1)
    """)
    assert hip_calls("load") == ["load machine 0x4c"]  # EF_AMDGPU_MACH_AMDGCN_GFX942
    assert hip_calls("launch") == ["launch on 1: 3 2 1, 64 1 1, 128"]
    assert len(hip_calls("malloc")) == len(hip_calls("free")) == 2


def test_views_of_one_array_stay_aliases_and_none_is_null(machine, hip_calls):
    machine("gfx942")
    in_child("""
        run = open_device("gfx942", "gpu").load_llvm(LLVM)
        run(4, x[:4], 2.0, x[1:5], grid=1, block=1)
        assert x.tolist() == [0, 1, 3, 7, 15, 5, 6, 7]
        run(2, None, 2.0, y, grid=1, block=1)
        run(0, x[:0], 2.0, x, grid=1, block=1)
        assert y.tolist() == [1, 1, 0, 0, 0, 0, 0, 0]
    """)
    assert hip_calls("malloc")[0] == "malloc 20"


def test_a_template_takes_a_struct_of_pointers_and_a_symbol(machine, hip_calls):
    machine("gfx942")
    in_child("""
        source = "struct Arguments { char n; float* in; float factor; float* out; };  __constant__ float addend;"
        source += "template <int> __global__ void scale(Arguments) {}"
        run = open_device("gfx942", "gpu").load_hip(source, "scale<3>")
        run((np.int8(3), x, np.float32(2), y), grid=1, block=1, symbols={"addend": np.float32([10])})
        assert y.tolist() == [10, 12, 14, 0, 0, 0, 0, 0]
    """)
    assert hip_calls("function") == ["function _Z5scaleILi3EEv9Arguments"]


def test_bad_input_is_refused_before_the_runtime_sees_it(machine, hip_calls):
    machine("gfx942")
    in_child("""
        device = open_device("gfx942", "gpu")
        with pytest.raises(TypeError, match="'factor' takes a real number"):
            device.load_llvm(LLVM)(1, x, x, y, grid=1, block=1)
        with pytest.raises(ValueError, match="takes 12 bytes"):
            device.load_hip(HIP, "other")(x, 1.0, grid=1, block=1)
        with pytest.raises(ValueError, match="several kernels fit.*other"):
            device.load_hip(HIP)
        with pytest.raises(RuntimeError, match="kernel.ll:1:1: error"):
            device.load_llvm("nonsense")
    """)
    assert not hip_calls("malloc") + hip_calls("launch")


def test_a_failed_launch_is_named_frees_its_memory_and_changes_nothing(machine, hip_calls):
    machine("gfx942", STAND_IN_FAULT="1")
    in_child("""
        with pytest.raises(RuntimeError, match="hipDeviceSynchronize failed with hipErrorLaunchFailure"):
            open_device("gfx942", "gpu").load_llvm(LLVM)(8, x, 1.0, y, grid=1, block=1)
        assert not y.any()
    """)
    assert len(hip_calls("free")) == 2


def test_a_runtime_that_numbers_the_gpus_differently_is_not_used(machine, hip_calls):
    machine("gfx942", "gfx942", HIP_VISIBLE_DEVICES="1")
    in_child("""
        with pytest.raises(MissingRequirement, match="show 1 GPUs but the HIP runtime shows 2"):
            open_device("gfx942", "gpu")
    """)


def test_without_hip_python_the_skip_says_how_to_get_it(machine):
    machine("gfx942")
    in_child("""
        import sys
        sys.modules["hip"] = None
        with pytest.raises(MissingRequirement, match="pip install hip-python"):
            open_device("gfx942", "gpu")
    """)


@pytest.mark.rocke(needs=["hip_runtime"])
def test_a_flavor_that_no_compiler_here_takes_is_refused_naming_both(machine, hip_calls, monkeypatch):
    machine("gfx942", ROCM_HOME=str(install.prefix_of("hip-runtime")), ROCKE_LLVM_FLAVOR="llvm24")
    monkeypatch.delenv("ROCKE_COMPILER_LLVM24", raising=False)
    in_child("""
        with pytest.raises(MissingRequirement, match="cannot launch llvm24 text.*has LLVM 19, which takes llvm20"):
            open_device("gfx942", "gpu").load_llvm(LLVM)
    """)


@pytest.mark.rocke(needs=["hip_runtime"])
def test_the_real_runtime_seeing_no_device_is_a_named_skip(machine):
    # The mask hides the GPUs of a machine that has some; the runtime is started before discovery reads the mask.
    prefix = install.prefix_of("hip-runtime")
    machine("gfx942", ROCM_PATH=str(prefix), LD_LIBRARY_PATH=str(prefix / "lib"), ROCR_VISIBLE_DEVICES="")
    in_child("""
        import os, hip
        hip.hip.hipGetDeviceCount()
        del os.environ["ROCR_VISIBLE_DEVICES"]
        with pytest.raises(MissingRequirement, match=r"finds no GPU .*hipErrorNoDevice.*needs gfx942"):
            open_device("gfx942", "gpu")
    """)


def test_views_keep_their_offsets_and_their_gaps(machine, hip_calls):
    machine("gfx942")
    in_child("""
        run = open_device("gfx942", "gpu").load_llvm(LLVM)
        run(3, x[1:], 2.0, y[2::2], grid=1, block=1)
        assert y.tolist() == [0, 0, 3, 5, 7, 0, 0, 0]
    """)
    assert sorted(hip_calls("malloc")) == ["malloc 28", "malloc 32"]


def test_a_module_is_loaded_once_and_finds_a_variable_in_a_namespace(machine, hip_calls):
    machine("gfx942")
    in_child("""
        source = HIP + VARIABLES
        run = open_device("gfx942", "gpu").load_hip(source, "other").module.kernel("scale")
        run(2, x, 1.0, y, grid=1, block=1, symbols={"ns::addend": np.float32([5])})
        assert y[:3].tolist() == [5, 6, 0]
        for name, words in [("hidden", "is static"), ("absent", "is no __constant__")]:
            with pytest.raises(ValueError, match=words):
                run(2, x, 1.0, y, grid=1, block=1, symbols={name: np.float32([5])})
    """)
    assert len(hip_calls("load")) == 1


@pytest.mark.rocke(needs=["llvm24"])
def test_triton_runs_its_own_code_object(machine, hip_calls, monkeypatch, tmp_path):
    """No clang of ROCm's reads the float literals in Triton's text."""
    machine("gfx942", TRITON_DEFAULT_FP_FUSION="1", TRITON_CACHE_DIR=str(tmp_path / "cache"))
    (tmp_path / "tenth.py").write_text(TRITON)
    monkeypatch.chdir(tmp_path)
    in_child("""
        from tenth import tenth
        open_device("gfx942", "gpu").load_triton(tenth)[(2,)](x)
    """)
    assert hip_calls("function") == ["function tenth"]
    assert hip_calls("launch") == ["launch on 0: 2 1 1, 256 1 1, 0"]
