"""Find a well-typed use of any entry, by asking the entry's own checks. A new op is thus fuzzed with no word here."""

import functools
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from pytest_rocke.checks.choices import Choices
from rocke.core.facts import Facts
from rocke.core.refusal import is_refusal
from rocke.core.signature import Resolved, resolve_slowly
from rocke.core.types import DESCRIPTOR, I32, PtrType, SmemType, Type, VectorType
from rocke.data.dtypes import DTYPES
from rocke.data.ops import OPS
from rocke.data.ops.schema import GIVEN, Attribute, Form, Row

MOST_LANES = 8
SCALARS = tuple(dict.fromkeys([I32, *(Type(dtype.name) for dtype in DTYPES.values() if dtype.llvm)]))
DATA = (*SCALARS, *(VectorType(elem, lanes) for lanes in (2, 4, 1, 3, MOST_LANES) for elem in SCALARS))
EVERY_TYPE = (
    *DATA,
    *(VectorType(Type(elem), 16) for elem in ("f16", "bf16", "f32", "i32", "i8")),
    *(PtrType(Type(elem), "global") for elem in ("i32", "f32", "f16", "bf16")),
    *(PtrType(I32, space) for space in ("constant", "lds", "private")),
    *(SmemType(Type(elem), (16, 64)) for elem in ("i32", "f32", "f16", "i8")),
    DESCRIPTOR,
)

_FREE: dict[str, tuple[Any, ...]] = {
    "int": (0, 1, 2, 3),
    "bool": (False, True),
    "str": ("", "v"),
    "number": (0, 1.5),
    "any": (0,),
}


class Use(NamedTuple):
    resolved: Resolved
    given: Type | None  # the result's type, where the caller chooses it


class Partial(NamedTuple):
    """A use whose first few types are chosen."""

    name: str
    attrs: tuple[tuple[str, Any], ...]
    types: tuple[Type, ...]


def find_use(name: str, choices: Choices, liked: Collection[Type] = (), *, data_only: bool = False) -> Use | None:
    """A use that the verifier accepts, mostly of the `liked` types; None if the choices lead to none."""
    row = OPS[name]
    attrs = {}
    if row.variants:
        attrs[row.variants.attribute] = choices.pick(list(row.variants.values))
    row = _variant(name, attrs)
    for key, spec in row.attributes.items():
        if key not in attrs and not spec.derived and (spec.default is None or choices.one_in(3)):
            attrs[key] = attribute_value(spec, choices)
    use = Partial(name, tuple(attrs.items()), ())
    for _ in range(len(row.operands) + (GIVEN in row.results)):
        if not (options := _next_types(use, data_only)):
            return None
        favourites = [] if choices.one_in(4) else [t for t in options if t in liked]
        use = use._replace(types=(*use.types, choices.pick(favourites or options)))
    return completed(use)


def completed(use: Partial) -> Use | None:
    """None if the verifier refuses it."""
    name = use.name
    attrs = dict(use.attrs)
    row = _variant(name, attrs)
    given = use.types[-1] if GIVEN in row.results else None
    try:
        return Use(resolve_slowly(name, _operands(row, use.types), attrs, given), given)
    except Exception as error:
        if not is_refusal(error):
            raise
        return None


def _operands(row: Row, types: Sequence[Type]) -> list[Type]:
    """An operand that stands for any number of values is given two."""
    operands = list(types[: len(row.operands)])
    if row.variadic >= 0:
        operands.insert(row.variadic, operands[row.variadic])
    return operands


def facts_with(row: Row, use: Partial, t: Type) -> Facts:
    """The facts if every type that is still open were `t`."""
    return Facts(row, _operands(row, (*use.types, *[t] * len(row.operands))), dict(use.attrs), (t,))


def attribute_value(spec: Attribute, choices: Choices) -> Any:
    if isinstance(spec.choices, range):
        return choices.pick([*spec.choices[:4], spec.choices[-1]])
    return spec.choices if isinstance(spec.choices, str | int) else choices.pick(spec.choices or _FREE[spec.kind])


def _variant(name: str, attrs: dict[str, Any]) -> Row:
    row = OPS[name]
    return row.variants.row(attrs[row.variants.attribute]) if row.variants else row


def _subjects(form: Form) -> set[str]:
    """The operands, attributes and functions that a check looks at."""
    values = "".join(value for test in form.guard if isinstance(test.values, tuple) for value in test.values)
    return {test.fact.partition(".")[0] for test in form.guard} | set(re.findall(r"\{(@?\w+)", values))


@functools.lru_cache(maxsize=1 << 16)
def _next_types(use: Partial, data_only: bool) -> list[Type]:
    return list(fitting(use, DATA if data_only else EVERY_TYPE))


def fitting(use: Partial, candidates: Iterable[Type]) -> Iterator[Type]:
    """The types that pass every check which can be made once one more is chosen."""
    row = _variant(use.name, dict(use.attrs))
    *earlier, subject = (*row.operands, "result")[: len(use.types) + 1]
    known = {*earlier, subject, *(key for key, spec in row.attributes.items() if not spec.derived)}
    checks = [form for form in (*row.checks, *row.variadic_checks) if subject in _subjects(form) <= known]

    def passes(t: Type) -> bool:
        return facts_with(row, use, t).first(checks) is None

    return filter(passes, candidates)
