"""Access through buffer descriptors. `voffset`, per lane, and `soffset`, per wave, are unsigned byte counts."""

from rocke.core.builder.global_memory import GlobalMemory, require_lanes
from rocke.core.nodes import Value
from rocke.core.refusal import misfit
from rocke.core.types import BF16, F16, Type, VectorType, is_packed_only


class Buffers(GlobalMemory):
    def buffer_rsrc(self, ptr: Value, num_bytes: Value) -> Value:
        """A descriptor of `num_bytes` at `ptr`. Past its end, loads give zero and stores vanish."""
        return self._value("tile.buffer_rsrc", ptr, num_bytes)

    def buffer_load_vN(self, rsrc: Value, voffset: Value, soffset: Value, dtype: Type, n: int) -> Value:
        """Read `n` elements, which make 1, 2, 4, 8 or 16 bytes."""
        if is_packed_only(dtype):  # here rocKE raises ValueError, as for the other types under 8 bits
            raise misfit("buffer_load_vN", "dtype", dtype, "whole bytes", "move packed data as i32")
        return self._value("tile.buffer_load_vN", rsrc, voffset, soffset, result=VectorType(dtype, n))

    def buffer_load(self, rsrc: Value, voffset: Value, soffset: Value, dtype: Type) -> Value:
        """Read one f16, bf16, f32 or i32."""
        return self._value("tile.buffer_load", rsrc, voffset, soffset, result=dtype)

    def buffer_load_f16(self, rsrc: Value, voffset: Value, soffset: Value) -> Value:
        """Read one f16."""
        return self._value("tile.buffer_load_f16", rsrc, voffset, soffset)

    def buffer_load_f16_d16(self, rsrc: Value, voffset: Value, soffset: Value) -> Value:
        """Read one f16, through the intrinsic's f16 form."""
        return self._value("tile.buffer_load_f16_d16", rsrc, voffset, soffset)

    def buffer_load_bf16(self, rsrc: Value, voffset: Value, soffset: Value) -> Value:
        """Read one bf16."""
        return self._value("tile.buffer_load_bf16", rsrc, voffset, soffset)

    def buffer_load_vN_f16(self, rsrc: Value, voffset: Value, soffset: Value, dwords: int) -> Value:
        """Read 1, 2 or 4 pairs of f16."""
        return self._value("tile.buffer_load_vN_f16", rsrc, voffset, soffset, result=VectorType(F16, 2 * dwords))

    def buffer_load_vN_bf16(self, rsrc: Value, voffset: Value, soffset: Value, dwords: int) -> Value:
        """Read 1, 2 or 4 pairs of bf16."""
        return self._value("tile.buffer_load_vN_bf16", rsrc, voffset, soffset, result=VectorType(BF16, 2 * dwords))

    def buffer_store_vN(self, rsrc: Value, voffset: Value, soffset: Value, value: Value) -> None:
        """Write a vector of 1, 2, 4, 8 or 16 bytes."""
        self._effect("tile.buffer_store_vN", rsrc, voffset, soffset, value)

    def buffer_store_f16(
        self, rsrc: Value, voffset: Value, soffset: Value, value: Value, *, cachepolicy: int = 0
    ) -> None:
        """Write one f16."""
        self._effect("tile.buffer_store_f16", rsrc, voffset, soffset, value, cachepolicy=cachepolicy)

    def buffer_store_bf16(
        self, rsrc: Value, voffset: Value, soffset: Value, value: Value, *, cachepolicy: int = 0
    ) -> None:
        """Write one bf16."""
        self._effect("tile.buffer_store_bf16", rsrc, voffset, soffset, value, cachepolicy=cachepolicy)

    def buffer_store_f32(self, rsrc: Value, voffset: Value, soffset: Value, value: Value) -> None:
        """Write one f32."""
        self._effect("tile.buffer_store_f32", rsrc, voffset, soffset, value)

    def buffer_store_vN_f16(
        self, rsrc: Value, voffset: Value, soffset: Value, value: Value, dwords: int, *, cachepolicy: int = 0
    ) -> None:
        """Write 1, 2 or 4 pairs of f16."""
        self._effect("tile.buffer_store_vN_f16", rsrc, voffset, soffset, value, dwords=dwords, cachepolicy=cachepolicy)

    def buffer_store_vN_bf16(
        self, rsrc: Value, voffset: Value, soffset: Value, value: Value, dwords: int, *, cachepolicy: int = 0
    ) -> None:
        """Write 1, 2 or 4 pairs of bf16."""
        self._effect("tile.buffer_store_vN_bf16", rsrc, voffset, soffset, value, dwords=dwords, cachepolicy=cachepolicy)

    def buffer_store_vN_f32(self, rsrc: Value, voffset: Value, soffset: Value, value: Value, n: int) -> None:
        """Write 1, 2 or 4 f32."""
        require_lanes("buffer_store_vN_f32", value, n)
        self._effect("tile.buffer_store_vN_f32", rsrc, voffset, soffset, value)
