"""Tell, before a gate's tests are made, which cases `-k` is sure to deselect.

pytest still applies `-k` to all the others, so keeping too many costs only time.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from rocke.family import Case

_WORD = re.compile(r"[^\s()]+")
_OPERATORS = ("and", "or", "not")
_BETWEEN_PARAMETERS = re.compile(r"[-\[\]]")  # in a test's name, as in test_x[case-flavor-engine]


def possible_cases(node: pytest.Item, cases: list[Case], other_names: Iterable[str]) -> list[Case]:
    """`other_names` must have the ids of the test's other parameters, and the marks that its cases bring."""
    quoted = _WORD.sub(lambda word: word[0] if word[0] in _OPERATORS else repr(word[0]), node.config.option.keyword)
    try:
        expression = ast.parse(quoted.strip(), mode="eval").body
    except SyntaxError:  # there is no -k, or one that pytest will refuse
        return cases
    markers = (re.split(r"[:(]", line)[0] for line in node.config.getini("markers"))
    common = " ".join([*node.keywords, *node.listextrakeywords(), *markers, *other_names]).lower()
    of_some_case = " ".join(case.id for case in cases).lower()
    # A part that no case has may be a keyword that another plugin is yet to add.
    deciding = {
        word: [part for part in _BETWEEN_PARAMETERS.split(word.lower()) if part in of_some_case and part not in common]
        for word in _WORD.findall(node.config.option.keyword)
    }

    def may_be_selected(name: str) -> bool:
        return _may_hold(expression, lambda word: all(part in name for part in deciding.get(word, ())))

    return [case for case in cases if may_be_selected(case.id.lower())]


def _may_hold(expression: ast.expr, may_match: Callable[[str], bool]) -> bool:
    match expression:
        case ast.BoolOp(operator, terms):
            combine = all if isinstance(operator, ast.And) else any
            return combine(_may_hold(term, may_match) for term in terms)
        case ast.Constant(str(word)):
            return may_match(word)
    return True
