"""Coordinate transforms as a graph on the host, which maps ints to ints and emits no IR.

`rocke.helpers.transforms` is the one that emits. There is no padding step here, as a tensor's lengths are its bounds.
"""

import graphlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rocke.core.refusal import choose
from rocke.helpers.elements import row_major_strides
from rocke.helpers.tiling.arguments import integer, integers, refuse
from rocke.helpers.tiling.tensors import TensorDesc

Names = str | Sequence[str]
Domain = int | None  # a coordinate's length, or None if it is not known


@dataclass(frozen=True)
class Step:
    reads: tuple[str, ...]
    into: tuple[str, ...]

    def compute(self, read: Sequence[int], domains: Sequence[Domain]) -> Sequence[int]:
        """What it writes, from what it reads and the lengths of that."""
        return ()

    def domains(self, read: Sequence[Domain]) -> Sequence[Domain]:
        """The lengths of what it writes. It refuses lengths that do not suit it."""
        return [None] * len(self.into)


@dataclass(frozen=True)
class _Affine(Step):
    coeffs: tuple[int, ...]
    shift: int = 0

    def compute(self, read: Sequence[int], domains: Sequence[Domain]) -> Sequence[int]:
        return [self.shift + sum(value * weight for value, weight in zip(read, self.coeffs, strict=True))]


def _require_length(name: str, declared: Domain, length: int) -> None:
    if declared not in (None, length):
        raise refuse(f"{name} has the length {declared}, but the step's lengths give it {length}")


@dataclass(frozen=True)
class _Merge(Step):
    lengths: tuple[int, ...]

    def compute(self, read: Sequence[int], domains: Sequence[Domain]) -> Sequence[int]:
        return [sum(value * stride for value, stride in zip(read, row_major_strides(self.lengths), strict=True))]

    def domains(self, read: Sequence[Domain]) -> Sequence[Domain]:
        for name, declared, length in zip(self.reads, read, self.lengths, strict=True):
            _require_length(name, declared, length)
        return [math.prod(self.lengths)]


@dataclass(frozen=True)
class _Unmerge(Step):
    lengths: tuple[int, ...]

    def compute(self, read: Sequence[int], domains: Sequence[Domain]) -> Sequence[int]:
        digits = []
        [rest] = read
        for stride in row_major_strides(self.lengths):
            digit, rest = divmod(rest, stride)
            digits.append(digit)
        return digits

    def domains(self, read: Sequence[Domain]) -> Sequence[Domain]:
        _require_length(self.reads[0], read[0], math.prod(self.lengths))
        return self.lengths


@dataclass(frozen=True)
class _Xor(Step):
    def compute(self, read: Sequence[int], domains: Sequence[Domain]) -> Sequence[int]:
        (p, q) = read
        (_, length) = domains
        assert length
        return p, q ^ (p % length)

    def domains(self, read: Sequence[Domain]) -> Sequence[Domain]:
        if read[1] is None or read[1].bit_count() != 1:
            raise refuse(f"xor needs the length of {self.reads[1]} to be a known power of two, but it is {read[1]}")
        return read


def _names(names: Names, count: int | None = None) -> tuple[str, ...]:
    listed = (names,) if isinstance(names, str) else tuple(names)
    if count not in (None, len(listed)):
        raise refuse(f"the step has the coordinates {listed}, but needs {count} there")
    return listed


def embed(reads: Names, into: str, coeffs: Sequence[int]) -> Step:
    return _Affine(_names(reads, len(coeffs)), _names(into, 1), integers("coeffs", coeffs, 0))


def merge(reads: Names, into: str, lengths: Sequence[int]) -> Step:
    """Several coordinates as the digits of one, the last fastest."""
    return _Merge(_names(reads, len(lengths)), _names(into, 1), integers("lengths", lengths))


def unmerge(read: str, into: Names, lengths: Sequence[int]) -> Step:
    """The inverse of `merge`. The first digit does not wrap."""
    return _Unmerge(_names(read, 1), _names(into, len(lengths)), integers("lengths", lengths))


def offset(read: str, into: str, shift: int) -> Step:
    return _Affine(_names(read, 1), _names(into, 1), (1,), integer("shift", shift, None))


def slice_window(read: str, into: str, begin: int, end: int) -> Step:
    integer("end", end, begin + 1)
    return offset(read, into, begin)


def freeze(into: str, value: int) -> Step:
    return _Affine((), _names(into, 1), (), integer("value", value, None))


def xor(reads: Names, into: Names) -> Step:
    """(p, q) becomes (p, q ^ (p % n)), where n is the length of q."""
    return _Xor(_names(reads, 2), _names(into, 2))


def broadcast(reads: Names) -> Step:
    return Step(_names(reads), ())


class Edge(NamedTuple):
    name: str
    domain: Domain
    source: Step | None  # None for an input


def inputs(**lengths: Domain) -> tuple[Edge, ...]:
    return tuple(
        Edge(name, length if length is None else integer(name, length), None) for name, length in lengths.items()
    )


def outputs(*names: str) -> tuple[str, ...]:
    return names


@dataclass(frozen=True)
class TransformGraph:
    inputs: tuple[str, ...]
    steps: tuple[Step, ...]  # each after those that it reads from, and otherwise in an order of their own
    outputs: tuple[str, ...]
    edges: tuple[Edge, ...]

    def edge(self, name: str) -> Edge:
        by_name = {edge.name: edge for edge in self.edges}
        return by_name[choose("coordinate", name, by_name)]

    def resolve(self, coords: tuple[int, ...]) -> dict[str, int]:
        """Every coordinate, from the inputs in their order. Nothing is clipped."""
        known = dict(zip(self.inputs, _position(coords, len(self.inputs)), strict=True))
        for step in self.steps:
            written = step.compute(
                [known[name] for name in step.reads], [self.edge(name).domain for name in step.reads]
            )
            known |= zip(step.into, written, strict=True)
        return known

    def evaluate(self, coords: tuple[int, ...]) -> tuple[int, ...]:
        known = self.resolve(coords)
        return tuple(known[name] for name in self.outputs)


def _in_order(steps: Sequence[Step], writers: Mapping[str, Step | None]) -> tuple[Step, ...]:
    sorter = graphlib.TopologicalSorter[Step]()
    for step in sorted(steps, key=repr):
        sources = (writers[choose("coordinate", name, writers)] for name in step.reads)
        sorter.add(step, *(source for source in sources if source is not None))
    try:
        return tuple(sorter.static_order())
    except graphlib.CycleError as error:
        raise refuse(f"the steps form a cycle, through {error.args[1][0].into}") from None


def make_transform_graph(given: tuple[Edge, ...], *rest: Step | tuple[str, ...]) -> TransformGraph:
    """From `inputs(...)`, any steps in any order, and `outputs(...)`."""
    steps = [step for step in rest[:-1] if isinstance(step, Step)]
    wanted = rest[-1] if rest else None
    if not isinstance(given, tuple) or not isinstance(wanted, tuple) or len(steps) < len(rest) - 1:
        raise refuse("make_transform_graph takes inputs(...), then steps, then outputs(...)", TypeError)
    writers: dict[str, Step | None] = {edge.name: None for edge in given}
    for step in steps:
        for name in step.into:
            if name in writers or name in step.reads:
                raise refuse(f"{name} is written twice, or by a step that reads it; give the result a new name")
            writers[name] = step
    edges = {edge.name: edge for edge in given}
    ordered = _in_order(steps, writers)
    for step in ordered:
        domains = step.domains([edges[name].domain for name in step.reads])
        edges |= {name: Edge(name, domain, step) for name, domain in zip(step.into, domains, strict=True)}
    names = tuple(choose("coordinate", name, edges) for name in wanted)
    return TransformGraph(tuple(edge.name for edge in given), ordered, names, tuple(edges.values()))


def _position(coords: tuple[int, ...], rank: int) -> tuple[int, ...]:
    if not isinstance(coords, tuple):
        raise refuse(f"the coordinates are {coords!r}, but must be a tuple", TypeError)
    if len(coords) != rank:
        raise refuse(f"the coordinates are {coords}, but there must be {rank}")
    return integers("coordinates", coords, None)


def address_of(tensor: TensorDesc, position: tuple[int, ...]) -> int:
    """The element's index. The position is not tested against the lengths."""
    strides = integers("strides", tensor.strides, 0)
    return sum(at * stride for at, stride in zip(_position(position, tensor.rank), strides, strict=True))


def transform_address_of(graph: TransformGraph, tensor: TensorDesc, coords: tuple[int, ...]) -> int:
    return address_of(tensor, graph.evaluate(coords))
