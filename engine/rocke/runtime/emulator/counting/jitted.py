"""Find the Triton kernels in a Python file. One that is never launched is never compiled, so only its text shows it."""

import ast
import functools
from collections.abc import Iterator
from typing import NamedTuple


class Jitted(NamedTuple):
    span: range
    statements: list[int]  # the first line of each, after that of the `def`


@functools.lru_cache(64)
def kernels_in(text: str) -> list[Jitted]:
    """Helpers are left out, since one that did run may have left no code: those return a value, or are named here."""
    if "triton" not in text:
        return []
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError):  # the file has changed since it was imported
        return []
    decorators = set(_names_of_jit(tree))
    functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    jitted = [function for function in functions if not decorators.isdisjoint(_decorators(function))]
    named = {node.id for function in jitted for node in ast.walk(function) if isinstance(node, ast.Name)}
    return [
        Jitted(range(function.lineno, (function.end_lineno or 0) + 1), [function.lineno, *lines])
        for function in jitted
        if function.name not in named and not _returns_value(function) and (lines := _lines_with_code(function))
    ]


def _names_of_jit(tree: ast.Module) -> Iterator[str]:
    yield from ("triton.jit", "gluon.jit")
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (f"{each.asname}.jit" for each in node.names if each.name == "triton" and each.asname)
        elif isinstance(node, ast.ImportFrom) and (node.module or "").partition(".")[0] == "triton":
            yield from (each.asname or each.name for each in node.names if each.name == "jit")


def _decorators(function: ast.FunctionDef) -> Iterator[str]:
    return (ast.unparse(each.func if isinstance(each, ast.Call) else each) for each in function.decorator_list)


def _returns_value(function: ast.FunctionDef) -> bool:
    return any(isinstance(node, ast.Return) and node.value for node in ast.walk(function))


def _lines_with_code(function: ast.FunctionDef) -> list[int]:
    statements = (node for each in function.body for node in ast.walk(each) if isinstance(node, ast.stmt))
    return sorted({statement.lineno for statement in statements if _has_code(statement)})


def _has_code(statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass() | ast.Expr(ast.Constant()):
            return False
        case ast.Expr(ast.Call(function)):
            return not ast.unparse(function).endswith(("static_assert", "static_print"))
        case ast.AnnAssign(annotation=annotation):
            return not ast.unparse(annotation).endswith("constexpr")
    return True
