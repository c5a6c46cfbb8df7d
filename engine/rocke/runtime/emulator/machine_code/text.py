"""Decode the instructions that one kernel can reach, and no others: a library's code object has thousands."""

import bisect
from collections.abc import Callable, Iterator
from typing import NamedTuple

from .image import Image
from .lines import LineTable
from .scalar import branch_target
from .syntax import Instruction

_CALLS = ("s_swappc_b64", "s_call_b64", "s_call_i64")
_ENDS = ("", "s_endpgm", "s_trap", "s_setpc_b64", "s_branch", "s_add_pc_i64")
_LOOK_AROUND = 64  # instructions


class Reach(NamedTuple):
    # By address: the operand of the last `s_set_vgpr_msb`, and above its 8 bits the mode of `s_set_gpr_idx_on`. It is
    # None if paths disagree.
    states: dict[int, int | None]
    named: set[int]  # where a jump through a register may go


class Text:
    def __init__(
        self, image: Image, table: LineTable, disassemble: Callable[[bytes], list[tuple[int, str]]], start: int
    ) -> None:
        self.image = image
        self.table = table
        self.disassemble = disassemble
        self.start = start
        entries = {each.descriptor.entry for each in image.kernels.values()}
        edges = {edge for each in image.code for edge in (each.start, each.stop)}
        self.functions = set(image.functions.values()) - entries
        self._borders = sorted({start, *entries, *self.functions, *edges})
        self._decoded: dict[int, Instruction] = {}
        self._before: dict[int, Instruction] = {}
        self._pieces: set[int] = set()

    def at(self, address: int) -> Instruction:
        if address not in self._decoded and self._is_code(address):
            self._decode(bisect.bisect(self._borders, address))
        return self._decoded.get(address) or Instruction(address, b"", "", self.table)

    def _is_code(self, address: int) -> bool:
        return any(address in each for each in self.image.code)

    def _decode(self, piece: int) -> None:
        """From one symbol to the next."""
        if piece in self._pieces:
            return
        self._pieces.add(piece)
        at = self._borders[piece - 1]
        memory = self.image.memory
        for size, text in self.disassemble(memory[at : self._borders[piece]]):
            self._decoded[at] = self._before[at + size] = Instruction(at, memory[at : at + size], text, self.table)
            at += size

    def reach(self) -> Reach:
        reach = Reach({}, set())
        pending = [(self.start, 0)]
        while pending:
            address, state = pending.pop()
            if address in reach.states:
                reach.states[address] = state if reach.states[address] == state else None
                continue
            reach.states[address] = state
            instruction = self.at(address)
            name = instruction.parts[0].name
            if name == "s_set_vgpr_msb":
                state = instruction.word(0) & 0xFF
            if name in ("s_set_gpr_idx_on", "s_set_gpr_idx_off"):
                state = instruction.word(0) & 0xF00 if name.endswith("on") else 0
            if name.startswith(("s_branch", "s_cbranch", "s_call")):
                pending.append((branch_target(instruction), state))
            if name == "s_add_pc_i64":
                pending.append((instruction.end + _literal(instruction), state))
            if name in (*_CALLS, "s_getpc_b64", "s_setpc_b64"):
                named = set(self._named_by(instruction)) - reach.named
                reach.named.update(named)
                pending += ((each, 0) for each in sorted(named))
            if name not in _ENDS:
                pending.append((instruction.end, state))
        return reach

    def _named_by(self, instruction: Instruction) -> Iterator[int]:
        name = instruction.parts[0].name
        if name == "s_getpc_b64":
            yield from self._computed_by(instruction)
        elif name in _CALLS:
            yield instruction.end
        # A function returns through s[30:31]. Any other jump that does not show its target may go to any function.
        is_return = name == "s_setpc_b64" and instruction.text.endswith("s[30:31]")
        if name in ("s_swappc_b64", "s_setpc_b64") and not is_return and not self._is_direct(instruction):
            yield from self.functions

    def _computed_by(self, get: Instruction) -> Iterator[int]:
        """A call or a long branch adds its distance to what `s_getpc` gave."""
        following = self.at(get.end)
        for _ in range(4):
            if following.opcode.startswith("s_add"):
                address = get.end + _literal(following)
                return iter([address] if self._is_code(address) else [])
            following = self.at(following.end)
        return iter([])

    def _is_direct(self, jump: Instruction) -> bool:
        registers = [each.text for each in jump.parts[0].operands[-1:]]
        earlier = jump
        for _ in range(_LOOK_AROUND):
            earlier = self._before.get(earlier.address, earlier)
            _, name, operands, _ = earlier.parts[0]
            if [each.text for each in operands[:1]] == registers and name != "s_add_u64":
                return name == "s_getpc_b64" and any(self._computed_by(earlier))
        return False


def _literal(instruction: Instruction) -> int:
    """The constant that is its last operand."""
    if len(instruction.encoding) > 4:
        return int.from_bytes(instruction.encoding[4:8], "little", signed=True)
    last = instruction.text.rpartition(" ")[2]
    return int(last) if last.removeprefix("-").isdecimal() else 0
