"""Finish a program: drop what is unused, protect values from divergence, share registers, and resolve labels."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from rocke.data.executor.operations import Trait

from .analysis import Loops
from .code import Code, Rows, Statement, names_with
from .places import Site
from .purposes import mark_purposes

_JUMPS = names_with(Trait.JUMPS)
_MASKED = names_with(Trait.MASKED)
_NEEDED = names_with(Trait.EFFECT) | {"label"}


class Block(NamedTuple):
    """Of machine code, in which an instruction may leave no statement."""

    start: int  # its first statement
    instructions: list[Site]


class Finished(NamedTuple):
    rows: int
    arguments: int
    constants: list[tuple[int, ...]]  # for the registers after the arguments
    statements: list[Statement]
    blocks: tuple[Block, ...] = ()


def finish(code: Code, parameters: Rows) -> Finished:
    statements = list(_with_undefined_values(code, _only_needed(code.statements)))
    statements = _trapping_at_once(_without_fallthrough(statements))
    mark_purposes(code, statements)
    statements = _keep_for_leaving_lanes(code, statements)

    arguments = (*parameters, *(row for address in code.placed.values() for row in address))
    used = {row for statement in statements for row in statement.inputs}
    constants = {row: values for row, values in code.constants.items() if row in used}
    slots = {row: slot for slot, row in enumerate((*arguments, *constants))}
    count = _allocate(statements, slots)

    addresses = {}
    kept = list[Statement]()
    for statement in statements:
        if statement.name == "label":
            addresses[statement.fields[0]] = len(kept)
        else:
            kept.append(statement)
    slot = slots.__getitem__
    for index, (name, outputs, inputs, fields, site, remark) in enumerate(kept):
        resolved = [addresses[label] for label in fields] if name in _JUMPS else fields
        kept[index] = Statement(name, (*map(slot, outputs),), (*map(slot, inputs),), resolved, site, remark)
    return Finished(count, len(arguments), list(constants.values()), kept)


def _only_needed(statements: list[Statement]) -> Iterator[Statement]:
    """A move counts register by register."""
    sources: dict[int, list[Rows]] = defaultdict(list)
    pending: list[int] = []
    for name, outputs, inputs, *_ in statements:
        if name in _NEEDED:
            pending += inputs
        elif name == "move":
            for row, source in zip(outputs, inputs, strict=True):
                sources[row].append((source,))
        else:
            for row in outputs:
                sources[row].append(inputs if row == outputs[0] else outputs[:1])
    live = set()
    while pending:
        row = pending.pop()
        live.add(row)
        for inputs in sources.pop(row, ()):
            pending += inputs

    for statement in statements:
        if statement.name not in _NEEDED and live.isdisjoint(statement.outputs):
            continue
        if statement.name == "move" and not live.issuperset(statement.outputs):
            pairs = (pair for pair in zip(statement.outputs, statement.inputs, strict=True) if pair[0] in live)
            outputs, inputs = zip(*pairs, strict=True)
            statement = statement._replace(outputs=outputs, inputs=inputs)
        yield statement


def _with_undefined_values(code: Code, statements: Iterator[Statement]) -> Iterator[Statement]:
    """Each statement that reads an undefined register gets a tainted one."""
    for statement in statements:
        if code.undefined_bits.keys().isdisjoint(statement.inputs):
            yield statement
            continue
        tainted = {}
        for row in sorted(code.undefined_bits.keys() & statement.inputs):
            whole, narrow = code.fresh(2)
            yield Statement("undefined", (whole,), (), (), statement.site)
            tainted[row] = whole
            if code.undefined_bits[row] < 32:
                yield Statement("and", (narrow,), (whole, code.constant(code.known[row])), (), statement.site)
                tainted[row] = narrow
        yield statement._replace(inputs=tuple(tainted.get(row, row) for row in statement.inputs))


def _without_fallthrough(statements: list[Statement]) -> list[Statement]:
    """A jump to the next statement matters only if other lanes may be waiting there."""
    uses = Counter(label for statement in statements if statement.name in _JUMPS for label in statement.fields)
    kept: list[Statement] = []
    for statement in statements:
        only_way_in = statement.name == "label" and uses[statement.fields[0]] == 1
        if only_way_in and kept and kept[-1].name == "jump" and kept[-1].fields == statement.fields:
            kept.pop()
        else:
            kept.append(statement)
    return kept


def _trapping_at_once(statements: list[Statement]) -> list[Statement]:
    """Triton's failed assert meets a barrier of its own before it traps. The trap is the fault to report."""
    kept: list[Statement] = []
    for statement in statements:
        while statement.name == "trap" and kept and kept[-1].name in ("fence", "barrier.signal", "barrier.wait"):
            kept.pop()
        kept.append(statement)
    return kept


def _keep_for_leaving_lanes(code: Code, statements: list[Statement]) -> list[Statement]:
    """Operations write all lanes, so a value that outlives its loop gets a copy that only active lanes write."""
    loops = Loops(statements)
    last_use = {row: index for index, statement in enumerate(statements) for row in statement.inputs}
    kept = []
    for index, statement in enumerate(statements):
        outputs = statement.outputs
        if statement.name in _MASKED or not any(loops.around(index, last_use.get(row, index)) for row in outputs):
            kept.append(statement)
        else:
            spare = code.fresh(len(outputs))
            kept += [statement._replace(outputs=spare), Statement("move", outputs, spare, (), statement.site)]
    return kept


def _allocate(statements: list[Statement], slots: dict[int, int]) -> int:
    """Give registers whose lives do not overlap the same slot, which keeps a wave within the host's cache."""
    first: dict[int, int] = {}
    last: dict[int, int] = {}
    for index, statement in enumerate(statements):
        for row in statement.inputs + statement.outputs:
            if row not in slots:
                first.setdefault(row, index)
                last[row] = index
    loops = Loops(statements)
    changes = []
    for row, start in first.items():
        end = last[row]
        left, entered = loops.around(start, end), loops.around(end, start)
        changes += [(left.start if left else start, False, row), (entered[-1] if entered else end, True, row)]
    count = len(slots)
    free = list[int]()
    for _, dies, row in sorted(changes):
        if dies:
            free.append(slots[row])
        elif free:
            slots[row] = free.pop()
        else:
            slots[row] = count
            count = count + 1
    return count
