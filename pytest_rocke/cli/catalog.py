"""Hold the matrix catalog to the real compilers.

Each compiler is asked on which targets a matrix instruction links, which intrinsic and mnemonic it becomes, which scale
formats it takes, and whether the catalog lacks a matrix builtin. The backend coverage is measured and compared with its
record. What a compiler cannot judge is listed. Exits 1 on a difference, and 2 if nothing could be checked.
"""

import argparse
import concurrent.futures
import os
from pathlib import Path

from pytest_rocke.checks.catalog import compilers, reference
from pytest_rocke.plugin.usage import names
from rocke.data.flavors import FLAVORS
from rocke.data.targets import TARGETS, compiler_knows
from rocke.helpers.tiling import traits
from rocke.toolchain import CompileError, Toolchain, ToolchainError, find_compiler
from rocke.toolchain.sweeps import default_jobs

from . import FINDING, HOLDS, UsageError

EXAMPLE = "rocke catalog --flavor llvm23 --arch gfx950,gfx1250 --verbose"

Reports = dict[tuple[str, str], compilers.Report]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--flavor", default="", metavar="F[,...]", help="default: every compiler that is found")
    parser.add_argument("--arch", default="", metavar="A[,...]", help="default: every target")
    parser.add_argument("--jobs", type=int, metavar="N", help="default: all cores, at most 32")
    parser.add_argument("--verbose", action="store_true", help="give the counts for each compiler and target")
    parser.add_argument("--json", type=Path, metavar="FILE", help="only write the catalog there, in schema version 2")
    parser.add_argument(
        "--bless",
        action="store_true",
        help=f"rewrite the coverage record, and the lane map digests from the files in {reference.VARIABLE}",
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.jobs is not None and arguments.jobs < 1:
        raise UsageError(f"--jobs must be at least 1, not {arguments.jobs}")
    flavors = _chosen(arguments.flavor, "flavor", [*FLAVORS])
    archs = _chosen(arguments.arch, "target", [*TARGETS])
    os.environ["ROCKE_ARCH_DOMAIN"] = "error"  # as in the gates
    try:
        if arguments.json:
            arguments.json.write_text(traits.load_mma_traits().to_json(), encoding="utf-8")
            return HOLDS
        if arguments.bless and not reference.missing_reason():
            reference.DIGESTS.write_bytes(reference.digests_json().encode())
        reports = _ask([find_compiler(flavor) for flavor in flavors], archs, arguments.jobs or default_jobs())
        has_findings = any(report.findings for report in reports.values())
        if arguments.bless and reports and not has_findings:
            _bless(reports)
    except (ToolchainError, ValueError, OSError) as error:
        raise UsageError(str(error)) from error
    if not reports:
        raise UsageError("nothing could be checked; get compilers with `rocke toolchain install llvm22 llvm23`")
    # A run that was asked to rewrite the record is not held to the old one.
    status = _show(reports, arguments.verbose, against_record=not arguments.bless)
    if arguments.bless:
        print("the coverage is recorded only once nothing differs" if has_findings else f"wrote {traits.COVERAGE_PATH}")
    return status


def _chosen(text: str, what: str, known: list[str]) -> list[str]:
    if unknown := [name for name in names(text) if name not in known]:
        raise UsageError(f"unknown {what} {unknown[0]!r}; the {what}s are {', '.join(known)}")
    return names(text) or known


def _ask(toolchains: list[Toolchain], archs: list[str], jobs: int) -> Reports:
    reports, asked = {}, {}
    executor = concurrent.futures.ThreadPoolExecutor(jobs)
    try:
        for toolchain in toolchains:
            flavor = toolchain.flavor
            found = f"{flavor}: {toolchain.description}"
            print(f"cannot judge: {found}" if toolchain.missing else found, flush=True)
            for arch in () if toolchain.missing else archs:
                if compiler_knows(flavor, arch):
                    asked[flavor, arch] = executor.submit(compilers.check, toolchain, arch)
                else:
                    print(f"cannot judge: {flavor} has no {arch}")
        for (flavor, arch), future in asked.items():
            try:
                reports[flavor, arch] = future.result()
            except CompileError as error:
                print(f"cannot judge: {flavor} {arch}: {error}")
    finally:
        executor.shutdown(cancel_futures=True)
    return reports


def _bless(reports: Reports) -> None:
    """Targets that were not measured keep their entries."""
    measured = {arch for _, arch in reports}
    coverage = {key: entry for key, entry in traits.load_backend_coverage().items() if entry.target not in measured}
    coverage |= {entry[:2]: entry for report in reports.values() for entry in report.coverage.values()}
    order = [*TARGETS]
    in_order = dict(sorted(coverage.items(), key=lambda item: order.index(item[1].target)))
    traits.COVERAGE_PATH.write_bytes(traits.coverage_json(in_order).encode())


def _show(reports: Reports, verbose: bool, against_record: bool) -> int:
    differences = 0
    for (flavor, arch), report in reports.items():
        if verbose:
            counts = f"{report.linked} forms link; {report.absent} builtins and {report.illegal} scale pairs do not"
            print(f"{flavor} {arch}: {len(report.coverage)} rows; {counts}")
        for line in report.unjudged:
            print(f"cannot judge: {flavor} {arch}: {line}")
        changes = compilers.coverage_changes(report, arch) if against_record else ()
        for line in (*report.findings, *changes):
            print(f"DIFFERS: {flavor} {arch}: {line}")
            differences += 1
    op_ids = {op_id for report in reports.values() for op_id in report.coverage}
    flavors, archs = (len(set(axis)) for axis in zip(*reports, strict=True))
    print(f"rows: {len(op_ids)}, targets: {archs}, compilers: {flavors}, differences: {differences}")
    return FINDING if differences else HOLDS
