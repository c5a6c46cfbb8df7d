"""Compile and link a HIP program with hipcc's arguments and no ROCm, for `rocke run`.

Without --offload-arch the target is ROCKE_ARCH, or else gfx942. `rocke-hipcc` is the same command, for a makefile.
--print-cmake-toolchain, --print-include-folder and --print-runtime each give a path, for other build tools.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from pytest_rocke import cli
from rocke import toolchain
from rocke.toolchain import hip_headers
from rocke.toolchain.hipcc.arguments import parse
from rocke.toolchain.hipcc.building import Build, Failure, runtime_library

EXAMPLE = "rocke hipcc --offload-arch=gfx942 -O2 main.hip kernels.hip -o program"
TAKES_ITS_WORDS_WHOLE = True

_PATHS: dict[str, Callable[[], Path]] = {
    "--print-cmake-toolchain": lambda: Path(toolchain.__file__).with_name("cmake") / "toolchain.cmake",
    "--print-include-folder": lambda: hip_headers.for_programs().folder,
    "--print-runtime": runtime_library,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", metavar="ARGUMENT", help="as for hipcc")


def run(arguments: argparse.Namespace) -> int:
    if not arguments.words:
        raise cli.UsageError(f"name the files to compile, as in: {EXAMPLE}")
    try:
        if path := _PATHS.get(arguments.words[0]):
            print(path())
            return cli.HOLDS
        with tempfile.TemporaryDirectory(prefix="rocke-hipcc-") as scratch:
            Build(parse(arguments.words), Path(scratch)).run()
    except toolchain.ToolchainError as error:
        raise cli.UsageError(str(error)) from None
    except Failure as failure:
        return max(failure.status, cli.FINDING)
    return cli.HOLDS


def main() -> int:
    return cli.main(["hipcc", *sys.argv[1:]])
