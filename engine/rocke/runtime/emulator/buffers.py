"""Buffer descriptors, and copies between global memory and LDS.

A descriptor's four rows are its base and the number of bytes that pass the range check.
"""

import functools
from collections.abc import Sequence

from .bits import to_words
from .code import WORD, Rows
from .context import Context, Value
from .integers import resize
from .lanes import first_active
from .llvm import types
from .memory import FLOAT_ATOMICS, Address, Fields, address, atomic, load, load_words, size_of, store_words
from .pointers import displace, space_of
from .registry import intrinsic
from .waits import ASYNC, FENCES, MARKS, VECTOR_MEMORY, fence_waits_for_copies

_RSRC = str(types.pointer(types.DESCRIPTOR))
_LDS = str(types.pointer(types.LDS))
_ATOMICS = {
    **{name: name for name in ("add", "sub", "and", "or", "xor", "umin", "umax", *FLOAT_ATOMICS)},
    "swap": "xchg",
    "smin": "min",
    "smax": "max",
    "inc": "uinc_wrap",
    "dec": "udec_wrap",
}


def _passing_bytes(context: Context, records: Rows, flags: int) -> Rows:
    code, isa = context.code, context.target.isa
    if isa == "gfx1250":
        return records[0], (code.word(records[1]) & (1 << 13) - 1).row  # the field has 45 bits
    is_rdna = isa.startswith("rdna")
    data_format, mode = (flags >> 12 & 0x3F, flags >> 28 & 3) if is_rdna else (flags >> 15 & 0xF, 3)
    if flags >> 23 & 1 or mode == 1:
        context.unsupported(f"a buffer descriptor with the flags {flags:#010x}")
    if not data_format or mode == 0:
        return code.number(0, 2)
    if mode == 2:
        return records[0], code.word(records[0]).apply("ne.32", 0, 32).apply("shl.32", 2, 32).row
    return records[0], code.constant(0)


@intrinsic("amdgcn.make.buffer.rsrc", "P (P, imm, I, imm)")
def _describe(context: Context, pointer: Value, stride: int, records: Value, flags: int) -> Value:
    type = context.instruction.type
    if stride or type.space != types.DESCRIPTOR or space_of(context, pointer.type) == types.LDS:
        context.unsupported(f"a buffer descriptor with a stride, of LDS, or as a {types.pointer(7)}")
    context.require(records.type.kind == "int", "num_records is an integer")
    count = resize(context, records.rows, records.type.bits, 64)
    return Value(type, pointer.rows + _passing_bytes(context, count, flags), pointer.base)


def _locate(context: Context, where: Sequence[Value], size: int) -> Address:
    descriptor, vector, scalar = where
    isa, rows = context.target.isa, descriptor.rows
    if descriptor.type.kind == "vector":  # built by hand, in the hardware's format
        flags = context.code.value_of(rows[3:])
        if flags is None or isa == "gfx1250":
            context.unsupported("a hand-built buffer descriptor with run-time flags, or for gfx1250")
        rows = rows[:2] + _passing_bytes(context, rows[2:], flags)
    checks_scalar, margin = isa != "cdna1", 4 if isa == "gfx1250" else 0
    located = context.code.perform("locate", rows + vector.rows + scalar.rows, 3, size, checks_scalar, margin)
    return Address(located, Fields(size, clipped=True), descriptor.base, True)


def _load(context: Context, *where: Value) -> Rows:
    type = context.instruction.type
    return load(context, _locate(context, where, size_of(type)), type)


def _store(context: Context, value: Value, *where: Value) -> None:
    store_words(context, _locate(context, where, size_of(value.type)), to_words(context, value))


def _update(name: str, context: Context, *operands: Value) -> Rows:
    values, where = operands[:-3], operands[-3:]
    return atomic(context, name, _locate(context, where, size_of(values[0].type)), values[0].type, *values)


def _to_lds(context: Context, words: Rows, lds: Value, size: int, offset: int, is_async: bool) -> None:
    """The lanes' data lands side by side from the first lane's address, in slots of 4 or 16 bytes."""
    code, slot = context.code, 4 if size <= 4 else 16
    start = code.word(*first_active(context, lds))
    spread = start.plus(code.word(code.table([offset + lane * slot & WORD for lane in context.lanes])))
    ending = 1 << MARKS if is_async else fence_waits_for_copies(context) << FENCES
    target = address(context, lds._replace(rows=(spread.row,)), size).having(counters=1 << VECTOR_MEMORY | ending)
    store_words(context, target, words)


def _copy_size(context: Context, size: int) -> int:
    context.require(size in (1, 2, 4, 12, 16), f"a copy to LDS moves 1, 2, 4, 12 or 16 bytes, not {size}")
    return size


def _signed(offset: int) -> int:
    return offset - (offset >> 31 << 32)


def _copy_from_buffer(
    is_async: bool,
    context: Context,
    descriptor: Value,
    lds: Value,
    size: int,
    vector: Value,
    scalar: Value,
    offset: int,
) -> None:
    moved = vector._replace(rows=(context.code.word(*vector.rows).plus(offset).row,))
    words = load_words(context, _locate(context, (descriptor, moved, scalar), _copy_size(context, size)))
    _to_lds(context, words, lds, size, offset, is_async)


def _copy_from_global(is_async: bool, context: Context, source: Value, lds: Value, size: int, offset: int) -> None:
    start = address(context, displace(context, source, _signed(offset)), _copy_size(context, size))
    _to_lds(context, load_words(context, start), lds, size, offset, is_async)


def _copy_by_lane(size: int, inward: bool, context: Context, outer: Value, lds: Value, offset: int) -> None:
    context.code.perform("count", (), 0, ASYNC)
    counters = 1 << ASYNC | 1 << MARKS
    there, here = (address(context, displace(context, pointer, _signed(offset)), size) for pointer in (outer, lds))
    source, target = (there, here) if inward else (here.having(counters=counters), there)
    store_words(context, target.having(counters=counters), load_words(context, source))


for _prefix, _type in {"amdgcn.raw.ptr.buffer": _RSRC, "amdgcn.raw.buffer": "<4 x i32>"}.items():
    _where = f"{_type}, i32, i32, ..."
    intrinsic(f"{_prefix}.load", f"T ({_where})")(_load)
    intrinsic(f"{_prefix}.store", f"void (T, {_where})")(_store)
    intrinsic(f"{_prefix}.atomic.cmpswap", f"T (T, T, {_where})")(functools.partial(_update, "cmpxchg"))
    for _name, _operation in _ATOMICS.items():
        intrinsic(f"{_prefix}.atomic.{_name}", f"T (T, {_where})")(functools.partial(_update, _operation))
    for _name, _is_async in {"load.lds": False, "load.async.lds": True}.items():
        _signature = f"void ({_type}, {_LDS}, imm, i32, i32, imm, ...)"
        intrinsic(f"{_prefix}.{_name}", _signature)(functools.partial(_copy_from_buffer, _is_async))
for _names, _is_async in {
    "amdgcn.global.load.lds amdgcn.load.to.lds": False,
    "amdgcn.global.load.async.lds amdgcn.load.async.to.lds": True,
}.items():
    intrinsic(_names, f"void (P, {_LDS}, imm, imm, ...)")(functools.partial(_copy_from_global, _is_async))
for _bits in (8, 32, 64, 128):
    for _name, _inward in {"load.async.to": True, "store.async.from": False}.items():
        _copy = functools.partial(_copy_by_lane, _bits // 8, _inward)
        intrinsic(f"amdgcn.global.{_name}.lds.b{_bits}", f"void (P, {_LDS}, imm, ...)")(_copy)
