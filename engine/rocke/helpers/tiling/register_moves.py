"""Move single registers from one vector to another, by a list of (source, target) pairs."""

from collections.abc import Iterable

from rocke.core.ir import IRBuilder, Value, element_type


def move_registers_into(b: IRBuilder, target: Value, source: Value, moves: Iterable[tuple[int, int]]) -> Value:
    """`target` after the moves, which are made in order."""
    for origin, destination in moves:
        target = b.vec_insert(target, b.vec_extract(source, origin), destination)
    return target


def move_registers(b: IRBuilder, source: Value, moves: Iterable[tuple[int, int]], count: int) -> Value:
    """The same into `count` zeros."""
    return move_registers_into(b, b.zero_vec(element_type(source.type), count), source, moves)
