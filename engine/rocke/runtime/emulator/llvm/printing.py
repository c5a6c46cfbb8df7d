"""printf and failed asserts. On a GPU these send a message to the host in steps, each handing on its descriptor."""

import functools

from rocke.data.executor.operations import Stream

from ..program.code import WORD, Rows
from ..semantics.memory import address
from ..semantics.values import Value
from .context import Context
from .registry import Intrinsic
from .syntax import Module


def _begin(stream: Stream, context: Context) -> Rows:
    return *context.compute("print.begin", (), 1, stream), context.constant(0)


def _append_text(context: Context, message: Rows, text: Value, length: int) -> None:
    source = address(context, text, 1)
    context.perform("print.text", (*source.rows, message[0], length), *source.fields)


def _append_string(context: Context, message: Value, text: Value, length: Value) -> Rows:
    _append_text(context, message.rows, text, length.rows[0])
    return message.rows


def _append_numbers(context: Context, message: Value, count: int, *numbers: Value) -> Rows:
    for number in numbers[:count]:
        context.perform("print.word", (message.rows[0], *number.rows))
    return message.rows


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
