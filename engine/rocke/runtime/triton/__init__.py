"""Run Triton's kernels on a device of ours, through a Triton driver. docs/triton.md says how.

Importing this package imports neither Triton nor torch.
"""

from .kernel import TritonKernel

__all__ = ["TritonKernel"]
