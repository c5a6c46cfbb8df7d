"""Wait counters. Every access is made at once; this finds the uses that no wait has made safe.

A pass over all paths finds the suspects, of which compiled code has none. Only for those does the running wave count
its operations, so a path that is never taken gives no report.
"""

import re
from collections import defaultdict

from rocke.data.executor.machine import Counter
from rocke.data.executor.operations import Access

from ..program.code import Statement
from .flow import Flow
from .lifter import Lifted, Lifter, handles
from .memory import COPIES

# For each queue, its counter before gfx12 and from then on.
_COUNTERS = {
    "load": ("vmcnt", "loadcnt"),
    "store": ("vscnt", "storecnt"),
    "lds": ("lgkmcnt", "dscnt"),
    "scalar": ("lgkmcnt", "kmcnt"),
    "gfx9 flat": ("vmcnt", ""),
    "gfx9 flat lds": ("lgkmcnt", ""),
}
_UNORDERED = ("scalar", "gfx9 flat", "gfx9 flat lds")  # only a wait for 0 proves anything
_SHARES_COUNTER = {"gfx9 flat": "load", "gfx9 flat lds": "lds"}
# By an operation's address and queue: the fewest that have followed it in that queue, and with the flat ones counted.
_Pending = dict[tuple[int, str], tuple[int, int]]


def _merged(one: _Pending, other: _Pending) -> _Pending:
    merged = other | one
    for key in one.keys() & other.keys():
        merged[key] = min(one[key][0], other[key][0]), min(one[key][1], other[key][1])
    return merged


def _wait(code: Lifter, counter: str, newer: int) -> None:
    queues = (queue for queue, counters in _COUNTERS.items() if counter in counters)
    code.lifted.waits.update({queue: newer for queue in queues if queue not in _UNORDERED or not newer})


@handles("s_waitcnt")
def _wait_for_named(code: Lifter) -> None:
    code.heed(*code.current.modifiers)
    for counter, newer in re.findall(r"(\w+)\((\d+)\)", code.lifted.instruction.text):
        _wait(code, counter, int(newer))


@handles("s_waitcnt_vscnt s_waitcnt_vmcnt s_waitcnt_lgkmcnt s_wait_loadcnt s_wait_storecnt s_wait_dscnt s_wait_kmcnt")
def _wait_for_one(code: Lifter) -> None:
    code.require(not code.operands[0].registers, "a wait whose count is in a register")
    _wait(code, code.current.name.rpartition("_")[2], code.lifted.instruction.word(0) & 0xFFFF)


@handles("s_wait_loadcnt_dscnt s_wait_storecnt_dscnt")
def _wait_for_two(code: Lifter) -> None:
    word = code.lifted.instruction.word(0)
    _wait(code, code.current.name.split("_")[2], (word >> 8) & 63)
    _wait(code, "dscnt", word & 63)


@handles("s_wait_idle")
def _wait_for_all(code: Lifter) -> None:
    code.lifted.waits.update(dict.fromkeys(_COUNTERS, 0))
    for counter in (Counter.ASYNC, Counter.TENSOR):
        code.perform("wait", (), counter, 0)


def spelling(code: Lifter, queue: str) -> str:
    """The wait for a queue, with {} for the count."""
    counter = _COUNTERS[queue][code.is_gfx12]
    count = "0" if queue in _UNORDERED else "{}"
    return f"s_wait_{counter} {count}" if code.is_gfx12 else f"s_waitcnt {counter}({count})"


class Waits:
    def __init__(self, code: Lifter, flow: Flow) -> None:
        self.code = code
        self.flow = flow
        # A full counter stalls the wave, which proves the oldest operation done.
        self.depths = {"load": 63, "store": 63, "lds": 15 if code.is_gfx9 else 63}
        self.suspects: dict[int, dict[tuple[int, str], str]] = defaultdict(dict)  # by use, then load: the problem
        self.in_flight: dict[int, int] = {}  # the LDS accesses that a barrier may overtake, and the wait that would do
        flow.solve(_Pending(), self._through, _merged)
        self.tickets = {load for loads in self.suspects.values() for load in loads}
        self.counted = {queue for _, queue in self.tickets}
        # The race detector follows these queues itself.
        self.followed = {"lds": Counter.LDS} if self.in_flight else {}
        if any(each.is_copy for each in flow.instructions.values()):
            self.followed["load"] = COPIES

    def _through(self, block: list[Lifted], pending: _Pending) -> _Pending:
        instructions = self.flow.instructions
        for each in block:
            if each.waits:
                pending = {key: ages for key, ages in pending.items() if ages[0] < each.waits.get(key[1], 1 << 16)}
            used = each.reads | each.writes
            for load, queue in pending:
                if not instructions[load].writes.isdisjoint(used):
                    self._suspect(each, instructions[load], queue)
            if each.instruction.opcode in ("s_barrier", "s_barrier_signal"):
                for (access, _), (newer, _) in pending.items():
                    if instructions[access].touches_lds:
                        self.in_flight[access] = min(newer, self.in_flight.get(access, newer))
            for queue in each.queues:
                pending = self._joined(pending, each, queue)
        return pending

    def _suspect(self, use: Lifted, load: Lifted, queue: str) -> None:
        # The results of one queue land in order, but for gfx12's vector loads.
        is_ordered = queue not in _UNORDERED and not (queue == "load" and self.code.is_gfx12)
        read = load.writes & use.reads
        overwritten = load.writes & use.writes
        if read or not (is_ordered and queue in use.queues):
            (register, _) = min(read or overwritten)
            verb = "reads" if read else "overwrites"
            problem = f"{use.instruction.opcode} {verb} {register} while {load.instruction.opcode} may be loading it"
            self.suspects[use.instruction.address][load.instruction.address, queue] = problem

    def _joined(self, pending: _Pending, lifted: Lifted, queue: str) -> _Pending:
        counted_with = _SHARES_COUNTER.get(queue, queue)
        aged = _Pending()
        for key, (newer, with_flat) in pending.items():
            if queue == "scalar" or _SHARES_COUNTER.get(key[1], key[1]) != counted_with:
                aged[key] = newer, with_flat
            elif with_flat + 1 < self.depths[counted_with]:
                aged[key] = newer + (key[1] == queue), with_flat + 1
        if lifted.writes or lifted.touches_lds:
            aged[lifted.instruction.address, queue] = 0, 0
        return aged

    def emit_start(self) -> None:
        names = [f"{what} {queue}" for queue in sorted(self.counted) for what in ("issued", "done")]
        names += [f"ticket {load} {queue}" for load, queue in sorted(self.tickets)]
        self.code.copy(tuple(map(self.code.row, names)), self.code.number(0, 1) * len(names))

    def emit_before(self, lifted: Lifted) -> None:
        """A check's first field is the load's address, until the statements have their numbers."""
        code = self.code
        address = lifted.instruction.address
        for (load, queue), problem in self.suspects.get(address, {}).items():
            rows = tuple(map(code.row, (f"ticket {load} {queue}", f"done {queue}", f"issued {queue}")))
            code.perform("require_arrived", rows, load, queue == "scalar", remark=f"{problem}\n{spelling(code, queue)}")
        for queue in lifted.queues:
            if queue in self.followed:
                code.perform("count", (), self.followed[queue], 0)
                code.perform("wait", (), self.followed[queue], self.depths[queue])
            if queue in self.counted:
                self._issue(address, queue)
        for queue, newer in lifted.waits.items():
            if queue in self.followed:
                code.perform("wait", (), self.followed[queue], newer)
            if queue in self.counted:
                self._retire(queue, newer)

    def statements_of(self, lifted: Lifted) -> list[Statement]:
        newer = self.in_flight.get(lifted.instruction.address)
        if newer is None:
            return lifted.statements
        wait = spelling(self.code, "lds").format(newer)
        return [
            each._replace(fields=each.fields._replace(counters=1 << Counter.LDS), remark=wait)
            if isinstance(each.fields, Access)
            else each
            for each in lifted.statements
        ]

    def _issue(self, address: int, queue: str) -> None:
        code = self.code
        issued = code.row(f"issued {queue}")
        code.copy((issued,), (code.word(issued).plus(1).row,))
        if queue in self.depths:
            self._retire(queue, self.depths[queue])
        if (address, queue) in self.tickets:
            code.perform("registers.write", (), 0, False)  # it does nothing, but stands for the load in a report
            (code.copy if queue == "scalar" else code.assign)((code.row(f"ticket {address} {queue}"),), (issued,))

    def _retire(self, queue: str, newer: int) -> None:
        code = self.code
        done = code.row(f"done {queue}")
        proven = code.word(code.row(f"issued {queue}")).minus(newer)
        code.copy((done,), code.integers(32).extreme("sgt", (done,), (proven.row,)))
