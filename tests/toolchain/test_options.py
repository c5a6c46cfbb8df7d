"""--rocke-compiler, the time-out and the header, in an inner pytest."""

import os

import pytest

from .support import stand_in

pytestmark = pytest.mark.usefixtures("bare_machine")


@pytest.fixture
def project(pytester):
    pytester.makepyfile("def test_it(toolchain): toolchain.compile_or_skip('text', 'gfx942')")
    return pytester


@pytest.mark.parametrize("workers", ["-n0", "-n2"])
def test_a_chosen_build_judges_its_flavor_and_is_in_the_header(project, workers):
    stand_in(project.path / "night ly/bin", "25.0.0git")
    result = project.runpytest("--rocke-compiler=llvm24=night ly", workers)
    result.assert_outcomes(passed=1, skipped=3)
    result.stdout.fnmatch_lines(
        ["rocke llvm22: no compiler for llvm22; run*", "rocke llvm24: clang 25.0.0git at */night ly/bin/clang (*"]
    )


@pytest.mark.parametrize("workers", ["-n0", "-n2"])
def test_a_run_with_no_option_names_its_compilers_once(project, tmp_path, workers):
    stand_in(tmp_path / "path")
    result = project.runpytest(workers)
    assert sum(line.startswith("rocke llvm22: clang 22.0.0 at") for line in result.outlines) == 1


def test_the_time_out_fails_the_case(project, tmp_path):
    stand_in(tmp_path / "path", clang="sleep 600")
    result = project.runpytest("--rocke-compiler-timeout=0.2", "--rocke-flavor=llvm22")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["clang 22.0.0 timed out after 0.2 s*"])
    assert "ROCKE_COMPILER_TIMEOUT" not in os.environ


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("--rocke-compiler=llvm22", "give FLAVOR=DIR"),
        ("--rocke-compiler=llvm21=.", "unknown flavor 'llvm21'"),
        ("--rocke-compiler=llvm22=absent", "is not a folder"),
        ("--rocke-compiler=llvm22=.", "holds no clang"),
        ("--rocke-compiler-timeout=soon", "must be a number"),
    ],
)
def test_wrong_use_is_one_message_and_no_fallback(project, tmp_path, option, words):
    stand_in(tmp_path / "path")
    result = project.runpytest(option)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([f"ERROR: --rocke-compiler*{words}*"])
