"""rocKE's import path for `compile_kernel`."""

from rocke.core.compile import KernelArtifact, compile_kernel

__all__ = ["KernelArtifact", "compile_kernel"]
