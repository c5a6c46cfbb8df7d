"""Put the lifted instructions in a row, drop what nothing reads, and give rows and jumps their numbers."""

import itertools
from collections.abc import Iterator

from rocke.data.executor.operations import Barrier, Trait

from ..program.code import Statement, names_with
from ..program.finish import Block, Finished
from . import simplify
from .detours import Detours
from .flow import Flow
from .lifter import Lifted, Lifter
from .registers import Registers
from .scalar import COMPUTED, TARGET
from .waits import Waits

_EFFECTS = names_with(Trait.EFFECT)
_JUMPS = names_with(Trait.JUMPS)
_PROLOGUE = COMPUTED - 1  # stands for an address


def _ending(code: Lifter, detours: Detours, last: Lifted, following: int | None) -> None:
    """Jumps name addresses for now."""
    if last.instruction.address == COMPUTED:
        for address in last.successors:
            is_it = code.word(code.row(TARGET)).apply("eq.32", address, 32)
            code.perform("branch.scalar", (is_it.row,), address, None)  # type: ignore[arg-type]
        code.perform("refuse", code.number(1, 1), remark="a jump to an address that the code does not name")
    elif last.condition is not None:
        code.perform("branch.scalar", detours.condition_of(last, last.condition), *last.successors)
    elif last.successors and last.successors != [following]:
        code.perform("branch.scalar", code.number(1, 1), *last.successors * 2)


def _with_whole_barriers(statements: list[Statement]) -> list[Statement]:
    """A signal and a wait with no access between them are one barrier, which the race detector takes faster."""
    effects = [index for index, each in enumerate(statements) if each.name in _EFFECTS]
    for signal, wait in itertools.pairwise(effects):
        if (statements[signal].name, statements[wait].name) == ("barrier.signal", "barrier.wait"):
            statements[signal] = statements[signal]._replace(fields=Barrier())
    return statements


def _sees_all_lanes(lifted: Lifted) -> bool:
    crosses = any(each.name in ("shuffle", "first_active") for each in lifted.statements)
    return bool(lifted.unmasked) or (crosses and not lifted.instruction.text.startswith("s_"))


def _blocks(code: Lifter, flow: Flow, prologue: Lifted) -> dict[int, list[Statement]]:
    waits = Waits(code, flow)
    registers = Registers(code, flow, prologue)
    detours = Detours(code, flow)
    code.site = prologue.instruction
    code.statements = prologue.statements
    waits.emit_start()
    registers.emit_start()
    blocks = {_PROLOGUE: code.statements}
    heads = list(flow.blocks)
    for head, following in zip(heads, [*heads[1:], None], strict=True):
        if head != flow.start or head in flow.entered:
            blocks[head] = code.statements = []
        for each in flow.blocks[head]:
            code.site = each.instruction
            detours.emit_before(each)
            if _sees_all_lanes(each):
                code.perform(simplify.ALL_LANES)
            waits.emit_before(each)
            registers.emit_before(each)
            detours.emit(each, waits.statements_of(each))
        _ending(code, detours, flow.blocks[head][-1], following)
    return blocks


def _has_loop(block: list[Statement]) -> bool:
    """Whether one of its instructions is a loop of its own, as a tensor transfer is."""
    return any(each.name == "label" for each in block)


def _simplified(code: Lifter, flow: Flow, blocks: dict[int, list[Statement]]) -> Iterator[tuple[int, list[Statement]]]:
    registers = set(code.registers.values())
    blocks = {
        head: block if _has_loop(block) else simplify.forwarded(code, block, registers)
        for head, block in blocks.items()
    }
    successors = {head: block[-1].successors for head, block in flow.blocks.items()}
    successors[_PROLOGUE] = [flow.start] if flow.start in blocks else successors[flow.start]
    rows = sorted(registers)
    for head, bits in simplify.live_after(blocks, successors, registers).items():
        live = {row for row, bit in zip(rows, reversed(f"{bits:b}"), strict=False) if bit == "1"}
        block = blocks[head]
        if _has_loop(block):
            block = [each for each in block if each.name != simplify.ALL_LANES]
        else:
            block = simplify.needed(block, live)
        yield head, _with_whole_barriers(block)


def lay_out(code: Lifter, flow: Flow, prologue: Lifted) -> Finished:
    statements: list[Statement] = []
    starts, labels, looping = {flow.start: 0}, {}, []  # the first block may be one with the prologue
    for head, block in _simplified(code, flow, _blocks(code, flow, prologue)):
        starts[head] = len(statements)
        # A probe needs a statement to count the block by.
        for each in block or [Statement("copy", (), (), (), flow.instructions.get(head, prologue).instruction)]:
            if each.name == "label":
                labels[each.fields[0]] = len(statements)
            else:
                statements.append(each)
        if _has_loop(block):
            looping.append(range(starts[head], len(statements)))
    statements.append(Statement("trap", (), (), (), code.site))  # never reached
    registers = set(code.registers.values())
    parameters = code.argument_words.values()
    loads = {id(each.site): index for index, each in enumerate(statements)}

    arguments = (*parameters, *(row for address in code.placed.values() for row in address))
    used = {row for statement in statements for row in statement.inputs}
    registers &= used.union(*(statement.outputs for statement in statements))
    constants = {row: values for row, values in code.constants.items() if row in used}
    fixed = {row: slot for slot, row in enumerate((*arguments, *constants, *sorted(registers)))}
    last_use = {row: index for index, each in enumerate(statements) for row in each.inputs if row not in fixed}
    for span in looping:
        last_use.update({row: span[-1] for index in span for row in statements[index].outputs})
    slots = dict(fixed)
    count = len(fixed)
    free = list[int]()
    for index, (name, outputs, inputs, fields, site, remark) in enumerate(statements):
        for row in outputs:
            if row not in slots:
                slots[row] = free.pop() if free else count
                count = max(count, slots[row] + 1)
        if name == "branch.scalar":
            fields = [index + 1 if address is None else starts[address] for address in fields]
        elif name in _JUMPS:
            fields = [labels[label] for label in fields]
        elif name == "require_arrived":
            fields = fields._replace(load=loads[id(flow.instructions[fields.load].instruction)])
        numbered = tuple(slots[row] for row in outputs), tuple(slots[row] for row in inputs)
        statements[index] = Statement(name, *numbered, fields, site, remark)
        free += (slots[row] for row in {*outputs, *inputs} if row not in fixed and last_use.get(row, index) == index)
    listed = (Block(starts[head], [each.instruction for each in block]) for head, block in flow.blocks.items())
    return Finished(count, len(arguments), list(constants.values()), statements, tuple(listed))
