"""Find the allocas that can live in rows. Unoptimised clang output keeps every local variable in one."""

from typing import Literal

from .flow import Flow
from .llvm.syntax import Function, Instruction

# "alias": stored once, before every load, so a load is just that value. "assigned": some store precedes every load.
Kind = Literal["alias", "assigned", "maybe unwritten"]
Position = tuple[str, int]  # block, index in it


def is_lifetime_mark(instruction: Instruction) -> bool:
    callee = instruction.detail
    return instruction.opcode == "call" and callee.kind == "global" and callee.data.startswith("llvm.lifetime.")


def find_variables(function: Function, flow: Flow) -> tuple[dict[str, str], dict[str, Kind]]:
    """For allocas that are only loaded and stored whole: the alloca behind each name for one, and its kind."""
    entry = function.blocks[flow.blocks[0]]
    allocated = {each.name: each.detail for each in entry if each.opcode == "alloca" and not each.operands}
    if not allocated:
        return {}, {}
    names = {name: name for name in allocated}
    loads: dict[str, list[Position]] = {name: [] for name in allocated}
    stores: dict[str, list[Position]] = {name: [] for name in allocated}
    escaped = set()
    for block in flow.blocks:
        for index, instruction in enumerate(function.blocks[block]):
            for place, operand in enumerate(instruction.operands):
                if operand.kind != "local" or not (variable := names.get(operand.data)):
                    continue
                opcode, held = instruction.opcode, allocated[variable]
                moved = instruction.operands[0].type if opcode == "store" else instruction.type
                whole = moved is held or moved.bits == held.bits == 8 * held.size
                if opcode == "addrspacecast":
                    names[instruction.name] = variable
                elif whole and (opcode, place) in (("load", 0), ("store", 1)):
                    (loads if opcode == "load" else stores)[variable].append((block, index))
                elif not is_lifetime_mark(instruction):
                    escaped.add(variable)
    # A phi may name a cast that comes later in the order.
    phis = (each for block in flow.blocks for each in function.blocks[block] if each.opcode == "phi")
    escaped.update(names.get(operand.data, "") for phi in phis for operand in phi.operands if operand.kind == "local")

    def precedes(store: Position, load: Position) -> bool:
        return store[1] < load[1] if store[0] == load[0] else flow.dominates(store[0], load[0])

    kinds: dict[str, Kind] = {}
    for variable in allocated.keys() - escaped:
        if stores[variable] and all(precedes(stores[variable][0], load) for load in loads[variable]):
            kinds[variable] = "alias" if len(stores[variable]) == 1 else "assigned"
        else:
            kinds[variable] = "maybe unwritten"
    return {name: variable for name, variable in names.items() if variable in kinds}, kinds
