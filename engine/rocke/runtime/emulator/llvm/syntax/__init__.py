"""Read LLVM IR text."""

from .parser import parse
from .tree import Function, Global, Instruction, MalformedText, Module, Operand, Parameter

__all__ = ["Function", "Global", "Instruction", "MalformedText", "Module", "Operand", "Parameter", "parse"]
