"""The IR types in which data of a dtype is stored. `rocke.core.storage` has the same rules by name."""

from rocke.core.storage import elements_to_storage, is_register_packed, register_packing, storage_dtype
from rocke.core.types import I8, Type, VectorType, dtype_to_ir_type


def storage_ir_type(dtype: str) -> Type:
    """What a pointer to global memory points to: bytes, for data below 8 bits."""
    return I8 if is_register_packed(dtype) else dtype_to_ir_type(storage_dtype(dtype))


def storage_element_type(dtype: Type) -> Type:
    """The unit in registers and in LDS: i32 words, for data below 8 bits."""
    return dtype_to_ir_type(storage_dtype(dtype.name))


def storage_vector_type(dtype: Type, count: int) -> VectorType:
    """The vector of such units that holds `count` elements."""
    register_packing(dtype.name, count)  # refuses a part-filled word
    return VectorType(storage_element_type(dtype), elements_to_storage(dtype.name, count))
