"""The operands of a matrix instruction, and when one may be passed as the bits of another type."""

from typing import cast

from rocke.core.arch import ArchTarget
from rocke.core.ir_storage import storage_vector_type
from rocke.core.nodes import Op, Value
from rocke.core.refusal import choose, refuse
from rocke.core.storage import is_register_packed
from rocke.core.types import Type, VectorType, dtype_to_ir_type, element_type, is_packed_only, type_bits
from rocke.data.matrix.schema import Operand

_ROLES = ("a", "b", "c")


def mma_operand_ir_type(dtype: str, count: int) -> VectorType:
    """The type of one lane's `count` elements: i32 words below 8 bits, and otherwise a vector of the dtype."""
    element = dtype_to_ir_type(dtype)
    return storage_vector_type(element, count) if is_register_packed(dtype) else VectorType(element, count)


def mma_operand_value(op: Op, role: str) -> Value:
    return op.operands[_ROLES.index(choose("role", role, _ROLES))]


def mma_operand_needs_reinterpret(
    op_id: str, role: str, operand_type: Type, register_type: Type, arch: ArchTarget
) -> bool:
    """Whether a bitcast must turn the operand into the register's type. One that would change a value is refused."""
    if operand_type is register_type:
        return False
    taken = {element_type(register_type).name}
    if op := arch.mma.by_op_id(op_id):
        logical = dtype_to_ir_type(op.row.dtype(cast(Operand, choose("role", role, _ROLES))))
        if not is_packed_only(logical):
            taken.add(logical.name)
    subject = f"MMA operand {role} of '{op_id}'"
    held = element_type(operand_type).name
    if held not in taken:
        names = " or ".join(sorted(taken))
        raise refuse(f"{subject} holds {held} values; the instruction takes {names} -- convert the values first")
    found, needed = type_bits(operand_type), type_bits(register_type)
    if found != needed:
        raise refuse(
            f"{subject} is {operand_type.name} ({found} bits); "
            f"the instruction takes {register_type.name} ({needed} bits) -- pass a {needed}-bit value"
        )
    return True
