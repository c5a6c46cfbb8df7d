"""Element-wise arithmetic, and moving elements about."""

from collections.abc import Sequence

from rocke.core.builder.base import type_of
from rocke.core.builder.conversions import Conversions
from rocke.core.nodes import Value
from rocke.core.refusal import choose
from rocke.core.types import BF16, F16, Type, VectorType, lane_count

_BINARY = ("add", "sub", "mul", "and", "or", "shl", "lshr", "smax", "smin", "max")


class Vectors(Conversions):
    def vector_binary(self, op_name: str, a: Value, b: Value) -> Value:
        """An element-wise op by name: add sub mul and or shl lshr smax smin max."""
        return self._value(f"vector.{choose('vector op', op_name, _BINARY)}", a, b)

    def vector_add(self, a: Value, b: Value) -> Value:
        """Element-wise a + b; integers wrap."""
        return self.vector_binary("add", a, b)

    def vector_sub(self, a: Value, b: Value) -> Value:
        """Element-wise a - b; integers wrap."""
        return self.vector_binary("sub", a, b)

    def vector_mul(self, a: Value, b: Value) -> Value:
        """Element-wise a * b; integers wrap."""
        return self.vector_binary("mul", a, b)

    def vector_and(self, a: Value, b: Value) -> Value:
        """Element-wise and."""
        return self.vector_binary("and", a, b)

    def vector_or(self, a: Value, b: Value) -> Value:
        """Element-wise or."""
        return self.vector_binary("or", a, b)

    def vector_shl(self, a: Value, b: Value) -> Value:
        """Element-wise shift left."""
        return self.vector_binary("shl", a, b)

    def vector_lshr(self, a: Value, b: Value) -> Value:
        """Element-wise shift right, filling with zeros."""
        return self.vector_binary("lshr", a, b)

    def vector_smax(self, a: Value, b: Value) -> Value:
        """Element-wise signed maximum."""
        return self.vector_binary("smax", a, b)

    def vector_smin(self, a: Value, b: Value) -> Value:
        """Element-wise signed minimum."""
        return self.vector_binary("smin", a, b)

    def vector_max(self, a: Value, b: Value) -> Value:
        """Element-wise maximum of floats or integers."""
        return self.vector_binary("max", a, b)

    def vector_fma(self, a: Value, b: Value, c: Value) -> Value:
        """Element-wise a * b + c."""
        return self._value("vector.fma", a, b, c)

    def vector_sum(self, v: Value) -> Value:
        """The sum of the elements, added from first to last."""
        return self._value("vector.sum", v)

    def vector_reduce_max(self, v: Value) -> Value:
        """The largest element."""
        return self._value("vector.reduce_max", v)

    def vector_splat(self, scalar: Value, n: int) -> Value:
        """A vector of `n` copies."""
        return self._value("vector.splat", scalar, result=VectorType(type_of("vector_splat", scalar), n))

    def vector_select(self, mask: Value, lhs: Value, rhs: Value) -> Value:
        """Each element from lhs where its mask holds, else from rhs."""
        return self._value("vector.select", mask, lhs, rhs)

    def vector_cmp(self, pred: str, a: Value, b: Value) -> Value:
        """Compare integer elements; `pred` is one of lt le gt ge eq ne."""
        return self._value("vector.cmp", a, b, pred=pred)

    def vector_trunc(self, v: Value, target: Type) -> Value:
        """Narrow each integer element to the element type `target`."""
        return self._value("vector.trunc", v, result=VectorType(target, lane_count(type_of("vector_trunc", v))))

    def vector_sext(self, v: Value, target: Type) -> Value:
        """Widen each integer element, with its sign, to the element type `target`."""
        return self._value("vector.sext", v, result=VectorType(target, lane_count(type_of("vector_sext", v))))

    def vec_bitcast(self, v: Value, target: Type) -> Value:
        """The same bits as the whole type `target`."""
        return self._value("vector.bitcast", v, result=target)

    def vec_extract(self, v: Value, i: int) -> Value:
        """Element `i`. As in rocKE, a scalar is left for the verifier to report."""
        if isinstance(v, Value) and type(v.type) is Type:
            return self._append("vector.extract", (v,), (v.type,), {"index": i}, "extract").result
        return self._value("vector.extract", v, index=i)

    def vec_insert(self, v: Value, scalar: Value, i: int) -> Value:
        """v with element `i` replaced."""
        return self._value("vector.insert", v, scalar, index=i)

    def vec_pack(self, components: Sequence[Value], elem: Type) -> Value:
        """A vector of these scalars."""
        return self._value("vector.pack", *components, result=VectorType(elem, len(components)))

    def vec_concat(self, a: Value, b: Value) -> Value:
        """The elements of a, then those of b."""
        return self._value("vector.concat", a, b)

    def vec_cast_f32_to(self, v: Value, target: Type) -> Value:
        """Narrow f32 elements to f16 or bf16."""
        return self._value(
            "vector.trunc_f32_to", v, result=VectorType(target, lane_count(type_of("vec_cast_f32_to", v)))
        )

    def vec_trunc_f32_to_f16(self, v: Value) -> Value:
        """`vec_cast_f32_to` f16."""
        return self.vec_cast_f32_to(v, F16)

    def vec_trunc_f32_to_bf16(self, v: Value) -> Value:
        """`vec_cast_f32_to` bf16."""
        return self.vec_cast_f32_to(v, BF16)
