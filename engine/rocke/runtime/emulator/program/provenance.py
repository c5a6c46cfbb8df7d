"""Work out which objects each pointer may come from.

A pointer carries its object's number in a register, the tag. Most tags can only be one number, and become constants.
"""

from collections import defaultdict

from rocke.data.executor.machine import LDS_APERTURE, PRIVATE_APERTURE
from rocke.data.executor.operations import MemoryInput, Trait

from .analysis import ACCESSES, copied_from, substituted, writers_of
from .code import Code, Statement, names_with

_ANYWHERE = 0  # the tag of a pointer that goes by its address
_STORES = names_with(Trait.WRITES)
_TAKE_POINTERS = ACCESSES | {"locate", "device_address"}


def may_be_global(code: Code, access: Statement) -> bool:
    if aimed_at := code.object_of((access.inputs[MemoryInput.EXTENT],)):
        return aimed_at.kind not in ("lds", "dynamic lds", "private")
    return code.known.get(access.inputs[MemoryInput.HIGH]) not in (LDS_APERTURE, PRIVATE_APERTURE)


def follow_pointers(code: Code) -> bool:
    """Notes in each object whether it is written. Returns whether some store may reach any global memory."""
    candidates = _candidates(code)
    stores_anywhere = False
    for statement in code.statements:
        if statement.name in _STORES:
            numbers = candidates[statement.inputs[MemoryInput.EXTENT]]
            stores_anywhere |= _ANYWHERE in numbers and may_be_global(code, statement)
            for number in numbers - {_ANYWHERE}:
                target = code.objects[number]
                target.may_be_written = True
                if len(numbers) == 1:
                    target.store = target.store or statement.site

    settled = {
        row: code.tag(min(numbers))
        for row, numbers in candidates.items()
        if len(numbers) == 1 and _ANYWHERE not in numbers and row not in code.tags
    }
    code.statements = [_simplified(code, each) for each in substituted(code.statements, settled)]
    return stores_anywhere


def _simplified(code: Code, statement: Statement) -> Statement:
    """Only a pointer that was read from memory can be a host's address."""
    if statement.name == "device_address" and statement.inputs[-1] in code.tags:
        return statement._replace(name="move", inputs=statement.inputs[:-1])
    return statement


def _candidates(code: Code) -> dict[int, set[int]]:
    """The numbers that each tag may hold."""
    statements = code.statements
    pending = [each.inputs[MemoryInput.EXTENT] for each in statements if each.name in _TAKE_POINTERS]
    writers = writers_of(statements) if not code.tags.keys() >= set(pending) else {}
    candidates: dict[int, set[int]] = {}
    copies = defaultdict(list)
    while pending:
        row = pending.pop()
        if row in candidates:
            continue
        is_given = row not in writers and row not in code.undefined_bits
        candidates[row] = {code.tags.get(row, _ANYWHERE)} if is_given else set()
        for statement in (statements[index] for index in writers.get(row, ())):
            sources = () if statement.name == "undefined" else copied_from(statement, row)
            if sources is None:
                candidates[row].add(_ANYWHERE)
            for source in sources or ():
                copies[source].append(row)
                pending.append(source)

    pending = list(candidates)
    while pending:
        source = pending.pop()
        for row in copies[source]:
            if not candidates[source] <= candidates[row]:
                candidates[row] |= candidates[source]
                pending.append(row)
    return candidates
