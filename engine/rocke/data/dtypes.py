"""The scalar types."""

from typing import Literal, NamedTuple

# "encoded" floats are only moved and converted; arithmetic exists on "float" alone.
Kind = Literal["predicate", "signed", "unsigned", "float", "encoded"]


class DType(NamedTuple):
    name: str  # in the IR
    canonical: str  # in `rocke.core.dtypes` and the matrix catalog
    kind: Kind
    bits: int
    llvm: str | None  # None: the type describes storage, and no register holds one
    hip: str | None
    aliases: tuple[str, ...] = ()
    packed_only: bool = False  # may be pointed to, but no value has it


DTYPES = {
    dtype.name: dtype
    for dtype in (
        DType("i1", "i1", "predicate", 1, "i1", "bool"),
        DType("i4", "i4", "signed", 4, None, None, ("int4",), packed_only=True),
        DType("u4", "u4", "unsigned", 4, None, None, ("uint4",), packed_only=True),
        DType("i8", "i8", "signed", 8, "i8", "signed char", ("int8",)),
        DType("u8", "u8", "unsigned", 8, "i8", "unsigned char", ("uint8",)),
        DType("i16", "i16", "signed", 16, "i16", "short"),
        DType("i32", "i32", "signed", 32, "i32", "int", ("int32",)),
        DType("i64", "i64", "signed", 64, "i64", "long long"),
        DType("f16", "fp16", "float", 16, "half", "_Float16", ("half",)),
        DType("bf16", "bf16", "float", 16, "bfloat", "__bf16", ("bfloat16",)),
        DType("f32", "fp32", "float", 32, "float", "float", ("float",)),
        DType("f64", "fp64", "float", 64, "double", "double", ("double",)),
        DType("tf32", "tf32", "encoded", 32, "i32", "int", ("xf32",)),
        DType("fp8e4m3", "fp8e4m3", "encoded", 8, "i8", "unsigned char", ("fp8", "e4m3")),
        DType("bf8e5m2", "bf8e5m2", "encoded", 8, "i8", "unsigned char", ("bf8",)),
        DType("fp4e2m1", "fp4e2m1", "encoded", 4, None, None, ("fp4",)),
        DType("fp6e2m3", "fp6e2m3", "encoded", 6, None, None, ("fp6",)),
        DType("fp6e3m2", "fp6e3m2", "encoded", 6, None, None, ("bf6",)),
        DType("e8m0", "e8m0", "encoded", 8, None, None),
        DType("e5m3", "e5m3", "encoded", 8, None, None),
    )
}

MANTISSA_BITS = {"f16": 10, "bf16": 7, "f32": 23, "f64": 52}

SPELLINGS = {spelling: dtype for dtype in DTYPES.values() for spelling in (dtype.name, dtype.canonical, *dtype.aliases)}


class Space(NamedTuple):
    number: int
    bits: int

    @property
    def llvm(self) -> str:
        return f"ptr addrspace({self.number})" if self.number else "ptr"


# rocKE's names for address spaces. "shared" and "private" are both flat pointers.
SPACES = {
    "global": Space(1, 64),
    "constant": Space(4, 64),
    "lds": Space(3, 32),
    "shared": Space(0, 64),
    "private": Space(0, 64),
}
