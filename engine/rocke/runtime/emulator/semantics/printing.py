"""A message is begun, and then given its format and its arguments one by one."""

from rocke.data.executor.operations import Stream

from ..program.code import Code, Rows
from .memory import Address

# The numbers by which optimised code asks for each step, in hip/detail/messages.h.
BEGINNINGS = {0x7200: Stream.OUTPUT, 0x7201: Stream.ERROR}
WORD_STEP, TEXT_STEP = 0x7202, 0x7203


def begin(code: Code, stream: Stream) -> Rows:
    return code.compute("print.begin", (), 1, stream)


def append_word(code: Code, message: int, word: Rows) -> None:
    code.perform("print.word", (message, *word))


def append_text(code: Code, message: int, text: Address, most_bytes: int) -> None:
    code.perform("print.text", (*text.rows, message, most_bytes), *text.fields)
