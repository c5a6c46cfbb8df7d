"""Loads and stores of global memory, chosen by a dtype's name. Indices count elements.

A vector of `n` elements must start at a multiple of `n`.
"""

from collections.abc import Sequence

from rocke.core.builder.global_memory import require_lanes
from rocke.core.ir import F64, IRBuilder, TemporalHint, Type, Value, dtype_to_ir_type, type_bytes
from rocke.core.refusal import choose, misfit
from rocke.helpers.elements import add, load_run, narrow, store_run, unpack


def io_ir_type(dtype: str) -> Type:
    """As in rocKE, f32 is not among the dtypes, since it needs no widening. A tensor view takes it."""
    return dtype_to_ir_type(choose("I/O dtype", dtype, ("f16", "fp16", "bf16", "f64")))


def _as_f32(b: IRBuilder, value: Value) -> Value:
    return b.cvt_f64_to_f32(value) if value.type is F64 else b.cast_to_f32(value)


def load_scalar(b: IRBuilder, ptr: Value, idx: Value, *, dtype: str) -> Value:
    """Element `idx`, in its own dtype."""
    element = io_ir_type(dtype)
    return b.global_load(ptr, idx, element, align=type_bytes(element))


def load_scalar_as_f32(b: IRBuilder, ptr: Value, idx: Value, *, dtype: str) -> Value:
    """Element `idx`, converted to f32."""
    return _as_f32(b, load_scalar(b, ptr, idx, dtype=dtype))


def load_vec(
    b: IRBuilder, ptr: Value, idx: Value, *, dtype: str, n: int, temporal_hint: TemporalHint = TemporalHint.DEFAULT
) -> Value:
    """A vector of the `n` elements from `idx` on. `n` is 2, 4 or 8, and `idx` must be a multiple of it."""
    if n not in (2, 4, 8):
        raise misfit("load_vec", "n", n, "2, 4 or 8", "load_lane_slice_f32 takes any count")
    return load_run(b, ptr, idx, io_ir_type(dtype), n, is_aligned=True, hint=temporal_hint)


def load_vec_as_f32(
    b: IRBuilder, ptr: Value, idx: Value, *, dtype: str, n: int, temporal_hint: TemporalHint = TemporalHint.DEFAULT
) -> list[Value]:
    """`load_vec`, as a list of f32."""
    vector = load_vec(b, ptr, idx, dtype=dtype, n=n, temporal_hint=temporal_hint)
    return [_as_f32(b, value) for value in unpack(b, vector)]


def load_lane_slice_f32(
    b: IRBuilder, ptr: Value, row_base: Value, lane_d_base: Value, *, dtype: str, ept: int
) -> list[Value]:
    """Any number, `ept`, of elements from `row_base + lane_d_base` on, which may be anywhere."""
    vector = load_run(b, ptr, add(b, row_base, lane_d_base), io_ir_type(dtype), ept)
    return [_as_f32(b, value) for value in unpack(b, vector)]


def store_scalar(b: IRBuilder, ptr: Value, idx: Value, value: Value, *, dtype: str) -> None:
    """Write element `idx`. The value must already have the dtype."""
    if value.type is not io_ir_type(dtype):
        raise misfit("store_scalar", "the value", value.type, dtype, "store_scalar_from_f32 narrows", "wrong_type")
    b.store(value, ptr, idx)


def store_scalar_from_f32(b: IRBuilder, ptr: Value, idx: Value, value: Value, *, dtype: str) -> None:
    """Convert an f32 to the dtype, and write it as element `idx`."""
    b.store(narrow(b, value, io_ir_type(dtype)), ptr, idx)


def store_vec(
    b: IRBuilder, ptr: Value, idx: Value, value: Value, *, n: int, temporal_hint: TemporalHint = TemporalHint.DEFAULT
) -> None:
    """Write a vector of `n` elements from `idx` on, which must be a multiple of `n`."""
    require_lanes("store_vec", value, n)
    store_run(b, ptr, idx, value, is_aligned=True, hint=temporal_hint)


def pack_f32_to(b: IRBuilder, scalars: Sequence[Value], *, dtype: str) -> Value:
    """Convert a list of f32 to one vector of the dtype, for `store_vec`."""
    element = io_ir_type(dtype)
    return b.vec_pack([narrow(b, value, element) for value in scalars], element)
