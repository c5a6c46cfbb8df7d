"""Address arithmetic. A pointer's registers are its address, of 32 or 64 bits, and then its tag."""

from rocke.data.executor.machine import LDS_APERTURE, PRIVATE_APERTURE

from ..program.code import WORD, Code, Rows
from . import types
from .integers import Integers, resize
from .types import Type
from .values import Value

APERTURES = {types.LDS: LDS_APERTURE, types.PRIVATE: PRIVATE_APERTURE}
_MODELLED = (types.FLAT, types.GLOBAL, types.CONSTANT, *APERTURES)


def space_of(code: Code, type: Type) -> int:
    code.require(type.kind == "ptr", f"expected a pointer, but found {type}")
    if type.space not in _MODELLED:
        code.unsupported(f"this use of {type}")
    return type.space


def advance(code: Code, pointer: Rows, index: Rows, bits: int, scale: int) -> Rows:
    """The pointer plus a signed index of `bits` bits, times `scale`."""
    address, tag = pointer[:-1], pointer[-1:]
    index = resize(code, index, bits, 32 * len(address), signed=True)
    if (known := code.value_of(index)) is not None:
        return _advance_by(code, address, known * scale) + tag
    if len(address) == 1:
        return code.compute("index.32", address + index, 1, scale % (1 << 32)) + tag
    is_signed = code.sign_words.get(index[1]) == index[0]
    is_narrow = is_signed or code.known.get(index[1]) == 0
    if is_narrow and code.known.get(address[1]) == LDS_APERTURE:  # as the compiler does, which knows it for LDS too
        return *code.compute("index.32", (address[0], index[0]), 1, scale % (1 << 32)), address[1], *tag
    if is_narrow and scale.bit_count() == 1 and scale < 1 << 31:
        name = "index.64" if is_signed else "index.64.unsigned"
        return code.compute(name, (*address, index[0]), 2, scale.bit_length() - 1) + tag
    integers = Integers(code, types.I64)
    distance = index if scale == 1 else integers.apply("mul", index, integers.number(scale))
    return integers.apply("add", address, distance) + tag


def _advance_by(code: Code, address: Rows, distance: int) -> Rows:
    integers = Integers(code, types.integer(32 * len(address)))
    if (known := code.value_of(address)) is not None:
        return integers.number(known + distance)
    if not distance:
        return address
    if len(address) == 1 or distance > WORD >> 1:
        return integers.apply("add", address, integers.number(distance))
    if code.known.get(address[1]) == LDS_APERTURE:
        return code.word(address[0]).plus(distance).row, address[1]
    return code.compute("index.64", (*address, code.constant(distance)), 2, 0)


def displace(code: Code, pointer: Value, offset: int) -> Value:
    return Value(pointer.type, advance(code, pointer.rows, code.number(offset, 2), 64, 1))


def flat_rows(code: Code, pointer: Rows, space: int) -> Rows:
    """The low word, the high word and the tag, for a pointer that is about to be followed."""
    return (pointer[0], code.constant(APERTURES[space]), pointer[1]) if space in APERTURES else pointer


def from_address(code: Code, address: Rows, type: Type) -> Rows:
    """A pointer that was a plain number belongs to the object that it is nearest to."""
    if type.space not in (*_MODELLED, types.DESCRIPTOR):
        return *address, code.constant(0)
    flat = (*address, code.constant(APERTURES[type.space])) if type.space in APERTURES else address[:2]
    return address + code.compute("resolve", flat)


def change_space(code: Code, pointer: Rows, old: int, new: int) -> Rows:
    """In the 32-bit spaces, null is all ones."""
    if old == new or (old not in APERTURES and new not in APERTURES):
        return pointer
    if old in APERTURES and new in APERTURES:
        code.unsupported("a cast between LDS and private memory")
    is_object = pointer[-1] in code.tags
    if old in APERTURES:
        flat = flat_rows(code, pointer, old)
        if is_object:
            return flat
        is_null = code.word(pointer[0]).apply("eq.32", WORD, 32)
        return *code.choose((is_null.row,), code.number(0, 2), flat[:2]), pointer[-1]
    if is_object:
        return pointer[0], pointer[-1]
    is_null = code.word(pointer[1]).apply("eq.32", 0, 32)
    return *code.choose((is_null.row,), (code.constant(WORD),), pointer[:1]), pointer[-1]


def comparable(code: Code, left: Rows, right: Rows) -> tuple[Rows, Rows]:
    """Two pointers' addresses, such that a host's address equals the device's for the same byte."""
    if len(left) != 3 or left[-1] == right[-1] or 0 in (code.value_of(left), code.value_of(right)):
        return left[:-1], right[:-1]
    one, other = (
        rows[:2] if rows[-1] in code.tags else code.compute("device_address", rows, 2) for rows in (left, right)
    )
    return one, other
