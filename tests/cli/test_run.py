import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from pytest_rocke.cli import main
from pytest_rocke.results.format import Unfinished, read_receipt

RUN = [sys.executable, "-m", "pytest_rocke.cli", "run"]
SWALLOWS_A_FAULT = """
import os, numpy as np
from rocke import I32, IRBuilder, PtrType
from rocke.runtime import open_device
b = IRBuilder("fill")
b.global_store(b.param("x", PtrType(I32, "global")), b.thread_id_x(), b.const_i32(1), align=4)
try:
    open_device(os.environ["ROCKE_ARCH"], "emulator").load(b.kernel)(np.zeros(63, np.int32), grid=1, block=64)
except Exception:
    pass
"""


def run(*words, **options):
    return subprocess.run([*RUN, *map(str, words)], capture_output=True, text=True, **options)


@pytest.mark.rocke(needs=["emulator"])
def test_a_finding_that_a_child_swallows_exits_1_and_reaches_the_report(tmp_path):
    script, receipt, page = tmp_path / "script.py", tmp_path / "run.json", tmp_path / "page.html"
    script.write_text(SWALLOWS_A_FAULT)
    ran = run("--arch=gfx90a", "--receipt", receipt, "--", "sh", "-c", '"$@"; true', "-", sys.executable, script)
    assert ran.returncode == 1
    assert "out_of_bounds in kernel 'fill' on gfx90a" in ran.stderr
    (test,) = read_receipt(receipt).tests
    assert (test.outcome, test.target, test.executed) == ("failed", "gfx90a", ["emulator"])
    assert main(["report", str(receipt), "-o", str(page)]) == 0
    assert "out_of_bounds" in page.read_text()


def test_python_starts_with_the_settings_and_its_own_sitecustomize_and_no_more(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("mine = True")
    script = """import os, sys, sitecustomize
print(sitecustomize.mine, "rocke" in sys.modules, *(os.environ["ROCKE_" + x] for x in ("ARCH", "LEVEL", "KEEP_GOING")))
sys.exit(7)"""
    options = ["--arch=gfx1100", "--level=ir", "--keep-going"]
    ran = run(*options, "--", sys.executable, "-c", script, env={**os.environ, "PYTHONPATH": str(tmp_path)})
    assert (ran.returncode, ran.stdout, ran.stderr) == (7, "True False gfx1100 ir 1\n", "")


def test_a_crash_leaves_no_process_and_no_green_receipt(tmp_path):
    ran = run("--receipt", tmp_path / "run.json", "--", "sh", "-c", "sleep 600 & echo $!; kill -KILL $$")
    assert ran.returncode == 128 + signal.SIGKILL
    assert not Path("/proc", ran.stdout.strip()).exists()
    assert read_receipt(tmp_path / "run.json").tests[0].outcome == "crashed"


def test_a_run_that_is_killed_takes_the_program_along_and_leaves_an_unfinished_receipt(tmp_path):
    command = [*RUN, f"--receipt={tmp_path}/run.json", "--", "sh", "-c", "echo started; exec sleep 600"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env={**os.environ, "TMPDIR": str(tmp_path)}) as running:
        running.stdout.readline()
        running.kill()
        running.communicate(timeout=60)  # the program holds the pipe for as long as it lives
    with pytest.raises(Unfinished):
        read_receipt(tmp_path / "run.json")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--"], "name the program"),
        (["--arch=gfx1", "--", "true"], "'gfx1' is none of"),
        (["--", "notes.txt"], "write ./notes.txt"),
        (["--receipt=notes.txt", "--", "true"], "not a receipt"),
    ],
)
def test_wrong_use_exits_2(words, message, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    ran = run(*words, cwd=tmp_path)
    assert ran.returncode == 2
    assert message in ran.stderr
    assert (tmp_path / "notes.txt").read_text() == "mine"
