"""rocke.tests.gpu, as a rocKE test uses it."""

import pytest

stand_in = pytest.mark.rocke(needs=["cc", "hip_python", "llvm22"])
emulator = pytest.mark.rocke(needs=["emulator"])

SUITE = """
import types, unittest
import numpy as np
from rocke import F32, I8, IRBuilder, PtrType
from rocke.tests import gpu

def scale():
    '''What the stand-in runtime computes.'''
    b = IRBuilder("scale")
    b.param("n", I8)
    x, factor, y = b.param("x", PtrType(F32, "global")), b.param("factor", F32), b.param("y", PtrType(F32, "global"))
    i = b.thread_id_x()
    b.global_store(y, i, b.fadd(b.fmul(b.global_load_f32(x, i), factor), b.const_f32(1.0)), align=4)
    return b.kernel

class Scale(unittest.TestCase):
    def setUp(self):
        self.x, self.y = np.arange(4, dtype=np.float32), np.zeros(4, np.float32)

    def test_run_on_device(self):
        gpu.run_on_device(scale(), {"n": 4, "x": self.x, "factor": 2.0, "y": self.y}, 4, ["gfx90a", "gfx942"])
        self.assertEqual(self.y.tolist(), [1, 3, 5, 7])

    def test_launch_with_buffers(self):
        kernel = scale()
        arch = gpu.supported_device_arch(kernel, {"gfx942", "gfx90a"})
        artifact = types.SimpleNamespace(kernel=kernel, isa=f"amdgcn-amd-amdhsa--{arch}")
        signature = [{"name": param.name} for param in kernel.params]
        buffers, scalars = {"y": self.y, "x": self.x}, {"factor": 3.0, "n": 4}
        gpu.launch_with_buffers(artifact, signature, buffers, grid=(1, 1, 1), block=(4, 1, 1), scalars=scalars)
        self.assertEqual(self.y.tolist(), [1, 4, 7, 10])
"""


@pytest.fixture
def suite(pytester):
    pytester.makepyfile(SUITE)
    return pytester


@stand_in
def test_the_gpu_that_is_there_is_used_whatever_the_order_of_the_targets(suite, machine, hip_calls):
    machine("gfx942")
    result = suite.runpytest_subprocess("--rocke-require=gpu,gfx942")
    result.assert_outcomes(passed=2)
    result.stdout.fnmatch_lines(["executed: 2 on the gpu"])
    assert len(hip_calls("launch")) == 2


@stand_in
def test_runs_on_an_overridden_gpu_are_counted_apart_and_meet_no_target(suite, machine, hip_calls):
    machine("gfx950", HSA_OVERRIDE_GFX_VERSION="9.4.2")
    suite.runpytest_subprocess().stdout.fnmatch_lines(["executed: 2 on the overridden gpu"])
    suite.runpytest_subprocess("--rocke-require=gfx942").assert_outcomes(failed=2)


@stand_in
def test_probing_and_free_memory(pytester, machine, hip_calls):
    machine("gfx1036", "gfx1200")
    pytester.makepyfile("""
        from rocke.tests import gpu

        def test_arch(): assert gpu.probe_device_arch()[0] == gpu.current_device_arch() == "gfx1200"
        def test_fits(): gpu.skip_without_device_memory(2 << 30)
        def test_does_not_fit(): gpu.skip_without_device_memory((2 << 30) + 1)
    """)
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(passed=2, skipped=1)
    result.stdout.fnmatch_lines(["skipped: 1 for gpu"])


@emulator
def test_with_no_gpu_rockes_tests_run_emulated_unless_a_gpu_is_asked_for(suite, machine):
    machine()
    result = suite.runpytest()
    result.assert_outcomes(passed=2)
    result.stdout.fnmatch_lines(["executed: 2 on the emulator"])
    suite.runpytest("--rocke-device=gpu").stdout.fnmatch_lines(["skipped: 2 for gfx90a"])


@emulator
@pytest.mark.parametrize(
    ("gpus", "options", "failed"),
    [
        ([], ["--rocke-require=gpu"], 3),
        ([], ["--rocke-require=gfx90a"], 3),
        ([], ["--rocke-require=gfx950"], 0),
        (["gfx1100"], ["--rocke-require=gpu"], 0),
        (["gfx90a"], ["--rocke-require=gpu", "--rocke-device=emulator"], 3),
    ],
    ids=["no gpu", "no such target", "a target that no test uses", "another target's gpu", "emulated by choice"],
)
def test_an_emulated_pass_never_meets_a_requirement_for_hardware(suite, machine, gpus, options, failed):
    machine(*gpus)
    suite.makepyfile(test_fixture="def test_it(device): assert device.kind == 'emulator'")
    result = suite.runpytest("--rocke-arch=gfx90a", *options)
    result.assert_outcomes(failed=failed, passed=3 - failed)
    assert ("the test ran on the emulator" in result.stdout.str()) == bool(failed)


@stand_in
@emulator
def test_the_device_fixture_takes_the_gpu_for_its_target_and_emulates_the_rest(pytester, machine, hip_calls):
    machine("gfx942")
    pytester.makepyfile("""
        def test_it(device): device.load_llvm("define amdgpu_kernel void @k() {\\n ret void\\n}")(grid=1, block=64)
    """)
    result = pytester.runpytest_subprocess("--rocke-arch=gfx942,gfx950")
    result.stdout.fnmatch_lines(["executed: 1 on the emulator, 1 on the gpu"])
