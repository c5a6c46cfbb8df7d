"""The page of each kernel, from the receipt of a real run, in Chromium."""

import json

import pytest

from pytest_rocke.cli import main
from tests.counters.support import TRANSPOSE
from tests.plugin.project import Project

pytestmark = pytest.mark.rocke(needs=["machine_code", "llvm22"])

HOSTILE = "// </script><img src=x onerror=alert(1)>"
SOURCE = TRANSPOSE.replace("  __syncthreads();\n", f"  __syncthreads();  {HOSTILE}\n").replace(
    "tile[x][row];\n", "tile[x][row];\n  if (!in)\n    __builtin_trap();\n"
)
TESTS = f"""
import numpy as np
from rocke.runtime import KernelFault

def launch(device, size):
    run = device.load_hip({SOURCE!r}, flags=["-DSIDE=32", "-DELEMENT=float", "-DPAD=0"])
    run(np.zeros(1024, np.float32), np.zeros(size, np.float32), grid=1, block=(32, 8))

@pytest.mark.rocke(archs=["gfx942", "gfx950"])
def test_right(device):
    launch(device, 1024)

@pytest.mark.rocke(archs="gfx942")
def test_wrong(device):
    launch(device, 1000)

@pytest.mark.rocke(archs="gfx942")
def test_expected(device):
    with pytest.raises(KernelFault):
        launch(device, 0)
"""


@pytest.fixture
def project(pytester, monkeypatch):
    made = Project(pytester, monkeypatch)
    made.test(TESTS)
    return made


@pytest.mark.rocke(needs=["chromium"])
def test_a_page_has_the_source_with_coverage_counters_faults_and_banks(project, report):
    project.run("-k", "right", "--rocke-profile", f"--rocke-receipt={report.folder}/profile.json")
    project.run("-k", "wrong or right", "--rocke-cov", f"--rocke-receipt={report.folder}/cov.json", status=1)
    assert report.write().read().texts("kernels", ".//tr")[1].startswith("transpose 1 992 1.00 8 of 8 ")

    page = report.browse("#kernel=transpose")
    rows = {row.get("class"): " ".join(row.itertext()) for row in reversed(page.all("kernel", ".//tbody/tr"))}
    assert rows["missed"].split() == ["11", "never", "__builtin_trap();"]
    assert rows["one-sided"].endswith("one way only")
    assert " 992 1.00 8,192 100% " in rows["ran faulty"] and "tile[x][row]" in rows["ran faulty"]
    assert "out_of_bounds in kernel 'transpose' on gfx942" in rows["fault"]
    assert HOSTILE in page.texts("kernel")[0] and not page.all("kernel", ".//img")
    squares = [square.get("class") for square in page.all("kernel", ".//rect")]
    assert [squares.count(kind) for kind in ("served", "waits", "idle")] == [1, 31, 31 * 32]
    assert "Pad each row of 128 bytes by 4 bytes" in page.texts("kernel", ".//figcaption")[0]
    assert page.texts("kernel", "nav/a") == ["gfx942", "gfx950"]


def test_only_a_fault_that_fails_its_test_is_marked_and_that_needs_no_option(project, report):
    project.run("-k", "expected", f"--rocke-receipt={report.folder}/run.json")
    assert not report.write().read().all("kernels")
    project.run("-k", "wrong", "-n1", f"--rocke-receipt={report.folder}/run.json", status=1)
    assert report.write().read().texts("kernels", ".//tr")[1] == "transpose 1"


def test_damaged_measures_get_a_message(report, capsys):
    receipt = {"rocke_receipt": 1, "exit_code": 0, "measures": {"coverage": {"a.hip": {"lines": {"one": 1}}}}}
    (report.folder / "run.json").write_text(json.dumps(receipt))
    assert main(["report", str(report.folder), "-o", str(report.page)]) == 2
    assert "the measures in a receipt are damaged: Expected `int`, got `str`" in capsys.readouterr().err
