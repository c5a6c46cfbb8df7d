"""A parsed module."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...semantics.types import VOID, Type


class Operand(NamedTuple):
    type: Type
    # local and global (data: the name), bits (an int), zero, undef, members (Operands), splat (an Operand),
    # string (bytes), expression (an Instruction), asm (its text and constraints), metadata
    kind: str
    data: Any = None


@dataclass(slots=True, eq=False)
class Instruction:
    opcode: str
    line: int
    type: Type = VOID  # of the result
    name: str = ""
    operands: list[Operand] = field(default_factory=list)
    flags: tuple[str, ...] = ()  # the words after the opcode: nsw, a predicate, volatile, an atomicrmw's operation
    labels: tuple[str, ...] = ()  # a branch's targets, a phi's sources
    detail: Any = None  # the type that is indexed or allocated, an aggregate's indices, or a callee
    align: int = 0
    argument_aligns: tuple[int, ...] = ()  # what a call says of its pointers
    scope: str = ""
    orderings: tuple[str, ...] = ()
    debug: str = ""  # the name of its DILocation
    notes: dict[str, list[str]] | None = None  # the tokens of its other metadata, and of a call's result attributes


class Parameter(NamedTuple):
    name: str
    type: Type
    attributes: dict[str, Any]


@dataclass(eq=False)
class Function:
    name: str
    line: int
    is_kernel: bool
    result: Type
    parameters: list[Parameter]
    attributes: list[str]  # tokens, among them the names of attribute groups
    read_blocks: Callable[[], dict[str, list[Instruction]]]

    @functools.cached_property
    def blocks(self) -> dict[str, list[Instruction]]:
        """The entry first; each ends in its terminator."""
        return self.read_blocks()


class Global(NamedTuple):
    name: str
    line: int
    type: Type
    space: int
    is_constant: bool
    initializer: Operand | None
    is_private: bool  # the compiler made it up, and another compilation may give its name to something else


@dataclass
class Module:
    lines: list[str]
    datalayout: str = ""
    triple: str = ""
    functions: dict[str, Function] = field(default_factory=dict)
    declared: set[str] = field(default_factory=set)
    globals: dict[str, Global] = field(default_factory=dict)
    attribute_groups: dict[str, list[str]] = field(default_factory=dict)
    metadata: dict[str, str] = field(default_factory=dict)  # left as text until a report needs a location

    def attributes_of(self, function: Function) -> dict[str, str]:
        """Those of the form "key"="value"."""
        tokens = [token for word in function.attributes for token in self.attribute_groups.get(word, [word])]
        triples = zip(tokens, tokens[1:], tokens[2:], strict=False)
        return {key.strip('"'): value.strip('"') for key, sign, value in triples if sign == "="}

    def malformed(self, line: int, problem: str) -> "MalformedText":
        return MalformedText(f"line {line} of the LLVM text: {problem}\n    {self.lines[line - 1].strip()[:200]}", line)


class MalformedText(ValueError):
    """The text is not valid LLVM IR."""

    def __init__(self, message: str, line: int = 0) -> None:
        super().__init__(message)
        self.line = line
