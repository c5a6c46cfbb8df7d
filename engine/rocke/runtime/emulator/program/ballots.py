"""Keep the check of a narrowing only where a ballot's upper half is really thrown away."""

from collections import defaultdict

from .analysis import copied_from, substituted
from .code import Code

_TAKE_THE_UPPER_HALF = ("lshr.64", "ashr.64")


def check_narrowed_ballots(code: Code) -> None:
    if not code.has_ballot:
        return
    readers = defaultdict(list)
    for statement in code.statements:
        for row in statement.inputs:
            readers[row].append(statement)

    dropped, kept_apart = set[int](), set[int]()
    for ballot in (each for each in code.statements if each.name == "ballot"):
        rows = set()
        pending = [ballot.outputs[1]]
        is_taken = False
        while pending:
            row = pending.pop()
            if row in rows:
                continue
            rows.add(row)
            for reader in readers[row]:
                is_taken |= reader.name in _TAKE_THE_UPPER_HALF
                if reader.name == "and":
                    pending += reader.outputs
                else:
                    pending += (output for output in reader.outputs if row in (copied_from(reader, output) or ()))
        (kept_apart if is_taken else dropped).update(rows)

    checked = dropped - kept_apart
    plain: dict[int, int] = {}
    for statement in code.statements:
        if statement.name == "narrow_ballot" and statement.inputs[0] not in checked:
            plain[statement.outputs[0]] = plain.get(statement.inputs[1], statement.inputs[1])
    code.statements = list(substituted(code.statements, plain))
