"""Bugs in the tables that both engines read, so that they go wrong together."""

import ast
import difflib
import re
from collections.abc import Iterator
from pathlib import Path

from .mutant import File, Mutant

TABLES = "engine/rocke/data"


def _swaps(pairs: str) -> dict[str, str]:
    return dict(pair.split(":") for pair in pairs.split())


# Words of LLVM templates and operators of HIP templates, each with what it is mistaken for.
SWAPS = {
    "opcode": _swaps(
        "add:sub sub:add mul:add fadd:fsub fsub:fadd fmul:fdiv fdiv:fmul and:or or:and xor:or shl:lshr "
        "min:max max:min +:- -:+ *:+ /:* &:| |:& ^:| <<:>> >>:<<"
    ),
    "predicate": _swaps("eq:ne ne:eq slt:sle ult:ule uge:ugt olt:ole ogt:oge oeq:one uno:ord ==:!= !=:== <:<= >:>="),
    "signedness": _swaps(
        "sext:zext zext:sext sdiv:udiv udiv:sdiv srem:urem urem:srem lshr:ashr ashr:lshr sitofp:uitofp uitofp:sitofp "
        "fptosi:fptoui fptoui:fptosi slt:ult ult:slt smax:umax smin:umin umax:smax umin:smin unsigned:signed"
    ),
}
WORD = re.compile(rb"(?<![\w%{.])[a-z]+(?![\w}])|(?<=[ \"])[-+*/&|^<>=!]{1,2}(?=[ \"])")
# To claim less alignment is only slow. To claim more is a bug.
ALIGNMENT = re.compile(rb"(?:(?<=align )|(?<=aligned\()|(?<=\}, )(?=\{+align\b))(\d+|\{+[\w.]*align\}+)")
WAIT = re.compile(rb"\{@wait\w*\}")
NAMED_IN_TEXT = re.compile(rb"(?:(?<=@llvm\.)|(?<=__builtin_))(?!bit_cast)[a-z][\w.]*\w(?=[(\"])")
NAME_ARGUMENT = {"intrinsic": 0, "builtin": 0, "overloaded": 0, "call": 1}

LAYOUT_FUNCTIONS = ("element", "_of_a", "_locate")
LAYOUT_NUMBERS = re.compile(r"\b(runs|[AB]KN|c_run|index_runs)\b")
OTHER_OPERATOR = {ast.FloorDiv: ast.Mod, ast.Mod: ast.FloorDiv, ast.Mult: ast.Add, ast.Add: ast.Mult}


def mutants(root: Path) -> Iterator[Mutant]:
    """Some change only a message or a name that is not emitted. The trial finds those, and draws again."""
    for path in sorted((root / TABLES / "ops").glob("*.py")):
        file = File(root, path)
        yield from _in_templates(file)
        yield from _intrinsic_names(file)
    yield from _lane_formulas(File(root, root / TABLES / "matrix/schema.py"))
    yield from _lane_parameters(File(root, root / TABLES / "matrix/rows.py"))


def _strings(node: ast.AST) -> Iterator[ast.expr]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.JoinedStr) or (isinstance(child, ast.Constant) and isinstance(child.value, str)):
            yield from [] if isinstance(node, ast.Expr) else [child]
        else:
            yield from _strings(child)


def _matches(file: File, pattern: re.Pattern[bytes]) -> Iterator[re.Match[bytes]]:
    for node in _strings(file.tree):
        yield from pattern.finditer(file.source, *file.span(node))


def _in_templates(file: File) -> Iterator[Mutant]:
    for match in _matches(file, WORD):
        for kind, swaps in SWAPS.items():
            if other := swaps.get(match[0].decode()):
                yield file.mutant(kind, match.span(), other)
    for match in _matches(file, ALIGNMENT):
        yield file.mutant("alignment", match.span(), "64")
    for match in _matches(file, WAIT):
        yield file.mutant("wait left out of a template", match.span(), "")
    for name, call in file.calls():
        if name == "alignment" and call.args:
            yield file.mutant("alignment", file.span(call.args[0]), '"64"')


def _intrinsic_names(file: File) -> Iterator[Mutant]:
    """Each is mistaken for the most similar other name of its file, which is harder to catch than a misspelling."""
    spans = [match.span() for match in _matches(file, NAMED_IN_TEXT)]
    for name, call in file.calls():
        for node in call.args[NAME_ARGUMENT[name] :][:1] if name in NAME_ARGUMENT else ():
            if isinstance(node, ast.Constant):
                start, end = file.span(node)
                spans.append((start + 1, end - 1))
    names = {span: file.source[slice(*span)].decode() for span in spans}
    for span, name in names.items():
        nearest = difflib.get_close_matches(name, sorted({*names.values()} - {name}), n=1, cutoff=0)
        yield file.mutant("intrinsic name", span, (nearest or [name[:-1]])[0])


def _lane_formulas(file: File) -> Iterator[Mutant]:
    for function in ast.walk(file.tree):
        if isinstance(function, ast.FunctionDef) and function.name in LAYOUT_FUNCTIONS:
            for node in ast.walk(function):
                if isinstance(node, ast.BinOp) and type(node.op) in OTHER_OPERATOR:
                    changed = ast.BinOp(node.left, OTHER_OPERATOR[type(node.op)](), node.right)
                    yield file.mutant("lane map", file.span(node), f"({ast.unparse(changed)})")


def _lane_parameters(file: File) -> Iterator[Mutant]:
    """The numbers that say in how many runs a lane holds its values."""
    for node in ast.walk(file.tree):
        match node:
            case ast.Assign(targets=[target]) if LAYOUT_NUMBERS.search(ast.unparse(target)):
                value = node.value.elts[-1] if isinstance(node.value, ast.Tuple) else node.value
            case ast.keyword(arg=str(name)) if LAYOUT_NUMBERS.search(name):
                value = node.value
            case _:
                continue
        for number in ast.walk(value):
            if isinstance(number, ast.Constant) and number.value in (1, 2, 4, 8):
                yield file.mutant("lane map", file.span(number), str(2 * number.value))
