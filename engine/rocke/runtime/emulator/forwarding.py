"""Spare unoptimised code its copies: within a block, read a value where it was made.

clang passes every struct, even a half, through private memory. Only accesses that cannot fault are removed, and
unwritten or poisoned bits stay with the row that they are in, so no fault is lost.
"""

from collections import defaultdict
from collections.abc import Mapping

from .code import Code, Statement
from .memory import Fields

_HIGH, _VALUES = 1, 3  # among the inputs of a load or a store
Piece = tuple[int, int]  # a word's offset in its object, and how many bytes of it count


def forward(code: Code, locals: Mapping[int, int]) -> None:
    """`locals` has the size of each private object, by the row of its address's high word."""
    code.statements = _forward_copies(_forward_stores(code, locals) if locals else code.statements)


def _pieces(code: Code, access: Statement) -> list[Piece]:
    start, size = code.known[access.inputs[0]], access.fields[0]
    return [(start + at, min(size - at, 4)) for at in range(0, size, 4)]


def _plain_objects(code: Code, locals: Mapping[int, int]) -> set[int]:
    """Those that are only loaded and stored, at constant offsets that are aligned and within bounds."""
    plain = set(locals)
    for name, _, inputs, fields, *_ in code.statements:
        if name in ("load", "store") and inputs[_HIGH] in plain and inputs[0] in code.known:
            access, start = Fields._make(fields), code.known[inputs[0]]
            if start + access.size <= locals[inputs[_HIGH]] and start % access.align == 0:
                inputs = inputs[_VALUES:]
        plain.difference_update(inputs)
    return plain


def _forward_stores(code: Code, locals: Mapping[int, int]) -> list[Statement]:
    plain, still_read, statements = _plain_objects(code, locals), set(), []
    stored: dict[int, dict[Piece, int]] = defaultdict(dict)
    for statement in code.statements:
        if statement.name == "label":
            stored.clear()
        elif statement.name in ("load", "store") and (object := statement.inputs[_HIGH]) in plain:
            pieces, held = _pieces(code, statement), stored[object]
            if statement.name == "store":
                for start, size in pieces:
                    for overlapping in [(at, length) for at, length in held if -length < at - start < size]:
                        del held[overlapping]
                # The stored rows may be a variable's, and change.
                copies = code.fresh(len(pieces))
                statements.append(Statement("move", copies, statement.inputs[_VALUES:], (), statement.site, False))
                held.update(zip(pieces, copies, strict=True))
            elif all(piece in held for piece in pieces):
                statement = statement._replace(
                    name="move", inputs=(*map(held.__getitem__, pieces),), fields=(), needed=False
                )
            else:
                still_read.add(object)
        statements.append(statement)
    unread = plain - still_read
    return [each for each in statements if each.name != "store" or each.inputs[_HIGH] not in unread]


def _forward_copies(statements: list[Statement]) -> list[Statement]:
    """The moves stay, for `assemble` to drop those that nothing reads any more."""
    sources: dict[int, int] = {}
    copies: dict[int, list[int]] = defaultdict(list)
    forwarded = []
    for statement in statements:
        name, outputs, inputs, fields, site, needed = statement
        if name == "label":
            sources.clear()
            copies.clear()
        elif not sources.keys().isdisjoint(inputs):
            earlier = tuple(sources.get(row, row) for row in inputs)
            if set(outputs).isdisjoint(earlier):
                statement = Statement(name, outputs, earlier, fields, site, needed)
        if name in ("move", "unwritten"):  # only these write a row twice
            for row in outputs:
                for stale in (row, *copies.pop(row, ())):
                    sources.pop(stale, None)
            for row, source in zip(outputs, statement.inputs, strict=False):
                sources[row] = source
                copies[source].append(row)
        forwarded.append(statement)
    return forwarded
