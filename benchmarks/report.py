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
from rocke.data.targets import DEFAULT_TARGETS

OFFLINE = "--disable-background-networking --disable-component-update --disable-sync --disable-quic --no-first-run"


def result(number):
    family, target, gate = f"family{number % 40}", DEFAULT_TARGETS[number % 7], list(GATES)[number // 280 % 7]
    case = f"{family}-{target}-config_{number // 1960}"
    verdicts = [Verdict("llvm22", target, "llvm", "accepted", resources={"vgprs": number % 256})] * (gate == "compile")
    facts = {"gate": f"test_{gate}", "family": family, "case": case, "target": target, "verdicts": verdicts}
    outcome, message = ("passed", "") if number % 100 else ("failed", f"{case} is wrong")
    return Result(f"gates/kernels/test_{gate}.py::test_it_holds[{case}-llvm22]", outcome, 0.01, message, **facts)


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
    receipt.write_bytes(render(Receipt(1, tests=list(map(result, range(count))))))
    empty.touch()
    reading, writing = seconds(read_receipt, receipt), seconds(main, ["report", str(receipt), "-o", str(page)])
    print(f"the command: {writing:.1f} s of CPU, {writing / reading:.1f} times reading the receipt")
    print(f"the page: {page.stat().st_size / 1e6:.1f} MB")
    blank, full = map(min, zip(*((browse(empty), browse(page)) for _ in range(3)), strict=True))
    print(f"Chromium, from its start to a screenshot: {full:.1f} s, {full / blank:.1f} times an empty page")
