"""Buffer descriptors, and copies between global memory and LDS.

A descriptor's registers are its base, the number of bytes that pass the range check, and the tag of its base.
"""

from collections.abc import Sequence

from rocke.data.executor.machine import Counter
from rocke.data.executor.operations import Access, Descriptor

from ..program.code import WORD, Code, Rows
from . import types
from .bits import to_words
from .integers import resize
from .lanes import first_active
from .memory import Address, address, atomic, load, load_words, size_of, store_words
from .pointers import APERTURES, displace, from_address, space_of
from .types import Type
from .values import Value


def _passing_bytes(code: Code, records: Rows, flags: int) -> Rows:
    rules = code.target.buffers
    if rules.records_bits > 32:
        return records[0], (code.word(records[1]) & ((1 << (rules.records_bits - 32)) - 1)).row
    mode = (flags >> 28) & 3 if rules.has_modes else 3
    if (flags >> 23) & 1 or mode == 1:
        code.unsupported(f"a buffer descriptor with the flags {flags:#010x}")
    if not flags & rules.format_mask or mode == 0:
        return code.number(0, 2)
    if mode == 2:
        return records[0], code.word(records[0]).apply("ne.32", 0, 32).apply("shl.32", 2, 32).row
    return records[0], code.constant(0)


def describe(code: Code, result: Type, pointer: Value, stride: int, records: Value, flags: int) -> Rows:
    if stride or result.space != types.DESCRIPTOR or space_of(code, pointer.type) in APERTURES:
        code.unsupported(f"a buffer descriptor with a stride, of LDS, or as a {types.pointer(7)}")
    code.require(records.type.kind == "int", "num_records is an integer")
    count = resize(code, records.rows, records.type.bits, 64)
    *base, tag = pointer.rows
    return *base, *_passing_bytes(code, count, flags), tag


def range_check(code: Code, size: int) -> Descriptor:
    rules = code.target.buffers
    return Descriptor(size, checks_scalar=rules.checks_scalar_offset, margin=rules.margin)


def _locate(code: Code, where: Sequence[Value], size: int) -> Address:
    descriptor, vector, scalar = where
    rows = descriptor.rows
    if descriptor.type.kind == "vector":  # built by hand, in the hardware's format
        flags = code.value_of(rows[3:])
        if flags is None or code.target.buffers.records_bits > 32:
            code.unsupported("a hand-built buffer descriptor with run-time flags, or for gfx1250")
        base = from_address(code, rows[:2], types.pointer(types.GLOBAL))
        records = _passing_bytes(code, rows[2:], flags)
    else:
        base = (*rows[:2], rows[-1])
        records = rows[2:-1]
    fields = range_check(code, size)
    low, high, kept = code.compute("locate", base + records + vector.rows + scalar.rows, 3, *fields)
    return Address((low, high, base[-1], kept), Access(size, clipped=True))


def load_from(code: Code, type: Type, *where: Value) -> Rows:
    return load(code, _locate(code, where, size_of(type)), type)


def store_to(code: Code, value: Value, *where: Value) -> None:
    store_words(code, _locate(code, where, size_of(value.type)), to_words(code, value))


def update(name: str, code: Code, *operands: Value) -> Rows:
    values, where = operands[:-3], operands[-3:]
    return atomic(code, name, _locate(code, where, size_of(values[0].type)), values[0].type, *values)


def _to_lds(code: Code, words: Rows, lds: Value, size: int, offset: int, ending: int) -> None:
    """The lanes' data lands side by side from the first lane's address, in slots of 4 or 16 bytes.

    `ending` has a bit for each counter that covers the copy, beside that of vector memory.
    """
    slot = 4 if size <= 4 else 16
    start, tag = first_active(code, lds)
    spread = code.word(start).plus(code.word(code.table([(offset + lane * slot) & WORD for lane in code.lanes])))
    target = address(code, Value(lds.type, (spread.row, tag)), max(size, 4))  # zeros fill up a word
    store_words(code, target.having(counters=(1 << Counter.VECTOR_MEMORY) | ending), words)


def _copy_size(code: Code, size: int) -> int:
    code.require(size in (1, 2, 4, 12, 16), f"a copy to LDS moves 1, 2, 4, 12 or 16 bytes, not {size}")
    return size


def _signed(offset: int) -> int:
    return offset - ((offset >> 31) << 32)


def copy_from_buffer(
    code: Code,
    ending: int,
    descriptor: Value,
    lds: Value,
    size: int,
    vector: Value,
    scalar: Value,
    offset: int,
) -> None:
    moved = vector._replace(rows=(code.word(*vector.rows).plus(offset).row,))
    words = load_words(code, _locate(code, (descriptor, moved, scalar), _copy_size(code, size)))
    _to_lds(code, words, lds, size, offset, ending)


def copy_from_global(code: Code, ending: int, source: Value, lds: Value, size: int, offset: int) -> None:
    start = address(code, displace(code, source, _signed(offset)), _copy_size(code, size))
    _to_lds(code, load_words(code, start), lds, size, offset, ending)


def copy_by_lane(size: int, inward: bool, code: Code, outer: Value, lds: Value, offset: int) -> None:
    code.perform("count", (), Counter.ASYNC, 0)
    counters = (1 << Counter.ASYNC) | (1 << Counter.MARKS)
    there, here = (address(code, displace(code, pointer, _signed(offset)), size) for pointer in (outer, lds))
    source, target = (there, here) if inward else (here.having(counters=counters), there)
    store_words(code, target.having(counters=counters), load_words(code, source))
