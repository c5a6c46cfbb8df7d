"""Prove how well an LDS access is aligned, from the arithmetic that made its indices."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import cast

from rocke.core.builder.base import BuilderBase
from rocke.core.nodes import Value
from rocke.core.types import SmemType, Type, type_bytes
from rocke.data.limits import TILE_ALIGNMENT

_DEPTH = 8  # bounds the work for one index; what lies deeper counts as odd

# For each op, a power of two that divides its result, from those that divide its operands.
_RULES: dict[str, Callable[[list[int]], int]] = {
    **dict.fromkeys(("arith.add", "arith.sub", "arith.or", "arith.xor", "arith.mod", "arith.smin", "arith.smax"), min),
    **dict.fromkeys(("arith.zext", "arith.sext", "arith.trunc", "tile.readfirstlane"), min),
    "arith.and": max,
    "arith.mul": math.prod,
}

LoopBounds = Mapping[str, tuple[Value, Value]]


def _divisor(value: Value, loops: LoopBounds, depth: int) -> int:
    def of(operands: Sequence[Value]) -> list[int]:
        return [_divisor(operand, loops, depth + 1) for operand in operands]

    op = value.op
    found = 1
    if value.param is not None:
        found = value.param.attrs.get("multiple_of", 1)
    elif op is not None and op.name == "arith.constant":
        found = int(op.attrs["value"])
    elif depth == _DEPTH:
        pass
    elif op is None:
        found = min(of(loops.get(value.name, ())), default=1)
    elif op.name in _RULES:
        found = _RULES[op.name](of(op.operands))
    elif op.name == "arith.select":
        found = min(of(op.operands[1:]))
    elif op.name == "arith.shl":
        amount = op.operands[1].op
        found = of(op.operands[:1])[0] << (
            int(amount.attrs["value"]) % 64 if amount and amount.name == "arith.constant" else 0
        )
    return math.gcd(found, TILE_ALIGNMENT)


def proven_divisor(builder: BuilderBase, value: Value) -> int:
    """A power of two, up to 16, that is sure to divide the value."""
    return _divisor(value, builder._loop_bounds, 0)


def tile_alignment(smem: Value, indices: Sequence[Value], accessed: Type, loops: LoopBounds) -> int:
    """The alignment that the access is sure to have, up to its own size."""
    tile = cast(SmemType, smem.type)
    strides = (type_bytes(tile.elem) * math.prod(tile.shape[axis + 1 :]) for axis in range(len(indices)))
    steps = (stride * _divisor(index, loops, 0) for stride, index in zip(strides, indices, strict=True))
    return math.gcd(TILE_ALIGNMENT, type_bytes(accessed), *steps)
