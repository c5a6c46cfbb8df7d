"""Convert between a value's registers, one element in each, and its bits packed into 32-bit words."""

import functools

from ..program.code import Code, Rows, Word
from . import types
from .pointers import from_address
from .types import Type
from .values import Value

_Field = tuple[int, int]  # a register's first bit in the whole, and how many it has; a pointer's tag has none


def _fields(type: Type, start: int = 0) -> list[_Field]:
    if type.kind == "vector":
        step = type.element.bits
        return [field for index in range(type.count) for field in _fields(type.element, start + index * step)]
    if type.kind in ("array", "struct"):
        members = map(type.member, range(type.count if type.rows else 0))
        return [field for member, offset in members for field in _fields(member, start + 8 * offset)]
    fields = [(start + 32 * word, min(32, type.bits - 32 * word)) for word in range(word_count(type))]
    return [*fields, (start, 0)] if type.kind == "ptr" else fields


@functools.cache
def _pointers(type: Type) -> list[tuple[Type, int]]:
    """Each pointer in a value of this type, and the position after its last register."""
    if not type.members or not type.rows:
        return [(type, type.rows)] if type.kind == "ptr" else []
    found = []
    start = 0
    for member in type.members if type.kind == "struct" else type.members * type.count:
        found += [(pointer, start + end) for pointer, end in _pointers(member)]
        start += member.rows
    return found


def word_count(type: Type) -> int:
    return -(-type.bits // 32)


def _is_in_words(type: Type) -> bool:
    return type.kind in ("int", "float") or (type.kind == "vector" and type.element in (types.I32, types.FLOAT))


@functools.cache
def _by_word(type: Type) -> list[list[tuple[int, _Field]]]:
    """For each word, the positions and fields of the registers that have bits in it."""
    words: list[list[tuple[int, _Field]]] = [[] for _ in range(word_count(type))]
    for position, (start, bits) in enumerate(_fields(type)):
        for word in range(start // 32, (start + bits - 1) // 32 + 1) if bits else ():
            words[word].append((position, (start - 32 * word, bits)))
    return words


def to_words(code: Code, value: Value) -> Rows:
    if _is_in_words(value.type):
        return value.rows
    code.escaped.update(value.rows[end - 1] for _, end in _pointers(value.type))
    words = []
    for parts in _by_word(value.type):
        rows = tuple(value.rows[position] for position, _ in parts)
        word = code.packed.get((tuple(field for _, field in parts), rows))
        if word is None:
            for row, (_, (start, _)) in zip(rows, parts, strict=True):
                moved = code.word(row) << start if start >= 0 else code.word(row) >> -start
                word = (moved if word is None else code.word(word) | moved).row
        words.append(code.constant(0) if word is None else word)
    return tuple(words)


def from_words(code: Code, words: Rows, type: Type) -> Rows:
    """Bits of the last word beyond the type's width must be zero."""
    if _is_in_words(type):
        return words
    rows = dict[int, Word]()
    for index, (word, parts) in enumerate(zip(words, _by_word(type), strict=True)):
        top = min(32, type.bits - 32 * index)
        for position, (start, bits) in parts:
            part = code.word(word) >> start if start >= 0 else code.word(word) << -start
            if start + bits < top:
                part &= (1 << bits) - 1
            rows[position] = rows[position] | part if position in rows else part
        if all(start >= 0 and start + bits <= 32 for _, (start, bits) in parts):
            code.packed[tuple(field for _, field in parts), tuple(rows[position].row for position, _ in parts)] = word
    found = {position: word.row for position, word in rows.items()}
    for pointer, end in _pointers(type):
        found[end - 1] = from_address(code, tuple(found[at] for at in range(end - pointer.rows, end - 1)), pointer)[-1]
    return tuple(found[position] for position in range(type.rows))


def reinterpret(code: Code, value: Value, type: Type) -> Value:
    if value.type is type:
        return value
    code.require(value.type.bits == type.bits and type.bits, f"{value.type} and {type} differ in size")
    if value.type.element.kind == type.element.kind == "ptr" and value.type.rows == type.rows:
        return Value(type, value.rows)
    return Value(type, from_words(code, to_words(code, value), type))
