"""Lower a kernel to LLVM IR."""

from rocke.core.backend import BACKEND_PYTHON, get_engine, lower_with_backend
from rocke.core.llvm_profile import LLVM_FLAVORS
from rocke.core.llvm_profile import resolve_flavor as _resolve_llvm_flavor
from rocke.core.nodes import KernelDef
from rocke.core.refusal import ArchDomainError, ArchDomainWarning, deliberate
from rocke.data.limits import TILE_ALIGNMENT as SMEM_POOL_ALIGN
from rocke.data.targets import TARGETS

__all__ = [
    "LLVM_FLAVORS",
    "LLVM_FLAVOR_LLVM20",
    "LLVM_FLAVOR_LLVM22",
    "LLVM_FLAVOR_LLVM23",
    "LLVM_FLAVOR_LLVM24",
    "SMEM_POOL_ALIGN",
    "ArchDomainError",
    "ArchDomainWarning",
    "_lower_kernel_to_llvm_python",
    "_resolve_llvm_flavor",
    "lower_kernel_to_llvm",
]

LLVM_FLAVOR_LLVM20, LLVM_FLAVOR_LLVM22, LLVM_FLAVOR_LLVM23, LLVM_FLAVOR_LLVM24, *_ = LLVM_FLAVORS


def _required(arch: str | None) -> str:
    if arch is None:
        raise deliberate(ValueError(f"lowering to LLVM needs arch=, one of {', '.join(TARGETS)}"))
    return arch


def lower_kernel_to_llvm(kernel: KernelDef, *, llvm_flavor: str | None = None, arch: str | None = None) -> str:
    """The kernel as an LLVM module, from the engine that ROCKE_BACKEND names."""
    return lower_with_backend(kernel, _required(arch), llvm_flavor)


def _lower_kernel_to_llvm_python(kernel: KernelDef, *, llvm_flavor: str | None = None, arch: str | None = None) -> str:
    """The same from the Python engine. rocKE's tests import it under this name."""
    return get_engine(BACKEND_PYTHON).lower_llvm(kernel, arch=_required(arch), flavor=llvm_flavor)
