"""The tables that the modules of this package fill: how to translate each instruction, and each intrinsic.

An intrinsic's signature is written like its declaration. A type stands for itself. `T`, `I` and `F` stand for one type
throughout: any, an integer and a float, the last two perhaps as vectors. `P` is any pointer, `?` is anything, `imm` is
a constant that the handler gets as an int, `...` drops the remaining arguments, and a lone `*` passes on any.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from ..program.code import Rows
from ..semantics.types import Type
from ..semantics.values import Value
from .context import Context

Handler = Callable[..., Rows | None]  # takes the context and the operands
AnyHandler = TypeVar("AnyHandler", bound=Handler)

_OVERLOAD = re.compile(r"\.(v\d+)?(i\d+|b?f\d+|p\d+\w*|half|float|double)$")
_KINDS = {"I": "int", "F": "float", "P": "ptr"}


class Intrinsic(NamedTuple):
    signature: str
    handler: Handler


INSTRUCTIONS: dict[str, Handler] = {}
INTRINSICS: dict[str, Intrinsic] = {}


def instruction(*opcodes: str) -> Callable[[AnyHandler], AnyHandler]:
    def register(handler: AnyHandler) -> AnyHandler:
        INSTRUCTIONS.update(dict.fromkeys(opcodes, handler))
        return handler

    return register


def intrinsic(names: str, signature: str) -> Callable[[AnyHandler], AnyHandler]:
    """`names` lack the "llvm." in front and the overloaded types behind."""

    def register(handler: AnyHandler) -> AnyHandler:
        INTRINSICS.update({f"llvm.{name}": Intrinsic(signature, handler) for name in names.split()})
        return handler

    return register


def with_result_type(handler: Handler) -> Handler:
    """For a handler that takes the type of its result before its operands."""
    return lambda context, *operands: handler(context, context.instruction.type, *operands)


def find_intrinsic(name: str) -> Intrinsic | None:
    while name not in INTRINSICS and (overload := _OVERLOAD.search(name)):
        name = name[: overload.start()]
    return INTRINSICS.get(name)


def call_intrinsic(context: Context, name: str, found: Intrinsic, values: Sequence[Value]) -> Rows | None:
    result, _, listed = found.signature.partition(" (")
    patterns = listed.removesuffix(")").split(", ") if listed != ")" else []
    if patterns == ["*"]:
        patterns = ["?"] * len(values)
    elif patterns[-1:] == ["..."]:
        patterns.pop()
        values = values[: len(patterns)]
    bound: dict[str, Type] = {}

    def fits(pattern: str, type: Type) -> bool:
        if pattern in _KINDS and (type if pattern == "P" else type.element).kind != _KINDS[pattern]:
            return False
        if pattern in ("T", "I", "F"):
            return bound.setdefault(pattern, type) is type and type.rows > 0
        return pattern in ("P", "?", type.text) or (pattern == "imm" and type.kind == "int")

    types = [context.instruction.type, *(value.type for value in values)]
    if len(values) != len(patterns) or not all(map(fits, [result, *patterns], types)):
        context.malformed(f"the call does not fit {name}, which is {found.signature}")
    arguments: list[Any] = list(values)
    for position, pattern in enumerate(patterns):
        if pattern == "imm":
            arguments[position] = context.value_of(values[position].rows)
            if arguments[position] is None:
                context.unsupported(f"{name} with argument {position + 1} not a constant")
    return found.handler(context, *arguments)
