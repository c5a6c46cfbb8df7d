"""Lower a kernel to HIP."""

import dataclasses
import warnings

from rocke.core.backend import BACKEND_PYTHON, get_engine
from rocke.core.nodes import KernelDef
from rocke.data.hip import PROLOGUE as HIP_PROLOGUE

__all__ = ["HIP_PROLOGUE", "lower_kernel_to_hip"]

_ROCKE_DEFAULT_ARCH = "gfx950"


def lower_kernel_to_hip(
    kernel: KernelDef, *, launch_bounds: int | None = None, include_prologue: bool = True, arch: str | None = None
) -> str:
    """The kernel as HIP source that needs no header. As in rocKE, this is always the Python engine."""
    if arch is None:
        arch = _ROCKE_DEFAULT_ARCH
        warnings.warn(f"lower_kernel_to_hip was given no arch, and assumes {arch}", stacklevel=2)
    if launch_bounds is not None:
        sizes = {"max_workgroup_size": launch_bounds, "workgroup_size": None}
        kernel = dataclasses.replace(kernel, attrs=kernel.attrs | sizes)
    text = get_engine(BACKEND_PYTHON).lower_hip(kernel, arch=arch)
    return text if include_prologue else text.removeprefix(f"{HIP_PROLOGUE}\n")
