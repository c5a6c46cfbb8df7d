"""What an entry may ask of a type: `a.elem.bits` is `bits` of `elem` of the type of `a`."""

from collections.abc import Callable

from rocke.core.refusal import refusal
from rocke.core.types import (
    DESCRIPTOR,
    PtrType,
    SmemType,
    Type,
    VectorType,
    innermost,
    lane_count,
    type_bits,
)
from rocke.data.dtypes import DTYPES, SPACES, DType
from rocke.data.ops.schema import as_text


def _dtype(t: Type) -> DType:
    return DTYPES[innermost(t.declared).name]


def _bits(t: Type) -> int:
    return 0 if isinstance(t, SmemType) else type_bits(t)


def _align(t: Type) -> int:
    size = _bits(t) // 8
    return size if size.bit_count() == 1 else max(1, _dtype(t).bits // 8)


def _integers_like(t: Type, signed: bool) -> Type:
    """Integers of the same shape and width. The wide unsigned ones are no IR types; HIP needs them for wrapping."""
    bits = _dtype(t).bits
    elem = innermost(t) if bits == 1 else Type(f"{'i' if signed else 'u'}{bits}")
    return VectorType(elem, t.count) if isinstance(t, VectorType) else elem


def _register(t: Type, language: str) -> str:
    if t.name not in DTYPES:
        signed = _register(Type(f"i{t.name[1:]}"), language)
        return f"unsigned {signed}" if language == "hip" else signed
    spelling: str | None = getattr(DTYPES[t.name], language)
    if spelling is None:
        raise refusal("no_register_type", type=t.name)
    return spelling


def llvm_type(t: Type) -> str:
    if isinstance(t, VectorType):
        return f"<{t.count} x {_register(t.elem, 'llvm')}>"
    if isinstance(t, PtrType | SmemType):
        return SPACES[t.space if isinstance(t, PtrType) else "lds"].llvm
    return "ptr addrspace(8)" if t is DESCRIPTOR else _register(t, "llvm")


def hip_type(t: Type) -> str:
    if isinstance(t, VectorType):
        # clang's vectors of bool are bit masks with few operators, so a lane of i1 is a byte that holds 0 or 1.
        return f"rocke::vec<{'signed char' if t.elem.name == 'i1' else _register(t.elem, 'hip')}, {t.count}>"
    if isinstance(t, PtrType | SmemType):
        pointee = _dtype(t).hip or "void"
        space = t.space if isinstance(t, PtrType) else ""
        return {"lds": f"rocke::lds<{pointee}>", "constant": f"const {pointee}*"}.get(space, f"{pointee}*")
    return "__amdgpu_buffer_rsrc_t" if t is DESCRIPTOR else _register(t, "hip")


def _mangled(t: Type) -> str:
    """The suffix of an intrinsic that is overloaded on this type."""
    if isinstance(t, PtrType):
        return f"p{SPACES[t.space].number}"
    dtype = _dtype(t)
    element = dtype.name if dtype.kind == "float" else f"i{dtype.bits}"
    return f"v{t.count}{element}" if isinstance(t, VectorType) else element


SPELLERS = {"llvm": llvm_type, "hip": hip_type}

RELATED_TYPES: dict[str, Callable[[Type], Type]] = {
    "elem": innermost,
    "declared": lambda t: t.declared,
    "signed": lambda t: _integers_like(t, signed=True),
    "unsigned": lambda t: _integers_like(t, signed=False),
}

PROPERTIES: dict[str, Callable[[Type], object]] = {
    "name": lambda t: t.name,
    "shape": lambda t: t.shape_name,
    "kind": lambda t: _dtype(t).kind,
    "lanes": lane_count,
    "bits": _bits,
    "bytes": lambda t: _bits(t) // 8,
    "words": lambda t: _bits(t) // 32,
    "align": _align,
    "space": lambda t: t.space if isinstance(t, PtrType) else "",
    "place": lambda t: as_text(isinstance(t, PtrType | SmemType) or t.name == "i64"),
    "rank": lambda t: len(t.shape) if isinstance(t, SmemType) else 0,
    "llvm": llvm_type,
    "mangled": _mangled,
}
