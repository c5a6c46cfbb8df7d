"""The values of a random kernel: where they come from, how they are kept defined, and how they are observed."""

import math
from collections.abc import Callable
from typing import Any

from pytest_rocke.checks.choices import Choices
from pytest_rocke.checks.operands import MOST_LANES, Use
from rocke.core.ir import I1, I8, IRBuilder, PtrType, Type, Value, VectorType, element_type, lane_count, type_bits
from rocke.data.dtypes import DTYPES

from .launching import BLOCK, GRID, INPUT_ELEMENTS, edges


def kind(t: Type) -> str:
    return DTYPES[element_type(t).name].kind


def reshaped(t: Type, elem: Type) -> Type:
    return VectorType(elem, t.count) if isinstance(t, VectorType) else elem


def _in_memory(t: Type) -> Type:
    """The scalar type of the array that holds such values."""
    return element_type(t) if kind(t) == "float" else Type(f"i{max(8, type_bits(element_type(t)))}")


class Values(IRBuilder):
    def __init__(self, name: str) -> None:
        super().__init__(name, capture_loc=False)
        self.choices = Choices(b"")
        self.live: list[Value] = []
        self._arrays: dict[str, Value] = {}
        self.thread = self.thread_id_x()
        self.position = self.add(self.mul(self.block_id_x(), self.const_i32(BLOCK)), self.thread)

    def constant(self, t: Type, number: Any) -> Value:
        scalar = self._constant(element_type(t), number)
        return self.vector_splat(scalar, t.count) if isinstance(t, VectorType) else scalar

    def value(self, t: Type) -> Value:
        """Mostly a value that is in scope, else a new one."""
        known = [value for value in reversed(self.live) if value.type is t]
        if known and not self.choices.one_in(4):
            return self.choices.pick(known)
        if not self.choices.one_in(3):
            return self.loaded(t)
        if isinstance(t, VectorType) and self.choices.one_in(2):
            return self.vec_pack([self.value(t.elem) for _ in range(t.count)], t.elem)
        return self.constant(t, self.choices.pick(edges(element_type(t))))

    def loaded(self, t: Type) -> Value:
        """Each thread reads other numbers."""
        if kind(t) == "predicate":
            return self.trunc(self.loaded(reshaped(t, I8)), t)
        spare = INPUT_ELEMENTS // MOST_LANES - GRID * BLOCK
        index = self.add(self.position, self.const_i32(self.choices.below(spare)))
        array = self._array("in", t, readonly=True)
        return self.global_load(array, index, t, align=type_bits(element_type(t)) // 8)

    def observe(self, value: Value) -> None:
        """Store the value in a place of its own."""
        if element_type(value.type) is I1:
            value = self.zext(value, reshaped(value.type, I8))
        array = self._array("out", value.type)
        size = type_bits(element_type(value.type)) // 8
        assert array.param
        start = array.param.attrs.get("dereferenceable", 0)
        stride = size * lane_count(value.type)
        array.param.attrs["dereferenceable"] = start + GRID * BLOCK * stride
        offset = self.add(self.mul(self.position, self.const_i32(stride)), self.const_i32(start))
        self.global_store(self.global_ptr_add(array, offset), self.const_i32(0), value, align=size)

    def _array(self, role: str, t: Type, **attrs: Any) -> Value:
        name = f"{role}_{_in_memory(t).name}"
        if name not in self._arrays:
            self._arrays[name] = self.param(name, PtrType(_in_memory(t), "global"), **attrs)
        return self._arrays[name]

    def apply(self, use: Use) -> Value:
        """Emit a pure op, on operands for which it is defined."""
        row, attrs = use.resolved.row, use.resolved.attrs
        operands = [self.value(t) for t in use.resolved.operands]
        if attrs.get("wrap") == "nuw":
            operands = [self.lshr(value, self.constant(value.type, 1)) for value in operands]
        elif guard := _GUARDS.get(row.name):
            operands = guard(self, *operands)
        result = self._value(row.name, *operands, result=use.given, **attrs)
        return self.one_nan(result) if "bitcast" in row.name else result

    def one_nan(self, value: Value) -> Value:
        """LLVM leaves a NaN's sign and payload open, so they must never become a number."""
        t = value.type
        if kind(t) != "float":
            return value
        if isinstance(t, VectorType):
            return self.vec_pack([self.one_nan(self.vec_extract(value, lane)) for lane in range(t.count)], t.elem)
        return self.select(self.fcmp("uno", value, value), self.constant(t, math.nan), value)


Guard = Callable[..., list[Value]]


def _small(spare_bits: Callable[[int], int]) -> Guard:
    """Signed overflow is undefined. A remainder keeps the sign and the low bits."""

    def guard(b: Values, *operands: Value) -> list[Value]:
        t = operands[0].type
        if kind(t) == "unsigned":
            return list(operands)
        bound = b.constant(t, 1 << spare_bits(type_bits(element_type(t))))
        return [b.mod(value, bound) for value in operands]

    return guard


def _divisible(b: Values, dividend: Value, divisor: Value) -> list[Value]:
    t = divisor.type
    if kind(t) == "signed":
        dividend = b.smax(dividend, b.constant(t, 1 - (1 << (type_bits(element_type(t)) - 1))))
    return [dividend, b.lor(divisor, b.constant(t, 1 << b.choices.below(3)))]


def _shiftable(b: Values, value: Value, amount: Value) -> list[Value]:
    return [value, b.land(amount, b.constant(amount.type, type_bits(element_type(amount.type)) - 1))]


def _one_nan(b: Values, *operands: Value) -> list[Value]:
    return list(map(b.one_nan, operands))


_GUARDS: dict[str, Guard] = {
    **dict.fromkeys(("arith.add", "arith.sub"), _small(lambda bits: bits - 2)),
    "arith.mul": _small(lambda bits: bits // 2 - 1),
    **dict.fromkeys(("arith.div", "arith.mod"), _divisible),
    **dict.fromkeys(("arith.shl", "arith.lshr", "vector.shl", "vector.lshr"), _shiftable),
    **dict.fromkeys(("arith.bitcast", "vector.bitcast"), _one_nan),
    **{f"arith.cvt_{name}" % short: _one_nan for name in ("f32_to_%s", "pk_%s_f32x4") for short in ("fp8", "bf8")},
}
