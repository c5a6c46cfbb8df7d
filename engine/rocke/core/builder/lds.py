"""Tiles in the workgroup's shared memory. Indices count the tile's elements, one for each axis.

An access claims the alignment that its indices can be shown to have, unless `align` claims another.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rocke.core.builder.alignment import tile_alignment
from rocke.core.builder.base import type_of
from rocke.core.builder.buffers import Buffers
from rocke.core.builder.global_memory import require_lanes
from rocke.core.nodes import Op, Value
from rocke.core.refusal import misfit
from rocke.core.types import F16, F32, SmemType, Type, VectorType, element_type, lane_count, type_bytes


class Lds(Buffers):
    def _tile_load(self, name: str, smem: Value, indices: Sequence[Value], t: Type, align: int | None) -> Value:
        op = self._op(name, (smem, *indices), t, {"align": align})
        op.attrs.setdefault("align", tile_alignment(smem, indices, t, self._loop_bounds))
        return op.result

    def _tile_store(self, name: str, smem: Value, indices: Sequence[Value], value: Value, align: int | None) -> None:
        op = self._op(name, (smem, *indices, value), None, {"align": align})
        op.attrs.setdefault("align", tile_alignment(smem, indices, value.type, self._loop_bounds))

    def smem_alloc(self, elem: Type, shape: Iterable[int], name_hint: str = "smem", exclusive: bool = False) -> Value:
        """Reserve a tile. Unless `exclusive`, it may share space with tiles from which a barrier separates it."""
        attrs = {"exclusive": bool(exclusive) or None}
        return self._op("tile.smem_alloc", (), SmemType(elem, shape, exclusive), attrs, self._hint(name_hint)).result

    def smem_alloc_f32(self, shape: Iterable[int], name_hint: str = "smem_f32") -> Value:
        """`smem_alloc` of f32."""
        return self.smem_alloc(F32, shape, name_hint)

    def smem_store_vN(
        self, smem: Value, indices: Sequence[Value], value: Value, n: int, *, align: int | None = None
    ) -> None:
        """Write `n` adjacent elements; for n = 1, the whole value, be it a scalar or a vector."""
        if n != 1:
            require_lanes("smem_store_vN", value, n)
        elif align is None and lane_count(type_of("smem_store_vN", value)) > 1 and isinstance(smem.type, SmemType):
            align = type_bytes(smem.type.elem)  # as in rocKE
        self._tile_store("tile.smem_store" if n == 1 else "tile.smem_store_vN", smem, indices, value, align)

    def smem_load_vN(self, smem: Value, *indices: Value, dtype: Type, n: int = 0, align: int | None = None) -> Value:
        """Read `n` adjacent elements as a vector, also for n = 1."""
        return self._tile_load("tile.smem_load_vN", smem, indices, VectorType(dtype, n), align)

    def smem_store_f16(self, smem: Value, indices: Sequence[Value], value: Value) -> None:
        """Write an f16, or a vector of them."""
        if element_type(type_of("smem_store_f16", value)) is not F16:
            raise misfit("smem_store_f16", "operand 'value'", value.type, "f16 data", error="wrong_type")
        self._tile_store("tile.smem_store", smem, indices, value, None)

    def smem_store_vN_f16(self, smem: Value, indices: Sequence[Value], value: Value, n: int) -> None:
        """Another name for `smem_store_vN`."""
        self.smem_store_vN(smem, indices, value, n)

    def smem_store_vN_f32(self, smem: Value, indices: Sequence[Value], value: Value, n: int) -> None:
        """Write 1, 2 or 4 f32 into a tile of any element type."""
        require_lanes("smem_store_vN_f32", value, n)
        self._tile_store("tile.smem_store_vN_f32", smem, indices, value, None)

    def smem_load_vN_f16(self, smem: Value, *indices: Value, n: int = 0) -> Value:
        """`smem_load_vN` of f16."""
        return self.smem_load_vN(smem, *indices, dtype=F16, n=n)

    def smem_load_vN_f32(self, smem: Value, *indices: Value, n: int = 0) -> Value:
        """Read 1, 2 or 4 f32 from a tile of any element type."""
        return self._tile_load("tile.smem_load_vN_f32", smem, indices, VectorType(F32, n), None)

    def smem_load_v4_f16(self, smem: Value, row: Value, col: Value) -> Value:
        """Read four f16 from a tile with two axes."""
        return self._tile_load("tile.smem_load_v4", smem, (row, col), VectorType(F16, 4), None)

    def smem_store_distributed(self, smem: Value, layout_attrs: Mapping[str, Any], values: Value) -> Op:
        """Write each thread's elements side by side, in thread order. `layout_attrs` is kept, but not read."""
        return self._op("tile.smem_store_distributed", (smem, values), None, dict(layout_attrs))

    def smem_addr_of(self, smem: Value) -> Value:
        """The tile's LDS address, as an i64."""
        return self._value("tile.smem_addr_of", smem)

    def smem_ptr_add(self, lds_addr: Value, byte_off: Value) -> Value:
        """An LDS address plus a number of bytes."""
        return self._value("tile.smem_ptr_add", lds_addr, byte_off)
