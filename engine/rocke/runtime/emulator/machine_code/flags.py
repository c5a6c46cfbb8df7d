"""Tell which accesses that look plain may be atomic. Linked code keeps no memory orders, but only some cache bits."""

import re
from collections.abc import Iterator

from rocke.data.targets import Target

from .memory import has_scope
from .scalar import branch_target
from .syntax import Instruction

_INVALIDATES = ("buffer_wbinvl1", "buffer_gl1_inv", "buffer_invl2")
_GLOBAL = ("global", "flat", "buffer")
_LONGEST_POLL = 32  # instructions
_PLAIN_LOAD = re.compile(r"(ds|global|flat)_load_[biu](8|16|32|64)")
_ATOMIC_STORE = re.compile("store (atomic|volatile)|xchg")


def survey(instructions: list[Instruction], target: Target, llvm_text: str) -> tuple[set[int], set[str]]:
    """The addresses of the loads that poll, and the spaces in which any store may be the signal."""
    polls = list(_polls(instructions))
    spaces = {each.opcode.partition("_")[0] for each in polls}
    signalling = {"ds"} if not spaces.isdisjoint(("ds", "flat")) else set()
    # On these targets an atomic store looks like any other. Code that reads flags or acquires may have one.
    if target.isa in ("cdna1", "cdna2", "rdna3") and (not llvm_text or _ATOMIC_STORE.search(llvm_text)):
        acquires = (
            each.text.startswith(_INVALIDATES) or ("_load_" in each.opcode and has_scope(each)) for each in instructions
        )
        if not spaces.isdisjoint(_GLOBAL) or any(acquires):
            signalling.update(_GLOBAL)
    return {each.address for each in polls}, signalling


def _polls(instructions: list[Instruction]) -> Iterator[Instruction]:
    """Only an atomic or a volatile load stays in a short loop that changes neither its address nor any memory."""
    positions = {each.address: position for position, each in enumerate(instructions)}
    for end, branch in enumerate(instructions):
        first = positions.get(branch_target(branch), end) if "branch" in branch.opcode else end
        if not 0 < end - first <= _LONGEST_POLL:
            continue
        loop = [(each, part) for each in instructions[first:end] for part in each.parts]
        if any(re.search("store|atomic|barrier|swappc", part.name) for _, part in loop):
            continue
        written = {register for _, part in loop if part.operands for register in part.operands[0].registers}
        for each, part in loop:
            address = {register for operand in part.operands[1:] for register in operand.registers}
            if _PLAIN_LOAD.fullmatch(part.name) and written.isdisjoint(address):
                yield each
