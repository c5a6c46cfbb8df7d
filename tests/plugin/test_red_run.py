"""A red run shows each cause once, the weightiest first, in the user's own frames."""

import pytest

pytestmark = pytest.mark.rocke(needs=["emulator", "llvm22"])
TWO_CASES = "TWO = Family('two', build, archs=['gfx942', 'gfx1151'], configs=[{'block': 64}], check=check)"


def headings(result):
    return [line.strip("_ ").partition("[")[0] for line in result.outlines if line.startswith("__")]


@pytest.mark.parametrize("workers", ["-n0", "-n1"])
def test_one_wrong_constant_is_one_short_failure_before_the_golden_diff(project, workers):
    project.families(TWO_CASES)
    project.gates("--bless", only="test_golden")
    project.edit("b.const_f32(2.0)", "b.const_f32(3.0)", "my_kernels.py")
    result = project.gates(workers, only="test_numerics or test_llvm_matches", status=1)
    assert headings(result) == ["test_llvm_computes_the_right_numbers", "test_llvm_matches_its_golden"]
    result.stdout.fnmatch_lines(
        [
            "two-gfx942-block_64: AssertionError: 999 of 1000*",
            "*my_kernels.py:*: in check",
            "    assert_close(x, expected)",
            "to repeat: *",
            "the same cause fails 10 tests:",
            "  cases    two-gfx1151-block_64, two-gfx942-block_64",
            "  flavors  llvm20, llvm22, llvm23, llvm24",
        ]
    )
    result.stdout.no_re_match_line(r".*(closeness|numerics|conftest)\.py:\d")
    assert len(project.gates(workers, only="test_numerics", status=1).outlines) < 60


def test_two_mistakes_are_both_shown(project):
    project.families(TWO_CASES)
    project.edit("b.const_f32(2.0)", "b.const_f32(3.0 if arch == 'gfx942' else 2.0)", "my_kernels.py")
    project.edit("b.cmp_lt", "(b.cmp_lt if arch == 'gfx942' else b.cmp_le)", "my_kernels.py")
    result = project.gates(only="test_llvm_computes", status=1)
    assert len(headings(result)) == 2
    result.stdout.fnmatch_lines_random(["*AssertionError: 999 of 1000*", "*KernelFault: out_of_bounds*"])


def test_a_project_s_own_test_is_folded_over_our_axes_and_shows_none_of_our_frames(project):
    project.families()
    project.test("""
        from my_kernels import build
        @pytest.mark.parametrize("block", [64, 128])
        def test_it(device, arch, block): device.load(build(arch, block))(grid=1, block=block)
    """)
    result = project.run(status=1)
    assert headings(result) == ["test_it", "test_it"]
    result.stdout.fnmatch_lines(["the same cause fails 7 tests:", "  targets  gfx1100, *, gfx950"])
    result.stdout.no_fnmatch_line("*rocke/runtime/*")
    project.run("--full-trace", "-k", "gfx942 and 64", status=1).stdout.fnmatch_lines(["*rocke/runtime/*"])
