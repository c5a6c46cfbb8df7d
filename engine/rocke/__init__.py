"""A kernel IR for AMD GPUs with rocKE's API, lowered to LLVM IR and HIP by a Python and a C++ engine."""

import importlib
from typing import TYPE_CHECKING, Any

from rocke.closeness import assert_close
from rocke.core import *
from rocke.family import Case, Family

# rocKE has these names at its root too. They are imported on first use, so that `import rocke` stays quick.
_ON_FIRST_USE = {
    "helpers.atoms": "MFMA_F16_ATOMS MfmaAtom mfma_atom",
    "helpers.attention": """Attention2DConfig Attention3DConfig OnlineSoftmaxState PagedKvDescriptor
        apply_softcap_scalar causal_mask select_2d_config select_3d_config sliding_window_mask use_2d_kernel""",
    "helpers.transforms": """CoordVar Indirect PadDynamic TensorDescriptor embed indirect merge pad pad_dynamic
        pass_through unmerge""",
    "runtime.launcher": "StreamConfig launch_kernel make_kernel",
    "runtime.hip_module": "HipError Runtime",
}

if not TYPE_CHECKING:  # a type checker would take any name, misspelt or not, from a module that has this

    def __getattr__(name: str) -> Any:
        if name == "__version__":
            return importlib.import_module("importlib.metadata").version("pytest-rocke")
        for module, names in _ON_FIRST_USE.items():
            if name in names.split():
                return getattr(importlib.import_module(f"rocke.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
