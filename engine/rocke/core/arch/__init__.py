"""The targets and their matrix instructions, in the shape that rocKE gives them."""

from rocke.core.arch.mma import LayoutMap, MmaCatalog, MmaOp
from rocke.core.arch.target import (
    ArchTarget,
    MemoryCapabilities,
    ResourceLimits,
    arch_from_isa,
    base_arch_from_target_id,
    compiler_target_from_target_id,
    known_arches,
    target_id_from_isa,
    validate_arch,
)
from rocke.core.dtypes import normalize_dtype

__all__ = [
    "ArchTarget",
    "LayoutMap",
    "MemoryCapabilities",
    "MmaCatalog",
    "MmaOp",
    "ResourceLimits",
    "arch_from_isa",
    "base_arch_from_target_id",
    "compiler_target_from_target_id",
    "known_arches",
    "normalize_dtype",
    "target_id_from_isa",
    "validate_arch",
]
