"""A HIP file that you already have, under the same gates."""

from pathlib import Path

import numpy as np

from rocke import Family, assert_close


def build(arch):
    return Path(__file__).with_name("reverse.hip")


def check(run, arch):
    x = np.arange(128, dtype=np.float32)
    expected = x[::-1].copy()
    run(x, grid=1, block=128)
    assert_close(x, expected)


REVERSE = Family("reverse", build, archs=["gfx942", "gfx1201"], check=check, budget={"vgprs": 16, "spills": 0})
