"""AMD's own LLVM 22, from the `rocm-llvm-python` wheel.

It differs from the upstream release in datalayout and in some signatures, and it is what users run. The wheel has
neither clang nor a linker, so it judges only LLVM text, and borrows the flavor's linker.
"""

import importlib.metadata
from pathlib import Path

from . import servers
from .compiler import Toolchain
from .locate import find_compiler
from .tools import Tool

FLAVOR = "llvm22"
WHEEL = "rocm-llvm-python"
ADVICE = f"run `pip install '{WHEEL}==7.2.2.*'`"


def find_amd_llvm() -> Toolchain:
    try:
        wheel = importlib.metadata.distribution(WHEEL)
    except importlib.metadata.PackageNotFoundError:
        return Toolchain(FLAVOR, missing=f"AMD's LLVM 22 is not installed; {ADVICE}")
    library = Path(str(wheel.locate_file("rocm/llvm/librocmllvm.so")))
    version = servers.library_version(library) or "unknown"
    if not version.startswith("22."):
        return Toolchain(FLAVOR, missing=f"{WHEEL} {wheel.version} holds LLVM {version}, not 22; {ADVICE}")
    compiler = Tool("AMD's LLVM", library, version, wheel.version, f"{WHEEL} {wheel.version}")
    upstream = find_compiler(FLAVOR)
    return Toolchain(FLAVOR, compiler, upstream.linker, library, upstream.missing)
