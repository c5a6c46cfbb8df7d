"""Loads, stores and atomics."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from rocke.data.executor.operations import FLOAT_ATOMICS, Access, MemoryInput
from rocke.data.ops.atomics import CHECK_WORD

from ..program.code import WORD, Code, Rows
from .bits import from_words, to_words, word_count
from .integers import Integers
from .pointers import advance, flat_rows, space_of
from .types import LDS, Type
from .values import Value

LONGEST_UNROLLED = 1024  # bytes of a copy or a fill
_WIDEST_LDS_ACCESS = 16


class Address(NamedTuple):
    rows: Rows  # as `MemoryInput` says
    fields: Access

    def having(self, **changes: Any) -> "Address":
        return self._replace(fields=self.fields._replace(**changes))


def address(code: Code, pointer: Value, size: int, align: int = 1) -> Address:
    space = space_of(code, pointer.type)
    rows = flat_rows(code, pointer.rows, space)
    if space == LDS:  # Triton claims a whole vector's alignment there, and no instruction needs more than its own size
        align = min(align, _WIDEST_LDS_ACCESS)
    return Address((*rows, code.constant(WORD)), Access(size, align))


def size_of(type: Type) -> int:
    return -(-type.bits // 8)


def load_words(code: Code, source: Address) -> Rows:
    size = source.fields.size
    return code.compute("load", source.rows, -(-size // 4), *source.fields) if size else ()


def store_words(code: Code, target: Address, words: Rows) -> None:
    if words:
        _trap_if_check_word(code, target)
        code.perform("store", target.rows + words, *target.fields)


def _trap_if_check_word(code: Code, target: Address) -> None:
    aimed_at = code.object_of((target.rows[MemoryInput.EXTENT],))
    if aimed_at and aimed_at.kind == "global" and aimed_at.name.startswith(CHECK_WORD):
        code.perform("trap", remark="a value failed its gpu_checked_value")


def load(code: Code, source: Address, type: Type) -> Rows:
    words = load_words(code, source)
    if type.bits % 8:
        words = (*words[:-1], (code.word(words[-1]) & ((1 << (type.bits % 32)) - 1)).row)
    return from_words(code, words, type)


def atomic(code: Code, name: str, target: Address, type: Type, *values: Value) -> Rows:
    element = type.element
    is_pair = name in FLOAT_ATOMICS and type.bits == 32
    if type.bits not in (8, 16, 32, 64) or (type.kind == "vector" and not is_pair and name not in ("load", "store")):
        code.unsupported(f"an atomic {name} of {type}")
    if name in FLOAT_ATOMICS:
        code.require(element.kind == "float", f"{name} takes floats, not {type}")
        name += f".{element}"
    if name != "load":
        _trap_if_check_word(code, target)
    words = tuple(row for value in values for row in to_words(code, value))
    count = 0 if name == "store" else word_count(type)
    old = code.compute(f"atomic.{name}", target.rows + words, count, *target.fields)
    return old and from_words(code, old, type)


def copy(code: Code, target: Value, source: Value, length: Value, aligns: tuple[int, ...]) -> None:
    """A short one reads all before it writes anything."""
    size = code.value_of(length.rows)
    if size is None or size > LONGEST_UNROLLED:
        for to, start in _each_byte(code, length, target, source):
            store_words(code, to, load_words(code, start))
        return
    copied = code.object_of(source.rows)
    # The text does not say what is copied. HIP's vector types, and few structs, are as aligned as they are long.
    is_vector = size in (8, 16) and min(aligns) == size
    padded = copied.padded if copied and copied.kind == "private" else not is_vector
    words = load_words(code, address(code, source, size, aligns[1]).having(padded=padded))
    store_words(code, address(code, target, size, aligns[0]).having(padded=padded), words)


def fill(code: Code, target: Value, byte: Value, length: Value) -> None:
    size = code.value_of(length.rows)
    if size is None or size > LONGEST_UNROLLED:
        for (to,) in _each_byte(code, length, target):
            store_words(code, to, byte.rows)
        return
    word = code.word(*byte.rows).apply("mul.32", 0x01010101, 32)
    last = ((word >> (32 - size % 4 * 8)).row,) if size % 4 else ()
    store_words(code, address(code, target, size), (word.row,) * (size // 4) + last)


def _each_byte(code: Code, length: Value, *pointers: Value) -> Iterator[list[Address]]:
    """Emits a loop, and yields once for its body."""
    integers = Integers(code, length.type)
    code.require(length.type.kind == "int", "a length is an integer")
    done = code.fresh(length.type.rows)
    (head, body, end) = (code.label() for _ in range(3))
    code.assign(done, integers.number(0))
    code.jump(head)
    code.place(head)
    code.perform("branch", integers.apply("ult", done, length.rows), body, end)
    code.place(body)
    moved = [Value(at.type, advance(code, at.rows, done, length.type.bits, 1)) for at in pointers]
    yield [address(code, pointer, 1) for pointer in moved]
    code.assign(done, integers.apply("add", done, integers.number(1)))
    code.jump(head)
    code.place(end)
