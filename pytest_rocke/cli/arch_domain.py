"""Ask a real compiler which of the engine's intrinsics link for which target, and write the flavor's baseline.

Answers that the baseline already has from the same compiler are not probed again. With --check nothing is written: the
compiler must still take all that the baseline records as ok. With no compiler or no baseline a check is UNVALIDATED
and exits 0; with a compiler of another LLVM major it is UNVALIDATED and exits 2.
"""

import argparse
import functools
import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from pytest_rocke.checks.arch_domain import floor, measure, records
from pytest_rocke.checks.arch_domain.probes import intrinsics
from pytest_rocke.checks.arch_domain.records import Document
from pytest_rocke.plugin.usage import names
from rocke.core.arch import domain
from rocke.core.llvm_profile import resolve_flavor
from rocke.core.refusal import choose
from rocke.data.flavors import FLAVORS
from rocke.data.targets import TARGETS
from rocke.toolchain import Toolchain, ToolchainError, find_compiler, settings

from . import FINDING, HOLDS, WRONG_USE, UsageError, sweeping

EXAMPLE = "rocke arch-domain --flavor llvm23 --check --unvalidated-exit-code 77"

_REPORTED = {
    floor.GAIN: "gains",
    floor.BETTER: "better measurements",
    floor.MOVED: "other changes",
    floor.NO_DATA: "unqualified cells, with no data",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--flavor", choices=FLAVORS, help="default: that of lowering")
    parser.add_argument("--check", action="store_true", help="compare with the baseline, and write nothing")
    parser.add_argument(
        "--out", type=Path, metavar="PATH", help="the baseline to write or check; default: the package's"
    )
    parser.add_argument("--only", default="", metavar="SUBSTR[,...]", help="keys that contain one of these")
    parser.add_argument("--arch", action="append", default=[], metavar="A", help="this target; repeatable")
    parser.add_argument("--prune", action="store_true", help="drop the keys that the engine no longer emits")
    parser.add_argument("--keep-ir", type=Path, metavar="DIR", help="write each key's probe there")
    sweeping.add_jobs(parser)
    parser.add_argument("--verbose", action="store_true", help="show every line of each list")
    parser.add_argument("--unvalidated-exit-code", type=int, metavar="1..255", help="for a --check that is UNVALIDATED")


def run(arguments: argparse.Namespace) -> int:
    sweeping.check_jobs(arguments.jobs)
    if arguments.unvalidated_exit_code is not None and not (
        arguments.check and 0 < arguments.unvalidated_exit_code < 256
    ):
        raise UsageError("--unvalidated-exit-code needs --check, and a number from 1 to 255")
    if arguments.check and arguments.prune:
        raise UsageError("--check never writes, so it cannot --prune")
    if (arguments.only or arguments.arch) and not (arguments.out or arguments.check):
        raise UsageError("--only and --arch give a part of a baseline; name a file for it with --out")
    try:
        command = _Command(arguments)
        return command.check() if arguments.check else command.write()
    except (ToolchainError, ValueError, OSError) as error:
        raise UsageError(str(error)) from error


class _Command:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        self.flavor = resolve_flavor(arguments.flavor)
        self.path: Path = arguments.out or domain.path_of(self.flavor)
        chosen = [choose("target", arch, TARGETS) for arch in names(arguments.arch)]
        self.arches = [arch for arch in TARGETS if arch in (chosen or TARGETS)]
        self.keys = self.selected(intrinsics())
        if not self.keys:
            raise UsageError(f"no key contains {arguments.only!r}; keys are names such as workitem.x or s.barrier")
        self.toolchain: Toolchain = find_compiler(self.flavor)
        os.environ[settings.TIMEOUT_VARIABLE] = str(measure.probe_timeout())

    def selected(self, keys: Iterable[str]) -> list[str]:
        parts = names(self.arguments.only) or [""]
        return [key for key in keys if any(part in key for part in parts)]

    def check(self) -> int:
        if not self.path.exists():
            if self.arguments.out:
                raise UsageError(f"there is no baseline at {self.path}")
            return self.unvalidated(floor.no_baseline(self.flavor), HOLDS)
        try:
            baseline = records.read(self.path)
        except ValueError as error:
            return self.fail("malformed records", [str(error)])
        if faults := list(records.faults(baseline)):
            return self.fail(f"malformed records in {self.path}", faults)
        if self.toolchain.missing:
            return self.unvalidated(self.toolchain.missing, HOLDS)
        if reason := floor.other_major(baseline, self.toolchain):
            return self.unvalidated(reason, WRONG_USE)
        recorded = baseline["toolchain"]["arches"]
        arches = self.arches if set(recorded) == set(TARGETS) else recorded
        baseline = records.narrowed(baseline, self.selected(baseline["keys"]), arches)
        today = measure.plan(self.toolchain, self.keys, self.arches)
        if differences := list(floor.other_questions(baseline, today)):
            return self.fail("changes of scope or method", differences)
        if faults := self.measure(today):
            return self.fail("malformed records of today", faults)
        return self.compare(baseline, today)

    def compare(self, baseline: Document, today: Document) -> int:
        found = floor.changes(baseline, today)
        found[floor.MOVED][:0] = floor.provenance(baseline, today)
        for outcome, what in _REPORTED.items():
            self.show(what, found[outcome])
        if failures := floor.failures(found):
            return self.fail("findings", failures)
        print(f"OK: the floor holds, with {_tally(today)}")
        return HOLDS

    def write(self) -> int:
        if self.toolchain.missing:
            raise UsageError(self.toolchain.missing)
        if self.toolchain.major not in FLAVORS[self.flavor].majors:
            raise UsageError(f"{self.toolchain.description} is no compiler of {self.flavor}")
        if not self.path.parent.is_dir():
            raise UsageError(f"cannot write {self.path}: there is no folder {self.path.parent}")
        today = measure.plan(self.toolchain, self.keys, self.arches)
        if self.path.exists() and self.path.stat().st_size:
            self.carry_over(records.read(self.path), today)
        if faults := self.measure(today) or list(records.probe_errors(today)):
            return self.fail("faulty probes, so nothing is written", faults)
        records.write(self.path, today)
        print(f"wrote {self.path}, with {_tally(today)}")
        return HOLDS

    def carry_over(self, earlier: Document, today: Document) -> None:
        """Answers of another compiler or method are not mixed in: all is measured again."""
        if fault := next(records.faults(earlier), None):
            if self.arguments.only or self.arguments.arch:
                raise UsageError(f"{self.path} is malformed ({fault}), so a part cannot be added; name a new file")
        elif earlier["toolchain"] == today["toolchain"]:
            measure.reuse(today, earlier)
            kept = [key for key in earlier["keys"] if key in intrinsics() or not self.arguments.prune]
            for part in records.BY_KEY:
                old = {key: earlier[part][key] for key in kept if key in earlier[part]}
                today[part] = dict(sorted((old | today[part]).items()))
        elif self.leaves_out_cells_of(earlier):
            raise UsageError(
                f"{self.path} holds cells that --only and --arch leave out, and would lose them; name a new file"
            )
        elif earlier["toolchain"] | {"arches": self.arches} == today["toolchain"]:  # targets were added
            measure.reuse(today, earlier)

    def leaves_out_cells_of(self, earlier: Document) -> bool:
        keys = earlier["keys"].keys() & intrinsics()
        arches = set(earlier["toolchain"]["arches"])
        return not (keys.issubset(self.keys) and arches.issubset(self.arches))

    def measure(self, today: Document) -> list[str]:
        """Returns what is malformed about the result."""
        print(f"{self.flavor}: {self.toolchain.description}")
        lacking = [set(self.arches) - cells.keys() for cells in today["keys"].values()]
        targets = set().union(*lacking) or self.arches
        print(f"probing {sum(map(bool, lacking))} of {len(lacking)} keys on {len(targets)} targets", flush=True)
        if folder := self.arguments.keep_ir:
            folder.mkdir(parents=True, exist_ok=True)
            for key in self.keys:
                (folder / f"{key.replace(' ', '_')}.ll").write_bytes(intrinsics()[key].probe(self.flavor).text.encode())
        measure.measure(
            self.toolchain, today, functools.partial(sweeping.sweep_with_progress, jobs=self.arguments.jobs)
        )
        return list(records.faults(today))

    def show(self, what: str, lines: list[str]) -> None:
        if lines:
            print(floor.summary(what, lines, len(lines) if self.arguments.verbose else floor.SHOWN))

    def fail(self, what: str, lines: list[str]) -> int:
        self.show(f"FAILED, {what}", lines)
        return FINDING

    def unvalidated(self, reason: str, code: int) -> int:
        print(f"UNVALIDATED: {reason}")
        return self.arguments.unvalidated_exit_code or code


def _tally(document: Document) -> str:
    counts = Counter(cell["status"] for cells in document["keys"].values() for cell in cells.values())
    return ", ".join(f"{counts[status]} {status}" for status in domain.STATUSES if counts[status])
