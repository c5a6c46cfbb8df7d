"""Hold the engines to one another, to a compiler and to the emulator, on random kernels and on damaged IR.

The kinds of case: mutants (damaged IR gets the same text or refusal from both engines, and crashes neither); bytes (a
valid kernel gets the same text); passes (optimising it changes no number); numbers (its LLVM and HIP compute the same);
compiles (a real compiler links both); machine (NumPy, the IR and the compiled machine code agree). A failure is shrunk
and written to a file that `rocke lower` reads, or for the last kind to an LLVM file. Exits 1 then.
"""

import argparse
import contextlib
import functools
import hashlib
import importlib.util
import random
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import Progress

from pytest_rocke.plugin.usage import names
from rocke.core import extension
from rocke.core.engines import HIP
from rocke.data.flavors import FLAVORS
from rocke.data.targets import DEFAULT_TARGETS, TARGETS, compiler_knows
from rocke.toolchain import ToolchainError, find_compiler, janitor, machine_code

from . import FINDING, HOLDS, UsageError

if TYPE_CHECKING:
    from pytest_rocke.checks.fuzz.search import Failure

EXAMPLE = "rocke fuzz --cases 5000 --seed 1 --kind mutants,bytes"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--cases", type=int, default=1000, metavar="N", help="shared among the kinds; default: 1000")
    parser.add_argument("--seed", type=int, metavar="N", help="default: a new one, which is printed")
    parser.add_argument("--kind", default="", metavar="K[,...]", help="default: all")
    parser.add_argument("--arch", default="", metavar="A[,...]", help="default: those of the gates")
    parser.add_argument("--flavor", default="", metavar="F[,...]", help="default: all")
    parser.add_argument("--out", type=Path, default=Path(), metavar="DIR", help="where failures go; default: here")


def run(arguments: argparse.Namespace) -> int:
    if not importlib.util.find_spec("hypothesis"):
        raise UsageError("fuzzing needs Hypothesis: pip install 'pytest-rocke[fuzz]'")
    if arguments.cases < 1:
        raise UsageError(f"--cases must be at least 1, not {arguments.cases}")
    try:
        if reason := extension.missing_reason():
            raise UsageError(f"there is no second engine to compare with: {reason}")
        arguments.out.mkdir(parents=True, exist_ok=True)
        return _fuzz(arguments)
    except (extension.BackendError, ToolchainError, OSError) as error:
        raise UsageError(str(error)) from None


def _fuzz(arguments: argparse.Namespace) -> int:
    from hypothesis.configuration import set_hypothesis_home_dir

    from pytest_rocke.checks.fuzz.search import KINDS, Search
    from pytest_rocke.checks.fuzz.worker import Worker

    kinds = {name: KINDS[name] for name in _chosen("kind", arguments.kind, list(KINDS)) or KINDS}
    archs = _chosen("target", arguments.arch, list(TARGETS)) or DEFAULT_TARGETS
    flavors = _chosen("flavor", arguments.flavor, list(FLAVORS)) or FLAVORS
    places = judged = [(arch, flavor) for arch in archs for flavor in flavors]
    if dear := [name for name, kind in kinds.items() if kind.needs_compiler]:
        judged = [(arch, flavor) for arch, flavor in places if compiler_knows(flavor, arch) and _has_clang(flavor)]
        if not judged:
            fix = "run `rocke toolchain install llvm22`, or choose other kinds with --kind"
            raise UsageError(f"no compiler of these flavors knows these targets, as {' and '.join(dear)} need; {fix}")

    seed = random.randrange(1 << 32) if arguments.seed is None else arguments.seed
    print(f"seed {seed}", flush=True)
    status = HOLDS
    shares = sum(kind.share for kind in kinds.values())
    console = Console(stderr=True)
    with contextlib.closing(Worker()) as worker, janitor.temporary_folder() as home:
        set_hypothesis_home_dir(home)  # or it leaves a folder wherever it runs
        for name, kind in kinds.items():
            cases = max(1, round(arguments.cases * kind.share / shares))
            if name == "machine" and (reason := machine_code.why_no_decoder()):
                if arguments.kind:
                    raise UsageError(f"machine code cannot be decoded: {reason}")
                print(f"{name:10}left out: {reason}", flush=True)
                continue
            search = Search(kind, judged if kind.needs_compiler else places, worker)
            try:
                with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
                    search.run(cases, seed, functools.partial(progress.advance, progress.add_task(name, total=cases)))
            finally:  # an interrupted run still says what it found
                held = ", ".join(f"{count} {label}" for label, count in search.held.most_common())
                total = f"{name:10}{search.held.total()} held"
                print(f"{total} ({held})" if len(search.held) > 1 else total, flush=True)
                if search.failure:
                    _report(name, search.failure, arguments.out)
                    status = FINDING
    return status


def _has_clang(flavor: str) -> bool:
    toolchain = find_compiler(flavor)
    return bool(toolchain.clang and not toolchain.missing)


def _chosen(what: str, listed: str, known: list[str]) -> list[str]:
    if unknown := [name for name in names(listed) if name not in known]:
        raise UsageError(f"unknown {what} {unknown[0]!r}; the {what}s are {', '.join(known)}")
    return names(listed)


def _report(kind: str, failure: "Failure", folder: Path) -> None:
    text, arch, flavor, expected = failure.sample
    path = folder / f"fuzz-{kind}-{arch}-{flavor}-{hashlib.sha256(text.encode()).hexdigest()[:8]}.ir"
    print(f"FAILED    {failure.answer.problem.rstrip()}")
    if expected:
        from pytest_rocke.checks.fuzz import reproducer

        reproducer.write(failure.sample, failure.answer.problem, path.with_suffix(".ll"))
        print(f"shrunk to {path.with_suffix('.ll')}", flush=True)
        return
    path.write_bytes(text.encode())
    options = ["--hip"] if flavor == HIP else ["--flavor", flavor]
    print(f"shrunk to {shlex.join(['rocke', 'lower', str(path), '--arch', arch, *options])}", flush=True)
