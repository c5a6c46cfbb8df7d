"""Triton kernels under --rocke-cov, and their faults in a receipt."""

import pytest

from pytest_rocke.measuring.travel import of_receipts
from pytest_rocke.results.format import read_receipt

pytestmark = pytest.mark.rocke(needs=["triton", "emulator"])

TESTS = """\
import numpy as np, pytest, triton, triton.language as tl
@triton.jit
def fill(x, n):
    i = tl.arange(0, 64)
    if n > 100:
        tl.atomic_add(x + n + i, 1.0)
    tl.store(x + i, 2.0)
@pytest.mark.rocke(archs="gfx942")
@pytest.mark.parametrize("size", [64, 63])
def test_fill(device, size):
    device.load_triton(fill)[(1,)](np.zeros(size, np.float32), 5)
"""


@pytest.mark.parametrize("options", [[], ["--rocke-cov"]], ids=["plain", "covered"])
def test_the_lines_are_those_of_the_python_source(pytester, monkeypatch, options):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(pytester.path / "cache"))  # which would name an earlier copy of the file
    file = str(pytester.makepyfile(test_fill=TESTS))
    pytester.runpytest_subprocess("--rocke-receipt=run.json", *options).assert_outcomes(passed=1, failed=1)
    measures = of_receipts([read_receipt(pytester.path / "run.json")])
    (kernel,) = measures.all_kernels()
    assert [(mark.file, mark.line, mark.kind) for mark in kernel.faults] == [(file, 7, "out_of_bounds")]
    assert measures.sources[file][7] == "    tl.store(x + i, 2.0)"
    missed = [line for each in measures.coverage.values() for line, lanes in each.all_lines().items() if not lanes]
    assert missed == ([6] if options else [])
