import subprocess

import pytest

from tests.plugin.conftest import project  # noqa: F401
from tests.toolchain.support import rocke, stand_in

# ruff: noqa: F811
REFUSING = "ONE = Family('one', build, archs=['gfx942'], configs=[{'block': 64}], refusals=lambda *_, **__: TypeError)"


def validity(*words, status=0):
    done = subprocess.run(rocke("validity", *words), capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return pytest.LineMatcher((done.stdout + done.stderr).splitlines())


@pytest.mark.rocke(needs=["llvm22"])
def test_a_projects_cases_are_linked_and_kept(project, tmp_path):
    project.families()
    output = validity(
        "--flavor=llvm22", "--only=block_64,nothing", "--verbose", "--strict", "--keep-ir", tmp_path / "ir"
    )
    output.fnmatch_lines(["llvm22: clang 22*", "OK *double-gfx942-block_64", "OK *double-gfx1151-block_64", "2 OK"])
    assert "define amdgpu_kernel" in (tmp_path / "ir/double-gfx942-block_64.ll").read_text()


def test_with_no_project_the_bundled_cases_are_listed(pytester):
    lines = validity("--list", "--arch=gfx942").lines
    assert any(line.startswith("gemm-") for line in lines) and all("gfx942" in line for line in lines)


@pytest.mark.parametrize(
    ("message", "options", "result"),
    [
        ("error: invalid LLVM IR input: bad", [], "L0-VERIFY"),
        ("error: invalid LLVM IR input: bad", ["--no-verify"], "L1-COMPILE"),
        ("fatal error: error in backend: Cannot select", [], "L1-COMPILE"),
    ],
)
def test_a_rejection_is_a_finding_of_its_level(project, tmp_path, monkeypatch, message, options, result):
    project.families()
    monkeypatch.setenv("ROCKE_COMPILER_LLVM22", str(stand_in(tmp_path, clang=f"echo '{message}'; exit 1")))
    validity("--flavor=llvm22", *options, status=1).fnmatch_lines([f"{result} *double-*{message}", f"4 {result}"])


@pytest.mark.rocke(needs=["llvm23"])
def test_no_compiler_is_unvalidated_unless_strict_or_forced(project):
    project.families()
    validity("--flavor=llvm24").fnmatch_lines(["UNVALIDATED 4 cases: no compiler for llvm24*"])
    validity("--flavor=llvm24", "--strict", status=1)
    validity("--flavor=llvm24", "--strict", "--force").fnmatch_lines(["llvm24: clang 23*", "4 OK"])


def test_an_empty_selection_and_a_refusal_that_does_not_happen_are_findings(project):
    project.families(REFUSING)
    validity("--only=nothing", status=1).fnmatch_lines(["no case that lowers is selected"])
    validity(status=1).fnmatch_lines(["LOWERING *declares TypeError there"])


@pytest.mark.parametrize(("option", "words"), [("--arch=gfx9", "unknown target 'gfx9'"), ("--jobs=0", "at least 1")])
def test_wrong_use(pytester, option, words):
    validity(option, status=2).fnmatch_lines([f"rocke validity: error: *{words}*"])


def test_a_family_module_that_does_not_import_is_one_message(project):
    project.families("nonsense")
    validity(status=2).fnmatch_lines(["rocke validity: error: *my_kernels*NameError*"])
