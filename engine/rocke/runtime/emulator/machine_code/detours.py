"""Let a loaded value that is racing or unwritten decide a branch whose ways do nothing but compute.

Such a *detour* is no more than a select, so it taints what its ways assign, and is no fault by itself. It starts where
a wave is steered, and ends where the ways have met and exec is again what it was.

To see that, lane masks are simulated: each unknown one is a long random number, with a bit for each of as many
imagined lanes.
"""

import functools
import heapq
import operator
import random
import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from rocke.data.executor.operations import Trait

from ..program.code import Rows, Statement, names_with
from .flow import Flow
from .lifter import EXEC, Lifted, Lifter
from .syntax import is_vector

_LOADS = ("load", "load.scalar", "atomic.load")
_ACTIONS = {*names_with(Trait.EFFECT), "shuffle"} - {"load", "load.scalar", "locate", "refuse", "wait", "activate"}
_MOST_VISITS = 8  # to an instruction, on average, which keeps lifting linear
_IMAGINED_LANES = 4096
_MASK_LOGIC = re.compile(r"s_(mov|and|or|xor)(n[12])?(_saveexec|_wrexec)?_b(32|64)")
_OPERATORS: dict[str, Callable[[int, int], int]] = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}
_EXEC = EXEC.registers[0]
# Rows of our own. Only the taint of the first two matters.
_LANE_DOUBT = "lane doubt"
_WAVE_DOUBT = "wave doubt"
_KEPT_EXEC = ("kept exec_lo", "kept exec_hi")


def _sets_exec(lifted: Lifted) -> bool:
    return (_EXEC, 0) in lifted.writes


def _is_choice(lifted: Lifted) -> bool:
    """A jump on exec only skips what no lane would run."""
    return lifted.condition is not None and "exec" not in lifted.instruction.opcode


def _only_computes(lifted: Lifted) -> bool:
    crosses_lanes = lifted.unmasked or "lane" in lifted.instruction.opcode
    return bool(lifted.parts) and not crosses_lanes and _ACTIONS.isdisjoint(each.name for each in lifted.statements)


@functools.lru_cache(1 << 10)
def _unknown(name: object) -> int:
    return random.Random(str(name)).getrandbits(_IMAGINED_LANES)


class _Masks(dict[str, int]):
    """By the first register of each."""

    def __missing__(self, register: str) -> int:
        return _unknown(register)

    def run(self, lifted: Lifted) -> None:
        written = [name for name, half in lifted.writes if not half and not is_vector(name)]
        if not written:
            return
        _, name, operands, _ = lifted.parts[0]
        before = self[_EXEC]
        results = {register: _unknown((register, lifted.instruction.address)) for register in written}
        if name.startswith("v_cmp"):
            results = dict.fromkeys(written, before & _unknown(lifted.instruction.address))
        elif (logic := _MASK_LOGIC.fullmatch(name)) and all(each.registers for each in operands):
            operation, inverts, with_exec, _ = logic.groups()
            left, right = (*(self[each.registers[0]] for each in operands[1:]), before)[:2]
            left = ~left if inverts == "n1" else left
            right = ~right if inverts == "n2" else right
            result = left if operation == "mov" else _OPERATORS[operation](left, right)
            results[operands[0].registers[0]] = before if with_exec == "_saveexec" else result
            if with_exec:
                results[_EXEC] = result
        self.update(results)

    def merged(self, other: "_Masks", way: int) -> "_Masks":
        names = self.keys() | other.keys()
        return _Masks({name: (self[name] & way) | (other[name] & ~way) for name in names})


class Detour(NamedTuple):
    members: list[Lifted]
    join: int | None  # the block before which it ends, unless that is right after its last member


class Detours:
    def __init__(self, code: Lifter, flow: Flow) -> None:
        self.code = code
        self.flow = flow
        self.within: dict[int, Detour] = {}  # by the address of each member
        self.joining: dict[int, Detour] = {}
        self.visits_left = _MOST_VISITS * len(flow.instructions)
        self.steered_by_loads: set[int] = set()
        flow.solve(frozenset[str](), self._follow_loads, frozenset.union)
        if self.steered_by_loads:
            self.ranks = {head: rank for rank, head in enumerate(flow.in_order())}
            self.ways_in = Counter(head for block in flow.blocks.values() for head in block[-1].successors)
            self._find_all()

    def _follow_loads(self, block: list[Lifted], before: frozenset[str]) -> frozenset[str]:
        loaded = set(before)
        for each in block:
            written = [name for name, _ in each.writes if name not in EXEC.registers]
            depends = any(name in loaded for name, _ in each.reads)
            if depends and (_sets_exec(each) or _is_choice(each)):
                self.steered_by_loads.add(each.instruction.address)
            if depends or (each.queues and any(statement.name in _LOADS for statement in each.statements)):
                loaded.update(written)
            else:
                loaded.difference_update(written)
        return frozenset(loaded)

    def _find_all(self) -> None:
        """LLVM ends nested branches together, so outer ones are tried first. It also makes an `else` a second `if`."""
        for head in self.ranks:
            block = self.flow.blocks[head]
            masks = _Masks()
            steering = [index for index, each in enumerate(block) if _sets_exec(each) or _is_choice(each)]
            for index, each in enumerate(block[: steering[-1] + 1] if steering else ()):
                is_new = (_sets_exec(each) or _is_choice(each)) and each.instruction.address not in self.within
                if is_new and (detour := self._detour_from(block[index:], head, _Masks(masks))):
                    addresses = [member.instruction.address for member in detour.members]
                    if head in self.joining or not self.steered_by_loads.isdisjoint(addresses):
                        self.within.update(dict.fromkeys(addresses, detour))
                        if detour.join is not None:
                            self.joining[detour.join] = detour
                masks.run(each)

    def _detour_from(self, block: list[Lifted], head: int, masks: _Masks) -> Detour | None:
        members: list[Lifted] = []
        original = masks[_EXEC]
        pending: list[tuple[int, int]] = []
        arriving: dict[int, list[_Masks]] = {}
        while True:
            for each in block:
                if not _only_computes(each) or not self.visits_left:
                    return None
                self.visits_left -= 1
                members.append(each)
                masks.run(each)
                if masks[_EXEC] & ~original:
                    return None
                # At an `else`, an `s_or_saveexec` turns all lanes on for a moment.
                is_settled = _sets_exec(each) and "saveexec" not in each.instruction.opcode
                if is_settled and not pending and masks[_EXEC] == original:
                    return Detour(members, None)
            successors = block[-1].successors
            if not successors or any(self.ranks[successor] <= self.ranks[head] for successor in successors):
                return None
            for successor in successors:
                if successor not in arriving:
                    heapq.heappush(pending, (self.ranks[successor], successor))
                arriving.setdefault(successor, []).append(_Masks(masks))
            _, head = heapq.heappop(pending)
            masks, *others = arriving[head]
            if 1 + len(others) != self.ways_in[head] or head == self.flow.start:
                return None
            for number, other in enumerate(others):
                masks = masks.merged(other, _unknown((head, number)))
            if not pending and masks[_EXEC] == original:
                return Detour(members, head)
            block = self.flow.blocks[head]

    def emit_before(self, lifted: Lifted) -> None:
        code = self.code
        address = lifted.instruction.address
        if address in self.joining:
            self._emit_end(self.joining[address])
        if address in self.within and self.within[address].members[0] is lifted:
            code.copy((code.row(_LANE_DOUBT), code.row(_WAVE_DOUBT)), code.number(0, 2))
            code.copy(self._rows(_KEPT_EXEC), self._rows(EXEC.registers))

    def emit(self, lifted: Lifted, statements: list[Statement]) -> None:
        """The instruction's own."""
        detour = self.within.get(lifted.instruction.address)
        if not detour:
            self.code.statements += statements
            return
        for each in statements:
            inputs = self._noted(_LANE_DOUBT, each.inputs) if each.name == "activate" else each.inputs
            self.code.statements.append(each._replace(inputs=inputs))
        if detour.join is None and detour.members[-1] is lifted:
            self._emit_end(detour)

    def condition_of(self, lifted: Lifted, row: int) -> Rows:
        if lifted.instruction.address not in self.within:
            return (row,)
        return self._noted(_WAVE_DOUBT, (row,)) if _is_choice(lifted) else self.code.compute("freeze", (row,))

    def _rows(self, names: tuple[str, ...]) -> Rows:
        return tuple(map(self.code.row, names[: self.code.mask_words]))

    def _noted(self, doubt: str, condition: Rows) -> Rows:
        """The condition without its taint, which the doubt has taken over."""
        code = self.code
        code.copy((code.row(doubt),), code.compute("xor", (code.row(doubt), *condition)))
        return code.compute("freeze", condition)

    def _emit_end(self, detour: Detour) -> None:
        code = self.code
        code.copy(self._rows(EXEC.registers), self._rows(_KEPT_EXEC))
        of_wave = code.word(code.row(_WAVE_DOUBT))
        of_lanes = code.word(code.row(_LANE_DOUBT)) ^ of_wave
        # Zeros, which keep the taint of the lanes' bits.
        bits = [code.word(row) ^ code.word(row) for row in code.compute("ballot", (of_lanes.row,), 2)]
        written = {name for each in detour.members for name, _ in each.writes} - set(EXEC.registers)
        masks = {name for each in detour.members if _makes_mask(each) for name, _ in each.writes} - {"scc"}
        for name in sorted(written):
            row = code.row(name)
            if is_vector(name):
                code.assign((row,), code.choose((of_lanes.row,), (row,), (row,)))
                continue
            value = code.word(*code.choose((of_wave.row,), (row,), (row,)))
            is_high = code.mask_words == 2 and name.endswith(("hi", *"13579"))
            if name in masks:
                value = value ^ bits[is_high]
            code.copy((row,), (value.row,))


def _makes_mask(lifted: Lifted) -> bool:
    """Whether the scalars that it writes have a bit for each lane."""
    return lifted.instruction.opcode.startswith("v_") or (_EXEC, 0) in lifted.reads
