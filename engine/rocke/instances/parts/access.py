"""Vector loads and stores, and loops that cover any number of elements with them."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from rocke import (
    I8,
    U8,
    IRBuilder,
    Type,
    Value,
    VectorType,
    dtype_to_ir_type,
    element_type,
    type_bytes,
)
from rocke.helpers.elements import VECTOR_BYTES as VECTOR_BYTES
from rocke.helpers.elements import guarded as guarded
from rocke.helpers.elements import load as load
from rocke.helpers.elements import pointee as pointee
from rocke.helpers.elements import read_tile as read_tile


def full_vector(dtype: str) -> int:
    return VECTOR_BYTES // type_bytes(dtype_to_ir_type(dtype))


def advance(b: IRBuilder, pointer: Value, elements: Value) -> Value:
    return b.global_ptr_add(pointer, b.mul(elements, b.const_i32(type_bytes(pointee(pointer)))))


def _moved_as(t: Type) -> Type:
    """As in rocKE, no vector access takes u8."""
    return I8 if t is U8 else t


class Span(NamedTuple):
    """Adjacent elements that a thread moves in one access. `first` is a multiple of `width`."""

    b: IRBuilder
    first: Value
    width: int

    def _alignment(self, t: Type) -> int:
        return min(self.width * type_bytes(t), VECTOR_BYTES)

    def _viewed(self, vector: Value, t: Type) -> Value:
        return vector if element_type(vector.type) is t else self.b.vec_bitcast(vector, VectorType(t, self.width))

    def indices(self) -> list[Value]:
        return [self.first, *(self.b.add(self.first, self.b.const_i32(lane)) for lane in range(1, self.width))]

    def load(self, pointer: Value) -> list[Value]:
        b = self.b
        t = pointee(pointer)
        if self.width == 1:
            return [load(b, pointer, self.first)]
        vector = b.global_load_vN(pointer, self.first, _moved_as(t), self.width, align=self._alignment(t))
        vector = self._viewed(vector, t)
        return [b.vec_extract(vector, lane) for lane in range(self.width)]

    def store(self, pointer: Value, values: Sequence[Value]) -> None:
        b = self.b
        t = pointee(pointer)
        if self.width == 1:
            b.store(values[0], pointer, self.first)
        else:
            vector = self._viewed(b.vec_pack(values, t), _moved_as(t))
            b.global_store_vN(pointer, self.first, vector, self.width, align=self._alignment(t))

    def load_f32(self, pointer: Value) -> list[Value]:
        return [self.b.cast_to_f32(value) for value in self.load(pointer)]

    def store_f32(self, pointer: Value, values: Sequence[Value]) -> None:
        self.store(pointer, [self.b.cast_f32_to(value, pointee(pointer)) for value in values])


class Sweep:
    """`threads` threads take turns at the vectors in `count` elements; then the first few take one of the rest each.

    The body of a sweep is emitted twice: for a span of `lanes` elements, and for a span of one.
    """

    def __init__(self, b: IRBuilder, rank: Value, threads: Value, count: Value, lanes: int) -> None:
        self.b = b
        self.lanes = lanes
        self.width = b.const_i32(lanes)
        vectors = b.div(count, self.width)
        self.bounds = rank, vectors, threads
        self.last = Span(b, b.add(b.mul(vectors, self.width), rank), 1)
        self.has_last = b.cmp_lt(self.last.first, count)

    def _span(self, vector: Value) -> Span:
        return Span(self.b, self.b.mul(vector, self.width), self.lanes)

    def __iter__(self) -> Iterator[Span]:
        with self.b.scf_for(*self.bounds, "vector") as vector:
            yield self._span(vector)
        with self.b.scf_if(self.has_last):
            yield self.last

    def fold(self, step: Callable[..., Sequence[Value]], *start: Value) -> list[Value]:
        """The state after `state = step(span, *state)` on each of this thread's spans."""
        b = self.b
        loop = b.scf_for_iter(*self.bounds, [(f"state{at}", value) for at, value in enumerate(start)], "vector")
        with loop as (vector, state):
            b.scf_yield(*step(self._span(vector), *state))
        return guarded(b, self.has_last, lambda: step(self.last, *loop.results), loop.results)
