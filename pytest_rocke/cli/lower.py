"""Lower serialized IR to LLVM IR or HIP, and print it. Exits 1 if the engine refuses the kernel."""

import argparse
import sys
import warnings
from pathlib import Path

from pytest_rocke.checks.lowering import HIP, Finding, assert_same
from rocke.core import extension
from rocke.core.backend import BACKEND_BOTH, BACKEND_PYTHON, BACKENDS, ENGINES, get_engine, resolve_backend, switched_on
from rocke.core.llvm_profile import resolve_flavor
from rocke.core.refusal import choose, is_refusal
from rocke.core.switches import arch_domain_mode
from rocke.data.flavors import FLAVORS
from rocke.data.targets import TARGETS
from rocke.toolchain import ToolchainError

from . import FINDING, HOLDS, UsageError

EXAMPLE = "rocke lower gemm.ir --arch gfx942 --flavor llvm22 > gemm.ll"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="UTF-8 text, or - for standard input")
    parser.add_argument("--arch", required=True, metavar="A")
    parser.add_argument("--flavor", choices=FLAVORS, help="default: that of lowering; HIP has none")
    parser.add_argument("--hip", action="store_true", help="HIP instead of LLVM IR")
    parser.add_argument(
        "--backend", choices=BACKENDS, help="`both` compares; default: ROCKE_BACKEND, else cpp if built"
    )


def run(arguments: argparse.Namespace) -> int:
    try:
        arch = choose("target", arguments.arch, TARGETS)
        flavor = HIP if arguments.hip else resolve_flavor(arguments.flavor)
        arch_domain_mode()
        engines = _engines(arguments.backend)
        text = (sys.stdin.buffer.read() if arguments.file == "-" else Path(arguments.file).read_bytes()).decode()
    except UnicodeDecodeError as error:
        raise UsageError(f"{arguments.file} is not UTF-8 (at byte {error.start}); save it as that") from None
    except (ValueError, OSError, ToolchainError, extension.BackendError) as error:
        raise UsageError(str(error)) from None

    with warnings.catch_warnings(record=True, action="always") as caught:
        outcomes = [_lower(name, text, arch, flavor) for name in engines]
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        print(f"{arguments.file}: warning: {message}", file=sys.stderr)
    lowered, refused = outcomes[0]
    try:
        assert_same(lowered, outcomes[-1][0], "the engines differ", ("python", "cpp"))
    except Finding as finding:
        lowered, refused = str(finding), True
    if refused:
        print(f"{arguments.file}: {lowered}", file=sys.stderr)
        return FINDING
    sys.stdout.buffer.write(lowered.encode())
    return HOLDS


def _engines(named: str | None) -> tuple[str, ...]:
    backend = resolve_backend(named)
    if backend != BACKEND_PYTHON and (reason := extension.missing_reason()):
        if named or backend == BACKEND_BOTH or switched_on("ROCKE_CPP_STRICT"):
            raise UsageError(f"the backend is {backend}, but {reason}")
        backend = BACKEND_PYTHON
    return ENGINES if backend == BACKEND_BOTH else (backend,)


def _lower(engine: str, text: str, arch: str, flavor: str) -> tuple[str, bool]:
    """The text or the refusal, and whether it is a refusal."""
    try:
        return get_engine(engine).lower_serialized(text, arch=arch, flavor=flavor), False
    except Exception as error:
        if not is_refusal(error):
            raise
        return f"{type(error).__name__}: {error}", True
