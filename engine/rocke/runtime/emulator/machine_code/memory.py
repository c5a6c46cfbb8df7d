"""Loads, stores, atomics and copies, in every address space."""

import functools
import re
from typing import NamedTuple

from rocke.data.executor.machine import LDS_APERTURE, MAX_LANES, PRIVATE_APERTURE, Counter
from rocke.data.executor.operations import Access

from ..program.code import WORD, Rows, Word
from ..semantics import lanes, tensors, types
from ..semantics.bits import from_words, to_words
from ..semantics.buffers import range_check
from ..semantics.integers import resize
from ..semantics.memory import Address, load_words, store_words
from ..semantics.values import Value
from .lifter import FLAT_SCRATCH, HANDLERS, SWAPPED, Lifter, bits_of, handles, words_type
from .syntax import Instruction, Operand, Parsed

COPIES = Counter.MARKS  # stands for vmcnt, since the executor counts its own kind of vector memory operation
ADDS_THREAD_ID = 1 << 23  # in the last word of a descriptor: it is that of scratch
_SIZES = ("u8", "i8", "b8", "u16", "i16", "b16", "b32", "b64", "b96", "b128")
# Compilers and libraries make the atomics of 8 and 16 bits from these.
_ON_PARTS_OF_WORDS = ("cmpxchg", "and", "or", "xor", "fadd.half", "fadd.bfloat")
_SCOPE_BITS = re.compile(r"\b(glc|sc0|sc1|scope:\w+)")
_STREAMING = re.compile(r"\b(slc|nt)\b")


def has_scope(instruction: Instruction) -> bool:
    """Whether it goes past a cache, as an atomic or a volatile access does."""
    text = instruction.text
    return bool(_SCOPE_BITS.search(text)) and not ("glc" in text and _STREAMING.search(text))


# Addresses


def _at(code: Lifter, rows: Rows, size: int, tag: Rows = ()) -> Address:
    return Address((*rows, *(tag or code.number(0, 1)), code.constant(WORD)), Access(size))


def _plus(code: Lifter, base: Rows, offset: int) -> Rows:
    return code.compute("index.64", (*base, code.constant(offset)), 2, 0) if offset else base


def _in_lds(code: Lifter, offset: Word, size: int) -> Address:
    code.lifted.touches_lds = True
    return _at(code, (offset.row, code.constant(LDS_APERTURE)), size, code.lds[-1:])


def _global(code: Lifter, vector: Operand, scalar: Operand | None, size: int) -> Address:
    if scalar is None or scalar.text == "off":
        rows = code.read(vector, "b64")
    else:
        operation = "index.64" if code.target.isa == "gfx1250" else "index.64.unsigned"
        scale = size if code.field("scale_offset") else 1
        index = code.read_word(vector)
        if scale.bit_count() > 1:
            index = index.apply("mul.32", scale, 32)
            scale = 1
        rows = code.compute(operation, (*code.read(scalar, "b64"), index.row), 2, scale.bit_length() - 1)
    return _at(code, _plus(code, rows, code.field("offset")), size)


def flat_address(code: Lifter, vector: Operand, scalar: Operand | None, size: int) -> Address:
    address = _global(code, vector, scalar, size)
    if code.target.isa != "gfx1250":
        return address
    low, high, *rest = address.rows
    is_private = (code.word(high) >> 26).apply("eq.32", FLAT_SCRATCH >> 26, 32)
    (high,) = code.choose((is_private.row,), code.number(PRIVATE_APERTURE, 1), (high,))
    return address._replace(rows=(low, high, *rest))


def _scratch(code: Lifter, vector: Operand, scalar: Operand, size: int) -> Address:
    offset = code.read_word(vector)
    if code.field("scale_offset"):
        offset = offset.apply("mul.32", size, 32)
    offset = offset.plus(code.read_word(scalar)).plus(code.field("offset"))
    return _at(code, (offset.row, code.constant(PRIVATE_APERTURE)), size, code.scratch[-1:])


def _described(code: Lifter, words: list[Word]) -> tuple[Rows, Rows, Word]:
    """A descriptor's base, the bytes that pass its range check, and whether it is of a kind that is not modelled."""
    zero = code.constant(0)
    if code.target.isa == "gfx1250":
        low = (words[1] >> 25) | (words[2] << 7)
        high = (words[2] >> 25) | ((words[3] & 0x3F) << 7)
        base = (words[0].row, (words[1] & ((1 << 25) - 1)).row)
        return base, (low.row, high.row), words[3] & 0x13FFF000
    base = (words[0].row, (words[1] & 0xFFFF).row)
    odd = (words[1] & 0xBFFF0000) | (words[3] & ADDS_THREAD_ID)
    records = code.choose(((words[3] & code.target.buffers.format_mask).row,), (words[2].row,), (zero,))
    if not code.target.buffers.has_modes:
        return base, (*records, zero), odd
    mode = (words[3] >> 28) & 3
    is_unchecked = mode.apply("eq.32", 2, 32) & code.word(*code.is_not_zero(records))
    records = code.choose((mode.row,), records, (zero,))
    return base, (*records, (is_unchecked << 2).row), odd | mode.apply("eq.32", 1, 32)


def _buffer(code: Lifter, operands: tuple[Operand, ...], size: int) -> Address:
    *vector, descriptor, scalar = operands
    offset = code.read_word(vector[0]) if code.field("offen") else code.word(code.constant(0))
    offset = offset.plus(code.field("offset"))
    scalar_offset = code.read_word(scalar)
    words = [code.word(row) for row in code.read(descriptor, "b128")]
    base, records, odd = _described(code, words)
    is_scratch: Rows = ()
    if code.has_scratch and code.target.isa in ("cdna1", "cdna2"):
        is_scratch = (((words[3] >> 23) & 1).row,)
        odd = code.word(*code.choose(is_scratch, code.number(0, 1), (odd.row,)))
    code.perform("refuse", (odd.row,), remark="a buffer descriptor with a stride, a swizzle or an index")
    fields = range_check(code, size)
    inputs = (*base, code.constant(0), *records, offset.row, scalar_offset.row)
    low, high, kept = code.compute("locate", inputs, 3, *fields)
    if is_scratch:  # its scalar offset and its base count the bytes of a whole wave
        private = offset.plus(scalar_offset.plus(words[0]) >> 6).row, *code.number(PRIVATE_APERTURE | (size << 32), 2)
        low, high, kept = code.choose(is_scratch, private, (low, high, kept))
    return Address((low, high, code.constant(0), kept), Access(size, clipped=True))


def _address(code: Lifter, space: str, operands: tuple[Operand, ...], size: int) -> Address:
    """`operands` are without the data and the result."""
    if space == "ds":
        return _in_lds(code, code.read_word(operands[0]).plus(code.field("offset")), size)
    if space == "buffer":
        return _buffer(code, operands, size)
    if space == "scratch":
        return _scratch(code, operands[0], operands[1], size)
    address_of = flat_address if space == "flat" else _global
    scalar = operands[1] if len(operands) > 1 else None
    return address_of(code, operands[0], scalar, size)


def _note_store(code: Lifter, space: str, where: tuple[Operand, ...]) -> None:
    if space not in ("ds", "scratch"):
        code.lifted.stores_through = tuple(register for each in where for register in each.registers)


def _join_queues(code: Lifter, space: str, returns: bool) -> None:
    vector = "load" if returns or code.is_gfx9 else "store"
    flat = ("gfx9 flat", "gfx9 flat lds") if code.is_gfx9 else (vector, "lds")
    code.lifted.queues = {"ds": ("lds",), "flat": flat}.get(space, (vector,))


def _split(space: str, operands: tuple[Operand, ...], count: int = 1) -> tuple[tuple[Operand, ...], ...]:
    """The data, and the operands of the address."""
    first = 0 if space == "buffer" else 1
    return operands[first : first + count], operands[:first] + operands[first + count :]


# Loads and stores. The memory orders are gone, so whatever may be a flag counts as both an acquire and a release.


def _read(code: Lifter, address: Address, may_be_flag: bool) -> Rows:
    size = address.fields.size
    address = address.having(widened=code.has_swaps and size == 4)
    if may_be_flag and size <= 8:
        return code.compute("atomic.load", address.rows, -(-size // 4), *address.having(acquire=True).fields)
    return load_words(code, address.having(seeds=code.has_swaps, is_volatile=may_be_flag))


def _load(space: str, kind: str, half: int | None, code: Lifter) -> None:
    bits = bits_of(kind)
    target = code.operands[0]
    _join_queues(code, space, returns=True)
    if space in ("buffer", "global") and code.field("lds"):
        _copy_by_wave(code, _address(code, space, code.operands[-3 if space == "buffer" else -2 :], bits // 8))
        return
    address = _address(code, space, code.operands[1:], bits // 8)
    instruction = code.lifted.instruction
    rows = _read(code, address, space != "scratch" and (has_scope(instruction) or instruction.address in code.polls))
    if kind[0] == "i":
        rows = resize(code, rows, bits, 32 if half is None else 16, signed=True)
    if half is None:
        code.write(target, rows)
    elif code.is_gfx9:  # with ECC, which these GPUs have, the other half is cleared
        code.write(target, ((code.word(*rows) << (16 * half)).row,))
    else:
        code.write_half(target, half, rows[0])


def _store(space: str, kind: str, half: int, code: Lifter) -> None:
    size = bits_of(kind) // 8
    ((data,), where) = _split(space, code.operands)
    _join_queues(code, space, returns=False)
    _note_store(code, space, where)
    address = _address(code, space, where, size)
    rows = code.read(data, kind) if size > 2 else (code.read_half(data, half or data.half or 0),)
    rows = resize(code, rows, 16, 8) if size == 1 else rows
    may_be_flag = space in code.signalling or (space != "scratch" and has_scope(code.lifted.instruction))
    if may_be_flag and size <= 8:
        code.perform("atomic.store", address.rows + rows, *address.having(release=True).fields)
    else:
        store_words(code, address.having(padded=code.has_scratch, is_volatile=may_be_flag), rows)


def _two_places(code: Lifter, base: Operand, size: int, stride: int) -> list[Address]:
    code.lifted.queues = ("lds",)
    start = code.read_word(base)
    return [_in_lds(code, start.plus(code.field(f"offset{each}") * size * stride), size) for each in (0, 1)]


def _load_two(size: int, stride: int, code: Lifter) -> None:
    first, second = _two_places(code, code.operands[1], size, stride)
    code.write(code.operands[0], _read(code, first, False) + _read(code, second, False))


def _store_two(size: int, stride: int, code: Lifter) -> None:
    for address, data in zip(_two_places(code, code.operands[0], size, stride), code.operands[1:], strict=True):
        store_words(code, address, code.read_all(data))


for _space in ("ds", "global", "flat", "scratch", "buffer"):
    for _kind in _SIZES:
        for _suffix, _half in {"": None, "_d16": 0, "_d16_hi": 1}.items():
            HANDLERS[f"{_space}_load_{_kind}{_suffix}"] = functools.partial(_load, _space, _kind, _half)
            HANDLERS[f"{_space}_store_{_kind}{_suffix}"] = functools.partial(_store, _space, _kind, _half or 0)
for _size in (4, 8):
    for _suffix, _stride in {"2": 1, "2st64": 64}.items():
        HANDLERS[f"ds_load{_suffix}_b{8 * _size}"] = functools.partial(_load_two, _size, _stride)
        HANDLERS[f"ds_store{_suffix}_b{8 * _size}"] = functools.partial(_store_two, _size, _stride)


def _for_all_lanes(code: Lifter, rows: Rows) -> Rows:
    """One lane makes a scalar access for all."""
    return tuple(code.compute("first_active", (row,))[0] for row in rows)


def constant_words(parsed: Parsed) -> range:
    """Those that a scalar load of whole words reads, from its base on. None if it has an offset in a register."""
    _, name, operands, modifiers = parsed
    if not name.startswith("s_load_b") or operands[2].registers:
        return range(0)
    first = int(modifiers.get("offset", operands[2].text.replace("null", "0")), 0) // 4
    return range(first, first + len(operands[0].registers))


def _scalar_address(code: Lifter, kind: str) -> Rows:
    _, base, offset = code.operands
    bits = bits_of(kind)
    address = _plus(code, code.read(base, "b64"), code.field("offset"))
    if offset.registers:
        index = code.read_word(offset).apply("mul.32", bits // 8 if code.field("scale_offset") else 1, 32)
        address = code.compute("index.64.unsigned", (*address, index.row), 2, 0)
    else:
        address = _plus(code, address, code.value_of(code.read(offset)) or 0)
    code.lifted.queues = ("scalar",)
    return (code.word(address[0]) & -min(bits // 8, 4)).row, address[1]


def _load_scalar(kind: str, code: Lifter) -> None:
    bits = bits_of(kind)
    address = _scalar_address(code, kind)
    words = constant_words(code.current)
    if words and code.lifted.instruction.address in code.argument_loads:
        rows = tuple(map(code.argument_word, words))
    else:
        place = _at(code, address, bits // 8).having(seeds=code.has_swaps, widened=code.has_swaps and bits == 32)
        rows = _for_all_lanes(code, code.compute("load.scalar", place.rows, -(-bits // 32), *place.fields))
    code.write(code.operands[0], resize(code, rows, bits, 32, signed=True) if kind[0] == "i" else rows)


def _store_scalar(kind: str, code: Lifter) -> None:
    address = _at(code, _scalar_address(code, kind), bits_of(kind) // 8)
    _note_store(code, "global", code.operands[1:])
    code.activate(1)
    store_words(code, address, code.read(code.operands[0], kind))
    code.activate()


def _count_of_values(operation: str) -> int:
    """An atomic takes one value. A compare-and-swap takes the new one, and then the one that it expects."""
    return 2 if operation == "cmpxchg" else 1


def _update_scalar(operation: str, size: int, code: Lifter) -> None:
    data = code.operands[0]
    returns = bool(code.modifier("glc"))
    address = _at(code, _scalar_address(code, "b32"), size).having(acquire=True, release=True, returns=returns)
    _note_store(code, "global", code.operands[1:])
    values = code.read(data, f"b{8 * size * _count_of_values(operation)}")
    code.activate(1)
    old = code.compute(f"atomic.{operation}", address.rows + values, size // 4, *address.fields)
    if returns:
        code.write(data, _for_all_lanes(code, old))
    code.activate()


def _load_scalar_from_buffer(kind: str, code: Lifter) -> None:
    target, descriptor, offset = code.operands
    words = code.read(descriptor, "b128")
    size = bits_of(kind) // 8
    if code.target.isa == "gfx1250":
        code.unsupported(f"{code.current.mnemonic} on {code.target.name}")
    code.perform("refuse", (((code.word(words[1]) >> 16) & 0x3FFF).row,), remark="a buffer descriptor with a stride")
    base = (words[0], (code.word(words[1]) & 0xFFFF).row)
    zero = code.constant(0)
    start = code.read_word(offset).plus(code.field("offset")) & -min(size, 4)
    code.activate(1)
    low, high, kept = code.compute("locate", (*base, zero, words[2], zero, start.row, zero), 3, size, False, 0)
    rows = load_words(code, Address((low, high, zero, kept), Access(size, clipped=True)))
    rows = _for_all_lanes(code, rows)
    code.activate()
    code.write(target, resize(code, rows, 8 * size, 32, signed=True) if kind[0] == "i" else rows)
    code.lifted.queues = ("scalar",)


for _kind in (*_SIZES, "b256", "b512"):
    HANDLERS[f"s_load_{_kind}"] = functools.partial(_load_scalar, _kind)
    HANDLERS[f"s_store_{_kind}"] = functools.partial(_store_scalar, _kind)
    HANDLERS[f"s_buffer_load_{_kind}"] = functools.partial(_load_scalar_from_buffer, _kind)


@handles("global_inv global_wb global_wbinv")
def _maintain_cache(code: Lifter) -> None:
    _join_queues(code, "global", returns=code.current.name == "global_inv")


# Atomics


def _returns_old_value(code: Lifter, space: str) -> bool:
    if space == "ds":
        return "_rtn" in code.current.name
    # Each generation has its own spelling.
    return bool(code.modifier("glc") or code.modifier("sc0") or "RETURN" in code.modifier("th"))


def _atomic_operands(code: Lifter, space: str, returns: bool) -> tuple[tuple[Operand, ...], ...]:
    """The data, and the operands of the address."""
    has_result_operand = returns and space != "buffer"  # there the old value replaces the data
    operands = code.operands[1:] if has_result_operand else code.operands
    # Only LDS has an operand for each value of a compare-and-swap.
    data_count = len(operands) - 1 if space == "ds" else 1
    return _split(space, operands, data_count)


def _update(space: str, operation: str, size: int, code: Lifter) -> None:
    words = size // 4
    returns = _returns_old_value(code, space)
    data, where = _atomic_operands(code, space, returns)
    values = tuple(row for each in data for row in code.read_all(each))
    if "cmpst_" in code.current.name:  # gfx9 names what is expected first
        values = values[words:] + values[:words]
    code.require(len(values) == words * _count_of_values(operation), f"this form of {code.current.mnemonic}")

    _note_store(code, space, where)
    may_be_narrower = size == 4 and operation in _ON_PARTS_OF_WORDS
    address = _address(code, space, where, size)
    address = address.having(acquire=True, release=True, returns=returns, widened=may_be_narrower)
    old = code.compute(f"atomic.{operation}", address.rows + values, words, *address.fields)
    _join_queues(code, space, returns)
    if operation == "cmpxchg" and size == 8:  # this is how a wave hands a packet to the host
        (offered,) = code.compute("copy", values[:1])
        code.put(SWAPPED, offered)
    if returns:
        code.write(code.operands[0], old)


def _add_atomic(name: str, suffix: str, operation: str, size: int) -> None:
    for space in ("global", "flat", "buffer"):
        HANDLERS[f"{space}_atomic_{name}{suffix}"] = functools.partial(_update, space, operation, size)
    for mnemonic in (f"ds_{name}{suffix}", f"ds_{name}_rtn{suffix}"):
        HANDLERS[mnemonic] = functools.partial(_update, "ds", operation, size)


class _IntegerAtomic(NamedTuple):
    operation: str  # the executor's
    untyped_name: str  # in gfx9's mnemonics for memory, which end in `_x2` for 64 bits
    typed_names: tuple[str, ...]  # in those for LDS and of later generations, which end in a type such as `_u32`
    type_letter: str


_INTEGER_ATOMICS = (
    _IntegerAtomic("add", "add", ("add",), "u"),
    _IntegerAtomic("sub", "sub", ("sub",), "u"),
    _IntegerAtomic("and", "and", ("and",), "b"),
    _IntegerAtomic("or", "or", ("or",), "b"),
    _IntegerAtomic("xor", "xor", ("xor",), "b"),
    _IntegerAtomic("min", "smin", ("min",), "i"),
    _IntegerAtomic("max", "smax", ("max",), "i"),
    _IntegerAtomic("umin", "umin", ("min",), "u"),
    _IntegerAtomic("umax", "umax", ("max",), "u"),
    _IntegerAtomic("uinc_wrap", "inc", ("inc",), "u"),
    _IntegerAtomic("udec_wrap", "dec", ("dec",), "u"),
    _IntegerAtomic("xchg", "swap", ("swap", "wrxchg", "storexchg"), "b"),
    _IntegerAtomic("cmpxchg", "cmpswap", ("cmpswap", "cmpst", "cmpstore"), "b"),
)


def _add_atomics_of_size(size: int, untyped_suffix: str, float_type: str) -> None:
    bits = 8 * size
    for operation, untyped_name, typed_names, type_letter in _INTEGER_ATOMICS:
        _add_atomic(untyped_name, untyped_suffix, operation, size)
        HANDLERS[f"s_atomic_{untyped_name}{untyped_suffix}"] = functools.partial(_update_scalar, operation, size)
        for name in typed_names:
            _add_atomic(name, f"_{type_letter}{bits}", operation, size)
    for name in ("add", "min", "max"):
        _add_atomic(name, f"_f{bits}", f"f{name}.{float_type}", size)


_add_atomics_of_size(4, "", "float")
_add_atomics_of_size(8, "_x2", "double")
_add_atomic("pk_add", "_f16", "fadd.half", 4)
_add_atomic("pk_add", "_bf16", "fadd.bfloat", 4)


# Copies between global memory and LDS


def _copy(code: Lifter, source: Address, target: Address, counter: Counter, wait: str) -> None:
    words = code.compute("load", source.rows, -(-source.fields.size // 4), *source.fields, remark=wait)
    code.perform("store", target.rows + words, *target.having(counters=1 << counter).fields, remark=wait)


def _copy_by_wave(code: Lifter, source: Address) -> None:
    """The lanes' data lands side by side from M0, in slots of 4 or 16 bytes."""
    size = source.fields.size
    if code.current.name.endswith(("i8", "i16")):
        code.unsupported("a copy to LDS that extends a sign")
    slots = code.table([(code.field("offset") + lane * (4 if size <= 4 else 16)) & WORD for lane in code.lanes])
    target = _in_lds(code, code.word(code.get("m0")).plus(code.word(slots)), max(size, 4))
    _copy(code, source, target, COPIES, "s_waitcnt vmcnt(0)")
    code.lifted.is_copy = True
    code.lifted.touches_lds = False


def _copy_from_global(size: int, code: Lifter) -> None:
    _join_queues(code, "global", returns=True)
    _copy_by_wave(code, _address(code, "global", code.operands, size))


def _copy_by_lane(size: int, inward: bool, code: Lifter) -> None:
    (lds,), where = _split("buffer" if inward else "global", code.operands)
    there = _address(code, "global", where, size)
    here = _address(code, "ds", (lds,), size)
    source, target = (there, here) if inward else (here.having(counters=1 << Counter.ASYNC), there)
    _note_store(code, "ds" if inward else "global", where)
    code.perform("count", (), Counter.ASYNC, 0)
    _copy(code, source, target, Counter.ASYNC, "s_wait_asynccnt 0")
    code.lifted.touches_lds = False


for _kind in _SIZES:
    _size = bits_of(_kind) // 8
    HANDLERS[f"global_load_lds_{_kind}"] = functools.partial(_copy_from_global, _size)
    HANDLERS[f"global_load_async_to_lds_{_kind}"] = functools.partial(_copy_by_lane, _size, True)
    HANDLERS[f"global_store_async_from_lds_{_kind}"] = functools.partial(_copy_by_lane, _size, False)


@handles("s_wait_asynccnt")
def _wait_for_copies(code: Lifter) -> None:
    code.perform("wait", (), Counter.ASYNC, code.lifted.instruction.word(0) & 0xFFFF)


@handles("tensor_load_to_lds tensor_store_from_lds")
def _transfer_tile(code: Lifter) -> None:
    first, second = (Value(words_type(len(each.registers)), code.read_all(each)) for each in code.operands[:2])
    code.activate(WORD)  # it takes no notice of exec
    tensors.transfer("load" in code.current.name, code, first, second, functools.partial(_in_lds, size=1))
    code.activate()
    code.lifted.touches_lds = False
    _note_store(code, "ds" if "load" in code.current.name else "global", code.operands[:1])
    for index, each in enumerate(code.statements):
        if isinstance(each.fields, Access):
            code.statements[index] = each._replace(remark="s_wait_tensorcnt 0")


@handles("s_wait_tensorcnt")
def _wait_for_transfers(code: Lifter) -> None:
    code.perform("wait", (), Counter.TENSOR, code.lifted.instruction.word(0) & 0xFFFF)


# What goes through the LDS hardware, across lanes


@handles("ds_bpermute_b32 ds_permute_b32")
def _permute(code: Lifter) -> None:
    target, where, data = code.operands
    address = Value(types.I32, (code.read_word(where).plus(code.field("offset")).row,))
    if code.target.isa == "rdna3" and code.target.wave_size == 64:  # each half of the wave is on its own
        halves = code.word(code.table([4 * (lane & 32) for lane in code.lanes]))
        address = Value(types.I32, (((code.word(*address.rows) & 0x7F) | halves).row,))
    permute = lanes.pull if "bpermute" in code.current.name else lanes.push
    code.write(target, permute(code, address, Value(types.I32, code.read(data))))
    code.lifted.queues = ("lds",)


@handles("ds_swizzle_b32")
def _swizzle(code: Lifter) -> None:
    code.heed("offset")
    pattern = code.lifted.instruction.word(0) & 0xFFFF
    code.write(code.operands[0], lanes.swizzle(code, Value(types.I32, code.read(code.operands[1])), pattern))
    code.lifted.queues = ("lds",)


def _load_transposed(intrinsic: str, code: Lifter) -> None:
    (count, bits, formula) = lanes.TRANSPOSES[intrinsic]
    space = intrinsic.partition(".")[0]
    type = types.vector(count, types.integer(bits))
    code.require(len(code.operands[0].registers) * 32 == type.bits, f"this form of {code.current.mnemonic}")
    code.perform("require_whole_wave")
    data = from_words(code, load_words(code, _address(code, space, code.operands[1:], type.size)), type)
    tables = [
        code.table([(lane % count) * MAX_LANES + formula(lane, element) for lane in code.lanes])
        for element in range(count)
    ]
    moved = tuple(code.compute("shuffle", (table, code.constant(0), *data), 1, True)[0] for table in tables)
    code.write(code.operands[0], to_words(code, Value(type, moved)))
    _join_queues(code, space, returns=True)


for _name, _intrinsic in {
    "ds_load_b64_tr_b16": "ds.read.tr16.b64",
    "ds_load_b64_tr_b8": "ds.read.tr8.b64",
    "ds_load_tr16_b128": "ds.load.tr16.b128",
    "ds_load_tr8_b64": "ds.load.tr8.b64",
    "global_load_tr_b128": "global.load.tr.b128",
    "global_load_tr16_b128": "global.load.tr.b128",
}.items():
    HANDLERS[_name] = functools.partial(_load_transposed, _intrinsic)
