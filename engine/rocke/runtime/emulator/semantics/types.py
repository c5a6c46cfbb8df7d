"""The types of values, with their AMDGPU layout and LLVM's spelling. Equal types are the same object."""

import functools
from dataclasses import dataclass

import numpy as np

from ...launch import FLOATS

FLAT, GLOBAL, LDS, CONSTANT, PRIVATE, DESCRIPTOR = 0, 1, 3, 4, 5, 8
BARRIERS = 15  # the named ones, from LLVM 24 on
_POINTER_BITS = {2: 32, LDS: 32, PRIVATE: 32, 6: 32, 7: 160, DESCRIPTOR: 128, 9: 192, BARRIERS: 32}
_LONGEST_TEXT = 200


@dataclass(frozen=True, slots=True, eq=False)
class Type:
    kind: str  # int, float, ptr, vector, array, struct, or the name of a type that holds no data
    text: str
    bits: int = 0
    size: int = 0  # in bytes, with the padding that an array of it has
    align: int = 1
    rows: int = 0  # 32-bit registers that a value takes: at least one for each element
    count: int = 1
    members: tuple["Type", ...] = ()  # of a struct; the one element type of a vector or an array
    offsets: tuple[int, ...] = ()
    space: int = FLAT

    def __str__(self) -> str:
        return self.text

    @property
    def element(self) -> "Type":
        """Of a vector; anything else is its own element."""
        return self.members[0] if self.kind == "vector" else self

    def with_element(self, element: "Type") -> "Type":
        return vector(self.count, element) if self.kind == "vector" else element

    def member(self, index: int) -> tuple["Type", int]:
        """The type and byte offset of a field or an element."""
        if self.kind == "struct":
            return self.members[index], self.offsets[index]
        return self.members[0], index * self.members[0].size


def round_up(value: int, step: int) -> int:
    return -(-value // step) * step


def _packed(kind: str, text: str, bits: int, widest: int) -> tuple[str, str, int, int, int]:
    length = round_up(bits, 8) // 8
    align = min(1 << max(length - 1, 0).bit_length(), widest)
    return kind, text[:_LONGEST_TEXT], bits, round_up(length, align), align


@functools.cache
def integer(bits: int) -> Type:
    return Type(*_packed("int", f"i{bits}", bits, 8), rows=round_up(bits, 32) // 32)


@functools.cache
def pointer(space: int) -> Type:
    bits = _POINTER_BITS.get(space, 64)
    rows = bits // 32 + 1  # the last is the tag, which says what object it came from, and has no bits in memory
    return Type(*_packed("ptr", f"ptr addrspace({space})" if space else "ptr", bits, 32), rows=rows, space=space)


@functools.cache
def vector(count: int, element: Type) -> Type:
    layout = _packed("vector", f"<{count} x {element}>", count * element.bits, 1 << 32)
    return Type(*layout, rows=count * element.rows, count=count, members=(element,))


@functools.cache
def array(count: int, element: Type) -> Type:
    text = f"[{count} x {element}]"[:_LONGEST_TEXT]
    size = count * element.size
    return Type("array", text, 8 * size, size, element.align, count * element.rows, count, (element,))


@functools.cache
def struct(members: tuple[Type, ...], packed: bool = False) -> Type:
    offsets = []
    end = 0
    for member in members:
        offsets.append(end if packed else round_up(end, member.align))
        end = offsets[-1] + member.size
    align = 1 if packed else max((member.align for member in members), default=1)
    text = f"{{ {', '.join(map(str, members))} }}"[:_LONGEST_TEXT]
    size = round_up(end, align)
    rows = sum(member.rows for member in members)
    return Type("struct", text, 8 * size, size, align, rows, len(members), members, tuple(offsets))


I1, I8, I16, I32, I64 = map(integer, (1, 8, 16, 32, 64))
HALF, BFLOAT, FLOAT, DOUBLE = (
    Type(*_packed("float", name, bits, 8), rows=max(bits // 32, 1))
    for name, bits in (("half", 16), ("bfloat", 16), ("float", 32), ("double", 64))
)
VOID, LABEL, METADATA, TOKEN, OPAQUE = (Type(name, name) for name in ("void", "label", "metadata", "token", "opaque"))
NAMED_BARRIER = Type("barrier", 'target("amdgcn.named.barrier", 0)', 128, 16, 16)
NAMED = {type.text: type for type in (I1, I8, I16, I32, I64, HALF, BFLOAT, FLOAT, DOUBLE, VOID, LABEL, METADATA, TOKEN)}
FLOAT_NAMES = {HALF: "f16", BFLOAT: "bf16", FLOAT: "f32", DOUBLE: "f64"}


def float_bits(value: float, type: Type) -> int:
    with np.errstate(all="ignore"):
        return int.from_bytes(np.array(value).astype(FLOATS[FLOAT_NAMES[type]]).tobytes(), "little")
