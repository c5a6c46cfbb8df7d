"""rocKE's launcher, as one of its numeric tests uses it."""

import gc

import numpy as np
import pytest

from rocke.runtime.hip_module import HipError, Runtime
from rocke.runtime.host_buffers import as_u8_buffer
from rocke.runtime.launcher import DeviceMem

SUITE = """
import numpy as np, pytest
import rocke
from rocke import F32, I8, IRBuilder, PtrType
from rocke.helpers import compile_kernel
from rocke.helpers.spec import SignatureBuilder
from rocke.runtime.hip_module import Runtime, get_device_arch
from rocke.runtime.host_buffers import as_u8_buffer
from rocke.runtime.launcher import DeviceMem, KernelLauncher, LaunchConfig, synchronize_and_release

@pytest.fixture(scope="module")
def scale():
    # What the stand-in runtime computes.
    b = IRBuilder("scale")
    b.param("n", I8)
    x, factor, y = b.param("x", PtrType(F32, "global")), b.param("factor", F32), b.param("y", PtrType(F32, "global"))
    i = b.thread_id_x()
    b.global_store(y, i, b.fadd(b.fmul(b.global_load_f32(x, i), factor), b.const_f32(1.0)), align=4)
    signature = SignatureBuilder().scalar("n", "i32").ptr("x", "f32").scalar("factor", "f32").ptr("y", "f32").build()
    artifact = compile_kernel(b.kernel, arch=get_device_arch())
    return KernelLauncher(hsaco=artifact.hsaco, kernel_name="scale", signature=signature)

def uploaded(array):
    memory = DeviceMem(array.nbytes)
    Runtime().memcpy_h2d(memory.ptr(), as_u8_buffer(array), array.nbytes)
    return memory

def downloaded(memory):
    array = np.empty(4, np.float32)
    Runtime().memcpy_d2h(as_u8_buffer(array), memory.ptr(), array.nbytes)
    return array.tolist()

def test_a_launch(scale):
    x, y = uploaded(np.arange(6, dtype=np.float32)), DeviceMem(16)
    summary = scale({"y": y, "x": x.ptr() + 8, "factor": 2, "n": 4}, config=LaunchConfig(block=(4, 1, 1)))
    synchronize_and_release()
    assert (summary.launches, downloaded(y)) == (1, [5, 7, 9, 11])

def test_a_chain(scale):
    x, y, z = uploaded(np.arange(4, dtype=np.float32)), DeviceMem(16), DeviceMem(16)
    steps = [{"n": 4, "x": source, "factor": 2.0, "y": target} for source, target in ((x, y), (y, z))]
    launches = [rocke.make_kernel(scale, values, (1, 1, 1), (4, 1, 1)) for values in steps]
    assert rocke.launch_kernel(rocke.StreamConfig(), *launches) == 0.0
    assert downloaded(z) == [3, 7, 11, 15]

def test_bug_overrun(scale):
    x, y = uploaded(np.ones(5, np.float32)), DeviceMem(16)
    scale({"n": 5, "x": x, "factor": 2.0, "y": y}, config=LaunchConfig(block=(5, 1, 1)))

def test_bug_no_upload(scale):
    scale({"n": 4, "x": DeviceMem(16), "factor": 2.0, "y": DeviceMem(16)}, config=LaunchConfig(block=(4, 1, 1)))
"""


@pytest.mark.rocke(needs=["machine_code", "llvm22"])
def test_with_no_gpu_the_code_object_runs_on_the_emulator(pytester, machine):
    machine()
    pytester.makepyfile(SUITE)
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(passed=2, failed=2)
    result.stdout.fnmatch_lines(["*out_of_bounds*gfx950*'y'*", "*uninitialized*'x'*", "executed: 4 on the emulator"])


@pytest.mark.rocke(needs=["cc", "hip_python", "llvm22"])
def test_with_a_gpu_it_runs_there(pytester, machine, hip_calls):
    machine("gfx942")
    pytester.makepyfile(SUITE)
    result = pytester.runpytest_subprocess("-k", "not bug", "--rocke-require=gfx942")
    result.assert_outcomes(passed=2)
    result.stdout.fnmatch_lines(["executed: 2 on the gpu"])
    assert len(hip_calls("launch")) == 3


def test_a_wrong_copy_is_refused():
    runtime, memory, buffer = Runtime(), DeviceMem(16), as_u8_buffer(np.zeros(8, np.float32))
    with pytest.raises(HipError, match="16 bytes from offset 4 do not fit an allocation of 16 bytes"):
        runtime.memcpy_h2d(memory.ptr() + 4, buffer, 16)
    with pytest.raises(HipError, match="the host's buffer has 4 bytes"):
        runtime.memcpy_d2h(bytearray(4), memory.ptr(), 16)
    with pytest.raises(ValueError, match="C-contiguous"):
        as_u8_buffer(np.zeros((4, 4)).T)
    address = memory.ptr()
    del memory
    gc.collect()
    with pytest.raises(HipError, match="freed"):
        runtime.memset(address, 0, 4)


@pytest.mark.rocke(needs=["emulator"])
@pytest.mark.parametrize(("archs", "expected"), [("gfx1201,gfx90a", "gfx1201"), ("gfx942,gfx950", "gfx950")])
def test_the_emulated_target_follows_the_option(pytester, archs, expected):
    pytester.makepyfile(f"""
        from rocke.runtime.hip_module import get_device_arch
        def test_it(): assert get_device_arch() == "{expected}"
    """)
    pytester.runpytest_subprocess(f"--rocke-arch={archs}", "--rocke-device=emulator").assert_outcomes(passed=1)
