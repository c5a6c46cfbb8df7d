"""The GPU fixtures, requirements and header, in an inner pytest with stand-ins."""

import pytest

from pytest_rocke.plugin import gpus
from rocke.data.targets import TARGETS

stand_in = pytest.mark.rocke(needs=["cc", "hip_python", "llvm22"])

LAUNCH = """
import pytest

@pytest.mark.parametrize("repeat", range({times}))
def test_launch({arch}_gpu, repeat):
    {arch}_gpu.load_llvm("define amdgpu_kernel void @k() {{ ret void }}")(grid=1, block=64)
"""


@pytest.fixture
def run(pytester, machine):
    def run(arch, *options, times=1):
        pytester.makepyfile(test_gpu=LAUNCH.format(arch=arch, times=times))
        return pytester.runpytest_subprocess("-rs", *options)

    return run


def test_each_target_has_a_fixture():
    assert list(gpus.FIXTURES.values()) == list(TARGETS)
    assert gpus.FIXTURES["gfx11_generic_gpu"] == "gfx11-generic"


def test_without_the_gpu_the_fixture_skips_by_name(run, machine):
    machine()
    result = run("gfx90a")
    result.assert_outcomes(skipped=1)
    result.stdout.fnmatch_lines(["rocke GPUs: none", "skipped: 1 for gfx90a"])


def test_a_required_target_fails_on_another_gpu_naming_both(run, machine):
    machine("gfx942", ROCKE_REQUIRE_GFX90A="1")
    result = run("gfx90a")
    assert result.ret == 1
    result.stdout.fnmatch_lines(["gfx90a is required by ROCKE_REQUIRE_GFX90A*no real gfx90a*GPU 0 (gfx942*"])


def test_a_required_gpu_fails_a_skip_for_a_target_where_there_is_no_gpu_at_all(run, machine):
    machine()
    assert run("gfx90a", "--rocke-require=gpu").ret == 1


def test_the_marker_needs_a_gpu_or_a_target(pytester, machine):
    machine("gfx942")
    pytester.makepyfile("""
        import pytest

        @pytest.mark.parametrize("_", [pytest.param(0, id=name, marks=pytest.mark.rocke(needs=name))
                                       for name in ("gpu", "gfx942", "gfx950")])
        def test_it(_): pass
    """)
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(passed=2, skipped=1)
    result.stdout.fnmatch_lines(["skipped: 1 for gfx950"])


@stand_in
def test_the_header_lists_every_gpu_and_the_choice(run, machine, hip_calls):
    machine("gfx1036", "gfx1200", "gfx942", HIP_VISIBLE_DEVICES="0,1", STAND_IN_GPUS="2")
    result = run("gfx1200")
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(
        [
            "rocke GPU 0 (gfx1036): not a known target",
            "rocke GPU 1 (gfx1200): chosen for gfx1200",
            "rocke GPU 2 (gfx942:*): hidden",
            "rocke GPUs: under HIP_VISIBLE_DEVICES=0,1",
            "executed: 1 on *",
        ]
    )
    assert hip_calls("launch") == ["launch on 1: 1 1 1, 64 1 1, 0"]


@stand_in
def test_four_workers_share_the_two_gpus_of_the_callers_mask(run, machine, hip_calls):
    machine(*["gfx942"] * 8, ROCR_VISIBLE_DEVICES="2,5", STAND_IN_GPUS="2")
    result = run("gfx942", "-n4", "--dist=each")
    result.assert_outcomes(passed=4)
    result.stdout.fnmatch_lines(["rocke GPU 2 (*): chosen for gfx942", "rocke GPU 5 (*): spare, for xdist workers"])
    assert sorted(line.partition(":")[0] for line in hip_calls("launch")) == 2 * ["launch on 0"] + 2 * ["launch on 1"]


@pytest.mark.parametrize("verbosity", ["-q", "-v"])
def test_an_overridden_gpu_is_reported_and_is_not_that_hardware(run, machine, verbosity):
    machine("gfx1151", HSA_OVERRIDE_GFX_VERSION="12.0.1")
    result = run("gfx1201", verbosity)
    result.assert_outcomes(skipped=1)
    result.stdout.fnmatch_lines(["GPU 0 (gfx1201, only claimed by HSA_OVERRIDE*gfx1151): not hardware coverage of*"])
    assert ("rocke GPUs: under HSA_OVERRIDE_GFX_VERSION=12.0.1" in result.outlines) == (verbosity == "-v")


def test_a_project_that_does_not_use_the_plugin_sees_no_header(pytester, machine):
    machine("gfx942")
    pytester.makepyfile("""
        import pytest, sys

        @pytest.fixture
        def gfx942_gpu(): return "mine"

        def test_it(gfx942_gpu): assert gfx942_gpu == "mine" and "rocke" not in sys.modules
    """)
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(passed=1)
    result.stdout.no_fnmatch_line("rocke *")
