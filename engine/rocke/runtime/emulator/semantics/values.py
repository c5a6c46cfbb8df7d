"""A value is a type and the registers that hold it."""

from collections.abc import Callable
from typing import NamedTuple

from ..program.code import Code, Rows
from .types import Type


class Value(NamedTuple):
    type: Type
    rows: Rows

    @property
    def elements(self) -> list[Rows]:
        """Of a vector; a scalar is its one element."""
        step = self.type.element.rows
        return [self.rows[start : start + step] for start in range(0, len(self.rows), step)]


def each(code: Code, function: Callable[..., Rows], *values: Value) -> Rows:
    """Apply a function of elements to scalars, or to vectors element by element. A scalar serves all."""
    count = max(value.type.count if value.type.kind == "vector" else 0 for value in values)
    if not count:
        return function(*(value.rows for value in values))
    columns = [value.elements if value.type.kind == "vector" else [value.rows] * count for value in values]
    code.require(all(len(column) == count for column in columns), "the vectors differ in length")
    return tuple(row for elements in zip(*columns, strict=True) for row in function(*elements))


def undefined(code: Code, type: Type) -> Rows:
    if type.kind in ("vector", "array"):
        return undefined(code, type.members[0]) * (type.count if type.rows else 0)
    if type.kind == "struct":
        return tuple(row for member in type.members if member.rows for row in undefined(code, member))
    bits = 32 * type.rows if type.kind == "ptr" else type.bits
    return tuple(code.undefined(min(32, bits - 32 * word)) for word in range(type.rows))
