"""Hold one use of an op to its entry. The builder and the verifier both come here, so they refuse alike."""

import contextlib
import functools
import operator
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rocke.core.facts import Facts
from rocke.core.refusal import misfit, quoted, refusal
from rocke.core.types import DESCRIPTOR, Type, is_known, is_packed_only
from rocke.data.limits import LIMITS
from rocke.data.ops import OPS, PARAMETER
from rocke.data.ops.schema import ANY_RESULTS, GIVEN, Row

WORD = re.compile(r"[A-Za-z0-9_.+-]+")
INTEGERS = range(-(1 << 63), 1 << 64)

# What an attribute of each kind may be, and that in words.
_KINDS: dict[str, tuple[tuple[type, ...], str]] = {
    "int": ((int,), "an integer"),
    "bool": ((bool,), "true or false"),
    "str": ((str,), "a string"),
    "number": ((int, float), "a number"),
}
_KIND_NAMES = {bool: "a bool", int: "an integer", float: "a float", str: "a string", list: "a list", dict: "a map"}

Given = Type | tuple[Type, ...] | None


@dataclass(slots=True, eq=False)
class Resolved:
    """An op that fits its entry. Ops with the same name, operand types and attributes share one."""

    row: Row
    operands: Sequence[Type]
    attrs: dict[str, Any]  # as given, with the derived ones filled in
    results: tuple[Type, ...]  # what they really are; the IR shows their `declared` types

    def facts(self) -> Facts:
        return Facts(self.row, self.operands, self.attrs, self.results)


def plain(value: Any, depth: int = 0) -> Any:
    """An attribute's value in the few types that serialized IR has."""
    if depth > LIMITS["attribute_depth"]:
        raise refusal("over_limit", what="the nesting of an attribute", limit=LIMITS["attribute_depth"])
    if type(value) in (bool, str):
        return value
    if hasattr(value, "__index__") and operator.index(value) in INTEGERS:
        return operator.index(value)
    if isinstance(value, float | str):
        return float(value) if isinstance(value, float) else str.__str__(value)
    if isinstance(value, list | tuple):
        return [plain(item, depth + 1) for item in value]
    if isinstance(value, Mapping) and all(isinstance(key, str) and WORD.fullmatch(key) for key in value):
        return {key: plain(item, depth + 1) for key, item in value.items() if item is not None}
    needed = "a bool, a 64-bit integer, a float, a string, a list, or a map whose keys are words"
    raise misfit("attrs", "a value", f"of type {type(value).__name__}", needed, error="wrong_type")


def check_type(method: str, t: Type) -> None:
    if not is_known(t):
        raise refusal("bad_type", found=quoted(t))
    if is_packed_only(t):
        raise refusal("packed_only", method=method, type=t.name)


def _check_attributes(row: Row, method: str, attrs: dict[str, Any]) -> None:
    unknown = [] if "open" in row.traits else sorted(attrs.keys() - row.attributes.keys())
    if unknown:
        known = ", ".join(row.attributes) or "none"
        raise refusal("unknown_attribute", method=method, found=quoted(unknown[0]), known=known)
    for name, spec in row.attributes.items():
        if name not in attrs:
            if spec.default is None:
                raise refusal("missing_attribute", method=method, attribute=name)
        elif spec.kind != "any" and type(attrs[name]) not in _KINDS[spec.kind][0]:
            raise misfit(method, name, _KIND_NAMES[type(attrs[name])], _KINDS[spec.kind][1], error=spec.error)


def _check_arity(method: str, what: str, found: int, needed: int, or_more: bool = False) -> None:
    if found < needed or (found > needed and not or_more):
        wanted = f"{needed} or more" if or_more else str(needed)
        raise refusal("wrong_count", method=method, what=what, found=found, needed=wanted)


def apply_row(row: Row, operands: Sequence[Type], attrs: Mapping[str, Any], given: Given = None) -> Resolved:
    """`given` are the result types that the caller chose or the IR declares; None leaves them to the entry."""
    attrs = plain(attrs)
    if row.variants:
        _check_attributes(row, row.method, attrs)
        key = attrs[row.variants.attribute]
        if key not in row.variants.values:
            raise refusal("unknown_variant", method=row.method, attribute=row.variants.attribute, found=quoted(key))
        row = row.variants.row(key)

    # A method's name may depend on attributes and results, so until those are sound the op goes by its own.
    method = row.name if "{" in row.method else row.method
    stated = () if given is None else given if isinstance(given, tuple) else (given,)
    _check_arity(method, "operands", len(operands), len(row.operands) - (row.variadic >= 0), row.variadic >= 0)
    if row.results != ANY_RESULTS and (given is not None or GIVEN in row.results):
        _check_arity(method, "results", len(stated), len(row.results))
    for t in (*operands, *stated):
        if t is not DESCRIPTOR:
            check_type(method, t)
    _check_attributes(row, method, attrs)

    facts = Facts(row, operands, attrs, stated)
    for position in facts.variadic:
        facts.positions[row.operands[row.variadic]] = position
        facts.check(row.variadic_checks)
    facts.check(row.checks)

    results = stated if row.results == ANY_RESULTS else tuple(map(facts.result, range(len(row.results))))
    for found, needed in zip(stated, results, strict=False):
        if found is not needed.declared:
            raise misfit(facts.method, "the result", found.name, needed.declared.name, error="wrong_type")
    for name, spec in row.attributes.items():
        if spec.derived:
            attrs[name] = int(facts.text(name)) if spec.kind == "int" else facts.text(name)
    return Resolved(row, operands, attrs, results)


def resolve_slowly(name: str, operands: Sequence[Type], attrs: Mapping[str, Any], given: Given = None) -> Resolved:
    if name not in OPS:
        raise refusal("unknown_op", found=quoted(name))
    return apply_row(OPS[name], operands, attrs, given)


@functools.lru_cache(maxsize=1 << 14, typed=True)
def resolve(name: str, given: Given, /, *operands: Type, **attrs: Any) -> Resolved:
    """The same, remembered. A `TypeError` may only mean that an attribute cannot be hashed: ask again slowly."""
    return resolve_slowly(name, operands, attrs, given)


def resolve_parameter(t: Type, attrs: Mapping[str, Any]) -> Resolved:
    """A kernel's parameter. The result is the caller's own, to change."""
    with contextlib.suppress(TypeError):  # as for `resolve`
        known = _remembered_parameter(t, **plain(attrs))
        return Resolved(known.row, (t,), dict(known.attrs), known.results)
    return apply_row(PARAMETER, (t,), attrs)


@functools.lru_cache(maxsize=1 << 10, typed=True)
def _remembered_parameter(t: Type, /, **attrs: Any) -> Resolved:
    return apply_row(PARAMETER, (t,), attrs)
