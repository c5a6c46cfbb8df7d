"""The `rocke` command. Exit codes: 0 holds, 1 a finding, 2 wrong use.

A command is one module here and one entry of COMMANDS. The module has `EXAMPLE`, `add_arguments(parser)` and
`run(arguments) -> int`, raises UsageError for bad input, and is imported only when it is the one that runs. One that
hands on what it does not know sets `TAKES_ANY_OPTION`, and finds those words in `arguments.others`. One whose
arguments are another program's sets `TAKES_ITS_WORDS_WHOLE`, and finds them all in `arguments.words`.
"""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence
from types import ModuleType

COMMANDS = {
    "run": "run a HIP program or a Python script on the emulator, with every check",
    "hipcc": "compile and link a HIP program with hipcc's arguments and no ROCm",
    "audit": "prove from receipts that every test ran somewhere, exactly once",
    "compare": "list the failures that are new, fixed and common between two runs",
    "goldens": "prune the goldens that a complete, green run did not use",
    "doctor": "show the engines, compilers and GPUs found, and what is missing",
    "fuzz": "hold the engines to one another on random kernels and damaged IR",
    "identity": "check that both engines give the same bytes for every case",
    "lower": "lower serialized IR to LLVM or HIP",
    "ctest": "write the CI lanes as a CTest tree that can be moved",
    "report": "write one HTML page from receipts",
    "selftest": "run all of our own gates, from any folder",
    "toolchain": "install pinned compilers, or list those found",
    "validity": "ask a real compiler to link every case",
    "arch-domain": "measure which intrinsic links for which target, or check a compiler against that",
    "catalog": "hold the matrix catalog to the real compilers",
    "layout": "show a matrix instruction's lane maps, as a table or a picture",
}

HOLDS, FINDING, WRONG_USE, INTERRUPTED = 0, 1, 2, 130


class UsageError(Exception):
    """Bad input: one message that names the cause, and no traceback."""


def main(argv: Sequence[str] | None = None) -> int:
    name, command, arguments = parse(sys.argv[1:] if argv is None else argv)
    try:
        return int(command.run(arguments))
    except UsageError as error:
        print(f"rocke {name}: error: {error}", file=sys.stderr)
        return WRONG_USE
    except KeyboardInterrupt:
        print(f"rocke {name}: interrupted", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:  # as in `rocke ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FINDING


def parse(words: Sequence[str]) -> tuple[str, ModuleType, argparse.Namespace]:
    name = _overview().parse_args(words[:1]).command
    command = importlib.import_module(f"{__name__}.{name.replace('-', '_')}")
    parser = argparse.ArgumentParser(
        prog=f"rocke {name}",
        description=command.__doc__,
        epilog=f"example:\n  {command.EXAMPLE}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    command.add_arguments(parser)
    if hasattr(command, "TAKES_ITS_WORDS_WHOLE") and list(words[1:]) not in (["-h"], ["--help"]):
        return name, command, argparse.Namespace(words=list(words[1:]))
    arguments, others = parser.parse_known_args(words[1:])
    if others and not hasattr(command, "TAKES_ANY_OPTION"):
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    arguments.others = others
    return name, command, arguments


class _ShowVersion(argparse.Action):
    """Looking the version up would slow the start of every command."""

    def __call__(self, parser: argparse.ArgumentParser, *given: object, **options: object) -> None:
        print("rocke", importlib.import_module("rocke").__version__)
        parser.exit()


def _overview() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="rocke",
        description="Gates and tools for AMD GPU kernels and their compilers.",
        epilog="`rocke COMMAND --help` has an example. Exit codes: 0 holds, 1 a finding, 2 wrong use.",
    )
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, job in COMMANDS.items():
        commands.add_parser(name, help=job)
    return parser
