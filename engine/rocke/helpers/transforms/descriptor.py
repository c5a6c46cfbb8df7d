"""A tensor's strides, with the chain of steps that leads to its coordinates."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from rocke.core.ir import F16, I64, IRBuilder, Type, Value
from rocke.core.refusal import choose, refuse
from rocke.helpers.elements import Index, add, all_of, as_value, row_major_strides, weighted_sum
from rocke.helpers.transforms.steps import CoordVar, PadDynamic, Transform


@dataclass(frozen=True)
class TensorDescriptor:
    """The lengths are never tested against: only the steps decide whether an offset is valid."""

    name: str
    base_names: tuple[str, ...]
    base_lengths: tuple[int, ...]
    base_strides: tuple[Index, ...]
    chain: tuple[Transform, ...] = ()
    dtype: Type = F16

    def __post_init__(self) -> None:
        counts = len(self.base_names), len(self.base_lengths), len(self.base_strides)
        if len({len(set(self.base_names)), *counts}) > 1:
            problem = f"has the names {self.base_names}, {counts[1]} lengths and {counts[2]} strides"
            raise refuse(f"tensor {self.name!r} {problem}; give each axis a name of its own, a length and a stride")

    @classmethod
    def naive(
        cls,
        name: str,
        *,
        lengths: Sequence[int],
        dtype: Type = F16,
        strides: Sequence[Index] | None = None,
        coord_names: Sequence[str] | None = None,
    ) -> Self:
        """By default it is row-major, with the names d0, d1 and so on."""
        names = [f"d{axis}" for axis in range(len(lengths))] if coord_names is None else coord_names
        strides = row_major_strides(lengths) if strides is None else strides
        return cls(name, tuple(names), tuple(lengths), tuple(strides), dtype=dtype)

    def transform(self, *steps: Transform) -> Self:
        """A new descriptor, with these steps added to its chain."""
        return dataclasses.replace(self, chain=(*self.chain, *steps))

    @property
    def upper_names(self) -> tuple[str, ...]:
        """The coordinates that the caller gives: those that are needed, and that no step makes from others."""
        made = {name for step in self.chain for name in step.lower if name not in step.upper}
        needed = dict.fromkeys([*self.base_names, *(name for step in self.chain for name in step.upper)])
        return tuple(name for name in needed if name not in made)

    def _run(self, b: IRBuilder, given: Mapping[str, Index]) -> tuple[dict[str, CoordVar], list[Transform]]:
        """Each step runs as soon as its inputs exist. Returns every coordinate, and the steps that could not run."""
        coords = {name: CoordVar(name, as_value(b, value)) for name, value in given.items()}
        waiting = list(self.chain)
        while step := next((step for step in waiting if coords.keys() >= set(step.upper)), None):
            step = _test_before(step, waiting) or step
            coords |= step.apply(b, coords)
            waiting.remove(step)
        return coords, waiting

    def _base(self, b: IRBuilder, given: Mapping[str, Index]) -> tuple[list[Value], Value | None]:
        if missing := [name for name in self.upper_names if name not in given]:
            raise refuse(f"tensor {self.name!r} needs the coordinates {self.upper_names}, but got no {missing[0]!r}")
        coords, waiting = self._run(b, given)
        if waiting:
            raise refuse(f"the steps {waiting} of tensor {self.name!r} wait for one another, so none can run")
        base = [coords[name] for name in self.base_names]
        return [each.value for each in base], all_of(b, (each.valid for each in base))

    def unmerge_lower(self, b: IRBuilder, /, **coords: Index) -> dict[str, Value]:
        """These coordinates, and all that the steps can make of them."""
        return {name: each.value for name, each in self._run(b, coords)[0].items()}

    def offset(self, b: IRBuilder, /, **coords: Index) -> tuple[Value, Value | None]:
        """The offset in elements, and whether it is valid, which is None if no step tests anything."""
        values, valid = self._base(b, coords)
        return weighted_sum(b, values, self.base_strides), valid

    def move(
        self, b: IRBuilder, prev_offset: Value, old_values: Mapping[str, Index], delta_values: Mapping[str, Index]
    ) -> tuple[Value, Value | None]:
        """`offset` at the old coordinates plus the deltas. It is computed afresh, so `prev_offset` is not read."""
        moved = {
            name: add(b, old_values[choose("coordinate", name, old_values)], delta)
            for name, delta in delta_values.items()
        }
        return self.offset(b, **{**old_values, **moved})

    def offset_i64_split(self, b: IRBuilder, /, base_coord: str, **coords: Index) -> tuple[Value, Value, Value | None]:
        """One base coordinate's term as an i64, the other terms as an i32, and whether the offset is valid."""
        axis = self.base_names.index(choose("base coordinate", base_coord, self.base_names))
        (values, valid) = self._base(b, coords)
        strides = list(self.base_strides)
        value = values.pop(axis)
        stride = strides.pop(axis)
        wide_stride = b.sext(stride, I64) if isinstance(stride, Value) else b.const_i64(stride)
        return b.mul(b.sext(value, I64), wide_stride), weighted_sum(b, values, strides), valid

    def offset_i64(self, b: IRBuilder, /, i64_coord: str, **coords: Index) -> tuple[Value, Value | None]:
        """`offset` as an i64, for a tensor in which one base coordinate's term can pass 2**31."""
        wide, rest, valid = self.offset_i64_split(b, i64_coord, **coords)
        return b.add(wide, b.sext(rest, I64)), valid


def _test_before(step: Transform, waiting: Sequence[Transform]) -> Transform | None:
    """A pad of a coordinate that this step is about to read. Run after the step, its test would be lost."""
    unchanged = set(step.upper)
    for other in waiting:
        if isinstance(other, PadDynamic) and unchanged.issuperset(other.upper):
            return other
        unchanged.difference_update(other.lower)
    return None


class DynamicTensorDescriptor(TensorDescriptor):
    """A descriptor for a tensor whose strides are known only at run time. Make one with `create`."""

    @classmethod
    def create(cls, name: str, *, coord_names: Sequence[str], strides: Sequence[Index]) -> Self:
        """A descriptor whose strides are run-time values, and whose lengths are unknown."""
        return cls.naive(name, lengths=[0] * len(coord_names), strides=strides, coord_names=coord_names)
