"""What `rocke report` costs for many tests, against reading their receipt, and what its page costs Chromium."""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

from pytest_rocke.cli import main
from pytest_rocke.receipts import Receipt, Result, read_receipt
from pytest_rocke.report.sections import GATES
from pytest_rocke.results.format import Verdict, render
from rocke.data.targets import DEFAULT_TARGETS, TARGETS
from rocke.runtime.measures import Conflict, FileCoverage, KernelMeasures, Line, Measures, Profile
from rocke.runtime.measures.occupancy import residency

OFFLINE = "--disable-background-networking --disable-component-update --disable-sync --disable-quic --no-first-run"


def result(number):
    family, target, gate = f"family{number % 40}", DEFAULT_TARGETS[number % 7], list(GATES)[number // 280 % 7]
    case = f"{family}-{target}-config_{number // 1960}"
    verdicts = [Verdict("llvm22", target, "llvm", "accepted", resources={"vgprs": number % 256})] * (gate == "compile")
    facts = {"gate": f"test_{gate}", "family": family, "case": case, "target": target, "verdicts": verdicts}
    outcome, message = ("passed", "") if number % 100 else ("failed", f"{case} is wrong")
    return Result(f"gates/kernels/test_{gate}.py::test_it_holds[{case}-llvm22]", outcome, 0.01, message, **facts)


def measures():
    """For each family a kernel of 200 lines, covered, and profiled on every target with one conflict."""
    total, lines = Measures(), range(1, 201)
    for name in (f"family{number}" for number in range(40)):
        kernel = KernelMeasures(name, {name: list(lines)})
        for target in DEFAULT_TARGETS:
            counted = [Line(name, line, "", {"vector": 9}, 64, 64, 256, 64, 62 * (line == 1)) for line in lines]
            counted[0].conflict = Conflict(target, "ds_read_b32", "read", 4, {n: 256 * n for n in range(32)}, 31)
            kernel.profiles[target] = Profile(name, target, residency(TARGETS[target], 256, 64, 32, 4096), 1, counted)
        source = {name: dict.fromkeys(lines, "sum += left[row][step] * right[step][column];")}
        total.add(Measures({name: [kernel]}, {name: FileCoverage(dict.fromkeys(lines, 64))}, source))
    return total.as_plain()


def seconds(action, *arguments):
    start = time.process_time()
    action(*arguments)
    return time.process_time() - start


def browse(page):
    command = ["chromium", "--headless", "--disable-gpu", *OFFLINE.split(), *["--no-sandbox"] * (os.geteuid() == 0)]
    command += [f"--user-data-dir={page.parent / 'profile'}", f"--screenshot={page}.png", page.as_uri()]
    start = time.perf_counter()
    subprocess.run(command, capture_output=True, check=True)
    return time.perf_counter() - start


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--tests", type=int, default=50_000)
count = parser.parse_args().tests
with tempfile.TemporaryDirectory() as folder:
    receipt, page, empty = (Path(folder, name) for name in ("receipt.json", "page.html", "empty.html"))
    receipt.write_bytes(render(Receipt(1, tests=list(map(result, range(count))), measures=measures())))
    empty.touch()
    reading, writing = seconds(read_receipt, receipt), seconds(main, ["report", str(receipt), "-o", str(page)])
    print(f"the command: {writing:.1f} s of CPU, {writing / reading:.1f} times reading the receipt")
    print(f"the page: {page.stat().st_size / 1e6:.1f} MB")
    blank, full = map(min, zip(*((browse(empty), browse(page)) for _ in range(3)), strict=True))
    print(f"Chromium, from its start to a screenshot: {full:.1f} s, {full / blank:.1f} times an empty page")
