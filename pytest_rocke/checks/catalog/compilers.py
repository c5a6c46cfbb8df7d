"""Proof 2: real compilers agree with the catalog on targets, intrinsics, mnemonics and scale formats."""

import functools
import itertools
import mmap
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rocke.core.backend import get_engine
from rocke.core.refusal import is_refusal
from rocke.data import matrix
from rocke.data.matrix import MatrixRow
from rocke.data.matrix.schema import SCALE_FORMATS
from rocke.helpers.tiling.traits import CoverageEntry, committed_backend_coverage
from rocke.toolchain import Cell, CompileError, Toolchain, Verdict, sweep

from . import reference
from .probes import Issue, batches, probe

_KINDS = "(?:mfma|smfmac|wmma|swmmac)"
_BUILTIN = re.compile(rf"__builtin_amdgcn_{_KINDS}_\w+".encode())
_INTRINSIC = re.compile(rf"\bcall [^@\n]*@(llvm\.amdgcn\.{_KINDS}[\w.]+)")
_MNEMONIC = re.compile(rf"^\s*(v_{_KINDS}_\w+)", re.MULTILINE)
_INDEX_TYPE = re.compile(r"\.(i\d+|v2i32)$")  # clang's choice changes with its version
_SCALE_ARGUMENTS = re.compile(r"i32 0(, i(?:32|64) %[\w.]+, i32 0, )i32 0(, i(?:32|64) %[\w.]+, i1)")

# Builtins that the catalog is known to lack, each with the reason.
UNCATALOGUED = {"__builtin_amdgcn_wmma_f64_16x16x4_f64": "gfx1250 lacks it, and we have no lane map for it"}


@dataclass
class Report:
    """What one compiler says about one target."""

    findings: list[str] = field(default_factory=list)
    unjudged: list[str] = field(default_factory=list)
    coverage: dict[str, CoverageEntry] = field(default_factory=dict)  # by op id
    linked: int = 0  # forms of instructions, in LLVM and in HIP
    absent: int = 0  # builtins that were seen not to link
    illegal: int = 0  # pairs of scale formats that were seen not to link


def check(toolchain: Toolchain, arch: str) -> Report:
    """`toolchain` must know the target. Raises CompileError if it turns out not to."""
    asker = _Asker(toolchain, arch)
    for issues in batches(arch):
        for lang in ("llvm", "hip"):
            asker.check_batch(issues, lang)
    asker.check_other_builtins()
    asker.check_illegal_scales()
    asker.measure_coverage()
    return asker.report


def coverage_changes(report: Report, arch: str) -> Iterator[str]:
    committed = {op_id: entry for (op_id, target), entry in committed_backend_coverage().items() if target == arch}
    for op_id in report.coverage | committed:
        found, recorded = (side[op_id].status if op_id in side else "absent" for side in (report.coverage, committed))
        if found != recorded:
            yield f"{op_id} is {found}, but the coverage record has {recorded}"


@functools.cache
def _builtins_in(path: Path) -> frozenset[str]:
    """clang has no option that lists its builtins, but their names are strings in its code."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return frozenset(name.decode() for name in _BUILTIN.findall(data))


def _first_line(verdict: Verdict) -> str:
    return verdict.reason.partition("\n")[0]


class _Asker:
    def __init__(self, toolchain: Toolchain, arch: str) -> None:
        self.toolchain = toolchain
        self.arch = arch
        self.rows = [row for row in matrix.CATALOG if row.supports(arch)]
        self.report = Report()
        self.classes: dict[str, str] = {}

    def lower(self, issues: Sequence[Issue], lang: str, arch: str) -> str:
        engine = get_engine("python")
        kernel = probe(issues)
        if lang == "hip":
            return engine.lower_hip(kernel, arch=arch, locations=False)
        return engine.lower_llvm(kernel, arch=arch, flavor=self.toolchain.flavor, locations=False)

    def accepts(self, verdict: Verdict) -> bool:
        if verdict.status == "cannot_judge" or not verdict.lasting:
            raise CompileError(verdict)
        return verdict.status == "accepted"

    def check_batch(self, issues: Sequence[Issue], lang: str) -> None:
        """Halve a batch that fails, until the instructions at fault stand alone."""
        failure = self.failure(issues, lang)
        if failure is None:
            self.report.linked += len(issues)
        elif len(issues) > 1:
            self.check_batch(issues[: len(issues) // 2], lang)
            self.check_batch(issues[len(issues) // 2 :], lang)
        else:
            self.classes[issues[0].row.op_id], problem = failure
            self.report.findings.append(f"{issues[0]}, in {lang.upper()}: {problem}")

    def failure(self, issues: Sequence[Issue], lang: str) -> tuple[str, str] | None:
        """The coverage class and the problem."""
        try:
            text = self.lower(issues, lang, self.arch)
        except Exception as error:
            if not is_refusal(error):
                raise
            return "no_backend_op", str(error)
        verdict = self.toolchain.verdict(text, self.arch, lang=lang)
        if not self.accepts(verdict) or not verdict.code:
            return "no_backend_op", _first_line(verdict)
        # Each issue's store may alias the next one's loads, so they stay in order.
        found = _MNEMONIC.findall(verdict.code.assembly)
        needed = [row.mnemonic(self.arch) for row, _ in issues]
        if found == needed and lang == "hip":
            called = _INTRINSIC.findall(self.toolchain.as_llvm(text, self.arch, lang))
            found = [_INDEX_TYPE.sub("", name) for name in called]
            needed = [_INDEX_TYPE.sub("", row.llvm_intrinsic) for row, _ in issues]
        if found != needed:
            return "other_instruction", f"it becomes {', '.join(found) or 'nothing'}, but the row has {needed[0]}"
        return None

    def check_other_builtins(self) -> None:
        """No builtin that the target has may be missing from the catalog."""
        by_builtin = {row.llvm_builtin: row for row in reversed(matrix.CATALOG)}
        clang = self.toolchain.compiler
        assert clang
        files = [clang.path, *(path for path in clang.libraries if path != clang.llvm)]
        listed = frozenset().union(*map(_builtins_in, files))
        if not listed:
            self.report.unjudged.append("whether a builtin lacks a row: this clang's list of them cannot be read")
        others = sorted((listed | by_builtin.keys()) - {row.llvm_builtin for row in self.rows})
        source = "".join(
            f'#if __has_builtin({name})\nextern "C" __attribute__((device)) void has{name}() {{}}\n#endif\n'
            for name in others
        )
        offered = re.findall(r"@has(\w+)\(", self.toolchain.as_llvm(source, self.arch, "hip"))
        self.report.absent += len(others) - len(offered)
        for name in offered:
            row = by_builtin.get(name)
            if row is None and name in UNCATALOGUED:
                self.report.unjudged.append(f"{name}, which is not in the catalog: {UNCATALOGUED[name]}")
            elif row is None:
                advice = "add it to data/matrix/rows.py, or to UNCATALOGUED in checks/catalog/compilers.py"
                self.report.findings.append(f"the builtin {name} has no row in the catalog; {advice}")
            # The front end offers many builtins that the code generator then cannot select.
            elif not self.links_anyway(row):
                self.report.absent += 1
            elif reason := dict(row.left_out).get(self.arch):
                self.report.unjudged.append(f"{row.op_id}, which links but is left out: {reason}")
            else:
                self.report.findings.append(f"{row.op_id} links, but the row does not list this target")

    def links_anyway(self, row: MatrixRow) -> bool:
        text = self.lower([Issue(row)], "hip", row.supported_targets[0])
        return self.accepts(self.toolchain.verdict(text, self.arch, lang="hip"))

    def check_illegal_scales(self) -> None:
        choosing = (row for row in self.rows if "a_scale_format" in row.arguments[0][1])
        by_builtin: dict[str, dict[str, Cell]] = {}
        for row in choosing:
            by_builtin.setdefault(row.llvm_builtin, {}).update(self.illegal_scales(row))
        for builtin, cells in by_builtin.items():
            # The last pair, e4m3 with e5m3, is illegal for every instruction.
            if self.accepts(self.toolchain.verdict(*[*cells.values()][-1])):
                self.report.unjudged.append(
                    f"the illegal scale formats of {builtin}: the assembler does not check them"
                )
                continue
            for claim, verdict in zip(cells, sweep(self.toolchain, [*cells.values()], jobs=1), strict=True):
                if self.accepts(verdict):
                    self.report.findings.append(f"{claim}, which the row does not allow")
                else:
                    self.report.illegal += 1

    def illegal_scales(self, row: MatrixRow) -> Iterator[tuple[str, Cell]]:
        """The engines refuse these, so their codes are put into the text of a legal call."""
        assert row.scale
        text = self.lower([Issue(row)], "llvm", self.arch)
        for (a_code, a), (b_code, b) in itertools.product(enumerate(SCALE_FORMATS), repeat=2):
            if (a, b) not in row.scale.pairs:
                changed = _SCALE_ARGUMENTS.sub(rf"i32 {a_code}\1i32 {b_code}\2", text)
                yield f"{row.op_id} links with scales in {a} and {b}", Cell(changed, self.arch)

    def measure_coverage(self) -> None:
        """Each takes its storage type, so none is `operand_form_words_only`: it would be `no_backend_op`."""
        for row in self.rows:
            sound = "multi_block" if row.dims.B > 1 else "issuable"
            if reference.changed_maps(row):
                sound = "lane_map_differs"
            self.report.coverage[row.op_id] = CoverageEntry(row.op_id, self.arch, self.classes.get(row.op_id, sound))
