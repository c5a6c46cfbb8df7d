"""Atomics, fences and flags.

An `ordering` is monotonic, acquire, release, acq_rel or seq_cst, and a `scope` is workgroup, agent or system.
"""

from collections.abc import Sequence

from rocke.core.builder.base import BuilderBase
from rocke.core.nodes import Value


class Atomics(BuilderBase):
    def global_atomic_add(self, ptr: Value, idx: Value, value: Value, *, ordering: str = "monotonic") -> Value:
        """Add an i32 or an f32 to element `idx`; returns what it held."""
        return self._value("memref.global_atomic_add", ptr, idx, value, ordering=ordering)

    def global_atomic_add_f32(self, ptr: Value, idx: Value, value: Value) -> None:
        """Add an f32 to element `idx`."""
        self._effect("memref.global_atomic_add_f32", ptr, idx, value)

    def global_atomic_add_pk_bf16(self, ptr: Value, idx: Value, value: Value, *, ordering: str = "monotonic") -> Value:
        """Add a pair of bf16 to the even element `idx` and the next; returns what they held."""
        return self._value("memref.global_atomic_add_pk_bf16", ptr, idx, value, ordering=ordering)

    def global_atomic_add_pk_f16(self, ptr: Value, idx: Value, value: Value, *, ordering: str = "monotonic") -> Value:
        """Add a pair of f16 to the even element `idx` and the next; returns what they held."""
        return self._value("memref.global_atomic_add_pk_f16", ptr, idx, value, ordering=ordering)

    def lds_atomic_add(
        self, smem: Value, indices: Sequence[Value], value: Value, *, ordering: str = "monotonic"
    ) -> Value:
        """Add an i32 or an f32 to a tile's element; returns what it held."""
        return self._value("tile.lds_atomic_add", smem, *indices, value, ordering=ordering)

    def buffer_atomic_fadd_f32(
        self, rsrc: Value, voffset: Value, soffset: Value, value: Value, *, cachepolicy: int = 0
    ) -> None:
        """Add an f32 through a descriptor."""
        self._effect("tile.buffer_atomic_fadd_f32", rsrc, voffset, soffset, value, cachepolicy=cachepolicy)

    def fence(self, *, scope: str = "agent", ordering: str = "acq_rel") -> None:
        """Order this thread's accesses, as seen within the scope."""
        self._effect("memref.fence", scope=scope, ordering=ordering)

    def global_flag_store(
        self, ptr: Value, idx: Value, value: Value, *, scope: str = "agent", ordering: str = "release"
    ) -> None:
        """Write an i32 flag; by default, whoever sees it also sees this thread's earlier stores."""
        self._effect("memref.global_flag_store", ptr, idx, value, scope=scope, ordering=ordering)

    def global_flag_wait_eq(self, ptr: Value, idx: Value, expect: Value, *, scope: str = "agent") -> None:
        """Poll an i32 flag, acquiring, until it equals `expect`."""
        self._effect("memref.global_flag_wait_eq", ptr, idx, expect, scope=scope)
