"""AMD's own libraries. benchmarks/hip_programs runs their suites."""

import os
from pathlib import Path

import pytest

from .test_programs import PROGRAMS, hipcc, rocke

pytestmark = pytest.mark.rocke(needs=["emulator", "machine_code", "llvm20", "cc", "rocm"])

ROCRAND = {
    "test_rocrand_hipgraphs": "*poisson_test/12",
    "test_rocrand_kernel_philox4x32_10": "*.rocrand_uniform",
}


@pytest.fixture
def rocm():
    return Path(os.environ["ROCKE_TEST_ROCM"], "usr")


@pytest.mark.parametrize(("arch", "program"), list(zip(["gfx90a", "gfx1100"], ROCRAND, strict=True)))
def test_rocrands_own_tests_as_amds_compiler_built_them(rocm, arch, program):
    libraries = rocm / "lib/x86_64-linux-gnu"
    loader = [libraries / "ld-linux-x86-64.so.2", "--library-path", libraries]
    command = [*loader, rocm / "libexec/rocm/librocrand1-tests" / program, f"--gtest_filter={ROCRAND[program]}"]
    ran = rocke("run", f"--arch={arch}", "--", *command)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert "[  PASSED  ] 1 test." in ran.stdout
    assert "no kernel was launched" not in ran.stderr


def test_one_of_hipcubs_own_gtest_programs(rocm, tmp_path):
    googletest = rocm / "src/googletest/googletest"
    library = ["-x", "c++", f"-I{googletest}", googletest / "src/gtest-all.cc", googletest / "src/gtest_main.cc"]
    source = rocm / "src/hipcub/test/hipcub/test_hipcub_device_spmv.cpp"
    environment = {**os.environ, "ROCKE_HIP_HEADERS": str(rocm / "include"), "ROCKE_LEVEL": "ir"}
    hipcc("-O0", "-w", f"-I{googletest}/include", source, *library, "-o", tmp_path / "program", env=environment)
    ran = rocke("run", "--", tmp_path / "program")
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert "[  PASSED  ] 2 tests." in ran.stdout


def test_hipcub_rocprim_and_rocthrust(rocm, tmp_path):
    environment = {**os.environ, "ROCKE_HIP_HEADERS": str(rocm / "include")}
    hipcc("-O0", "-w", PROGRAMS / "libraries.hip", "-o", tmp_path / "program", env=environment)
    for level in ("ir", "machine"):
        ran = rocke("run", f"--level={level}", "--", tmp_path / "program")
        assert (ran.returncode, ran.stdout, ran.stderr) == (0, "", "")
