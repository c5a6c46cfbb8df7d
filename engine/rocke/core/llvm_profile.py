"""The LLVM flavors under rocKE's names, and the choice of the default."""

import os

from rocke.core.refusal import choose
from rocke.data.flavors import FLAVORS, first_flavor_from
from rocke.toolchain import comgr

LLVM_FLAVORS = LLVM_EMISSION_FLAVORS = tuple(FLAVORS)
LLVM_EMISSION_ALIASES: dict[str, str] = {}

measured_flavor_for_llvm = first_flavor_from


def supports_llvm23_target_ops(flavor: str) -> bool:
    return FLAVORS[resolve_flavor(flavor)].major >= 23


def default_flavor() -> str:
    """ROCKE_LLVM_FLAVOR, else that of the LLVM inside the installed COMGR, else llvm22."""
    if named := os.environ.get("ROCKE_LLVM_FLAVOR", "").strip().lower():
        return choose("ROCKE_LLVM_FLAVOR", named, FLAVORS)
    return comgr.flavor()


def resolve_flavor(flavor: str | None = None) -> str:
    return default_flavor() if flavor is None else choose("flavor", flavor, FLAVORS)
