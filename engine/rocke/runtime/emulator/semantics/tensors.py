"""gfx1250's tensor transfers, which move one tile between global memory and LDS.

The wave's active lanes share out the tile's bytes, since the size of an element is known only at run time.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rocke.data import tensor_transfer as fields
from rocke.data.executor.machine import Counter
from rocke.data.tensor_transfer import Field

from ..program.code import Code, Rows, Word
from . import types
from .integers import Integers
from .lanes import count_below, first_active
from .memory import Address, address, load_words, store_words
from .pointers import advance, from_address
from .values import Value

_GLOBAL, _LDS = types.pointer(types.GLOBAL), types.pointer(types.LDS)
LdsByte = Callable[[Any, Word], Address]  # from the code, and a 32-bit address


class _Words:
    """One group of a descriptor. It lies in scalar registers, so the first active lane's counts."""

    def __init__(self, code: Code, group: Value) -> None:
        self.words = [code.word(row) for row in first_active(code, group)]

    def __getitem__(self, field: Field) -> Word:
        index, shift = divmod(field.first_bit, 32)
        word = self.words[index] >> shift
        if shift + field.bits > 32:
            word |= self.words[index + 1] << (32 - shift)
        return word & ((1 << field.bits) - 1)

    def wide(self, field: Field) -> Rows:
        return self[Field(field.first_bit, 32)].row, self[Field(field.first_bit + 32, field.bits - 32)].row


def _byte_of_an_array(code: Code, place: Word) -> Address:
    return address(code, Value(_LDS, from_address(code, (place.row,), _LDS)), 1)


def transfer(is_load: bool, code: Code, first: Value, second: Value, in_lds: LdsByte = _byte_of_an_array) -> None:
    places, shape = _Words(code, first), _Words(code, second)
    code.perform("count", (), Counter.TENSOR, 0)
    with _only_if(code, places[fields.ENABLE].apply("ne.32", 0, 32)):
        refused = {
            "that gathers": places[fields.GATHER],
            "to several workgroups": shape[fields.WORKGROUP_MASK],
            "that signals a barrier": shape[fields.BARRIER],
            "that iterates": shape[fields.ITERATE],
            "of more than two dimensions": shape[fields.TILE_SIZES[2]],
        }
        for what, word in refused.items():
            code.perform("refuse", (word.row,), remark=f"a tensor transfer {what}")
        _move_tile(code, places, shape, is_load, in_lds)


def _move_tile(code: Code, places: _Words, shape: _Words, is_load: bool, in_lds: LdsByte) -> None:
    scale = shape[fields.LOG2_ELEMENT_BYTES]
    row_bytes = shape[fields.TILE_SIZES[0]] << scale
    rows = shape[fields.TILE_SIZES[1]]
    is_one_row = rows.apply("eq.32", 0, 32)
    tensor = from_address(code, places.wide(fields.GLOBAL_ADDRESS), _GLOBAL)
    wide = Integers(code, types.I64)
    zero = code.constant(0)
    stride = wide.apply("shl", shape.wide(fields.ROW_STRIDE), (scale.row, zero))

    with _each_byte(code, row_bytes.apply("mul.32", rows | is_one_row, 32)) as byte:
        row = byte.apply("udiv.32", row_bytes, 32)
        column = byte.apply("urem.32", row_bytes, 32)
        is_inside = (column >> scale).apply("ult.32", shape[fields.TENSOR_SIZES[0]], 32)
        is_inside &= row.apply("ult.32", shape[fields.TENSOR_SIZES[1]], 32) | is_one_row
        offset = wide.apply("add", wide.apply("mul", (row.row, zero), stride), (column.row, zero))
        outer = address(code, Value(_GLOBAL, advance(code, tensor, offset, 64, 1)), 1)
        placed = byte.plus(_padding_before(shape, byte)) if is_load else byte
        inner = in_lds(code, places[fields.LDS_ADDRESS].plus(placed)).having(counters=1 << Counter.TENSOR)
        if is_load:
            value = code.fresh(1)
            code.assign(value, (zero,))
            with _only_if(code, is_inside):
                code.assign(value, load_words(code, outer))
            store_words(code, inner, value)
        else:
            with _only_if(code, is_inside):
                store_words(code, outer.having(counters=1 << Counter.TENSOR), load_words(code, inner))


def _padding_before(shape: _Words, byte: Word) -> Word:
    amount = (shape[fields.PAD_AMOUNT].plus(1) << 2).apply("mul.32", shape[fields.PADS], 32)
    return (byte >> shape[fields.PAD_INTERVAL].plus(3)).apply("mul.32", amount, 32)


@contextmanager
def _only_if(code: Code, condition: Word) -> Iterator[None]:
    body, end = code.label(), code.label()
    code.perform("branch", (condition.row,), body, end)
    code.place(body)
    yield
    code.jump(end)
    code.place(end)


@contextmanager
def _each_byte(code: Code, count: Word) -> Iterator[Word]:
    """A loop in which the active lanes take the bytes in turn."""
    active = Value(types.I32, code.compute("ballot", (code.constant(1),), 2)[:1])
    step = code.word(*code.compute("ctpop.32", active.rows, 1, 32))
    byte = code.word(*code.fresh(1))
    head = code.label()
    code.assign((byte.row,), count_below(0, code, active, Value(types.I32, code.number(0, 1))))
    code.jump(head)
    code.place(head)
    with _only_if(code, byte.apply("ult.32", count, 32)):
        yield byte
        code.assign((byte.row,), (byte.plus(step).row,))
        code.jump(head)
