"""rocKE's import path for tensors and windows."""

from rocke.helpers.tiling.tensors import TensorDesc, TensorWindow, check_gemm_shapes, make_tensor_desc, make_window

__all__ = ["TensorDesc", "TensorWindow", "check_gemm_shapes", "make_tensor_desc", "make_window"]
