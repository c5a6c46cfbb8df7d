"""The interpreter of entries: the facts about one use of an op, which guards test and placeholders print."""

import functools
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rocke.core.functions import FUNCTIONS
from rocke.core.refusal import refusal, shown
from rocke.core.type_facts import PROPERTIES, RELATED_TYPES, SPELLERS
from rocke.core.types import DESCRIPTOR, I8, PtrType, Type, VectorType
from rocke.data.ops.schema import GIVEN, Form, Refuse, Row, Test, as_text
from rocke.data.targets import TARGETS

# Any other brace is text, as in `{ i32, i32 }`; `{{` is a brace that a letter follows.
PLACEHOLDER = re.compile(r"\{\{|\{([A-Za-z%@#][^{}]*)\}")
_INTEGER = re.compile(r"-?[0-9]+")
_NAMED_TYPES = {"descriptor": DESCRIPTOR, "lds_pointer": PtrType(I8, "lds")}


@functools.cache
def _by_kind(values: tuple[str, ...]) -> tuple[frozenset[str], tuple[str, ...]]:
    """Those without a placeholder, and those with one."""
    templates = tuple(value for value in values if "{" in value)
    return frozenset(values).difference(templates), templates


class Facts:
    def __init__(self, row: Row, operands: Sequence[Type], attrs: Mapping[str, Any], given: Sequence[Type]) -> None:
        self.row = row
        self.operands = operands
        self.attrs = attrs
        self.given = given
        self.language = self.target = self.flavor = ""
        extra = len(operands) - len(row.operands)
        self.variadic = range(row.variadic, row.variadic + extra + 1) if row.variadic >= 0 else range(0)
        self.positions = {
            name: index + extra if index > row.variadic >= 0 else index for index, name in enumerate(row.operands)
        }

    def text(self, path: str) -> str:
        if path[0] == "@":
            return FUNCTIONS[path[1:]](self)
        root, _, rest = path.partition(".")
        if root in self.row.attributes:
            return as_text(root in self.attrs) if rest == "given" else self._attribute(root)
        if root == "target":
            return str(getattr(TARGETS[self.target], rest or "name"))
        if root == "flavor":
            return self.flavor
        if rest == "count":
            return str(len(self.variadic))
        owner, _, last = path.rpartition(".")
        if last == "type":
            return SPELLERS[self.language](self.type(owner))
        return str(PROPERTIES[last](self.type(owner))) if owner and last in PROPERTIES else self.type(path).name

    def _attribute(self, name: str) -> str:
        if name not in self.attrs:
            return self.render(self.row.attributes[name].default or "")
        value = self.attrs[name]
        if isinstance(value, str):
            return shown(value)
        return as_text(value) if isinstance(value, int) else "?"

    def type(self, path: str) -> Type:
        """The type that a path leads to, or that has this name."""
        root, *steps = path.split(".")
        if root == "result":
            found = self.result(0)
        elif root[0] == "#":
            found = self.operands[int(root[1:])]
        elif root in self.positions:
            found = self.operands[self.positions[root]]
        elif root.startswith("vec<"):
            elem, _, lanes = root[4:-1].rpartition("x")
            found = VectorType(Type(elem), int(lanes))
        else:
            found = _NAMED_TYPES.get(root) or Type(root)
        for step in steps:
            found = RELATED_TYPES[step](found)
        return found

    def result(self, index: int) -> Type:
        written = self.row.results[index]
        if written in (GIVEN, "*"):
            return self.given[index]
        return self.type(written[1:-1] if written[0] == "{" else self.render(written))

    def render(self, template: str) -> str:
        return PLACEHOLDER.sub(lambda match: self.text(match[1]) if match[1] else "{", template)

    def holds(self, test: Test) -> bool:
        return self._is_among(self.text(test.fact), test.values) != test.negated

    def _is_among(self, found: str, values: tuple[str, ...] | range) -> bool:
        if isinstance(values, range):
            return bool(_INTEGER.fullmatch(found)) and int(found) in values
        plain, templates = _by_kind(values)
        return found in plain or (bool(templates) and found in map(self.render, templates))

    def first(self, forms: Iterable[Form]) -> str | Refuse | None:
        """The outcome of the first form whose guard holds."""
        for guard, outcome in forms:
            if all(map(self.holds, guard)):
                return outcome
        return None

    def check(self, forms: Iterable[Form]) -> str | None:
        """Raise the first form that applies if it is a refusal, and otherwise return its template."""
        outcome = self.first(forms)
        if isinstance(outcome, Refuse):
            raise self.refusal(outcome)
        return outcome

    @property
    def method(self) -> str:
        return self.render(self.row.method)

    def refusal(self, refuse: Refuse) -> Exception:
        return refusal(refuse.name, method=self.method, **{key: self.render(text) for key, text in refuse.arguments})
