"""The suite in suite/, which holds no word of ours, under `--rocke-triton` and `rocke run`."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pytest_rocke.cli import main
from pytest_rocke.results.format import read_receipt

pytestmark = pytest.mark.rocke(needs=["source", "triton", "torch", "emulator"])

TORCH_TESTS = 15
LANES = """
version: 1
lanes:
  kernels: {paths: [check_torch.py], options: [--rocke-triton, --rocke-arch=gfx1201], requires: [emulator]}
"""
SCRIPT = """
import torch
from check_bugs import copy

x, y = torch.arange(11.0).cuda(), torch.empty(10, device="cuda")
copy[(1,)](x, y, 10, BLOCK=16)
print(y.sum().item(), torch.cuda.get_device_properties(0).gcnArchName)
try:
    copy[(1,)](x[:10], y, 10, BLOCK=16)
except Exception:
    pass
"""


@pytest.fixture
def suite(pytester, monkeypatch, made_once):
    shutil.copytree(Path(__file__).with_name("suite"), pytester.path, dirs_exist_ok=True)
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(pytester.path / "inductor"))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    return pytester


def test_a_suite_runs_as_a_lane_under_xdist_and_passes_the_audit(suite):
    suite.mkdir("ci").joinpath("lanes.yaml").write_text(LANES)
    result = suite.runpytest_subprocess("--rocke-lane=kernels", "--rocke-receipt=receipts/kernels.json", "-n1")
    result.assert_outcomes(passed=TORCH_TESTS)
    result.stdout.re_match_lines([r"Triton: \d\d+ launches on gfx1201"])
    executed = {test.id.partition("::")[2]: test.executed for test in read_receipt(Path("receipts/kernels.json")).tests}
    assert executed["test_gluon"] == ["emulator"]
    assert executed["test_a_move_copies_and_a_tensor_knows_where_it_is"] == []
    assert main(["audit", "--expect=kernels", "receipts"]) == 0


@pytest.mark.rocke(needs=["oldest_triton"])
def test_the_oldest_triton(suite, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.environ["OLDEST_TRITON"])
    suite.makepyfile(check_version="import triton\ndef test_it(): assert triton.__version__.startswith('3.6.')")
    files = ["check_version.py", "check_torch.py", "check_bugs.py::test_every_config_is_right"]
    suite.runpytest_subprocess("--rocke-triton", "--rocke-autotune=all", *files).assert_outcomes(passed=TORCH_TESTS + 2)


def test_the_kernels_of_torch_compile(suite):
    result = suite.runpytest_subprocess("--rocke-triton", "--rocke-arch=gfx950", "check_compile.py")
    result.assert_outcomes(passed=2)
    result.stdout.fnmatch_lines(["executed: 2 on the emulator", "Triton: * launches on gfx950"], consecutive=False)


def test_each_bug_fails_its_test_and_is_named(suite):
    options = ["--rocke-triton", "--rocke-autotune=all", "--rocke-max-elements=100000", "-rs"]
    result = suite.runpytest_subprocess(*options, "check_bugs.py")
    result.assert_outcomes(passed=1, failed=5, skipped=1)
    for lines in (
        ["*out_of_bounds in kernel 'copy'*element 10*'source'*", "*check_bugs.py:12: load*", "*mask=at <= n*"],
        ["*uninitialized in kernel 'copy'*'source'*"],
        ["*trap in kernel 'check'*the index is too large*"],
        ["*out_of_bounds in kernel 'count'*'counts'*", "*with the autotune config N: 64, SIDE: 16*"],
        ["autotune configs that do not fit:", "  count with N: 16, SIDE: 256* bytes of LDS; gfx942 has 65,536"],
        ["SKIPPED*check_bugs.py:37: a tensor has 1,099,511,627,776 elements*needs large*"],
    ):
        result.stdout.fnmatch_lines(lines)
    result.stdout.no_fnmatch_line("*triton/runtime/jit.py*")


def test_a_script_under_rocke_run(suite):
    command = [sys.executable, "-m", "pytest_rocke.cli", "run", "--arch=gfx90a", "--", sys.executable]
    ran = subprocess.run([*command, suite.makepyfile(script=SCRIPT)], capture_output=True, text=True)
    assert (ran.returncode, ran.stdout) == (1, "45.0 gfx90a\n")
    assert "out_of_bounds in kernel 'copy' on gfx90a" in ran.stderr


def test_without_the_flag_neither_torch_nor_triton_is_imported(pytester):
    pytester.makepyfile("import sys\ndef test_it(): assert {'torch', 'triton'}.isdisjoint(sys.modules)")
    pytester.runpytest_subprocess().assert_outcomes(passed=1)


# What stands in for the installed packages, the options, and the advice.
NEWEST = "SimpleNamespace(__spec__=True, __version__='3.9.0', knobs=knobs)"
GPU_TORCH = "SimpleNamespace(__spec__=True, __version__='2.9.0', version=SimpleNamespace(cuda='13.0'))"
BAD_INPUT = {
    "no Triton": ("triton=None", [], "Triton is not installed: run `pip install 'triton>=3.6,<3.10'`"),
    "an old Triton": (f"triton={NEWEST.replace('3.9', '3.5')}", [], "Triton 3.5.0 is not a version*pip install"),
    "no torch": (f"triton={NEWEST}, torch=None", [], "PyTorch is not installed: install PyTorch's CPU build"),
    "a GPU's torch": (f"triton={NEWEST}, torch={GPU_TORCH}", [], "2.9.0 is built for a GPU*install PyTorch's CPU"),
    "two targets": ("", ["--rocke-arch=gfx942,gfx950"], "one device*run pytest once for each target"),
}


@pytest.mark.parametrize(("modules", "options", "advice"), BAD_INPUT.values(), ids=BAD_INPUT)
def test_bad_input_gets_advice(pytester, modules, options, advice):
    pytester.makepyfile(
        stand_ins=f"""
        import sys
        from types import SimpleNamespace
        knobs = SimpleNamespace(runtime=SimpleNamespace(interpret=False))
        sys.modules.update({modules})
        """
    )
    result = pytester.runpytest_subprocess("-p", "stand_ins", "--rocke-triton", *options)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([f"*{advice}*"])
