"""Conversions between scalar types."""

from rocke.core.builder.arithmetic import Arithmetic, require_type
from rocke.core.builder.base import type_of
from rocke.core.nodes import Value
from rocke.core.types import F32, I32, TF32, U8, Type


class Conversions(Arithmetic):
    def zext(self, v: Value, target: Type) -> Value:
        """Widen an integer with zeros."""
        return self._value("arith.zext", v, result=target)

    def sext(self, v: Value, target: Type) -> Value:
        """Widen an integer with its sign."""
        return self._value("arith.sext", v, result=target)

    def trunc(self, v: Value, target: Type) -> Value:
        """Drop an integer's high bits."""
        return self._value("arith.trunc", v, result=target)

    def bitcast(self, v: Value, target: Type) -> Value:
        """The same bits as another type of equal width; never a pointer."""
        return self._value("arith.bitcast", v, result=target)

    def trunc_f32_to_f16(self, v: Value) -> Value:
        """The nearest f16."""
        return self._value("arith.trunc_f32_to_f16", v)

    def trunc_f32_to_bf16(self, v: Value) -> Value:
        """The nearest bf16."""
        return self._value("arith.trunc_f32_to_bf16", v)

    def cast_to_f32(self, v: Value) -> Value:
        """Widen an f16 or a bf16; an f32 comes back as it is."""
        return v if type_of("cast_to_f32", v) is F32 else self._value("arith.cast_to_f32", v)

    def cast_f32_to(self, v: Value, target: Type) -> Value:
        """Narrow an f32 to f16 or bf16; for the target F32 it comes back as it is."""
        same = type_of("cast_f32_to", v) is target is F32
        return v if same else self._value("arith.cast_f32_to", v, result=target)

    def cvt_f32_to_f64(self, v: Value) -> Value:
        """Widen an f32."""
        return self._value("arith.cvt_f32_to_f64", v)

    def cvt_f64_to_f32(self, v: Value) -> Value:
        """The nearest f32, ties to even."""
        return self._value("arith.cvt_f64_to_f32", v)

    def sitofp_f32(self, v: Value) -> Value:
        """The f32 nearest to an i32."""
        return self._value("arith.sitofp_f32", v)

    def uitofp_f32(self, v: Value) -> Value:
        """A u8 as an f32."""
        require_type("uitofp_f32", "v", v, U8)
        return self._value("arith.uitofp_f32", v)

    def cvt_f32_to_i8_sat(self, v: Value) -> Value:
        """Round to even, and clamp to -128..127; NaN gives 0."""
        return self._value("arith.cvt_f32_to_i8_sat", v)

    def cvt_f32_to_u8_sat(self, v: Value) -> Value:
        """Round to even, and clamp to 0..255; NaN gives 0."""
        return self._value("arith.cvt_f32_to_u8_sat", v)

    def cvt_pk_i8_f32x4(self, v: Value) -> Value:
        """`cvt_f32_to_i8_sat` on four elements."""
        return self._value("arith.cvt_pk_i8_f32x4", v)

    def cvt_fp8_to_f32(self, v: Value) -> Value:
        """Decode an fp8 in the target's dialect: FNUZ on gfx942, OCP elsewhere."""
        return self._value("arith.cvt_fp8_to_f32", v)

    def cvt_bf8_to_f32(self, v: Value) -> Value:
        """Decode a bf8 in the target's dialect."""
        return self._value("arith.cvt_bf8_to_f32", v)

    def cvt_pk_f32_fp8x4(self, v: Value) -> Value:
        """Decode four fp8."""
        return self._value("arith.cvt_pk_f32_fp8x4", v)

    def cvt_pk_f32_bf8x4(self, v: Value) -> Value:
        """Decode four bf8."""
        return self._value("arith.cvt_pk_f32_bf8x4", v)

    def cvt_scalef32_pk_f32_fp8x4(self, v: Value, scale_f32: Value) -> Value:
        """Decode four fp8, times the power of two in the scale's exponent field (gfx950)."""
        return self._value("arith.cvt_scalef32_pk_f32_fp8", v, scale_f32)

    def cvt_scalef32_pk_f32_bf8x4(self, v: Value, scale_f32: Value) -> Value:
        """Decode four bf8, times the power of two in the scale's exponent field (gfx950)."""
        return self._value("arith.cvt_scalef32_pk_f32_bf8", v, scale_f32)

    def cvt_f32_to_fp8(self, v: Value) -> Value:
        """Encode an fp8 in the target's dialect. It does not saturate: too large a value gives NaN."""
        return self._value("arith.cvt_f32_to_fp8", v)

    def cvt_f32_to_bf8(self, v: Value) -> Value:
        """Encode a bf8 in the target's dialect, without saturation."""
        return self._value("arith.cvt_f32_to_bf8", v)

    def cvt_pk_fp8_f32x4(self, v: Value) -> Value:
        """Encode four fp8."""
        return self._value("arith.cvt_pk_fp8_f32x4", v)

    def cvt_pk_bf8_f32x4(self, v: Value) -> Value:
        """Encode four bf8."""
        return self._value("arith.cvt_pk_bf8_f32x4", v)

    def cvt_f32_to_tf32(self, v: Value) -> Value:
        """Round away the low 13 mantissa bits, ties to even. A NaN stays one, and becomes quiet."""
        require_type("cvt_f32_to_tf32", "v", v, F32)
        constant = self.const_i32
        bits = self.bitcast(v, I32)
        odd = self.land(self.lshr(bits, constant(13)), constant(1))
        rounded = self.add_nuw(bits, self.add(odd, constant(0xFFF)))
        chosen = self.select(self.fcmp("uno", v, v), self.lor(bits, constant(1 << 22)), rounded)
        return self.bitcast(self.land(chosen, constant(-1 << 13)), TF32)
