"""rocKE's checks of tf32. Each returns its complaint or None, and raises nothing.

The builder and the verifier hold ops to their entries, and so do not call these.
"""

from collections.abc import Sequence

from rocke.core.arch import ArchTarget, known_arches
from rocke.core.nodes import Op, Value
from rocke.core.types import F32, TF32, VectorType, element_type
from rocke.data import matrix

# The instructions that take tf32, with the lengths of their accumulators.
TF32_MMA = {row.op_id: row.slots("c") for row in matrix.CATALOG if row.a_dtype == "tf32"}

_COMPUTING = ("arith", "math", "vector")
_MOVING = ("bitcast", "select", "extract", "insert", "pack", "concat", "splat")


def _has_tf32(values: Sequence[Value]) -> bool:
    return any(element_type(value.type) is TF32 for value in values)


def tf32_mma_target_error(op_id: str, arch: ArchTarget) -> str | None:
    if op_id not in TF32_MMA or arch.mma.by_op_id(op_id):
        return None
    others = [name for name in known_arches() if matrix.ROWS_BY_ID[op_id].supports(name)]
    where = f"it is listed for {', '.join(others)}" if others else "no target lists it"
    return (
        f"no MMA instruction found for '{op_id}' on '{arch.gfx}' -- the target's MMA catalog does not list it; {where}"
    )


def tf32_mma_error(op_id: str, operands: Sequence[Value], results: Sequence[Value] | None = None) -> str | None:
    if op_id not in TF32_MMA:
        if _has_tf32(operands):
            return "TF32 operands require an XF32 MMA"
        return "MMA results must not use TF32" if _has_tf32(results or ()) else None
    pair, accumulator = VectorType(TF32, 2), VectorType(F32, TF32_MMA[op_id])
    if [value.type for value in operands] != [pair, pair, accumulator]:
        return "XF32 MMA requires two vec<tf32x2> operands and its FP32 accumulator"
    if results is not None and [value.type for value in results] != [accumulator]:
        return "XF32 MMA result must match its FP32 accumulator"
    return None


def tf32_op_error(op: Op) -> str | None:
    if op.name == "tile.mma":
        return tf32_mma_error(op.attrs["op_id"], op.operands, op.results)
    dialect, _, name = op.name.partition(".")
    if dialect in _COMPUTING and name not in _MOVING and _has_tf32([*op.operands, *op.results]):
        return "TF32 arithmetic requires an explicit conversion to f32"
    return None
