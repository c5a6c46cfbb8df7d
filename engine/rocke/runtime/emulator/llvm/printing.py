"""printf and failed asserts. On a GPU these send a message to the host in steps, each handing on its descriptor."""

import functools
from collections.abc import Sequence

from rocke.data.executor.operations import Stream

from ..program.code import WORD, Rows
from ..semantics import printing
from ..semantics.memory import address
from ..semantics.values import Value
from .context import Context
from .registry import Intrinsic
from .syntax import Module


def _begin(stream: Stream, context: Context) -> Rows:
    return *printing.begin(context, stream), context.constant(0)


def _append_text(context: Context, message: Rows, text: Value, length: int) -> None:
    printing.append_text(context, message[0], address(context, text, 1), length)


def _append_string(context: Context, message: Value, text: Value, length: Value) -> Rows:
    _append_text(context, message.rows, text, length.rows[0])
    return message.rows


def _append_numbers(context: Context, message: Value, count: int, *numbers: Value) -> Rows:
    for number in numbers[:count]:
        printing.append_word(context, message.rows[0], number.rows)
    return message.rows


def take_step(context: Context, step: int, values: Sequence[Value]) -> Rows | None:
    """For the inline assembly by which our headers print in optimised code."""
    if step in printing.BEGINNINGS:
        return printing.begin(context, printing.BEGINNINGS[step])
    context.require(len(values) == 2, "expected a message and a part of it")
    message, part = values
    if step == printing.TEXT_STEP:
        _append_text(context, message.rows, part, context.constant(WORD))
    else:
        _append_numbers(context, message, 1, part)
    return None


def _fail_assert(context: Context, *arguments: Value) -> None:
    """They are the text and its length, less what the optimiser has moved into the function."""
    if arguments and arguments[0].type.kind == "ptr":
        length = arguments[1].rows[0] if len(arguments) > 1 else context.constant(WORD)
        _append_text(context, _begin(Stream.ERROR, context), arguments[0], length)
    context.perform("trap", remark="an assert failed")


_STREAMS = {"printf": Stream.OUTPUT, "fprintf_stdout": Stream.OUTPUT, "fprintf_stderr": Stream.ERROR}
_NUMBERS = Intrinsic(f"i64 (i64, imm, {'i64, ' * 7}...)", _append_numbers)
_STRING = Intrinsic("i64 (i64, P, i64, ...)", _append_string)

TALKING_TO_THE_HOST = {
    **{f"__ockl_{name}_begin": Intrinsic("i64 (...)", functools.partial(_begin, to)) for name, to in _STREAMS.items()},
    **{f"__ockl_{name}_append_args": _NUMBERS for name in ("printf", "fprintf")},
    **{f"__ockl_{name}_append_string_n": _STRING for name in ("printf", "fprintf")},
    "__rocke_assert_fail": Intrinsic("void (P)", _fail_assert),
    "__triton_assert_fail": Intrinsic("void (*)", _fail_assert),
}


def stands_in_for(module: Module, name: str) -> bool:
    """Whether ours takes the place of the text's own function, which would call the host."""
    prints_through_us = name == "__triton_assert_fail" and "__ockl_fprintf_stderr_begin" in module.declared
    return name in TALKING_TO_THE_HOST and not prints_through_us
