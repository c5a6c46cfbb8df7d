"""Load the kernels of kernels/ as `load_hip` does, and as each clang prints them."""

import functools
import subprocess
from pathlib import Path

from rocke.toolchain import find_compiler, steps

KERNELS = Path(__file__).with_name("kernels")


def source(name):
    return (KERNELS / f"{name}.hip").read_text()


@functools.cache
def printed(text, arch, flavor, level):
    """What a user gets from `clang -S -emit-llvm -g`."""
    flags = f"-x hip --cuda-device-only --offload-arch={arch} -nogpuinc -nogpulib --no-default-config -w -S -emit-llvm"
    command = [find_compiler(flavor).clang, *flags.split(), level, "-g", "-isystem", steps.HEADERS, "-o-", "-"]
    return subprocess.check_output(command, input=text, text=True)
