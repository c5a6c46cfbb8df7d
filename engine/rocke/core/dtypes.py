"""Dtypes by name: their spellings, kinds and widths."""

import enum
from dataclasses import dataclass

from rocke.core.types import dtype_to_ir_type
from rocke.data.dtypes import DTYPES, SPELLINGS


class DTypeCategory(enum.Enum):
    """Whether a dtype holds floats, integers or truth values."""

    FLOAT = "float"
    INTEGER = "integer"
    PREDICATE = "predicate"


@dataclass(frozen=True)
class DTypeInfo:
    """A dtype's name, its category, and the bits that one element takes."""

    name: str  # the canonical one
    category: DTypeCategory
    encoded_bits: int


_CATEGORIES = {
    "predicate": DTypeCategory.PREDICATE,
    **dict.fromkeys(("signed", "unsigned"), DTypeCategory.INTEGER),
    **dict.fromkeys(("float", "encoded"), DTypeCategory.FLOAT),
}
_INFO = {name: DTypeInfo(dtype.canonical, _CATEGORIES[dtype.kind], dtype.bits) for name, dtype in DTYPES.items()}


def normalize_dtype(name: str) -> str:
    """The canonical name, such as "fp16" for "half". An unknown name passes through."""
    dtype = SPELLINGS.get(name.strip().lower())
    return dtype.canonical if dtype else name


def dtype_info(name: str) -> DTypeInfo:
    """Describe a dtype, given any of its spellings."""
    return _INFO[dtype_to_ir_type(name).name]
