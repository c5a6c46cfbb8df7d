import sys

import pytest

from pytest_rocke.cli import main
from tests.installation import NEEDS_THE_WHEEL


@NEEDS_THE_WHEEL
@pytest.mark.rocke(needs=["llvm22"])
def test_every_kind_of_gate_runs_from_the_wheel_in_a_folder_that_is_in_the_way(installation, pytester):
    pytester.makeini("[pytest]\naddopts = --nonsense\nrocke_goldens = elsewhere")
    pytester.makeconftest("raise SystemExit('this is not ours')")
    pytester.makepyfile(rocke="raise SystemExit('nor this')")
    only = "test_opcodes or test_datalayout_is or (transpose and gfx942)"
    narrow = ["--rocke-arch=gfx942", "--rocke-flavor=llvm22", "--rocke-require=cpp,llvm22,emulator"]
    output = installation.rocke("selftest", "-k", only, *narrow, "-v", "--junitxml=here.xml", cwd=pytester.path)
    for gate in ["engine/c_api/test_opcodes", "kernels/test_identity", "kernels/test_compile", "kernels/test_numerics"]:
        assert any(f"gates/{gate}.py::" in line and "PASSED" in line for line in output.splitlines()), gate
    assert " matched" in output
    assert (pytester.path / "here.xml").is_file()


@NEEDS_THE_WHEEL
def test_a_part_of_the_suite_is_named_by_its_id(installation, pytester):
    output = installation.rocke("selftest", "gates/engine/c_api/test_structure.py", "-q", "--co", cwd=pytester.path)
    modules = {line.partition("::")[0] for line in output.splitlines() if "::" in line}
    assert modules == {"gates/engine/c_api/test_structure.py"}


@NEEDS_THE_WHEEL
@pytest.mark.parametrize(
    ("words", "status"),
    [(["-k", "no_such_test"], 2), (["--nonsense"], 2), (["--rocke-flavor=llvm24", "--rocke-require=llvm24"], 1)],
)
def test_exit_codes_are_those_of_every_command(installation, pytester, words, status):
    installation.rocke("selftest", "gates/engine/test_datalayout.py", *words, cwd=pytester.path, status=status)


def test_a_target_that_a_machine_code_gate_lacks_is_left_out(pytester):
    """The catalog's gates take one target of each instruction set, and gfx1101 is none of those."""
    gates = ["gates/engine/test_catalog.py", "gates/engine/test_datalayout.py"]
    result = pytester.run(sys.executable, "-m", "pytest_rocke.cli", "selftest", *gates, "--rocke-arch=gfx1101", "--co")
    assert result.ret == 0
    result.stdout.fnmatch_lines(["left out: * with no selected arch*"])


def test_it_does_not_bless(capsys):
    assert main(["selftest", "--bless"]) == 2
    assert "in a checkout" in capsys.readouterr().err
