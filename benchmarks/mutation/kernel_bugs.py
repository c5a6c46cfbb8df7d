"""Bugs in the source of the bundled families."""

import ast
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from .mutant import File, Mutant

KERNELS = "engine/rocke/instances"
# At the end of the file, so that no line moves.
FOOTER = "from benchmarks.mutation.planted import narrowed, plus  # noqa\n"

BARRIERS = ("sync", "s_barrier")
WAITS = ("s_wait", "wait_asyncmark")
OFF_BY_ONE = {"cmp_lt": "cmp_le", "cmp_le": "cmp_lt", "cmp_gt": "cmp_ge", "cmp_ge": "cmp_gt"}
LOOPS = ("scf_for", "scf_for_iter")
# Where the two operands stand whose order matters.
ORDERED = {
    **dict.fromkeys(
        ("sub", "fsub", "div", "fdiv", "mod", "shl", "lshr", "vector_sub", "vector_lshr", "cmp_ult", *OFF_BY_ONE), 0
    ),
    **dict.fromkeys(("select", "vector_select", "fcmp", "vector_cmp", "mma"), 1),
}
STRIDES = {"mul": 1, "linear": 2}


def mutants(root: Path, wide_lines: Collection[tuple[str, int]]) -> Iterator[Mutant]:
    """`wide_lines` are those that compute in 64 bits."""
    for path in sorted((root / KERNELS).rglob("*.py")):
        file = File(root, path)
        for name, call in file.calls():
            if not any(isinstance(argument, ast.Starred) for argument in call.args):
                for kind, changed in _changes(name, call, (file.path, call.lineno) in wide_lines):
                    yield file.mutant(kind, file.span(call), changed, FOOTER)


def _changes(name: str, call: ast.Call, is_wide: bool) -> Iterator[tuple[str, str]]:
    arguments = [ast.unparse(argument) for argument in call.args]
    function = ast.unparse(call.func)
    if function.startswith("WAITS["):
        yield "missing wait", "None"
    builder = arguments[0] if name == "linear" else function.rpartition(".")[0]
    if builder not in ("b", "self.b"):
        return

    def called(changes: dict[int, str], function: str = function) -> str:
        changed = [changes.get(position, argument) for position, argument in enumerate(arguments)]
        return f"{function}({', '.join([*changed, *map(ast.unparse, call.keywords)])})"

    if name.startswith(BARRIERS):
        yield "dropped barrier", "None"
    if name.startswith(WAITS) or (name == "fence" and "release" in ast.unparse(call)):  # which compiles to a wait
        yield "missing wait", "None"
    if name.startswith(WAITS) and (lax := re.sub(r"\b0\b", "1", called({}))) != called({}):
        yield "missing wait", lax
    if name in OFF_BY_ONE:
        yield "bound off by one", called({}, f"{builder}.{OFF_BY_ONE[name]}")
    if name == "cmp_ult":
        yield "bound off by one", called({1: f"plus({builder}, {arguments[1]}, 1)"})
    if name in LOOPS:
        yield "bound off by one", called({1: f"plus({builder}, {arguments[1]}, -1)"})
    if (first := ORDERED.get(name, len(arguments))) + 1 < len(arguments):
        yield "swapped operands", called({first: arguments[first + 1], first + 1: arguments[first]})
    if (stride := STRIDES.get(name, len(arguments))) < len(arguments):
        yield "wrong stride", called({stride: f"plus({builder}, {arguments[stride]}, 1)"})
    if is_wide and name in ("add", "mul", "shl", "linear"):
        yield "narrowed offset", f"narrowed({builder}, {called({})})"
