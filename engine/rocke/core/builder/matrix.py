"""Matrix multiply-add: D = A B + C, spread over a wave as the catalog says."""

from collections.abc import Mapping
from typing import Any, Protocol

from rocke.core.builder.base import BuilderBase
from rocke.core.nodes import Value
from rocke.core.refusal import misfit
from rocke.core.types import U8, Type, element_type


class HasOpId(Protocol):
    @property
    def op_id(self) -> str: ...


class Matrix(BuilderBase):
    def mma(
        self, op: str | HasOpId, a: Value, b: Value, c: Value, *extra: Value, attrs: Mapping[str, Any] | None = None
    ) -> Value:
        """Issue an instruction of the matrix catalog, given as an `MmaOp`, by its op id, or by rocKE's.

        `extra` is a sparse instruction's index, or a scaled one's two scales. An integer WMMA reads the attrs
        `a_signed`, `b_signed` and `clamp`, and a scaled instruction `a_scale_format` and `b_scale_format`.
        """
        if attrs and "op_id" in attrs:
            raise misfit("mma", "op_id", "among the attrs", "the first argument")
        implied = {"op_id": getattr(op, "op_id", op), **dict(getattr(op, "attrs", ()))}
        for name, operand in (("a_signed", a), ("b_signed", b)):
            if isinstance(operand, Value) and element_type(operand.type) is U8:
                implied[name] = False
        return self._op("tile.mma", (a, b, c, *extra), None, {**implied, **(attrs or {})}).result

    def register_p_from_qk_c(self, qk_c: Value, target_dtype: Type) -> Value:
        """The first 8 of an accumulator's 16 f32, rounded to f16 or bf16 to be the next product's A. No lane moves."""
        return self._value("tile.register_p_from_qk_c", qk_c, target_dtype=str(target_dtype))

    def mfma_scale_f32_16x16x128_f8f6f4(
        self,
        a: Value,
        b: Value,
        c: Value,
        a_scale: Value,
        b_scale: Value,
        *,
        a_format: str = "fp8e4m3",
        b_format: str = "fp8e4m3",
    ) -> Value:
        """`mma` where a and b are 256 bits of one format, and the low byte of each i32 scale is an e8m0 (gfx950)."""
        formats = {"a_format": a_format, "b_format": b_format}
        return self.mma("mfma_scale_f32_16x16x128_f8f6f4", a, b, c, a_scale, b_scale, attrs=formats)

    def mfma_f32_16x16x128_fp4fp6fp8(
        self, a: Value, b: Value, c: Value, *, a_format: str = "fp8e4m3", b_format: str = "fp8e4m3"
    ) -> Value:
        """`mma` where a and b are 256 bits of one format, with no scales (gfx950)."""
        return self.mma("mfma_f32_16x16x128_fp4fp6fp8", a, b, c, attrs={"a_format": a_format, "b_format": b_format})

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

    def mfma_f32_16x16x32_fp8(self, a: Value, b: Value, c: Value) -> Value:
        """`mma` where a and b are 8 fp8e4m3."""
        return self.mma("mfma_f32_16x16x32_fp8", a, b, c)

    def mfma_f32_16x16x32_bf8(self, a: Value, b: Value, c: Value) -> Value:
        """`mma` where a and b are 8 bf8e5m2."""
        return self.mma("mfma_f32_16x16x32_bf8", a, b, c)

    def mfma_f32_32x32x16_fp8(self, a: Value, b: Value, c: Value) -> Value:
        """`mma` where a and b are 8 fp8e4m3."""
        return self.mma("mfma_f32_32x32x16_fp8", a, b, c)

    def mfma_f32_32x32x16_bf8(self, a: Value, b: Value, c: Value) -> Value:
        """`mma` where a and b are 8 bf8e5m2."""
        return self.mma("mfma_f32_32x32x16_bf8", a, b, c)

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

    def wmma_gfx1250_f32_16x16x64_fp8_fp8(self, a: Value, b: Value, c: Value) -> Value:
        """`mma` where a is 32 fp8e4m3 and b is 32 fp8e4m3, or each 8 i32."""
        return self.mma("wmma_gfx1250_f32_16x16x64_fp8_fp8", a, b, c)

    def wmma_gfx1250_f32_16x16x64_fp8_bf8(self, a: Value, b: Value, c: Value) -> Value:
        """`mma` where a is 32 fp8e4m3 and b is 32 bf8e5m2, or each 8 i32."""
        return self.mma("wmma_gfx1250_f32_16x16x64_fp8_bf8", a, b, c)

    def wmma_gfx1250_f32_16x16x64_bf8_fp8(self, a: Value, b: Value, c: Value) -> Value:
        """`mma` where a is 32 bf8e5m2 and b is 32 fp8e4m3, or each 8 i32."""
        return self.mma("wmma_gfx1250_f32_16x16x64_bf8_fp8", a, b, c)

    def wmma_gfx1250_f32_16x16x64_bf8_bf8(self, a: Value, b: Value, c: Value) -> Value:
        """`mma` where a is 32 bf8e5m2 and b is 32 bf8e5m2, or each 8 i32."""
        return self.mma("wmma_gfx1250_f32_16x16x64_bf8_bf8", a, b, c)
