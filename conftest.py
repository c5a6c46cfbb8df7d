"""The requirements of this repository's own tests, beyond those that the plugin knows."""

import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

# The checks' products are small. OpenBLAS's other threads would only spin, for as long again as the checks take.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# Each is a project of its own, which tests/ copies and runs.
collect_ignore = ["examples", "tests/stored_by_0_1_0", "tests/triton/suite"]


def installed(module, advice):
    return lambda: None if importlib.util.find_spec(module) else advice


def package_index():
    command = [sys.executable, "-m", "pip", "index", "versions", "--retries=0", "--timeout=10", "nanobind"]
    return "pip cannot reach a package index" if subprocess.run(command, capture_output=True).returncode else None


def hip_runtime():
    from rocke.toolchain import install

    return None if install.is_installed("hip-runtime") else install.advice("hip-runtime")


def sanitizers():
    with tempfile.TemporaryDirectory() as folder:
        command = ["c++", "-fsanitize=address,undefined", "-xc++", "-", "-o", f"{folder}/empty"]
        links = (
            shutil.which("c++") and not subprocess.run(command, input=b"int main() {}", capture_output=True).returncode
        )
    return None if links else "no C++ compiler links AddressSanitizer and UBSan"


def hip_headers():
    found = Path(os.environ.get("HIP_PATH", ""), "include/hip/hip_runtime.h").is_file()
    return None if found else "set HIP_PATH to the prefix of Debian's libamdhip64-dev"


def rocm():
    found = Path(os.environ.get("ROCKE_TEST_ROCM", ""), "usr/include/hipcub").is_dir()
    return None if found else "set ROCKE_TEST_ROCM to the folder that benchmarks/hip_programs/debian.py prints"


def pytest_rocke_requirements():
    return {
        "index": package_index,
        "cc": lambda: None if shutil.which("cc") else "stand-in libraries need a C compiler",
        "hip_python": installed("hip", "install the `gpu` extra"),
        "hip_runtime": hip_runtime,
        "cmake": lambda: None if shutil.which("ctest") else "install CMake",
        "chromium": lambda: None if shutil.which("chromium") else "install Debian's chromium",
        "lcov": lambda: None if shutil.which("genhtml") else "install Debian's lcov",
        "playwright": installed("playwright", "run `pip install playwright`"),
        "actionlint": lambda: None if shutil.which("actionlint") else "install actionlint from conda-forge",
        "sanitizers": sanitizers,
        "hip_headers": hip_headers,
        "rocm": rocm,
        "triton": installed("triton", "run `pip install 'triton==3.9.*'`"),
        "torch": installed("torch", "install PyTorch's CPU build"),
        "transformers": installed("transformers", "run `pip install transformers`"),
        "oldest_triton": lambda: None if os.environ.get("OLDEST_TRITON") else "set OLDEST_TRITON, as .ci/check does",
        "tinygrad": installed("tinygrad", "run `pip install 'tinygrad==0.14.*'`"),
        "matplotlib": installed("matplotlib", "install the `plot` extra"),
    }
