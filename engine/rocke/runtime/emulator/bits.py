"""Convert between a value's rows, one element in each, and its bits packed into 32-bit words."""

from .code import Rows, Word
from .context import Context, Value
from .llvm import types
from .llvm.types import Type

_Field = tuple[int, int]  # a row's first bit in the whole, and how many it has


def _fields(context: Context, type: Type, start: int = 0) -> list[_Field]:
    if type.kind == "vector":
        step = type.element.bits
        return [field for index in range(type.count) for field in _fields(context, type.element, start + index * step)]
    if type.kind in ("array", "struct"):
        members = map(type.member, range(type.count if type.rows else 0))
        return [field for member, offset in members for field in _fields(context, member, start + 8 * offset)]
    if type.kind == "ptr" and type.space == types.PRIVATE:
        context.unsupported("the bits of an addrspace(5) pointer")
    return [(start + 32 * word, min(32, type.bits - 32 * word)) for word in range(type.rows)]


def word_count(type: Type) -> int:
    return -(-type.bits // 32)


def _is_in_words(type: Type) -> bool:
    return type.kind in ("int", "float") or (type.kind == "vector" and type.element in (types.I32, types.FLOAT))


def _by_word(context: Context, type: Type) -> list[list[tuple[int, _Field]]]:
    """For each word, the positions and fields of the rows that have bits in it."""
    words: list[list[tuple[int, _Field]]] = [[] for _ in range(word_count(type))]
    for position, (start, bits) in enumerate(_fields(context, type)):
        for word in range(start // 32, (start + bits - 1) // 32 + 1):
            words[word].append((position, (start - 32 * word, bits)))
    return words


def to_words(context: Context, value: Value) -> Rows:
    if _is_in_words(value.type):
        return value.rows
    code, words = context.code, []
    for parts in _by_word(context, value.type):
        rows = tuple(value.rows[position] for position, _ in parts)
        word = context.packed.get((tuple(field for _, field in parts), rows))
        if word is None:
            for row, (_, (start, _)) in zip(rows, parts, strict=True):
                moved = code.word(row) << start if start >= 0 else code.word(row) >> -start
                word = (moved if word is None else code.word(word) | moved).row
        words.append(code.constant(0) if word is None else word)
    return tuple(words)


def from_words(context: Context, words: Rows, type: Type) -> Rows:
    """Bits of the last word beyond the type's width must be zero."""
    if _is_in_words(type):
        return words
    code, rows = context.code, dict[int, Word]()
    for index, (word, parts) in enumerate(zip(words, _by_word(context, type), strict=True)):
        top = min(32, type.bits - 32 * index)
        for position, (start, bits) in parts:
            part = code.word(word) >> start if start >= 0 else code.word(word) << -start
            if start + bits < top:
                part &= (1 << bits) - 1
            rows[position] = rows[position] | part if position in rows else part
        if all(start >= 0 and start + bits <= 32 for _, (start, bits) in parts):
            context.packed[tuple(field for _, field in parts), tuple(rows[position].row for position, _ in parts)] = (
                word
            )
    return tuple(row.row for row in rows.values())


def reinterpret(context: Context, value: Value, type: Type) -> Value:
    if value.type is type:
        return value
    context.require(value.type.bits == type.bits and type.bits, f"{value.type} and {type} differ in size")
    base = value.base if type.kind == "ptr" else 0
    return Value(type, from_words(context, to_words(context, value), type), base)
