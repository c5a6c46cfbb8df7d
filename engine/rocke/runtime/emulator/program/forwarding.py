"""Spare unoptimised code its copies: within a block, read a value where it was made.

clang passes every struct, even a half, through private memory. Only accesses that cannot fault are removed, and
unwritten or poisoned bits stay with the register that they are in, so no fault is lost.
"""

from collections import defaultdict

from rocke.data.executor.machine import PRIVATE_APERTURE
from rocke.data.executor.operations import MemoryInput

from .code import Code, Statement

_LOW, _HIGH, _EXTENT, _, _VALUES = map(int, MemoryInput)
Piece = tuple[int, int]  # a word's address, and how many bytes of it count


def forward(code: Code) -> None:
    code.statements = _forward_copies(_forward_stores(code))


def _pieces(code: Code, access: Statement) -> list[Piece]:
    start = code.known[access.inputs[_LOW]]
    size = access.fields.size
    return [(start + at, min(size - at, 4)) for at in range(0, size, 4)]


def _cannot_fault(code: Code, access: Statement) -> bool:
    low, high, tag = access.inputs[: _EXTENT + 1]
    if low not in code.known or code.known.get(high) != PRIVATE_APERTURE:
        return False
    target = code.objects[code.tags[tag]]
    offset = code.known[low] - target.address
    return bool(0 <= offset <= target.size - access.fields.size and offset % access.fields.align == 0)


def _plain_objects(code: Code) -> set[int]:
    """The tags of those that are only loaded and stored, at constant offsets that are aligned and within bounds."""
    plain = {tag for tag, number in code.tags.items() if code.objects[number].kind == "private"} - code.escaped
    for statement in code.statements:
        inputs = statement.inputs
        if statement.name in ("load", "store") and inputs[_EXTENT] in plain and _cannot_fault(code, statement):
            inputs = inputs[_VALUES:]
        plain.difference_update(inputs)
    return plain


def _written_object(code: Code, statement: Statement) -> int | None:
    if statement.name == "forget":
        return code.tag(statement.fields.value)
    return statement.inputs[_EXTENT] if statement.name == "store" else None


def _forward_stores(code: Code) -> list[Statement]:
    plain = _plain_objects(code)
    if not plain:
        return code.statements
    still_read = set()
    statements = []
    stored: dict[int, dict[Piece, int]] = defaultdict(dict)
    for statement in code.statements:
        if statement.name == "label":
            stored.clear()
        elif statement.name == "forget":
            stored.pop(code.tag(statement.fields.value), None)
        elif statement.name in ("load", "store") and (tag := statement.inputs[_EXTENT]) in plain:
            pieces = _pieces(code, statement)
            held = stored[tag]
            if statement.name == "store":
                for start, size in pieces:
                    for overlapping in [(at, length) for at, length in held if -length < at - start < size]:
                        del held[overlapping]
                # The stored registers may be a variable's, and change.
                copies = code.fresh(len(pieces))
                statements.append(Statement("move", copies, statement.inputs[_VALUES:], (), statement.site))
                held.update(zip(pieces, copies, strict=True))
            elif all(piece in held for piece in pieces):
                statement = statement._replace(name="move", inputs=tuple(held[piece] for piece in pieces), fields=())
            else:
                still_read.add(tag)
        statements.append(statement)
    unread = plain - still_read
    for tag in unread:
        code.objects[code.tags[tag]].size = 0
    return [each for each in statements if _written_object(code, each) not in unread]


def _forward_copies(statements: list[Statement]) -> list[Statement]:
    """The moves stay, for `finish` to drop those that nothing reads any more."""
    sources: dict[int, int] = {}
    copies: dict[int, list[int]] = defaultdict(list)
    forwarded = []
    for statement in statements:
        name, outputs, inputs, fields, site, remark = statement
        if name == "label":
            sources.clear()
            copies.clear()
        elif not sources.keys().isdisjoint(inputs):
            earlier = tuple(sources.get(row, row) for row in inputs)
            if set(outputs).isdisjoint(earlier):
                statement = Statement(name, outputs, earlier, fields, site, remark)
        if name == "move":  # nothing else writes a register twice
            for row in outputs:
                for stale in (row, *copies.pop(row, ())):
                    sources.pop(stale, None)
            for row, source in zip(outputs, statement.inputs, strict=True):
                sources[row] = source
                copies[source].append(row)
        forwarded.append(statement)
    return forwarded
