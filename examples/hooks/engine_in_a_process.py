"""Engines: a program that reads serialized IR, such as a port under development, must agree with the others."""

import subprocess
import sys

from rocke import serialize

PROGRAM = [sys.executable, "-m", "pytest_rocke.cli", "lower", "-"]


class ProgramEngine:
    name = "program"

    def lower_llvm(self, kernel, *, arch, flavor):
        return subprocess.check_output(
            [*PROGRAM, f"--arch={arch}", f"--flavor={flavor}"], input=serialize(kernel), text=True
        )

    def lower_hip(self, kernel, *, arch):
        return subprocess.check_output([*PROGRAM, f"--arch={arch}", "--hip"], input=serialize(kernel), text=True)


def pytest_rocke_engines():
    return [ProgramEngine()]
