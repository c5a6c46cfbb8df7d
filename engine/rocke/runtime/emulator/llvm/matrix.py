"""Find the instruction of the catalog that a call of a matrix intrinsic stands for."""

import functools
import re
from collections.abc import Sequence

from rocke.data import matrix
from rocke.data.matrix import ARGUMENTS, MatrixRow
from rocke.data.matrix.schema import FORMATS

from ..program.code import Rows
from ..semantics.matrix import INPUTS, Product
from ..semantics.values import Value
from .context import Context

_OVERLOADS = re.compile(r"\.v\d.*")


@functools.cache
def _rows_by_name() -> dict[str, list[MatrixRow]]:
    rows: dict[str, list[MatrixRow]] = {}
    for row in matrix.CATALOG:
        rows.setdefault(_OVERLOADS.sub("", row.llvm_intrinsic), []).append(row)
    return rows


def is_matrix_intrinsic(name: str) -> bool:
    return _OVERLOADS.sub("", name) in _rows_by_name()


def multiply(context: Context, name: str, values: Sequence[Value]) -> Rows:
    rows = [row for row in _rows_by_name()[_OVERLOADS.sub("", name)] if row.supports(context.target.name)]
    context.require(rows, f"{context.target.name} has no {name}")
    names = next((names for _, names in rows[0].arguments if len(names) == len(values)), None)
    if names is None:
        context.malformed(f"{name} takes the arguments {', '.join(rows[0].arguments[-1][1])}")
    given = dict(zip(names, values, strict=True))
    modifiers = {}
    for key in given.keys() & ARGUMENTS.keys():
        modifier = context.value_of(given[key].rows)
        if modifier is None:
            context.malformed(f"the {key} of {name} must be a constant")
        modifiers[key] = modifier
    if rows[0].input_words:
        rows = [row for row in rows if all(FORMATS.index(row.dtype(x)) == modifiers[f"{x}_format"] for x in INPUTS)]
        context.require(rows, f"the formats of {name} are 0 to {len(FORMATS) - 1}")
    if "a_scale" in given and all(context.value_of(given[f"{x}_scale"].rows) == 0 for x in INPUTS):
        # LLVM then emits the MFMA without scales. What a WMMA makes of them is not confirmed.
        rows = [row for row in rows if not row.scale] or context.unsupported(f"{name} with both scales the constant 0")
    row = max(rows, key=lambda row: row.family == "scaled")
    if row.a_dtype == "fp64":  # here blgp negates, and the other two do nothing
        signs = modifiers.get("blgp", 0)
        modifiers = {"neg_a": signs & 1, "neg_b": signs & 2, "cmod": signs >> 2}
    return Product(context, row, modifiers).emit(given, context.instruction.type)
