"""Finish a program: drop what is unused, protect values from divergence, share rows, and resolve labels."""

import bisect
from collections import Counter, defaultdict
from typing import NamedTuple

from .code import Code, Rows, Statement

_JUMPS = ("jump", "branch")


class Assembled(NamedTuple):
    rows: int
    constants: list[tuple[int, ...]]  # for the rows after the arguments
    statements: list[Statement]


def assemble(code: Code, arguments: Rows) -> Assembled:
    statements = _keep_for_leaving_lanes(code, _without_fallthrough(_only_needed(code.statements)))
    used = {row for statement in statements for row in statement.inputs}
    constants = {row: values for values, row in code.constants.items() if row in used}
    slots = {row: slot for slot, row in enumerate((*arguments, *constants))}
    count = _allocate(statements, slots)

    addresses, kept = {}, list[Statement]()
    for statement in statements:
        if statement.name == "label":
            addresses[statement.fields[0]] = len(kept)
        else:
            kept.append(statement)
    slot = slots.__getitem__
    for index, (name, outputs, inputs, fields, site, needed) in enumerate(kept):
        resolved = [addresses[label] for label in fields] if name in _JUMPS else fields
        kept[index] = Statement(name, (*map(slot, outputs),), (*map(slot, inputs),), resolved, site, needed)
    return Assembled(count, list(constants.values()), kept)


def _only_needed(statements: list[Statement]) -> list[Statement]:
    writers = defaultdict(list)
    for index, statement in enumerate(statements):
        for row in statement.outputs:
            writers[row].append(index)
    pending = [index for index, statement in enumerate(statements) if statement.needed]
    live = set(pending)
    while pending:
        for row in statements[pending.pop()].inputs:
            for index in writers.pop(row, ()):
                if index not in live:
                    live.add(index)
                    pending.append(index)
    return [statements[index] for index in sorted(live)]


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


class _Loops:
    """Each loop is a range of statements, from a label to the one jump back to it."""

    def __init__(self, statements: list[Statement]) -> None:
        labels, ends = {}, {}
        for index, statement in enumerate(statements):
            if statement.name == "label":
                labels[statement.fields[0]] = index
            elif statement.name == "jump" and statement.fields[0] in labels:
                ends[labels[statement.fields[0]]] = index
        self.boundaries, self.nests = [0], [list[range]()]
        for index in sorted({*ends, *(end + 1 for end in ends.values())}):
            nest = [loop for loop in self.nests[-1] if index in loop]
            self.boundaries.append(index)
            self.nests.append([*nest, range(index, ends[index] + 1)] if index in ends else nest)

    def around(self, index: int, but_not: int) -> range | None:
        """The outermost loop that holds one statement and not the other."""
        for loop in self.nests[bisect.bisect(self.boundaries, index) - 1]:
            if but_not not in loop:
                return loop
        return None


def _keep_for_leaving_lanes(code: Code, statements: list[Statement]) -> list[Statement]:
    """Operations write all lanes, so a value that outlives its loop gets a copy that only active lanes write."""
    loops = _Loops(statements)
    last_use = {row: index for index, statement in enumerate(statements) for row in statement.inputs}
    kept = []
    for index, statement in enumerate(statements):
        outputs = statement.outputs
        if statement.name in ("move", "unwritten") or not any(
            loops.around(index, last_use.get(row, index)) for row in outputs
        ):
            kept.append(statement)
        else:
            spare = code.fresh(len(outputs))
            kept += [statement._replace(outputs=spare), Statement("move", outputs, spare, (), statement.site, False)]
    return kept


def _allocate(statements: list[Statement], slots: dict[int, int]) -> int:
    """Give rows whose lives do not overlap the same slot, which keeps a wave within the host's cache."""
    first: dict[int, int] = {}
    last: dict[int, int] = {}
    for index, statement in enumerate(statements):
        for row in statement.inputs + statement.outputs:
            if row not in slots:
                first.setdefault(row, index)
                last[row] = index
    loops = _Loops(statements)
    changes = []
    for row, start in first.items():
        end = last[row]
        left, entered = loops.around(start, end), loops.around(end, start)
        changes += [(left.start if left else start, False, row), (entered[-1] if entered else end, True, row)]
    count, free = len(slots), list[int]()
    for _, dies, row in sorted(changes):
        if dies:
            free.append(slots[row])
        elif free:
            slots[row] = free.pop()
        else:
            slots[row], count = count, count + 1
    return count
