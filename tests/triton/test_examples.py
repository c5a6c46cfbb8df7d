"""The Triton code that the manual and examples/ show."""

import shutil

import pytest

from pytest_rocke import SUITE
from tests.examples.pages import blocks, follow, run_python

pytestmark = pytest.mark.rocke(needs=["source", "triton", "emulator"])


def test_the_recipe_in_the_manual(pytester):
    codes = [block.code for block in blocks("triton", "python") if "import triton" in block.code]
    run_python(pytester, codes).assert_outcomes(passed=3)


@pytest.mark.rocke(needs=["torch"])
def test_the_readme_s_suite(tmp_path):
    steps = list(blocks("README", section="Your Triton suite"))
    assert [step.language for step in steps] == ["python", "sh", "text", "diff"]
    follow(steps, tmp_path)


def test_the_example(pytester):
    shutil.copytree(SUITE / "examples/triton_kernel", pytester.path, dirs_exist_ok=True)
    pytester.runpytest_subprocess().assert_outcomes(passed=2)


@pytest.mark.rocke(needs=["llvm23"])
def test_the_example_s_family_passes_its_gates(pytester):
    shutil.copytree(SUITE / "examples/triton_kernel", pytester.path, dirs_exist_ok=True)
    result = pytester.runpytest_subprocess("--rocke-gates", "--bless", "--rocke-arch=gfx942")
    assert result.ret == 0
    result.stdout.fnmatch_lines(["compiled and linked: 1 LLVM", "within budget: 1 *", "blessed: 1 new"])
