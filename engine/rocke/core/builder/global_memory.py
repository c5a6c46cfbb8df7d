"""Loads, stores and address arithmetic through global pointers. An index counts elements of the accessed type."""

import enum
from typing import Any

from rocke.core.builder.arithmetic import require_type
from rocke.core.builder.base import type_of
from rocke.core.builder.vectors import Vectors
from rocke.core.nodes import Op, Value
from rocke.core.refusal import misfit, quoted
from rocke.core.types import (
    BF8E5M2,
    BF16,
    F16,
    F32,
    F64,
    FP8E4M3,
    I8,
    I16,
    I32,
    I64,
    Type,
    VectorType,
    element_type,
    lane_count,
    type_bits,
    vector_access_align,
)


class TemporalHint(enum.Enum):
    """Tells the caches whether the data of a load or a store will soon be used again."""

    DEFAULT = "default"
    STREAMING = "streaming"  # the data will not be used again soon


def require_lanes(method: str, value: Value, n: int) -> None:
    if lane_count(type_of(method, value)) != n:
        raise misfit(method, "n", quoted(n), f"{lane_count(value.type)}, the lane count of {value.type.name}")


def _natural_alignment(t: Type) -> int | None:
    """None for what is no data of whole bytes, which the entry then refuses."""
    is_data = type(t) in (Type, VectorType) and type_bits(element_type(t)) >= 8
    return vector_access_align(lane_count(t), element_type(t)) if is_data else None


def _vector_access(method: str, t: Type, align: int | None, hint: TemporalHint) -> dict[str, Any]:
    if not isinstance(hint, TemporalHint):
        raise misfit(method, "temporal_hint", quoted(hint), "a TemporalHint", error="wrong_type")
    return {
        "align": _natural_alignment(t) if align is None else align,
        "nontemporal": hint is TemporalHint.STREAMING or None,
    }


class GlobalMemory(Vectors):
    def global_load(self, ptr: Value, idx: Value, dtype: Type, *, align: int = 1) -> Value:
        """Read element `idx`, through a global or a constant pointer."""
        return self._value("memref.global_load_typed", ptr, idx, result=dtype, align=align)

    def global_load_f16(self, ptr: Value, idx: Value, *, align: int = 2) -> Value:
        """`global_load` of an f16."""
        return self._value("memref.global_load", ptr, idx, result=F16, align=align)

    def global_load_bf16(self, ptr: Value, idx: Value, *, align: int = 2) -> Value:
        """`global_load` of a bf16."""
        return self.global_load(ptr, idx, BF16, align=align)

    def global_load_f32(self, ptr: Value, idx: Value, *, align: int = 4) -> Value:
        """`global_load` of an f32."""
        return self.global_load(ptr, idx, F32, align=align)

    def global_load_f64(self, ptr: Value, idx: Value, *, align: int = 8) -> Value:
        """`global_load` of an f64."""
        return self.global_load(ptr, idx, F64, align=align)

    def global_load_i8(self, ptr: Value, idx: Value, *, align: int = 1) -> Value:
        """`global_load` of an i8."""
        return self.global_load(ptr, idx, I8, align=align)

    def global_load_i16(self, ptr: Value, idx: Value, *, align: int = 2) -> Value:
        """`global_load` of an i16."""
        return self.global_load(ptr, idx, I16, align=align)

    def global_load_i32(self, ptr: Value, idx: Value, *, align: int = 4) -> Value:
        """`global_load` of an i32."""
        return self.global_load(ptr, idx, I32, align=align)

    def global_load_i64(self, ptr: Value, idx: Value, *, align: int = 8) -> Value:
        """`global_load` of an i64."""
        return self.global_load(ptr, idx, I64, align=align)

    def global_load_fp8e4m3(self, ptr: Value, idx: Value, *, align: int = 1) -> Value:
        """`global_load` of an fp8e4m3."""
        return self.global_load(ptr, idx, FP8E4M3, align=align)

    def global_load_bf8e5m2(self, ptr: Value, idx: Value, *, align: int = 1) -> Value:
        """`global_load` of a bf8e5m2."""
        return self.global_load(ptr, idx, BF8E5M2, align=align)

    def masked_global_load(
        self, ptr: Value, idx: Value, mask: Value, other: Value, dtype: Type, *, align: int = 1
    ) -> Value:
        """Element `idx` where `mask` holds, else `other`. The masked lanes read element 0."""
        require_type("masked_global_load", "idx", idx, I32)
        loaded = self.global_load(ptr, self.select(mask, idx, self.const_i32(0)), dtype, align=align)
        return self.select(mask, loaded, other)

    def global_load_vN(
        self,
        ptr: Value,
        idx: Value,
        dtype: Type,
        n: int,
        *,
        align: int | None = None,
        temporal_hint: TemporalHint = TemporalHint.DEFAULT,
    ) -> Value:
        """Read `n` elements from `idx` on. Unless `align` says less, this claims `vector_access_align`."""
        t = VectorType(dtype, n)
        return self._value(
            "memref.global_load_vN", ptr, idx, result=t, **_vector_access("global_load_vN", t, align, temporal_hint)
        )

    def global_load_vN_f16(self, ptr: Value, idx: Value, n: int, *, align: int | None = None) -> Value:
        """`global_load_vN` of f16."""
        return self.global_load_vN(ptr, idx, F16, n, align=align)

    def global_store(self, ptr: Value, idx: Value, value: Value, *, align: int = 1) -> None:
        """Write element `idx`."""
        self._effect("memref.global_store_typed", ptr, idx, value, align=align)

    def store(self, value: Value, ptr: Value, idx: Value | None = None, *, align: int | None = None) -> None:
        """`global_store` with the value first, by default at index 0 and naturally aligned."""
        align = _natural_alignment(type_of("store", value)) if align is None else align
        self._effect("memref.global_store_typed", ptr, self.const_i32(0) if idx is None else idx, value, align=align)

    def store_f16(self, ptr: Value, idx: Value, value: Value) -> None:
        """Write one f16."""
        self._effect("memref.global_store", ptr, idx, value, align=2)

    def global_store_vN(
        self,
        ptr: Value,
        idx: Value,
        value: Value,
        n: int,
        *,
        align: int | None = None,
        temporal_hint: TemporalHint = TemporalHint.DEFAULT,
    ) -> None:
        """Write `n` elements from `idx` on. Unless `align` says less, this claims `vector_access_align`."""
        require_lanes("global_store_vN", value, n)
        self._effect(
            "memref.global_store_vN",
            ptr,
            idx,
            value,
            **_vector_access("global_store_vN", value.type, align, temporal_hint),
        )

    def global_store_vN_f16(self, ptr: Value, idx: Value, value: Value, n: int, *, align: int | None = None) -> None:
        """`global_store_vN` of f16."""
        self.global_store_vN(ptr, idx, value, n, align=align)

    def cooperative_global_store(self, ptr: Value, addrs: Value, values: Value) -> Op:
        """Write each element of `values` at the index in the same element of `addrs`."""
        return self._op("memref.cooperative_global_store", (ptr, addrs, values), None, {})

    def global_ptr_add(self, ptr: Value, byte_off: Value) -> Value:
        """The pointer advanced by an unsigned number of bytes, within its allocation."""
        return self._value("tile.global_ptr_add", ptr, byte_off)

    def global_ptr_offset(self, ptr: Value, byte_off: Value) -> Value:
        """The pointer moved by a signed i64 number of bytes; it may leave its allocation."""
        return self._value("tile.global_ptr_offset", ptr, byte_off)

    def global_ptr_to_i64(self, ptr: Value) -> Value:
        """The pointer's address."""
        return self._value("tile.global_ptr_to_i64", ptr)

    def global_addr_of(self, ptr: Value, index: Value) -> Value:
        """The address of one element, as an i64."""
        return self._value("tile.global_addr_of", ptr, index)
