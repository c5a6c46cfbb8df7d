"""Tell the executor's checks what some values are for, which shows only in where they go."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from rocke.data.executor.operations import OPERATIONS, Check, MemoryInput, Role, Trait

from .analysis import ACCESSES, Loops, copied_from, writers_of
from .code import Code, Statement, names_with
from .provenance import may_be_global

_ATOMICS = names_with(Trait.ATOMIC)
_WRAPPING = (Role.ADD, Role.SUBTRACT, Role.MULTIPLY, Role.SHIFT)
_VECTOR_OFFSET = 5  # among the inputs of `locate`


def mark_purposes(code: Code, statements: list[Statement]) -> None:
    purposes = _Purposes(code, statements)
    purposes.mark_indices()
    purposes.mark_seeds()
    purposes.mark_polls()
    purposes.mark_returning_atomics()


class _Purposes:
    def __init__(self, code: Code, statements: list[Statement]) -> None:
        self.code = code
        self.statements = statements
        self.writers = writers_of(statements)

    def change(self, index: int, **fields: int) -> None:
        statement = self.statements[index]
        self.statements[index] = statement._replace(fields=statement.fields._replace(**fields))

    def mark_indices(self) -> None:
        """The 32-bit arithmetic that leads to a global address, with nothing on the way that scrambles it."""
        accesses = (each for each in self.statements if each.name in ACCESSES and may_be_global(self.code, each))
        pending = [(access.inputs[MemoryInput.LOW], Check.INDEX) for access in accesses]
        seen = set()
        while pending:
            row, check = step = pending.pop()
            if step in seen:
                continue
            seen.add(step)
            for index in self.writers.get(row, ()):
                statement = self.statements[index]
                pending += self.operands_of_index(statement, row, check)
                can_wrap = OPERATIONS[statement.name].role in _WRAPPING and statement.fields.bits == 32
                # With `nsw` the wrap is poison, and is reported as that.
                if can_wrap and not statement.fields.checks & Check.NO_SIGNED_WRAP:
                    self.change(index, checks=statement.fields.checks | check)

    def operands_of_index(self, statement: Statement, row: int, check: Check) -> list[tuple[int, Check]]:
        role = OPERATIONS[statement.name].role
        inputs = statement.inputs
        if role in (Role.MOVE, Role.PASS, Role.SELECT):
            return [(source, check) for source in copied_from(statement, row) or ()]
        if role in (Role.NONE, Role.SCRAMBLE) or row != statement.outputs[0]:
            return []
        if role in _WRAPPING and len(statement.outputs) == 1:
            return [(source, check) for source in inputs]
        if role in _WRAPPING:
            pairs = (inputs[:2], inputs[2:])
            return [
                (low, Check.UNSIGNED_INDEX if self.code.known.get(high) == 0 else Check.INDEX) for low, high in pairs
            ]
        offset = inputs[_VECTOR_OFFSET] if role == Role.LOCATE else inputs[-1]
        return [(inputs[0], check), (offset, Check.INDEX if role == Role.SIGNED_OFFSET else Check.UNSIGNED_INDEX)]

    def mark_seeds(self) -> None:
        swaps = [index for index, each in enumerate(self.statements) if each.name == "atomic.cmpxchg"]
        if not swaps:
            return
        loops = Loops(self.statements)
        retried = {index: loop for index in swaps if (loop := loops.innermost(index))}
        looping = (self.statements[index] for index in retried)
        seeds = list(self.loads_behind(row for swap in looping for row in swap.inputs[-len(swap.outputs) :]))
        stores = [index for loop in set(retried.values()) for index in loop if self.statements[index].name == "store"]
        for index in (*seeds, *stores):
            self.change(index, seeds=True)

    def mark_polls(self) -> None:
        if not any(each.name == "load" and each.fields.is_volatile for each in self.statements):
            return
        loops = Loops(self.statements)
        branches = (pair for pair in enumerate(self.statements) if pair[1].name == "branch")
        conditions = [branch.inputs[0] for index, branch in branches if loops.innermost(index)]
        for index in self.loads_behind(conditions):
            if self.statements[index].fields.is_volatile and loops.innermost(index):
                self.change(index, polls=True)

    def mark_returning_atomics(self) -> None:
        atomics = [index for index, each in enumerate(self.statements) if each.name in _ATOMICS]
        used = {row for statement in self.statements for row in statement.inputs} if atomics else set()
        for index in atomics:
            self.change(index, returns=not used.isdisjoint(self.statements[index].outputs))

    def loads_behind(self, rows: Iterable[int]) -> Iterator[int]:
        """Those whose values these registers are computed from, also by way of private memory."""
        pending = list(rows)
        seen = set()
        stored = self.stored_privately() if pending else {}
        while pending:
            row = pending.pop()
            if row in seen:
                continue
            seen.add(row)
            for index in self.writers.get(row, ()):
                statement = self.statements[index]
                if statement.name == "load":
                    pending += stored.pop(statement.inputs[MemoryInput.EXTENT], ())
                    yield index
                elif statement.name not in ACCESSES:
                    pending += copied_from(statement, row) or statement.inputs

    def stored_privately(self) -> dict[int, list[int]]:
        """The registers that go into each private object, by its tag."""
        stored: dict[int, list[int]] = defaultdict(list)
        for store in (each for each in self.statements if each.name == "store"):
            tag = store.inputs[MemoryInput.EXTENT]
            target = self.code.object_of((tag,))
            if target and target.kind == "private":
                stored[tag] += store.inputs[MemoryInput.VALUES :]
        return stored
