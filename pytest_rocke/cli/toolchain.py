"""Install pinned conda-forge clang and lld into the user's cache (ROCKE_CACHE_DIR), or list the compilers found."""

import argparse
import sys

from rocke.data.flavors import FLAVORS
from rocke.toolchain import ToolchainError, find_compiler, install

from . import FINDING, HOLDS, UsageError

EXAMPLE = "rocke toolchain install llvm20 llvm22 llvm23"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    installing = actions.add_parser("install", help="fetch what is not installed yet", epilog=f"example: {EXAMPLE}")
    installing.add_argument("names", nargs="+", metavar="FLAVOR", help=", ".join(install.PINS))
    actions.add_parser("list", help="show the compiler that judges each flavor", epilog="example: rocke toolchain list")


def run(arguments: argparse.Namespace) -> int:
    return _install(arguments.names) if arguments.action == "install" else _list()


def _install(names: list[str]) -> int:
    for name in names:
        if name not in install.PINS:
            reason = install.advice(name) if name in FLAVORS else f"choose from {', '.join(install.PINS)}"
            raise UsageError(f"cannot install {name!r}: {reason}")
    try:
        for name in names:
            _install_one(name)
    except ToolchainError as error:
        print(f"rocke toolchain: {error}", file=sys.stderr)
        return FINDING
    return HOLDS


def _install_one(name: str) -> None:
    prefix = install.install(name, lambda step: print(f"{name}: {step}", flush=True))
    print(f"{name}: installed in {prefix}", flush=True)


def _list() -> int:
    try:
        for flavor in FLAVORS:
            print(f"{flavor}  {find_compiler(flavor).description}")
    except ToolchainError as error:
        raise UsageError(str(error)) from error
    return HOLDS
