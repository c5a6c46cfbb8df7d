"""Load the kernels of kernels/ as `load_hip` does, and as each clang prints them."""

import functools
import subprocess
from pathlib import Path

import numpy as np

from rocke.toolchain import find_compiler, steps

KERNELS = Path(__file__).with_name("kernels")


def source(name):
    return (KERNELS / f"{name}.hip").read_text()


@functools.cache
def printed(text, arch, flavor, level, headers=steps.OWN_HEADERS):
    """What a user gets from `clang -S -emit-llvm -g`."""
    flags = f"-x hip --cuda-device-only --offload-arch={arch} -nogpulib --no-default-config -w -S -emit-llvm -g -o-"
    command = [find_compiler(flavor).clang, *flags.split(), level, *headers, "-"]
    return subprocess.check_output(command, input=text, text=True)


def normal(*shape, dtype=np.float32):
    return np.random.default_rng(shape).normal(size=shape).astype(dtype)


def junk(*shape, dtype=np.float32):
    return np.full(shape, 77, dtype)


def line_of(file, mark):
    """The file, and the number of its one line that ends in a comment with these words."""
    (number,) = (number for number, line in enumerate(Path(file).read_text().splitlines(), 1) if line.endswith(mark))
    return str(file), number
