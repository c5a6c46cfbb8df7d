"""Lifting copies every result to its register. Most of those copies can go, since they are read only within a block."""

from collections.abc import Mapping, Sequence

from rocke.data.executor.operations import Trait

from ..program.code import WORD, Code, Rows, Statement, names_with

_EFFECTS = names_with(Trait.EFFECT)
_COPIES = ("copy", "move")
_FOLDED = ("and", "or", "select")
# Not an operation: it stands where the active lanes change, or where an instruction looks at the inactive ones.
ALL_LANES = "all lanes"


class _Bits:
    """Which bits of temporary rows may be set. It folds the masks that cut halves and take descriptors apart."""

    def __init__(self, code: Code) -> None:
        self.code = code
        self.possible: dict[int, int] = {}

    def of(self, row: int) -> int:
        return self.code.known.get(row, self.possible.get(row, WORD))

    def same_as(self, name: str, output: int, inputs: Rows) -> int | None:
        """A row that already holds the result."""
        known = self.code.known
        if name == "select":
            return inputs[1 if known[inputs[0]] else 2] if inputs[0] in known else None
        left, right = map(self.of, inputs)
        bits = (left & right) if name == "and" else (left | right)
        self.possible[output] = bits
        if not bits or (inputs[0] in known and inputs[1] in known):
            return self.code.constant(bits)
        if name == "and":
            return inputs[0] if inputs[1] in known and bits == left else None
        if not right:
            return inputs[0]
        return None if left else inputs[1]


def forwarded(code: Code, statements: list[Statement], registers: set[int]) -> list[Statement]:
    """A read of a register becomes one of the row that was copied there. Only registers are written twice."""
    result = []
    sources: dict[int, int] = {}
    in_active_lanes: list[int] = []
    bits = _Bits(code)
    for statement in statements:
        name, outputs, inputs, fields, site, remark = statement
        if name in (ALL_LANES, "activate"):
            for row in in_active_lanes:
                sources.pop(row, None)
            in_active_lanes.clear()
        if name != "registers.read":  # which changes the register's taint
            inputs = tuple(map(sources.get, inputs, inputs))
        elif inputs[0] in sources:
            del sources[inputs[0]]
        if name == "refuse" and not bits.of(inputs[0]):
            continue
        if name in _FOLDED and (same := bits.same_as(name, outputs[0], inputs)) is not None:
            name = "copy"
            inputs = (same,)
        if name not in _COPIES:
            result.append(Statement(name, outputs, inputs, fields, site, remark))
            continue
        for target, source in zip(outputs, inputs, strict=True):
            result.append(Statement(name, (target,), (source,), fields, site))
            if source in registers:
                sources.pop(target, None)
            else:
                sources[target] = source
        if name == "move":
            in_active_lanes += outputs
    return result


def live_after(
    blocks: Mapping[int, list[Statement]], successors: Mapping[int, Sequence[int]], registers: set[int]
) -> dict[int, int]:
    """For each block, a bit for each register that may be read later, in the order of their rows."""
    bits = {row: 1 << position for position, row in enumerate(sorted(registers))}
    before, replaced = dict[int, int](), dict[int, int]()
    predecessors: dict[int, list[int]] = {head: [] for head in blocks}
    for head, statements in blocks.items():
        read, written = set[int](), set[int]()
        for name, outputs, inputs, *_ in statements:
            read.update(registers.intersection(inputs) - written)
            if name == "copy":
                written.add(outputs[0])
        before[head], replaced[head] = (sum(bits.get(row, 0) for row in rows) for rows in (read, written))
        for successor in successors[head]:
            predecessors[successor].append(head)
    after, pending = dict.fromkeys(blocks, 0), dict.fromkeys(blocks)
    while pending:
        head, _ = pending.popitem()
        live = before[head] | (after[head] & ~replaced[head])
        for earlier in predecessors[head]:
            if live & ~after[earlier]:
                after[earlier] |= live
                pending[earlier] = None
    return after


def needed(statements: list[Statement], live: set[int]) -> list[Statement]:
    """`live` has the rows that are read after the block."""
    kept = []
    covered: set[int] = set()  # the registers whose active lanes are written again before they are read
    for statement in reversed(statements):
        name, outputs, inputs = statement[:3]
        if name in (ALL_LANES, "activate"):
            covered.clear()
        if name not in _EFFECTS and (live.isdisjoint(outputs) or (name == "move" and outputs[0] in covered)):
            continue
        if name == "move":
            covered.add(outputs[0])
        elif name == "copy":
            live.discard(outputs[0])
        live.update(inputs)
        covered.difference_update(inputs)
        kept.append(statement)
    return kept[::-1]
