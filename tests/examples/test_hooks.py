"""examples/hooks adds a family, an engine, a compiler and a device from outside the package."""

import pytest

pytestmark = pytest.mark.rocke(needs=["source", "cpp", "llvm22"])


@pytest.fixture
def gates(pytester, example):
    example("hooks")
    return lambda only: pytester.runpytest("--rocke-gates", "--rocke-flavor=llvm22", "-rP", "-k", only)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_new_file_is_a_new_family(pytester, gates):
    (pytester.path / "kernels/negative.hip").write_text((pytester.path / "kernels/square.hip").read_text())
    result = gates("test_numerics")
    result.stdout.fnmatch_lines(["*test_source_computes_the_right_numbers?negative-gfx942? _*", "*1 failed, 2 passed*"])


def test_the_added_engine_is_compared(pytester, gates):
    gates("test_identity").stdout.fnmatch_lines(["compared between engines: 1 HIP, 1 LLVM", "*2 passed*"])


def test_the_added_engine_can_differ(pytester, gates):
    edit(pytester.path / "engine_in_a_process.py", "--flavor={flavor}", "--flavor=llvm20")
    gates("identical_llvm").stdout.fnmatch_lines(["the python and program engines differ*", "*1 failed*"])


def test_the_added_compiler_judges(pytester, gates):
    assert gates("test_compile and square").ret == 0
    (kept,) = pytester.path.glob("assembly/llvm22/*square*-gfx942-hip.s")
    assert "v_mul_f32" in kept.read_text()


def test_the_added_device_launches_and_is_counted_apart(gates):
    lines = ["launching *square* on (1, 1, 1) workgroups of (64, 1, 1)", "executed: 1 on the logging emulator"]
    result = gates("test_numerics and square")
    for line in lines:
        result.stdout.fnmatch_lines([line])
