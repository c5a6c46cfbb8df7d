"""Put the lifted instructions in order, drop what nothing reads, and give rows and jumps their numbers."""

import itertools
from collections.abc import Iterator
from typing import Any

from rocke.data.executor.operations import Barrier, Trait

from ..program.code import Rows, Statement, names_with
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


class _Line:
    """The blocks' statements, one after another, and the index at which each thing that a jump names stands."""

    def __init__(self, code: Lifter, flow: Flow, prologue: Lifted) -> None:
        self.flow = flow
        self.statements: list[Statement] = []
        self.starts = {flow.start: 0}  # by address; the first block may be one with the prologue
        self.labels: dict[int, int] = {}
        self.loops: list[range] = []  # the blocks that have a loop of their own
        for head, block in _simplified(code, flow, _blocks(code, flow, prologue)):
            site = flow.instructions.get(head, prologue).instruction
            # A probe needs a statement to count the block by.
            self._add(head, block or [Statement("copy", (), (), (), site)])
        self.statements.append(Statement("trap", (), (), (), code.site))  # never reached
        self.last_of_site = {id(each.site): index for index, each in enumerate(self.statements)}

    def _add(self, head: int, block: list[Statement]) -> None:
        self.starts[head] = len(self.statements)
        for each in block:
            if each.name == "label":
                self.labels[each.fields[0]] = len(self.statements)
            else:
                self.statements.append(each)
        if _has_loop(block):
            self.loops.append(range(self.starts[head], len(self.statements)))

    def resolved_fields(self, index: int) -> Any:
        """A statement's fields, with the indexes of statements in place of addresses and labels."""
        name, fields = self.statements[index].name, self.statements[index].fields
        if name == "branch.scalar":
            return [index + 1 if address is None else self.starts[address] for address in fields]
        if name in _JUMPS:
            return [self.labels[label] for label in fields]
        if name == "require_arrived":
            load = self.flow.instructions[fields.load].instruction
            return fields._replace(load=self.last_of_site[id(load)])
        return fields


def _slots(line: _Line, lasting: Rows) -> tuple[dict[int, int], int]:
    """Each row's slot, and how many slots there are. Those in `lasting` keep theirs; a temporary's is used again."""
    fixed = {row: slot for slot, row in enumerate(lasting)}
    last_use = {row: index for index, each in enumerate(line.statements) for row in each.inputs}
    for loop in line.loops:
        for index in loop:
            last_use.update(dict.fromkeys(line.statements[index].outputs, loop[-1]))
    slots = dict(fixed)
    count = len(fixed)
    free: list[int] = []
    for index, statement in enumerate(line.statements):
        for row in statement.outputs:
            if row not in slots:
                slots[row] = free.pop() if free else count
                count = max(count, slots[row] + 1)
        for row in {*statement.outputs, *statement.inputs}:
            if row not in fixed and last_use.get(row, index) == index:
                free.append(slots[row])
    return slots, count


def lay_out(code: Lifter, flow: Flow, prologue: Lifted) -> Finished:
    line = _Line(code, flow, prologue)
    read = {row for statement in line.statements for row in statement.inputs}
    written = {row for statement in line.statements for row in statement.outputs}

    addresses = itertools.chain.from_iterable(code.placed.values())
    arguments = (*code.argument_words.values(), *addresses)
    constants = {row: values for row, values in code.constants.items() if row in read}
    registers = sorted((read | written).intersection(code.registers.values()))
    slots, count = _slots(line, (*arguments, *constants, *registers))

    numbered = []
    for index, (name, outputs, inputs, _, site, remark) in enumerate(line.statements):
        outputs = tuple(slots[row] for row in outputs)
        inputs = tuple(slots[row] for row in inputs)
        numbered.append(Statement(name, outputs, inputs, line.resolved_fields(index), site, remark))
    blocks = [Block(line.starts[head], [each.instruction for each in block]) for head, block in flow.blocks.items()]
    return Finished(count, len(arguments), list(constants.values()), numbered, tuple(blocks))
