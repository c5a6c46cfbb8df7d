"""Find, install and ask compilers. Each runs in a child process: no LLVM is ever loaded into this one.

The names are imported on first use, because every lowering asks `comgr` for its default flavor and needs no more.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .code_object import CodeObject, Resources
    from .compiler import Toolchain
    from .locate import find_compiler
    from .settings import ToolchainError
    from .sweeps import Cell, sweep
    from .verdict import CompileError, Verdict

__all__ = [
    "Cell",
    "CodeObject",
    "CompileError",
    "Resources",
    "Toolchain",
    "ToolchainError",
    "Verdict",
    "find_compiler",
    "sweep",
]


def __getattr__(name: str) -> Any:
    if name in __all__:
        for home in ("settings", "code_object", "verdict", "compiler", "locate", "sweeps"):
            if name in (names := vars(importlib.import_module(f"{__name__}.{home}"))):
                return names[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
