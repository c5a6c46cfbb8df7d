"""Find the allocas that can live in registers. Unoptimised clang output keeps every local variable in one."""

from typing import Literal

from .flow import Flow
from .syntax import Function, Instruction

# "alias": stored once, before every load, so a load is just that value. "assigned": some store precedes every load.
Kind = Literal["alias", "assigned", "maybe unwritten"]
Position = tuple[str, int]  # block, index in it


# Two opcodes of our own. Each takes a pointer to a local, whose contents become unwritten.
DECLARE, RETIRE = "declare", "retire"


def mark_lifetimes(function: Function, zeroes_locals: bool) -> None:
    """Rewrite lifetime intrinsics as our opcodes.

    Unoptimised text has none. So we have clang zero each local where it is declared, and take those stores for marks.
    """
    for instruction in (each for block in function.blocks.values() for each in block):
        is_call = instruction.opcode == "call" and instruction.detail.kind == "global"
        if is_call and instruction.detail.data.startswith("llvm.lifetime.") and instruction.operands:
            opcode = DECLARE if ".start" in instruction.detail.data else RETIRE
            _rewrite(instruction, opcode, -1, None)
        elif not zeroes_locals or "!annotation" not in (instruction.notes or ()):
            continue
        elif instruction.opcode == "store":
            _rewrite(instruction, DECLARE, 1, instruction.operands[0].type.size)
        elif is_call and instruction.detail.data.startswith("llvm.memset"):
            _rewrite(instruction, DECLARE, 0, instruction.operands[2].data)


def _rewrite(instruction: Instruction, opcode: str, pointer: int, size: int | None) -> None:
    instruction.opcode = opcode
    instruction.operands = [instruction.operands[pointer]]
    instruction.detail = size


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
                opcode = instruction.opcode
                held = allocated[variable]
                moved = instruction.operands[0].type if opcode == "store" else instruction.type
                whole = moved is held or moved.bits == held.bits == 8 * held.size
                if opcode == "addrspacecast":
                    names[instruction.name] = variable
                elif whole and (opcode, place) in (("load", 0), ("store", 1)):
                    (loads if opcode == "load" else stores)[variable].append((block, index))
                elif opcode not in (DECLARE, RETIRE):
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
