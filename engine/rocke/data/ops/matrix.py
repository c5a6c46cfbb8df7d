"""`tile.mma`, whose row is made from the catalog's row for its op id."""

import functools
from typing import Any

from ..dtypes import DTYPES, SPELLINGS
from ..flavors import FLAVORS
from ..matrix import ARGUMENTS, ROWS_BY_ID, MatrixRow
from ..matrix.schema import Operand
from .common import ANY, exists_on, pure
from .schema import VALUE, Attribute, Form, Not, Row, Variants, misfit, when


def register_type(row: MatrixRow, operand: Operand, as_passed: bool = False) -> str:
    """The operand's IR type, or with `as_passed` the type of the same bits that the intrinsic takes."""
    dtype = row.dtype(operand)
    name = dict(row.carriers).get(dtype) if as_passed else None
    return f"vec<{name or SPELLINGS[dtype].name}x{row.slots(operand)}>"


def _llvm_type(name: str) -> str:
    element, _, lanes = name.removeprefix("vec<").removesuffix(">").rpartition("x")
    return f"<{lanes} x {DTYPES[element].llvm}>"


def _format_check(row: MatrixRow, operand: Operand) -> Form:
    natural, passed = register_type(row, operand), register_type(row, operand, as_passed=True)
    refusal = misfit(VALUE, f"operand '{operand}' of {row.op_id}", f"{{{operand}.name}}", natural)
    return when(refusal, **{operand: Not((natural, passed))})


def _llvm(row: MatrixRow, names: tuple[str, ...]) -> str:
    passed = {operand: register_type(row, operand, as_passed=True) for operand in ("a", "b", "c", "d")}
    arguments = (
        f"{_llvm_type(passed[name])} {{{name} as {passed[name]}}}"
        if name in passed
        else f"{ARGUMENTS[name]} {'false' if ARGUMENTS[name] == 'i1' else 0}"
        for name in names
    )
    result = _llvm_type(passed["d"])
    text = f"call {result} @{row.llvm_intrinsic}({', '.join(arguments)})"
    same = passed["d"] == register_type(row, "d")
    return text if same else f"{{%raw}} = {text}\nbitcast {result} {{%raw}} to {{result.type}}"


def _hip(row: MatrixRow) -> str:
    # The builtins have kept their first argument lists, though the intrinsics have not.
    names = row.arguments[0][1]
    if row.llvm_builtin.endswith("_gfx12"):
        names = tuple(name for name in names if name != "opsel")
    passed = {operand: register_type(row, operand, as_passed=True) for operand in ("a", "b", "c", "d")}
    text = (
        f"{row.llvm_builtin}({', '.join(f'{{{name} as {passed[name]}}}' if name in passed else '0' for name in names)})"
    )
    return text if passed["d"] == register_type(row, "d") else f"__builtin_bit_cast({{result.type}}, {text})"


_SHARED: dict[str, Any] = {"attrs": {"op_id": Attribute("str")}, "traits": "pure open", "hint": "acc"}


@functools.cache
def _variant(op_id: str) -> Row:
    row = ROWS_BY_ID[op_id]
    flavors_by_call: dict[str, list[str]] = {}
    for flavor in FLAVORS.values():
        flavors_by_call.setdefault(_llvm(row, row.arguments_at(flavor.major)), []).append(flavor.name)
    return pure(
        900,
        "tile.mma",
        f"mma(a: A, b: B, c: C) -> {register_type(row, 'd')}",
        A=ANY,
        B=ANY,
        C=ANY,
        refuses=[_format_check(row, operand) for operand in ("a", "b", "c")],
        exists=[exists_on(row.llvm_intrinsic.removeprefix("llvm.amdgcn."), row.supported_targets)],
        llvm=[when(text, flavor=flavors) for text, flavors in flavors_by_call.items()],
        hip=_hip(row),
        **_SHARED,
    )


ROWS = [pure(900, "tile.mma", "mma()", variants=Variants("op_id", ROWS_BY_ID, _variant), **_SHARED)]
