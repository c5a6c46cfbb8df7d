"""Run a seeded sample of Liger-Kernel's tests, unchanged, under `--rocke-triton`.

    python benchmarks/liger/run.py [--arch gfx942=300 gfx950=50 gfx1201=50] [--seed 2026]

This Python needs triton, CPU torch, transformers and datasets. The suite comes from Liger-Kernel's source archive on
PyPI (BSD 2-Clause, by LinkedIn), and is unpacked under build/.
"""

import argparse
import json
import os
import subprocess
import sys
import tarfile
from collections import Counter, defaultdict
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build/liger"
VERSION = "0.8.7"
FOLDERS = ["test/transformers", "test/ops"]  # those of its Triton kernels
MOST_ELEMENTS = 2**20


def fetch(folder=BUILD):
    """Returns the root of the suite."""
    root = folder / f"liger_kernel-{VERSION}"
    if not root.is_dir():
        wanted = ["--no-deps", "--no-binary", "liger-kernel", f"liger-kernel=={VERSION}"]
        subprocess.run([sys.executable, "-m", "pip", "download", "--quiet", "--dest", folder, *wanted], check=True)
        with tarfile.open(folder / f"{root.name}.tar.gz") as archive:
            archive.extractall(folder, filter="data")
    return root


def run(arch, count, seed):
    outcomes = BUILD / f"{arch}.jsonl"
    options = [f"--rocke-arch={arch}", f"--rocke-max-elements={MOST_ELEMENTS}", "-q", "-o", "log_cli=false"]
    sample = ["-p", "sampling", f"--sample={count}", f"--sample-seed={seed}", f"--outcomes={outcomes}"]
    environment = os.environ | {"PYTHONPATH": str(HERE), "OMP_NUM_THREADS": "1", "HF_HUB_OFFLINE": "1"}
    command = [sys.executable, "-m", "pytest", *FOLDERS, "--rocke-triton", "--tb=short", *options, *sample]
    root = fetch()
    outcomes.unlink(missing_ok=True)  # a run that cannot start must not pass an earlier one's off as its own
    with (BUILD / f"{arch}.log").open("w") as log:
        subprocess.run(command, cwd=root, env=environment, stdout=log, check=False)
    return [json.loads(line) for line in outcomes.read_text().splitlines()]


def show(arch, outcomes):
    kinds, others = Counter(), defaultdict(list)
    for each in outcomes:
        kind = each["outcome"]
        if kind == "skipped" and "[needs emulator]" not in each["cause"]:
            kind = "too large" if "[needs large]" in each["cause"] else "skipped by the suite"
        elif kind != "passed":
            others[each["cause"].partition("\n")[0].partition(f" on {arch}")[0][:150]].append(each["id"])
        kinds[kind] += 1
    ran = kinds["passed"] + kinds["failed"] + kinds["skipped"]
    launching = sum(each["outcome"] == "passed" and each["launches"] > 0 for each in outcomes)
    print(f"{arch}: {kinds['passed']} of {ran} passed, {launching} of them with launches; {dict(kinds)}")
    for cause, tests in others.items():
        print(f"  {len(tests)} x {cause}\n      such as {tests[0]}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--arch", nargs="+", default=["gfx942=300", "gfx950=50", "gfx1201=50"], metavar="TARGET=COUNT")
    parser.add_argument("--seed", type=int, default=2026)
    given = parser.parse_args()
    for arch, _, count in (each.partition("=") for each in given.arch):
        show(arch, run(arch, int(count), given.seed))
