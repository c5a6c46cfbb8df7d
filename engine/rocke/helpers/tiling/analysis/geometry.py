"""Work out on the host what a kernel's index arithmetic gives in one thread."""

from collections.abc import Mapping, Sequence

from rocke.core.ir import Value
from rocke.core.passes.folding import apply_rule, constant_int
from rocke.helpers.tiling.arguments import refuse
from rocke.helpers.tiling.tensors import Position

_IDS = {"gpu.thread_id": "tid", "tile.lane_id": "lane"}
_UNIFORM = ("tile.readfirstlane", "tile.pin_sgpr")  # of a value that is the same in a wave, they give that value


class Evaluator:
    """`bindings` has "tid" and "lane" for the ids, "k" for a loop's variable, or any value's own name without the %.

    A name that is bound to None is unknown.
    """

    def __init__(self, bindings: Mapping[str, int | None]) -> None:
        self._bindings = bindings
        self._known = dict[Value, int]()

    def __call__(self, position: Position) -> int:
        if not isinstance(position, Value):
            return position
        if position not in self._known:
            self._known[position] = self._compute(position)
        return self._known[position]

    def _compute(self, value: Value) -> int:
        name = value.name.removeprefix("%")
        op = value.op
        found: float | None
        if name in self._bindings:
            found = self._bindings[name]
        elif op is None:
            found = None if value.param else self._bindings.get("k")
        elif op.name in _IDS:
            found = self._bindings.get(_IDS[op.name])
        elif op.name in _UNIFORM:
            found = self(op.operands[0])
        elif op.name == "arith.select":
            found = self(op.operands[1 if self(op.operands[0]) else 2])
        elif op.name.startswith("arith.") and op.operands:
            found = apply_rule(op, [self(operand) for operand in op.operands])
        else:
            found = constant_int(value)
        if found is None:
            raise refuse(
                f"the index depends on {value.name}, which is known only at run time; bind {name!r} to a number"
            )
        return int(found)


def resolve_origin(origin: Sequence[Position], bindings: Mapping[str, int | None]) -> tuple[int, ...]:
    """A window's origin as numbers, with `bindings` as for `Evaluator`."""
    return tuple(map(Evaluator(bindings), origin))
