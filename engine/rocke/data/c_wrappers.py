"""The `rocke_b_<method>` functions of the C API, as they follow from the entries. The build writes them out."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from .dtypes import DTYPES
from .ops import OPS
from .ops.schema import ANY_RESULTS, GIVEN, Row

# The last four are attributes of that kind. The plural ones take an array, and then its length.
Role = Literal["operand", "operands", "type", "types", "options", "bool", "int", "float", "str"]


class Wrapper(NamedTuple):
    name: str
    row: Row
    parameters: Mapping[str, Role]
    attributes: Mapping[str, str | float]  # those that its name settles
    result_type: str | None  # if its name settles that

    @property
    def result_count(self) -> int | None:
        """None where the arguments decide."""
        if self.row.variants:
            return 1
        return None if self.row.results == ANY_RESULTS else len(self.row.results)


def _methods(row: Row) -> Iterator[tuple[str, dict[str, str | float], str | None]]:
    """A method whose name holds a placeholder is one function for each value of it."""
    stem, _, placeholder = row.method.removesuffix("}").partition("{")
    if placeholder == "result.name":
        yield from ((stem + name, {}, name) for name, dtype in DTYPES.items() if dtype.llvm and not dtype.packed_only)
    elif placeholder:
        choices = row.attributes[placeholder].choices
        assert isinstance(choices, tuple | list)
        yield from ((stem + choice, {placeholder: choice}, None) for choice in choices)
    else:
        yield stem, {"fill": 0.0} if stem == "zero_vec" else {}, None


def _parameters(row: Row, settled: Mapping[str, object], result_type: str | None) -> Iterator[tuple[str, Role]]:
    if row.variants:
        yield "operands", "operands"
    for index, name in enumerate(row.operands):
        yield name, "operands" if index == row.variadic else "operand"
    for name, spec in row.attributes.items():
        if spec.default is None and name not in settled:
            assert spec.kind != "any"
            number: Role = "int" if result_type and DTYPES[result_type].kind != "float" else "float"
            yield name, number if spec.kind == "number" else spec.kind
    if GIVEN in row.results and not result_type:
        yield "result_type", "type"
    if row.results == ANY_RESULTS and row.handler != "loop":
        yield "result_types", "types"


def wrappers() -> Iterator[Wrapper]:
    """Optional attributes go to a second function, so that a new one changes no signature."""
    rows_by_method = Counter(row.method for row in OPS.values())
    for row in OPS.values():
        for method, settled, result_type in _methods(row):
            # Where Python picks among entries by its arguments, C has a function for each.
            name = "rocke_b_" + (row.name.partition(".")[2] if rows_by_method[row.method] > 1 else method)
            parameters = dict(_parameters(row, settled, result_type))
            yield Wrapper(name, row, parameters, settled, result_type)
            has_options = any(spec.default is not None and not spec.derived for spec in row.attributes.values())
            if has_options or "open" in row.traits:
                yield Wrapper(f"{name}_with", row, {**parameters, "options": "options"}, settled, result_type)
