"""Put the lifted instructions in a row, drop what nothing reads, and give rows and jumps their numbers."""

import itertools
from collections.abc import Iterator

from rocke.data.executor.operations import Barrier, Trait

from ..program.code import Rows, Statement, names_with
from ..program.finish import Finished
from .flow import Flow
from .lifter import Lifted, Lifter
from .registers import Registers
from .scalar import COMPUTED, TARGET
from .waits import Waits

_EFFECTS = names_with(Trait.EFFECT)
_JUMPS = names_with(Trait.JUMPS)


def _ending(code: Lifter, last: Lifted, following: int | None) -> None:
    """Jumps name addresses for now."""
    if last.instruction.address == COMPUTED:
        for address in last.successors:
            is_it = code.word(code.row(TARGET)).apply("eq.32", address, 32)
            code.perform("branch.scalar", (is_it.row,), address, None)  # type: ignore[arg-type]
        code.perform("refuse", code.number(1, 1), remark="a jump to an address that the code does not name")
    elif last.condition is not None:
        code.perform("branch.scalar", (last.condition,), *last.successors)
    elif last.successors and last.successors != [following]:
        code.perform("branch.scalar", code.number(1, 1), *last.successors * 2)


def _needed(statements: list[Statement], registers: set[int]) -> list[Statement]:
    """Of one block, after which any register may be read. A result goes straight to its register where it can."""
    kept: list[Statement] = []
    wanted: dict[int, int] = {}  # how often each temporary row is read
    replaced: set[int] = set()  # the registers that are overwritten before they are read
    for statement in reversed(statements):
        name, outputs, inputs = statement[:3]
        is_read = any(row not in replaced if row in registers else row in wanted for row in outputs)
        if not is_read and name not in _EFFECTS:
            continue
        if name == "copy":
            replaced.update(outputs)
        replaced.difference_update(inputs)
        for row in inputs:
            wanted[row] = wanted.get(row, 0) + 1
        after = kept[-1] if kept else statement
        is_handed_on = after.name == "copy" and after.inputs == outputs and name not in ("move", *_EFFECTS)
        if is_handed_on and wanted[outputs[0]] == 1 and outputs[0] not in registers and after.outputs[0] not in inputs:
            kept[-1] = statement._replace(outputs=after.outputs)
        else:
            kept.append(statement)
    return kept[::-1]


def _with_whole_barriers(statements: list[Statement]) -> list[Statement]:
    """A signal and a wait with no access between them are one barrier, which the race detector takes faster."""
    effects = [index for index, each in enumerate(statements) if each.name in _EFFECTS]
    for signal, wait in itertools.pairwise(effects):
        if (statements[signal].name, statements[wait].name) == ("barrier.signal", "barrier.wait"):
            statements[signal] = statements[signal]._replace(fields=Barrier())
    return statements


def _blocks(code: Lifter, flow: Flow, prologue: Lifted) -> Iterator[tuple[int | None, list[Statement]]]:
    waits, registers = Waits(code, flow), Registers(code, flow, prologue)
    code.site, code.statements = prologue.instruction, prologue.statements
    waits.emit_start()
    registers.emit_start()
    yield None, code.statements
    heads = list(flow.blocks)
    for head, following in zip(heads, [*heads[1:], None], strict=True):
        code.statements = []
        for each in flow.blocks[head]:
            code.site = each.instruction
            waits.emit_before(each)
            registers.emit_before(each)
            code.statements += waits.statements_of(each)
        _ending(code, flow.blocks[head][-1], following)
        yield head, _with_whole_barriers(code.statements)
    code.statements = []
    code.perform("trap")  # never reached
    yield None, code.statements


def lay_out(code: Lifter, flow: Flow, prologue: Lifted, parameters: Rows) -> Finished:
    blocks = list(_blocks(code, flow, prologue))
    registers = set(code.registers.values())
    statements: list[Statement] = []
    starts, labels, looping = {}, {}, []
    for head, block in blocks:
        starts[head] = len(statements)
        if all(each.name != "label" for each in block):
            statements += _needed(block, registers)
            continue
        for each in block:  # one of its instructions is a loop of its own, as a tensor transfer is
            if each.name == "label":
                labels[each.fields[0]] = len(statements)
            else:
                statements.append(each)
        looping.append(range(starts[head], len(statements)))
    # A load has an effect, so one of its statements is always left.
    loads = {each.site.address: index for index, each in enumerate(statements) if each.name in _EFFECTS or each.outputs}  # type: ignore[attr-defined]

    arguments = (*parameters, *(row for address in code.placed.values() for row in address))
    used = {row for statement in statements for row in statement.inputs}
    constants = {row: values for row, values in code.constants.items() if row in used}
    fixed = {row: slot for slot, row in enumerate((*arguments, *constants, *sorted(registers)))}
    last_use = {row: index for index, each in enumerate(statements) for row in each.inputs if row not in fixed}
    for span in looping:
        last_use.update({row: span[-1] for index in span for row in statements[index].outputs})
    slots, count, free = dict(fixed), len(fixed), list[int]()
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
            fields = fields._replace(load=loads[fields.load])
        numbered = tuple(slots[row] for row in outputs), tuple(slots[row] for row in inputs)
        statements[index] = Statement(name, *numbered, fields, site, remark)
        free += (slots[row] for row in {*outputs, *inputs} if row not in fixed and last_use.get(row, index) == index)
    return Finished(count, len(arguments), list(constants.values()), statements)
