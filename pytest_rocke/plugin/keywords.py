"""Tell, before a gate's tests are made, which cases `-k` or `-m` is sure to deselect.

pytest still applies both to all the others, so keeping too many costs only time.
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
    expression = _parsed(node.config.option.keyword)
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


def rules_out(config: pytest.Config, mark: str) -> bool:
    """Whether `-m` deselects every test that has this mark."""
    return not _may_hold(_parsed(config.option.markexpr), lambda _: True, sure=mark)


def _parsed(text: str) -> ast.expr | None:
    """pytest's grammar is Python's, once the words are in quotes."""
    quoted = _WORD.sub(lambda word: word[0] if word[0] in _OPERATORS else repr(word[0]), text)
    try:
        return ast.parse(quoted.strip(), mode="eval").body
    except SyntaxError:  # it is empty, or pytest will refuse it
        return None


def _may_hold(expression: ast.expr | None, may_match: Callable[[str], bool], sure: str | None = None) -> bool:
    """`sure` is a word that does match."""
    match expression:
        case ast.BoolOp(operator, terms):
            combine = all if isinstance(operator, ast.And) else any
            return combine(_may_hold(term, may_match, sure) for term in terms)
        case ast.Constant(str(word)):
            return may_match(word)
        case ast.UnaryOp(ast.Not(), ast.Constant(str(word))):
            return word != sure
    return True
