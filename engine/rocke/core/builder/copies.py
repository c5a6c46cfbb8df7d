"""Copies from global memory straight into LDS, and the loads that transpose or bypass caches on their way.

A copy's LDS operand is a tile, an LDS pointer or an i64 address, the same for the whole wave. The lanes' data lands
side by side from there: 4 bytes apart, or 16 for copies of 12 and 16 bytes.
"""

from rocke.core.builder.base import BuilderBase
from rocke.core.nodes import Value
from rocke.core.refusal import choose
from rocke.core.types import F16, FP8E4M3, Type, VectorType

CACHE_ALL, CACHE_GLOBAL, CACHE_STREAM, NON_TEMPORAL = range(4)
CPOL_ATOMIC_CASCADE_DEV = 20
_POLICY_NAMES = ("all", "global", "stream", "nt")


def cache_policy_from_name(name: str) -> int:
    """The `coherency` of a copy for "all", "global", "stream" or "nt"."""
    return _POLICY_NAMES.index(choose("cache policy", name, _POLICY_NAMES))


class Copies(BuilderBase):
    def global_load_lds(
        self, src_ptr: Value, byte_off: Value, lds_addr: Value, size_bytes: int, coherency: int = 0
    ) -> None:
        """Each lane copies `size_bytes` from its own offset. Finish with `s_waitcnt(vmcnt=0)` or `sync`."""
        self._effect("tile.global_load_lds", src_ptr, byte_off, lds_addr, size_bytes=size_bytes, aux=coherency)

    def async_buffer_load_lds(
        self, rsrc: Value, lds_ptr: Value, voffset: Value, soffset: Value, dwords: int, coherency: int = 0
    ) -> None:
        """`global_load_lds` through a descriptor; a lane out of range writes zeros."""
        self._effect("tile.async_buffer_load_lds", rsrc, lds_ptr, voffset, soffset, dwords=dwords, aux=coherency)

    def async_buffer_load_lds_addr(
        self, rsrc: Value, lds_addr: Value, voffset: Value, soffset: Value, dwords: int, coherency: int = 0
    ) -> None:
        """`async_buffer_load_lds` to an i64 address."""
        self._effect("tile.async_buffer_load_lds_addr", rsrc, lds_addr, voffset, soffset, dwords=dwords, aux=coherency)

    def buffer_load_lds_async(
        self, rsrc: Value, lds_ptr: Value, voffset: Value, soffset: Value, dwords: int, coherency: int = 0
    ) -> None:
        """The same copy, which only `wait_asyncmark` finishes (llvm23 on)."""
        self._effect("tile.buffer_load_lds_async", rsrc, lds_ptr, voffset, soffset, dwords=dwords, aux=coherency)

    def asyncmark(self) -> None:
        """Close a batch of asynchronous copies."""
        self._effect("tile.asyncmark")

    def wait_asyncmark(self, n: int = 0) -> None:
        """Wait for all batches but the newest `n`."""
        self._effect("tile.wait_asyncmark", n=n)

    def ds_read_tr16_b64(self, smem: Value, *indices: Value, dtype: Type = F16) -> Value:
        """Read four 16-bit elements, transposed within each 16 lanes (gfx950)."""
        return self._value("tile.ds_read_tr16_b64", smem, *indices, result=VectorType(dtype, 4))

    def ds_read_tr_b8(self, smem: Value, *indices: Value, dtype: Type = FP8E4M3) -> Value:
        """Read eight bytes, transposed within each 16 lanes (gfx950)."""
        return self._value("tile.ds_read_tr_b8", smem, *indices, result=VectorType(dtype, 8))

    def av_load_b128(self, ptr: Value) -> Value:
        """Read 16 bytes as the whole device sees them (llvm23 on)."""
        return self._value("tile.av_load_b128", ptr)

    def av_store_b128(self, ptr: Value, data: Value) -> None:
        """Write 16 bytes for the whole device to see (llvm23 on)."""
        self._effect("tile.av_store_b128", ptr, data)
