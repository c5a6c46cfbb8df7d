"""The C++ tests: the library alone, built with the sanitizers and run by CTest."""

import os
import shutil
import subprocess
import sys
import sysconfig

import pytest

from gates.engine.ops import harness
from pytest_rocke import SUITE
from rocke.core.backend import get_engine
from rocke.core.ir_serialize import serialize
from tests.plugin import example

BUILD = SUITE / "build" / "sanitized"  # kept, so that the next run is incremental


def run(*command):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    done = subprocess.run(command, env=os.environ | {"PATH": path}, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def write_seeds(folder):
    """Small kernels, so that a mutation is likely to hit the op that a sample is about."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for index, sample in enumerate(harness.SAMPLES):
        arch = next(arch for arch in harness.ARCHS if sample.exists(arch, "llvm23"))
        (folder / f"{index}.ir").write_text(serialize(harness.Batch([sample], arch).kernel), encoding="utf-8")


@pytest.mark.rocke(needs=["source", "sanitizers"])
def test_ctest_passes_and_the_installed_example_prints_pythons_text():
    write_seeds(BUILD / "seeds")
    options = "ROCKE_TESTS=ON", f"ROCKE_SEEDS={BUILD / 'seeds'}", f"Python_EXECUTABLE={sys.executable}"
    defines = [f"-D{option}" for option in (*options, "CMAKE_COMPILE_WARNING_AS_ERROR=ON")]
    run("cmake", "-S", SUITE / "engine" / "cpp", "-B", BUILD, "-GNinja", *defines)
    run("cmake", "--build", BUILD)
    shutil.rmtree(BUILD / "tests" / "an installation", ignore_errors=True)
    run("ctest", "--test-dir", BUILD, "--output-on-failure", "--no-tests=error")
    assert list(BUILD.glob("tests/an installation/lib*/librocke_core.a"))

    exec(example.KERNELS, module := {})
    expected = get_engine("python").lower_llvm(module["build"]("gfx942", 256), arch="gfx942", flavor="llvm22")
    assert run(BUILD / "tests" / "example" / "double") == expected


def test_the_manual_shows_the_example():
    source = (SUITE / "engine" / "cpp" / "tests" / "example" / "double.c").read_text(encoding="utf-8")
    assert source in (SUITE / "docs" / "c-api.md").read_text(encoding="utf-8")
