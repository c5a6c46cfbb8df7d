"""rocke.tests.gpu, as a rocKE test uses it."""

import pytest

pytestmark = pytest.mark.rocke(needs=["cc", "hip_python", "llvm22"])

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


def test_the_gpu_that_is_there_is_used_whatever_the_order_of_the_targets(suite, machine, hip_calls):
    machine("gfx942")
    result = suite.runpytest_subprocess("--rocke-require=gpu,gfx942")
    result.assert_outcomes(passed=2)
    result.stdout.fnmatch_lines(["executed: 2 on the gpu"])
    assert len(hip_calls("launch")) == 2


def test_runs_on_an_overridden_gpu_are_counted_apart_and_meet_no_target(suite, machine, hip_calls):
    machine("gfx950", HSA_OVERRIDE_GFX_VERSION="9.4.2")
    suite.runpytest_subprocess().stdout.fnmatch_lines(["executed: 2 on the overridden gpu"])
    suite.runpytest_subprocess("--rocke-require=gfx942").assert_outcomes(failed=2)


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
