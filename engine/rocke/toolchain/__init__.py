"""Find, install and ask compilers. Each runs in a child process: no LLVM is ever loaded into this one."""

from .code_object import CodeObject, Resources
from .compiler import Toolchain
from .locate import find_compiler
from .settings import ToolchainError
from .sweep import Cell, sweep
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
