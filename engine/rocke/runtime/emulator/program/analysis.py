"""What several passes ask about a list of statements."""

import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from rocke.data.executor.operations import Trait

from .code import Rows, Statement, names_with

Node = TypeVar("Node")
ACCESSES = names_with(Trait.READS | Trait.WRITES)
_PAIRWISE = ("move", "freeze", "first_active", "poison_if")


def writers_of(statements: Iterable[Statement]) -> dict[int, list[int]]:
    """For each register, the positions of the statements that write it."""
    writers = defaultdict(list)
    for index, statement in enumerate(statements):
        for row in statement.outputs:
            writers[row].append(index)
    return writers


def copied_from(statement: Statement, row: int) -> Rows | None:
    """If the statement only hands values on, the registers that this output may take its value from."""
    if statement.name in _PAIRWISE:
        return (statement.inputs[statement.outputs.index(row) - len(statement.outputs)],)
    return statement.inputs[1:] if statement.name == "select" else None


def substituted(statements: Iterable[Statement], rows: Mapping[int, int]) -> Iterator[Statement]:
    for statement in statements:
        if rows.keys().isdisjoint(statement.inputs):
            yield statement
        else:
            yield statement._replace(inputs=tuple(rows.get(row, row) for row in statement.inputs))


class Loops:
    """Each loop is a range of statements, from a label to the one jump back to it."""

    def __init__(self, statements: list[Statement]) -> None:
        labels, ends = {}, {}
        for index, statement in enumerate(statements):
            if statement.name == "label":
                labels[statement.fields[0]] = index
            elif statement.name == "jump" and statement.fields[0] in labels:
                ends[labels[statement.fields[0]]] = index
        self.boundaries = [0]
        self.nests = [list[range]()]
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

    def innermost(self, index: int) -> range | None:
        nest = self.nests[bisect.bisect(self.boundaries, index) - 1]
        return nest[-1] if nest else None


def postorder(entry: Node, successors: Mapping[Node, Sequence[Node]]) -> list[Node]:
    order = []
    seen = {entry}
    stack = [(entry, reversed(successors[entry]))]
    while stack:
        block, remaining = stack[-1]
        following = next((successor for successor in remaining if successor not in seen), None)
        if following is None:
            order.append(block)
            stack.pop()
        else:
            seen.add(following)
            stack.append((following, reversed(successors[following])))
    return order
