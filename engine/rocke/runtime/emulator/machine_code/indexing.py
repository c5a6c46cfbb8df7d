"""Moves to and from a register that M0 chooses. Compilers use them for a vector with a variable index."""

from collections.abc import Iterator

from ..program.code import Rows, Word
from .lifter import HANDLERS, IN_INDEX_MODE, Lifter, handles
from .syntax import Operand, is_vector

_REACH = 32  # to either side of the named register: no vector is longer
_SOURCE, _RESULT = 1 << 8, 8 << 8  # in `Lifter.state`


def _candidates(code: Lifter, named: Operand, index: Word) -> Iterator[tuple[Rows, list[str]]]:
    """Whether the index is each value that it may have, with the registers that it then means."""
    file = named.registers[0][0]
    first = int(named.registers[0][1:])
    width = len(named.registers)
    count = code.register_counts.get(file, code.target.sgprs)
    distances = range(max(-_REACH, -first), min(_REACH, count - first - width + 1))
    is_beyond = code.word(code.constant(len(distances))).apply("ule.32", index.minus(distances.start), 32)
    code.perform("refuse", (is_beyond.row,), remark="a register index that leads out of its vector")
    for distance in distances:
        names = [f"{file}{first + distance + word}" for word in range(width)]
        yield (index.apply("eq.32", distance, 32).row,), names


def _move(code: Lifter, index: Word, of_source: bool, of_result: bool) -> None:
    target, source = code.operands
    if of_source:
        value = code.number(0, len(target.registers))
        for is_it, names in _candidates(code, source, index):
            value = code.choose(is_it, tuple(map(code.row, names)), value)
    else:
        value = code.read(source, f"b{32 * len(target.registers)}")
    if not of_result:
        code.write(target, value)
        return
    value = code.compute("copy", value, len(value))
    for is_it, names in _candidates(code, target, index):
        rows = tuple(map(code.row, names))
        (code.assign if is_vector(names[0]) else code.copy)(rows, code.choose(is_it, value, rows))
        code.lifted.may_write.update((name, half) for name in names for half in (0, 1))


@handles("v_movrels_b32 v_movreld_b32 v_movrelsd_b32 s_movrels_b32 s_movrels_b64 s_movreld_b32 s_movreld_b64")
def _move_relative(code: Lifter) -> None:
    letters = code.current.name.split("_")[1].removeprefix("movrel")
    _move(code, code.word(code.get("m0")), "s" in letters, "d" in letters)


@handles("s_set_gpr_idx_on s_set_gpr_idx_idx")
def _set_index(code: Lifter) -> None:
    code.put("m0", (code.read_word(code.operands[0]) & 0xFF).row)


@handles("s_set_gpr_idx_off")
def _end_indexing(code: Lifter) -> None:
    """The state is followed along the branches, before anything is lifted."""


def move_in_index_mode(code: Lifter) -> None:
    if code.current.mnemonic != "v_mov_b32_e32":
        code.unsupported(f"{code.current.mnemonic} after s_set_gpr_idx_on")
    is_indexed = bool(code.state & _SOURCE) and any(map(is_vector, code.operands[1].registers))
    _move(code, code.word(code.get("m0")), is_indexed, bool(code.state & _RESULT))


HANDLERS[IN_INDEX_MODE] = move_in_index_mode
