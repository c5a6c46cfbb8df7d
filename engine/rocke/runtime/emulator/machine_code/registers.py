"""Find the reads of registers that nothing has written. Such a read only taints, since compiled code has them too.

A pass over all paths clears most reads. For the registers of the rest, the running wave keeps track of the lanes that
have been written.
"""

from collections.abc import Iterable
from typing import NamedTuple

from .flow import Flow
from .lifter import Half, Lifted, Lifter
from .syntax import is_vector

_BITS = {0: 0xFFFF, 1: 0xFFFF0000, None: 0xFFFFFFFF}
Part = tuple[str, int | None]  # a register, or one half of it if the code writes halves


class Written(NamedTuple):
    """Each set has a bit for each part."""

    everywhere: int  # in all lanes that hold a thread
    here: int  # in the active lanes
    has_all_threads: bool

    def merge(self, other: "Written") -> "Written":
        return Written(
            self.everywhere & other.everywhere, self.here & other.here, self.has_all_threads and other.has_all_threads
        )


class Registers:
    def __init__(self, code: Lifter, flow: Flow, prologue: Lifted) -> None:
        self.code = code
        lifted = flow.instructions.values()
        self.halved = {name for each in lifted for name, half in each.writes if (name, 1 - half) not in each.writes}
        self.bits: dict[Part, int] = {}
        self.doubtful_reads: dict[int, list[Part]] = {}  # by address
        self.first_writes: dict[int, list[Part]] = {}
        initial = sum(self._bit(part) for part in self._parts(prologue.writes))
        flow.solve(Written(initial, initial, True), self._through, Written.merge)
        tracked = sorted({part for parts in self.doubtful_reads.values() for part in parts}, key=str)
        self.numbers = {part: number for number, part in enumerate(tracked)}

    def _parts(self, halves: Iterable[Half]) -> set[Part]:
        return {(name, half if name in self.halved else None) for name, half in halves}

    def _bit(self, part: Part) -> int:
        return self.bits.setdefault(part, 1 << len(self.bits))

    def _through(self, block: list[Lifted], before: Written) -> Written:
        everywhere, here, has_all_threads = before
        for each in block:
            address = each.instruction.address
            reads = [part for part in self._parts(each.reads) if not here & self._bit(part)]
            writes = [part for part in self._parts(each.writes | each.may_write) if not everywhere & self._bit(part)]
            self.doubtful_reads[address] = reads
            self.first_writes[address] = writes
            for part in (*reads, *writes):
                here |= self._bit(part)
                if has_all_threads or not is_vector(part[0]) or (part[0] in each.unmasked and part in writes):
                    everywhere |= self._bit(part)
            if ("exec_lo", 0) in each.writes or ("exec_hi", 0) in each.writes:
                has_all_threads = False
                only_narrows = each.parts and each.parts[0].name.startswith(("s_and_saveexec", "v_cmpx"))
                if not only_narrows:
                    here = everywhere
        return Written(everywhere, here, has_all_threads)

    def emit_start(self) -> None:
        if self.numbers:
            self.code.perform("registers.forget", (), len(self.numbers))

    def emit_before(self, lifted: Lifted) -> None:
        code = self.code
        address = lifted.instruction.address
        for name, half in sorted(self.doubtful_reads[address], key=str):
            remark = f"the register {name} is read before anything was written to it"
            fields = self.numbers[name, half], _BITS[half], not is_vector(name)
            code.perform("registers.read", (code.row(name),), *fields, remark=remark)
        numbers: dict[bool, list[int]] = {}  # by whether all lanes are written
        for name, half in filter(self.numbers.__contains__, self.first_writes[address]):
            numbers.setdefault(not is_vector(name) or name in lifted.unmasked, []).append(self.numbers[name, half])
        for every_lane, each in numbers.items():
            code.perform("registers.write", (), len(each), every_lane, *sorted(each))
