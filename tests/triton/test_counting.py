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


MOVED = """\
import numpy as np, pytest, triton, triton.language as tl
from triton import jit
@triton.jit
def same(x):
    return x
@triton.jit
def moved(x, out, n):
    i = same(tl.arange(0, 256))
    v = tl.load(x + i)
    if n == 12345:
        tl.store(x + i, v * 2)  # dead
    if n == 777:
        tl.store(out, 7.0)  # dead
    if n == 778:
        tl.atomic_add(out, 7.0)  # dead
    tl.store(out + i, v)
@jit(debug=False)
def never(x):  # dead
    "Nothing launches it."
    tl.static_assert(True)
    tl.store(x, 1.0)  # dead
@pytest.mark.rocke(archs="gfx942")
def test_moved(device):
    device.load_triton(moved)[(1,)](np.zeros(256, np.float32), np.zeros(256, np.float32), 5)
"""


@pytest.mark.parametrize("level", ["ir", pytest.param("machine", marks=pytest.mark.rocke(needs=["machine_code"]))])
def test_coverage_sees_through_hoisting_and_merging_and_lists_what_was_never_compiled(pytester, monkeypatch, level):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(pytester.path / "cache"))
    file = str(pytester.makepyfile(test_moved=MOVED))
    options = "--rocke-receipt=run.json", "--rocke-cov", f"--rocke-level={level}"
    pytester.runpytest_subprocess(*options).assert_outcomes(passed=1)
    lines = of_receipts([read_receipt(pytester.path / "run.json")]).coverage[file].all_lines()
    dead = [number for number, line in enumerate(MOVED.splitlines(), 1) if line.endswith("# dead")]
    assert [line for line, lanes in lines.items() if not lanes] == dead
    assert lines[9] == lines[16] == 256
