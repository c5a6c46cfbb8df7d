"""Constants and ids."""

import numbers
import operator

from rocke.core.builder.base import BuilderBase
from rocke.core.literals import constant_bits
from rocke.core.nodes import Value
from rocke.core.refusal import misfit, quoted
from rocke.core.types import F16, F32, F64, I32, I64, Type, VectorType
from rocke.data.dtypes import DTYPES


class Basics(BuilderBase):
    def _constant(self, t: Type, value: float) -> Value:
        """Not through the entry's cache, to which 0.0 and -0.0 are one key, and which numbers would flood."""
        if type(value) not in (int, float) and not (isinstance(value, numbers.Real) or hasattr(value, "dtype")):
            raise misfit(f"const_{t.name}", "the value", quoted(repr(value)), "a Python number", error="wrong_type")
        try:
            as_float = float(value)
        except OverflowError:
            raise misfit(f"const_{t.name}", "the value", "beyond the range of an f64", "within it") from None
        if DTYPES[t.name].kind == "float":
            value = as_float
        else:
            value = operator.index(value) if hasattr(value, "__index__") else as_float
            value = int(value) if value % 1 == 0 else value
            constant_bits(t, value)
        return self._append("arith.constant", (), (t,), {"value": value, "ity": t.name}, "c").results[0]

    def const_i32(self, value: int) -> Value:
        """An i32, written signed or unsigned."""
        return self._constant(I32, value)

    def const_i64(self, value: int) -> Value:
        """An i64, written signed or unsigned."""
        return self._constant(I64, value)

    def const_f32(self, value: float) -> Value:
        """The nearest f32."""
        return self._constant(F32, value)

    def const_f64(self, value: float) -> Value:
        """An f64."""
        return self._constant(F64, value)

    def fp16_zero(self) -> Value:
        """0.0 as an f16."""
        return self._constant(F16, 0.0)

    def zero_vec(self, elem: Type, n: int) -> Value:
        """A vector of `n` zeros."""
        return self._value("arith.constant_vec", result=VectorType(elem, n), fill=0.0)

    def zero_vec_f32(self, n: int) -> Value:
        """`zero_vec` of f32."""
        return self.zero_vec(F32, n)

    def zero_vec_f32_4(self) -> Value:
        """Four f32 zeros."""
        return self.zero_vec(F32, 4)

    def zero_vec_f16(self, n: int) -> Value:
        """`zero_vec` of f16."""
        return self.zero_vec(F16, n)

    def undef_vec(self, elem: Type, n: int) -> Value:
        """A vector whose elements hold anything, to be filled by `vec_insert`."""
        return self._value("vector.undef", result=VectorType(elem, n))

    def thread_id_x(self) -> Value:
        """The thread's index in its workgroup."""
        return self._value("gpu.thread_id", axis="x")

    def block_id_x(self) -> Value:
        """The workgroup's index along x."""
        return self._value("gpu.block_id", axis="x")

    def block_id_y(self) -> Value:
        """The workgroup's index along y."""
        return self._value("gpu.block_id", axis="y")

    def block_id_z(self) -> Value:
        """The workgroup's index along z."""
        return self._value("gpu.block_id", axis="z")

    def lane_id(self) -> Value:
        """The thread's index in its wave."""
        return self._value("tile.lane_id")
