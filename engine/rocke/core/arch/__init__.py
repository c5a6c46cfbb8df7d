"""The targets and their matrix instructions, in the shape that rocKE gives them."""

from rocke.core.arch.mma import LayoutMap, MmaCatalog, MmaOp
from rocke.core.arch.target import ArchTarget, arch_from_isa, known_arches, validate_arch

__all__ = ["ArchTarget", "LayoutMap", "MmaCatalog", "MmaOp", "arch_from_isa", "known_arches", "validate_arch"]
