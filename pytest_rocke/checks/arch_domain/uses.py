"""Uses of the op table's entries: enough of them to reach every intrinsic, found by asking the entries' own checks."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from pytest_rocke.checks.catalog.probes import inputs, type_of
from pytest_rocke.checks.operands import EVERY_TYPE, Partial, completed, facts_with, fitting
from rocke.core.signature import Resolved, resolve_slowly
from rocke.core.types import Type
from rocke.data import matrix
from rocke.data.ops import OPS, Row
from rocke.data.ops.schema import ANY_RESULTS, GIVEN, Attribute


def every_use() -> Iterator[Resolved]:
    for row in filter(_may_call, OPS.values()):
        for attrs in _attributes(row):
            yield from _completions(row, Partial(row.name, tuple(attrs.items()), ()))
    for entry in matrix.CATALOG:
        yield resolve_slowly("tile.mma", [type_of(entry, name) for name in inputs(entry)], {"op_id": entry.op_id})


def _may_call(row: Row) -> bool:
    """Raw assembly, whose results are the caller's to choose, is no intrinsic."""
    templates = [form.outcome for form in row.llvm if isinstance(form.outcome, str)]
    return row.results != ANY_RESULTS and any("@llvm." in text or "{@" in text for text in templates)


def _values(spec: Attribute) -> Sequence[Any]:
    if isinstance(spec.choices, range):
        return spec.choices[:2]
    if isinstance(spec.choices, str | int):
        return [spec.choices]
    return spec.choices or ([0] if spec.kind == "int" else [])


def _attributes(row: Row) -> Iterator[dict[str, Any]]:
    """The required attributes at their first values, and then each attribute in turn at each of its others."""
    free = {name: spec for name, spec in row.attributes.items() if not spec.derived}
    plain = {name: _values(spec)[0] for name, spec in free.items() if spec.default is None}
    yield plain
    for name, spec in free.items():
        yield from (plain | {name: value} for value in _values(spec) if value != plain.get(name))


def _completions(row: Row, use: Partial) -> Iterator[Resolved]:
    """Choose the remaining types: one of each kind that the entry's forms tell apart."""
    names = [*row.operands, "result"] if GIVEN in row.results else [*row.operands]
    if len(use.types) == len(names):
        if found := completed(use):
            yield found.resolved
        return
    name = names[len(use.types)]
    tests = {test for form in (*row.exists, *row.llvm) for test in form.guard if test.fact.partition(".")[0] == name}
    kinds: dict[tuple[bool, ...], Type] = {}
    for t in itertools.islice(fitting(use, EVERY_TYPE), None if tests else 1):
        kinds.setdefault(tuple(map(facts_with(row, use, t).holds, tests)), t)
    for t in kinds.values():
        yield from _completions(row, use._replace(types=(*use.types, t)))
