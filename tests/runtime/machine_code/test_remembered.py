"""Lifted machine code is kept on disk, and a later process gives the reports that the first did."""

import os
import subprocess
import sys

import pytest

from tests.runtime.machine_code.support import FIRST_LINE, MACHINE_CODE, assembly

pytestmark = MACHINE_CODE

PROGRAM = """
import sys, warnings
import numpy as np
from rocke.runtime import KernelFault, open_device
from rocke.runtime.emulator.machine_code.lifter import Lifter

lifted, lift = [], Lifter.lift
Lifter.lift = lambda *arguments: lifted.append(1) or lift(*arguments)
warnings.showwarning = lambda message, *_: print(message)
device = open_device("gfx942", kind="emulator")
run = device.load_assembly(sys.stdin.read())
x, out = np.zeros(64, np.int32), np.zeros(64, np.int32)
with device.profiling() as profiles:
    run(x, out, grid=1, block=64)
print(out[63], profiles[0])
try:
    run(x, out, grid=1, block=65)
except KernelFault as fault:
    print(fault)
print("lifted" if lifted else "remembered")
"""
HAZARD = "v_mfma_f32_16x16x16_f16 v[4:7], v[8:9], v[10:11], 0 | v_mov_b32 v3, v4"


@pytest.fixture
def report(tmp_path):
    from rocke.toolchain import settings

    (tmp_path / "toolchains").symlink_to(settings.cache_dir() / "toolchains")
    environment = os.environ | {"ROCKE_CACHE_DIR": str(tmp_path)}

    def report(value):
        source = assembly(f"v_mov_b32 v2, {value} | global_store_dword v1, v2, s[6:7] | {HAZARD}")
        done = subprocess.run(
            [sys.executable, "-c", PROGRAM], input=source, env=environment, capture_output=True, text=True, check=True
        )
        return done.stdout.rstrip().rpartition("\n")[::2]

    return report


def test_a_kernel_is_lifted_once_and_keeps_its_hazards_lines_and_profile(report):
    first, origin = report(7)
    assert origin == "lifted"
    assert "wait states" in first
    assert "\n7 " in first
    assert f"kernel.s:{FIRST_LINE + 1}" in first
    assert report(7) == (first, "remembered")

    changed, origin = report(8)
    assert origin == "lifted"
    assert "\n8 " in changed
