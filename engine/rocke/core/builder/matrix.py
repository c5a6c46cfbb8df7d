"""Matrix multiply-add: D = A B + C, spread over a wave as the catalog's row says."""

from collections.abc import Mapping
from typing import Any, Protocol

from rocke.core.builder.base import BuilderBase
from rocke.core.nodes import Value
from rocke.core.refusal import misfit


class HasOpId(Protocol):
    @property
    def op_id(self) -> str: ...


class Matrix(BuilderBase):
    def mma(
        self, op: str | HasOpId, a: Value, b: Value, c: Value, *extra: Value, attrs: Mapping[str, Any] | None = None
    ) -> Value:
        """Issue a row of the matrix catalog, given as an `MmaOp`, by its op id, or by rocKE's."""
        if attrs and "op_id" in attrs:
            raise misfit("mma", "op_id", "among the attrs", "the first argument")
        return self._op(
            "tile.mma", (a, b, c, *extra), None, {"op_id": getattr(op, "op_id", op), **(attrs or {})}
        ).result

    def mfma_f32_16x16x16_f16(self, a: Value, b: Value, c: Value) -> Value:
        """`mma` where a and b are 4 f16."""
        return self.mma("mfma_f32_16x16x16_f16", a, b, c)

    def mfma_f32_16x16x32_f16(self, a: Value, b: Value, c: Value) -> Value:
        """`mma` where a and b are 8 f16 (gfx950)."""
        return self.mma("mfma_f32_16x16x32_f16", a, b, c)

    def mfma_f32_32x32x8_f16(self, a: Value, b: Value, c: Value) -> Value:
        """`mma` where a and b are 4 f16."""
        return self.mma("mfma_f32_32x32x8_f16", a, b, c)

    def mfma_f32_32x32x16_f16(self, a: Value, b: Value, c: Value) -> Value:
        """`mma` where a and b are 8 f16 (gfx950)."""
        return self.mma("mfma_f32_32x32x16_f16", a, b, c)

    def mfma_f32_4x4x4_f16(self, a: Value, b: Value, c: Value) -> Value:
        """`mma` where a and b are 4 f16, in 16 blocks."""
        return self.mma("mfma_f32_4x4x4_f16", a, b, c)

    def mfma_f32_16x16x16_bf16(self, a: Value, b: Value, c: Value) -> Value:
        """`mma` where a and b are 4 bf16."""
        return self.mma("mfma_f32_16x16x16_bf16", a, b, c)

    def mfma_f32_16x16x32_bf16(self, a: Value, b: Value, c: Value) -> Value:
        """`mma` where a and b are 8 bf16 (gfx950)."""
        return self.mma("mfma_f32_16x16x32_bf16", a, b, c)

    def mfma_f32_32x32x8_bf16(self, a: Value, b: Value, c: Value) -> Value:
        """`mma` where a and b are 4 bf16."""
        return self.mma("mfma_f32_32x32x8_bf16", a, b, c)

    def mfma_f32_32x32x16_bf16(self, a: Value, b: Value, c: Value) -> Value:
        """`mma` where a and b are 8 bf16 (gfx950)."""
        return self.mma("mfma_f32_32x32x16_bf16", a, b, c)

    def mfma_f32_4x4x4_bf16(self, a: Value, b: Value, c: Value) -> Value:
        """`mma` where a and b are 4 bf16, in 16 blocks."""
        return self.mma("mfma_f32_4x4x4_bf16", a, b, c)

    def wmma_f32_16x16x16_f16(self, a: Value, b: Value, c: Value) -> Value:
        """`mma` where a and b are 16 f16 (gfx11)."""
        return self.mma("wmma_f32_16x16x16_f16", a, b, c)

    def wmma_f32_16x16x16_bf16(self, a: Value, b: Value, c: Value) -> Value:
        """`mma` where a and b are 16 bf16 (gfx11)."""
        return self.mma("wmma_f32_16x16x16_bf16", a, b, c)

    def wmma_gfx12_f32_16x16x16_f16(self, a: Value, b: Value, c: Value) -> Value:
        """`mma` where a and b are 8 f16 (gfx12)."""
        return self.mma("wmma_gfx12_f32_16x16x16_f16", a, b, c)

    def wmma_gfx12_f32_16x16x16_bf16(self, a: Value, b: Value, c: Value) -> Value:
        """`mma` where a and b are 8 bf16 (gfx12)."""
        return self.mma("wmma_gfx12_f32_16x16x16_bf16", a, b, c)

    def wmma_gfx1250_f32_16x16x32_f16(self, a: Value, b: Value, c: Value) -> Value:
        """`mma` where a and b are 16 f16."""
        return self.mma("wmma_gfx1250_f32_16x16x32_f16", a, b, c)

    def wmma_gfx1250_f32_16x16x32_bf16(self, a: Value, b: Value, c: Value) -> Value:
        """`mma` where a and b are 16 bf16."""
        return self.mma("wmma_gfx1250_f32_16x16x32_bf16", a, b, c)
