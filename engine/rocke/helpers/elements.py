"""What every helper is made of: index arithmetic, guarded reads, and runs of adjacent elements."""

import functools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import cast

from rocke.core.builder.alignment import proven_divisor
from rocke.core.ir import (
    F64,
    I64,
    U8,
    IRBuilder,
    PtrType,
    SmemType,
    TemporalHint,
    Type,
    Value,
    element_type,
    lane_count,
    type_bytes,
)

Index = int | Value
VECTOR_BYTES = 16  # the widest access of one instruction


def as_value(b: IRBuilder, index: Index) -> Value:
    return index if isinstance(index, Value) else b.const_i32(index)


def scaled(b: IRBuilder, index: Index, factor: Index) -> Index:
    """index * factor, which emits nothing if both are ints or one is 1."""
    if not isinstance(index, Value):
        index, factor = factor, index
    if not isinstance(index, Value):
        return index * cast(int, factor)
    return index if not isinstance(factor, Value) and factor == 1 else b.mul(index, as_value(b, factor))


def summed(b: IRBuilder, terms: Iterable[Index]) -> Index:
    """The sum, with all the ints among the terms added as one constant."""
    terms = list(terms)
    constant = sum(term for term in terms if not isinstance(term, Value))
    values = [term for term in terms if isinstance(term, Value)]
    return functools.reduce(b.add, values + ([b.const_i32(constant)] if constant else [])) if values else constant


def add(b: IRBuilder, *terms: Index) -> Value:
    return as_value(b, summed(b, terms))


def weighted_sum(b: IRBuilder, indices: Iterable[Index], weights: Iterable[Index], start: Index = 0) -> Value:
    return add(b, *(scaled(b, index, weight) for index, weight in zip(indices, weights, strict=True)), start)


def row_major_strides(lengths: Sequence[int]) -> tuple[int, ...]:
    return tuple(math.prod(lengths[axis + 1 :]) for axis in range(len(lengths)))


def all_of(b: IRBuilder, tests: Iterable[Value | None]) -> Value | None:
    """Whether every test holds. None stands for one that always does."""
    distinct = list(dict.fromkeys(test for test in tests if test is not None))
    return functools.reduce(b.land, distinct) if distinct else None


def guarded(b: IRBuilder, inside: Value, read: Callable[[], Sequence[Value]], others: Sequence[Value]) -> list[Value]:
    """What `read` gives in the threads that are inside. The rest skip it, and get `others`."""
    branch = b.scf_if_else(inside, [value.type for value in others])
    with branch as (present, absent):
        with present:
            b.scf_yield(*read())
        with absent:
            b.scf_yield(*others)
    return list(branch.results)


def pointee(pointer: Value) -> Type:
    return cast(PtrType, pointer.type).pointee


def load(b: IRBuilder, pointer: Value, index: Value) -> Value:
    return b.global_load(pointer, index, pointee(pointer), align=type_bytes(pointee(pointer)))


def read_tile(b: IRBuilder, tile: Value, *indices: Value) -> Value:
    return b.vec_extract(b.smem_load_vN(tile, *indices, dtype=cast(SmemType, tile.type).elem, n=1), 0)


def unpack(b: IRBuilder, vector: Value) -> list[Value]:
    return [b.vec_extract(vector, lane) for lane in range(lane_count(vector.type))]


def widen(b: IRBuilder, value: Value) -> Value:
    """A float as an f32, but for an f64, which stays as it is."""
    return value if value.type is F64 else b.cast_to_f32(value)


def narrow(b: IRBuilder, value: Value, dtype: Type) -> Value:
    """The inverse of `widen`."""
    if value.type is dtype:
        return value
    return b.cvt_f32_to_f64(value) if dtype is F64 else b.cast_f32_to(value, dtype)


def base_alignment(pointer: Value, element: Type) -> int:
    """A tile or a kernel argument starts an allocation, unless it declares less; any other pointer may not."""
    if pointer.param is not None:
        return math.gcd(VECTOR_BYTES, pointer.param.attrs.get("align", VECTOR_BYTES))
    return VECTOR_BYTES if isinstance(pointer.type, SmemType) else type_bytes(element)


def pieces(dtype: Type, count: int) -> Iterator[tuple[int, int]]:
    """The start and the length of each access that a run of `count` elements takes."""
    widest = 1 if dtype in (U8, I64) else VECTOR_BYTES // type_bytes(dtype)  # the builder has no vectors of those two
    start = 0
    while start < count:
        length = min(widest, 1 << ((count - start).bit_length() - 1))
        yield start, length
        start += length


def split_run(b: IRBuilder, vector: Value) -> Iterator[tuple[int, Value]]:
    """The start and the value of each of a vector's `pieces`. A piece of one element is a scalar."""
    dtype = element_type(vector.type)
    count = lane_count(vector.type)
    for start, length in pieces(dtype, count):
        if length == count and (count > 1 or vector.type is dtype):
            yield start, vector
        else:
            lanes = [b.vec_extract(vector, lane) for lane in range(start, start + length)]
            yield start, lanes[0] if length == 1 else b.vec_pack(lanes, dtype)


def _alignment(b: IRBuilder, pointer: Value, index: Value, dtype: Type, length: int, is_aligned: bool) -> int:
    size = type_bytes(dtype)
    if is_aligned:
        return length * size
    return math.gcd(length * size, proven_divisor(b, index) * size, base_alignment(pointer, dtype))


def load_run(
    b: IRBuilder,
    pointer: Value,
    index: Value,
    dtype: Type,
    count: int,
    *,
    is_aligned: bool = False,
    hint: TemporalHint = TemporalHint.DEFAULT,
) -> Value:
    """A vector of `count` adjacent elements of global memory, in as few accesses as can be.

    Each claims the alignment that can be proved for it, or with `is_aligned` its own size.
    """
    parts = []
    for start, length in pieces(dtype, count):
        at = add(b, index, start)
        align = _alignment(b, pointer, at, dtype, length, is_aligned)
        if length == 1:
            parts.append(b.vec_pack([b.global_load(pointer, at, dtype, align=align)], dtype))
        else:
            parts.append(b.global_load_vN(pointer, at, dtype, length, align=align, temporal_hint=hint))
    return functools.reduce(b.vec_concat, parts)


def store_run(
    b: IRBuilder,
    pointer: Value,
    index: Value,
    vector: Value,
    *,
    is_aligned: bool = False,
    hint: TemporalHint = TemporalHint.DEFAULT,
) -> None:
    """The inverse of `load_run`."""
    for start, part in split_run(b, vector):
        at = add(b, index, start)
        length = lane_count(part.type)
        align = _alignment(b, pointer, at, element_type(part.type), length, is_aligned)
        if length == 1:
            b.global_store(pointer, at, part, align=align)
        else:
            b.global_store_vN(pointer, at, part, length, align=align, temporal_hint=hint)
