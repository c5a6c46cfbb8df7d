"""Decide which statements of a kernel get a probe.

A stretch is a run of statements that the same lanes go through together, so one probe at its start counts it.
"""

import bisect
from collections.abc import Iterator
from typing import NamedTuple

from rocke.data import banks
from rocke.data.executor.counters import Measure, Probe
from rocke.data.executor.operations import OPERATIONS, Trait

from ..program.code import Statement, names_with
from ..program.kernel import Kernel

_JUMPS, _ENDS = names_with(Trait.JUMPS), names_with(Trait.ENDS)
_ACCESSES = names_with(Trait.READS | Trait.WRITES)
_NARROWINGS = ("s_and_saveexec", "s_and_not1_saveexec", "v_cmpx", "s_and_b", "s_andn2_b", "s_and_not1_b")
_CHOICES = {
    "branch": ("br", "switch"),
    "branch.scalar": ("s_cbranch_scc", "s_cbranch_vcc"),  # a jump on exec only skips what no lane would run
    "activate": _NARROWINGS,
}


class LdsAccess(NamedTuple):
    direction: banks.Direction
    size: int


class Probes:
    def __init__(self, kernel: Kernel, target: str, counts_accesses: bool) -> None:
        self.statements = statements = kernel.program.statements
        self.target = target
        self.starts = sorted({0, *self._starts(kernel)} - {len(statements)})
        probes = {index: Probe(index, Measure.NOTHING) for index in self.starts}
        self.choices = dict.fromkeys(index for index, each in enumerate(statements) if _is_choice(kernel, each))
        probes.update((index, Probe(index, Measure.CHOICE)) for index in self.choices)
        self.accesses = [index for index, each in enumerate(statements) if counts_accesses and is_access(each)]
        self.with_rule = {index: access for index in self.accesses if (access := _lds_access(statements[index]))}
        probes.update((index, self._for_access(index)) for index in self.accesses)
        self.all = [probes[index] for index in sorted(probes)]
        self.rows = {probe.statement: row for row, probe in enumerate(self.all)}

    def row_of_stretch(self, statement: int) -> int:
        return self.rows[self.starts[bisect.bisect(self.starts, statement) - 1]]

    def _starts(self, kernel: Kernel) -> Iterator[int]:
        yield from (block.start for block in kernel.program.blocks)
        for index, statement in enumerate(self.statements):
            if statement.name in _JUMPS:
                yield from statement.fields
            if statement.name in _ENDS or statement.name == "activate":
                yield index + 1

    def _for_access(self, index: int) -> Probe:
        probe = Probe(index, Measure.ACCESS, banks.cache_line(self.target).size)
        if index not in self.with_rule:
            return probe
        rule = banks.rule_for(self.target, *self.with_rule[index])
        phases = tuple(sum(1 << lane for lane in group) for group in rule.groups)
        return probe._replace(banks=rule.banks, phases=phases, shares=rule.shares)


def _is_choice(kernel: Kernel, statement: Statement) -> bool:
    if not statement.site.opcode.startswith(_CHOICES.get(statement.name, ())):
        return False
    constant = statement.inputs[0] - kernel.program.arguments
    return not 0 <= constant < len(kernel.program.constants)


def is_access(statement: Statement) -> bool:
    """One that lanes make. A tensor transfer is the work of a unit of its own."""
    return statement.name in _ACCESSES and not statement.site.opcode.startswith(("s_", "tensor_"))


def _lds_access(statement: Statement) -> LdsAccess | None:
    """None if it cannot reach LDS, or if nobody knows how LDS serves it, as for a transposing read or a copy."""
    opcode = statement.site.opcode
    traits = OPERATIONS[statement.name].traits
    if not opcode.startswith(("ds_", "flat_")) or "_tr" in opcode:
        return None
    if Trait.WRITES not in traits:
        return LdsAccess("read", statement.fields.size)
    return LdsAccess("atomic" if Trait.READS in traits else "write", statement.fields.size)
