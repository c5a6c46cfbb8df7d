"""The IR's types. Equal types are one object, so they compare and hash at the speed of a pointer."""

import math
import operator
from collections.abc import Iterable
from typing import Any, ClassVar, NoReturn, Self, cast

from rocke.core.refusal import choose, misfit, quoted, refusal
from rocke.data.dtypes import DTYPES, SPACES, SPELLINGS
from rocke.data.limits import LIMITS


class Type:
    """A scalar type, and the base of the others."""

    shape_name: ClassVar[str] = "scalar"
    _interned: ClassVar[dict[tuple[object, ...], "Type"]] = {}
    _arguments: tuple[object, ...]
    name: str
    declared: "Type"  # what the IR shows for a value that really has this type

    def __new__(cls, name: str) -> Self:
        return cls._intern((name,), name=name)

    @classmethod
    def _intern(cls, arguments: tuple[object, ...], **fields: object) -> Self:
        key = (cls, *arguments)
        if key not in cls._interned:
            made = object.__new__(cls)
            made.__dict__.update({"declared": made, "_arguments": arguments} | fields)
            cls._interned.setdefault(key, made)  # another thread may have been first
        return cast(Self, cls._interned[key])

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"a type is immutable, so {name} cannot be set")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments

    def __repr__(self) -> str:
        return self.name


def _scalar(owner: str, elem: object) -> Type:
    if type(elem) is not Type:
        raise misfit(owner, "the element type", quoted(elem), "a scalar type such as F32", error="wrong_type")
    return elem


def _count(owner: str, subject: str, value: Any, limit: int) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise misfit(owner, subject, quoted(value), "an integer", error="wrong_type")
    if not 1 <= value <= limit:
        raise misfit(owner, subject, value, f"in 1..{limit}")
    return operator.index(value)


class VectorType(Type):
    """`count` scalars of the type `elem`, which one thread holds as one value."""

    shape_name = "vector"
    elem: Type
    count: int

    def __new__(cls, elem: Type, count: int) -> Self:
        elem = _scalar("vec", elem)
        count = _count("vec", "the lane count", count, LIMITS["vector_lanes"])
        return cls._intern((elem, count), name=f"vec<{elem.name}x{count}>", elem=elem, count=count)


class PtrType(Type):
    """A pointer to `pointee` in an address space, such as `PtrType(F32, "global")`."""

    shape_name = "pointer"
    pointee: Type
    space: str

    def __new__(cls, pointee: Type, space: str) -> Self:
        if type(pointee) not in (Type, VectorType):
            raise misfit("ptr", "the pointee", quoted(pointee), "a scalar or vector type", error="wrong_type")
        space = choose("address space", space, SPACES)
        return cls._intern((pointee, space), name=f"ptr<{pointee.name},{space}>", pointee=pointee, space=space)


class SmemType(Type):
    """A tile in LDS, as `smem_alloc` gives it. An `exclusive` one shares its space with no other."""

    shape_name = "tile"
    elem: Type
    shape: tuple[int, ...]
    exclusive: bool

    def __new__(cls, elem: Type, shape: Iterable[int], exclusive: bool = False) -> Self:
        elem = _scalar("smem", elem)
        most = LIMITS["tile_elements"]
        if not isinstance(shape, Iterable):
            raise misfit("smem", "the shape", quoted(shape), "a list of lengths, such as [16]", error="wrong_type")
        shape = tuple(_count("smem", "a length", length, most) for length in shape)
        _count("smem", "the number of axes", len(shape), LIMITS["tile_rank"])
        if math.prod(shape) > most:
            raise refusal("over_limit", what="a tile's element count", limit=most)
        name = f"smem<{elem.name}, [{'x'.join(map(str, shape))}]>"
        return cls._intern((elem, shape, bool(exclusive)), name=name, elem=elem, shape=shape, exclusive=bool(exclusive))


class MovedPointer(PtrType):
    """What a pointer parameter really is once `addr_space` has put it in another space."""

    def __new__(cls, original: PtrType, space: str) -> Self:
        fields = PtrType(original.pointee, space).__dict__
        return cls._intern(
            (original, space), **{key: fields[key] for key in ("name", "pointee", "space")}, declared=original
        )


class _Descriptor(Type):
    """What the result of `buffer_rsrc` really is. The IR shows four words, but LLVM and HIP keep it opaque."""

    shape_name = "descriptor"

    def __new__(cls) -> Self:
        return cls._intern((), name="descriptor", declared=VectorType(I32, 4))


I1, I4, U4, I8, U8, I16, I32, I64 = map(Type, ("i1", "i4", "u4", "i8", "u8", "i16", "i32", "i64"))
F16, BF16, F32, F64, TF32 = map(Type, ("f16", "bf16", "f32", "f64", "tf32"))
FP8E4M3, BF8E5M2, FP4E2M1, FP6E2M3, FP6E3M2 = map(Type, ("fp8e4m3", "bf8e5m2", "fp4e2m1", "fp6e2m3", "fp6e3m2"))
E8M0, E5M3 = map(Type, ("e8m0", "e5m3"))
DESCRIPTOR = _Descriptor()


def dtype_to_ir_type(dtype: str) -> Type:
    """The type for any spelling of a dtype, such as "fp16" or "half"."""
    return Type(SPELLINGS[choose("dtype", str(dtype).strip().lower(), SPELLINGS)].name)


def element_type(t: Type) -> Type:
    """A vector's element type; any other type itself."""
    return t.elem if isinstance(t, VectorType) else t


def innermost(t: Type) -> Type:
    """The scalar type that a vector or a tile holds, or that a pointer leads to."""
    if isinstance(t, PtrType):
        return element_type(t.pointee)
    return t.elem if isinstance(t, VectorType | SmemType) else t


def lane_count(t: Type) -> int:
    """The length of a vector type, or 1 for any other. It has nothing to do with the lanes of a wave."""
    return t.count if isinstance(t, VectorType) else 1


def is_known(t: object) -> bool:
    return isinstance(t, Type) and innermost(t).name in DTYPES


def is_packed_only(t: Type) -> bool:
    """Whether the type's elements are i4 or u4, which no value or tile may have."""
    return not isinstance(t, PtrType) and is_known(t) and DTYPES[innermost(t).name].packed_only


def type_bits(t: Type) -> int:
    """The size of a value of this type."""
    if isinstance(t, SmemType):
        raise misfit("type_bits", "the type", t, "that of a value; a tile is memory", error="wrong_type")
    if isinstance(t, PtrType):
        return SPACES[t.space].bits
    return DTYPES[choose("type", innermost(t.declared).name, DTYPES)].bits * lane_count(t.declared)


def type_bytes(t: Type) -> int:
    """The size of a type, which must be a whole number of bytes."""
    if type_bits(t) % 8:
        raise misfit("type_bytes", f"the size of {t}", f"{type_bits(t)} bits", "whole bytes")
    return type_bits(t) // 8


def vector_access_align(lanes: int, elem: Type) -> int:
    """The whole access's size if that is a power of two, and otherwise the element's."""
    size = lanes * type_bytes(elem)
    return size if size.bit_count() == 1 else type_bytes(elem)


def smem_vector_access_align(smem_type: SmemType, lanes: int, elem: Type) -> int:
    """`vector_access_align`, as far as every row of the tile starts that well aligned."""
    row = smem_type.shape[-1] * type_bytes(smem_type.elem)
    return min(vector_access_align(lanes, elem), math.gcd(lanes * type_bytes(elem), row))
