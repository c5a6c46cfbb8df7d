"""A failure of the machine code as files that a compiler's authors can use without this project."""

from pathlib import Path

import numpy as np

from rocke.core.backend import get_engine
from rocke.core.ir_serialize import parse
from rocke.data.flavors import TRIPLE
from rocke.toolchain import find_compiler

from .checks import Sample
from .launching import BLOCK, GRID, arguments_of


def write(sample: Sample, problem: str, path: Path) -> None:
    """The LLVM text, and beside it the arrays."""
    arrays = arguments_of(parse(sample.text))
    data = path.with_suffix(".npz")
    expected = {f"expected_{name}": np.frombuffer(raw, arrays[name].dtype) for name, raw in sample.expected}
    arrays.update(expected)
    np.savez_compressed(data, **arrays)
    lines = [
        *problem.splitlines(),
        "",
        f"Compile with {find_compiler(sample.flavor).compiler}:",
        f"  clang --target={TRIPLE} -mcpu={sample.arch} -nogpulib -O3 -S {path.name}",
        f"Launch {GRID} workgroups of {BLOCK} threads. {data.name} has the arguments and the right results, for NumPy.",
    ]
    text = get_engine("python").lower_serialized(sample.text, arch=sample.arch, flavor=sample.flavor)
    path.write_bytes(("".join(f"; {line}".rstrip() + "\n" for line in lines) + text).encode())
