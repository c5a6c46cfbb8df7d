"""Run a seeded sample of ggml's own tests of its HIP backend, as Debian built them, as machine code.

    python benchmarks/hip_programs/ggml.py [--arch gfx90a] [--each 3] [--seed 2026] [--seconds 6] [OPERATION...]

Each test compares a kernel's result with that of ggml's CPU backend. The programs (MIT, by the ggml authors) come from
Debian sid, and take 1.3 GB under build/. hipBLAS is left out, so a test that calls it is not counted.
"""

import argparse
import csv
import os
import random
import re
import subprocess
from collections import Counter, defaultdict

import debian
import gtests

BUILD = debian.FOLDER.with_name("ggml")
PACKAGES = ("libggml0", "libggml-dev", "libggml0-backend-hip", "libgomp1", "libc6", "libstdc++6", "libgcc-s1")
PRODUCTS = "GemmBatchedEx GemmEx GemmStridedBatchedEx Sgemm SgemmBatched SgemmStridedBatched StrsmBatched"
IDLE = """hipblasCreate hipblasDestroy hipblasSetStream rocblas_initialize rocblas_get_version_string
rocblas_get_version_string_size"""
NO_BLAS = "(calls hipBLAS)"


def command():
    """ggml looks for its backends in the working folder, so this changes that."""
    root = debian.unpack(*PACKAGES)
    BUILD.mkdir(exist_ok=True)
    functions = [f'int hipblas{name}() {{ printf("{NO_BLAS}"); return 0; }}' for name in PRODUCTS.split()]
    functions += [f"int {name}() {{ return 0; }}" for name in IDLE.split()]
    for library in ("libhipblas.so.2", "librocblas.so.4"):
        compiler = ["cc", "-shared", "-fPIC", "-include", "stdio.h", "-xc", "-", "-o", BUILD / library]
        subprocess.run(compiler, input="\n".join(functions), text=True, check=True)
    libraries = root / "usr/lib/x86_64-linux-gnu"
    os.chdir(libraries / "ggml/backends0")
    loader = [str(libraries / "ld-linux-x86-64.so.2"), "--library-path", f"{libraries}:{BUILD}"]
    return ["stdbuf", "-oL", *loader, str(root / "usr/libexec/x86_64-linux-gnu/ggml/test-backend-ops")]


def supported(program, arch):
    """For each operation, the tests that the backend says it can run."""
    _, printed, _ = gtests.rocke_run([f"--arch={arch}", "--", *program, "support", "--output", "csv"], 120)
    tests = defaultdict(list)
    for row in csv.DictReader(line for line in printed.splitlines() if line.startswith('"')):
        if row["supported"] == "1":
            tests[row["op_name"]].append(f"{row['op_name']}({row['op_params']})")
    return tests


def run(program, arch, tests, seconds):
    """How many tests had each outcome, and the findings."""
    words = [f"--arch={arch}", "--keep-going", "--", *program, "test", "-b", "ROCm0", "-o", ",".join(tests)]
    _, printed, _ = gtests.rocke_run(words, seconds)
    (BUILD / f"{arch}.{tests[0].partition('(')[0]}.log").write_text(printed)
    ended = {test: line for line in printed.splitlines() for test in tests if f"{test}: " in line}
    outcomes = Counter(
        "not counted" if NO_BLAS in line else "wrong" if "FAIL" in line else "right" for line in ended.values()
    )
    outcomes["not finished"] = len(tests) - len(ended)
    return +outcomes, re.findall(r"^rocke run: (?!note)(.{0,160})", printed, re.MULTILINE)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("operations", nargs="*", metavar="OPERATION")
    parser.add_argument("--arch", default="gfx90a")
    parser.add_argument("--each", type=int, default=3, help="tests of each operation")
    parser.add_argument("--seed", type=int, default=2026)
    parser.add_argument("--seconds", type=int, default=6, help="of CPU time for each operation")
    given = parser.parse_args()
    program, total = command(), Counter()
    listed = supported(program, given.arch)
    for operation in sorted(listed.keys() & (given.operations or listed)):
        tests = sorted(set(listed[operation]))
        random.Random(given.seed).shuffle(tests)
        outcomes, findings = run(program, given.arch, tests[: given.each], given.seconds)
        total += outcomes
        print(f"{operation}: {dict(outcomes)}", *findings, sep="\n    ", flush=True)
    print(f"{given.arch}: {dict(total)}")
