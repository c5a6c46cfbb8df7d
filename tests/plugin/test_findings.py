"""A finding ends its test wherever it was raised, unless the test expects it."""

import pytest

pytestmark = pytest.mark.rocke(needs=["emulator"])

HELPERS = r"""
import contextlib, multiprocessing, threading, unittest
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
import numpy as np
from rocke.runtime import KernelFault, KernelFault as Renamed, Unsupported, open_device

def launch(body):
    text = "define amdgpu_kernel void @k(ptr addrspace(1) %p) {\n" + body + "\nret void\n}"
    open_device("gfx942", kind="emulator").load_llvm(text)(np.zeros(1, np.int32), grid=1, block=1)

def fault():
    launch("%q = getelementptr i32, ptr addrspace(1) %p, i32 9\nstore i32 1, ptr addrspace(1) %q")

def novelty():
    launch("call void @llvm.amdgcn.novel()")

def in_thread(function, *arguments):
    thread = threading.Thread(target=function, args=arguments)
    thread.start()
    thread.join()

def in_pool(function):
    with ThreadPoolExecutor() as pool:
        return pool.submit(function)

def in_processes(function):
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(function)

def quietly(function):
    try:
        function()
    except Exception:
        pass

def expecting_a_fault():
    with pytest.raises(KernelFault):
        fault()

@pytest.fixture
def started():
    return in_pool(fault)

@pytest.fixture
def afterwards():
    yield
    quietly(fault)
"""

# The arguments and the body of a test, with its outcomes.
TESTS = [
    ("", "in_thread(fault)", "failed"),
    ("", "in_pool(fault)", "failed"),
    ("", "in_processes(fault)", "failed"),
    ("", "quietly(fault)", "failed"),
    ("", "in_thread(quietly, fault)", "failed"),
    ("", "in_pool(fault); pytest.skip()", "failed"),
    ("", "in_pool(fault); novelty()", "failed"),
    ("", "in_pool(fault); pytest.raises(KernelFault, fault)", "failed"),
    ("started", "pass", "failed"),
    ("afterwards", "pass", "passed error"),
    ("", "in_thread(novelty)", "skipped"),
    ("", "in_pool(novelty)", "skipped"),
    ("", "in_processes(novelty)", "skipped"),
    ("", "exec('try: fault()\\nexcept Exception: pass'); pytest.raises(TypeError, len)", "failed"),
    ("", "with pytest.raises(Exception): novelty()", "skipped"),
    ("", "with pytest.raises(Exception): in_pool(novelty).result()", "skipped"),
    ("golden", "in_thread(golden.check, 'text')", "failed"),
    ("golden", "in_pool(lambda: golden.check('text'))", "failed"),
    ("golden, subtests", "pass", "failed"),
    ("golden, subtests", "with subtests.test(): pass", "failed"),
    ("golden, subtests", "with subtests.test(): pytest.skip()", "passed"),
    ("subtests", "with subtests.test(): novelty()", "passed"),
    ("golden", "with pytest.raises(pytest.fail.Exception): golden.check('text')", "passed"),
    ("", "with pytest.raises(KernelFault): fault()", "passed"),
    ("", "with pytest.raises(AssertionError): fault()", "passed"),
    ("", "with pytest.raises(Unsupported): novelty()", "passed"),
    ("", "with contextlib.suppress(Renamed): fault()", "passed"),
    ("", "with pytest.raises(KernelFault): in_pool(fault).result()", "passed"),
    ("", "with pytest.raises(KernelFault): in_processes(fault).result()", "passed"),
    ("", "assert isinstance(in_pool(fault).exception(), KernelFault)", "passed"),
    ("", "in_thread(expecting_a_fault)", "passed"),
    ("started", "with pytest.raises(KernelFault): started.result()", "passed"),
    ("", "launch('')", "passed"),
]


def test_each_way_to_swallow_or_to_expect_a_finding(project):
    tests = (f"def test_{n}({arguments}):\n    {body}\n" for n, (arguments, body, _) in enumerate(TESTS))
    project.test(HELPERS + "".join(tests))
    result = project.pytester.runpytest_subprocess("-v")
    found = [[] for _ in TESTS]
    for line in result.outlines:
        name, _, rest = line.partition(" ")
        if name.startswith("test_it.py::test_") and not rest.startswith("SUB") and rest:
            found[int(name.rpartition("_")[2])].append(rest.split()[0].lower())
    assert [(*test[:2], " ".join(outcomes)) for test, outcomes in zip(TESTS, found, strict=True)] == TESTS
    result.stdout.fnmatch_lines(["*out_of_bounds in kernel 'k'*", "*or a broad `except` swallowed it."])


def test_unittest_cases_expect_and_swallow_alike(project):
    project.test(f"""{HELPERS}
class Test(unittest.TestCase):
    def test_expected(self):
        with self.assertRaises(KernelFault): fault()
    def test_plain(self): fault()
    def test_swallowed(self):
        with self.assertRaises(Exception): novelty()
""")
    result = project.run(status=1)
    result.assert_outcomes(passed=1, failed=1, skipped=1)
    result.stdout.no_fnmatch_line("*swallowed it*")


def test_a_swallowed_unsupported_fails_where_the_emulator_is_required(project):
    project.test(f"{HELPERS}\ndef test_it():\n    with pytest.raises(Exception): novelty()")
    project.run("--rocke-require=emulator", "-n1", status=1).stdout.fnmatch_lines(["emulator is required by*novel*"])


@pytest.mark.rocke(needs=["llvm22"])
def test_a_time_out_is_no_proof_that_a_text_is_rejected(project):
    project.test("""
        def test_it(toolchain): assert toolchain.verdict("never seen", "gfx942", "hip").status == "rejected"
        def test_meant(toolchain): assert toolchain.verdict("never seen", "gfx942", "hip").failure == "timeout"
    """)
    result = project.run("--rocke-flavor=llvm22", "--rocke-compiler-timeout=0.001", status=1)
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["the compiler never judged the text: *timed out*"])
