"""MFMA and WMMA. Everything about an instruction comes from its row in the catalog."""

import functools
import re
from collections.abc import Sequence

from rocke.data.dtypes import SPELLINGS
from rocke.data.matrix import CATALOG, MatrixRow
from rocke.data.matrix.schema import Operand

from .bits import from_words, reinterpret, to_words
from .code import Rows
from .context import Context, Value
from .floats import Floats, convert, decode, fp8_format, from_integer
from .integers import resize
from .llvm import types
from .llvm.types import DOUBLE, FLOAT, Type

_STRIDE = 64  # a place is a slot times this, plus a lane
_OVERLOADS = re.compile(r"(\.v\d+\w+)+(\.i\d+)?$")
_FLOATS = {"fp16": types.HALF, "bf16": types.BFLOAT, "fp32": FLOAT, "fp64": DOUBLE}
_TF32_BITS = 0xFFFFE000
# Arguments that this module acts on, or that are only hints. Any other must be zero.
_UNDERSTOOD = {
    "cbsz",
    "abid",
    "blgp",
    "opsel",
    "neg_a",
    "neg_b",
    "cmod",
    "a_signed",
    "b_signed",
    "clamp",
    "reuse_a",
    "reuse_b",
}


@functools.cache
def _rows_by_name() -> dict[str, list[MatrixRow]]:
    rows: dict[str, list[MatrixRow]] = {}
    for row in CATALOG:
        rows.setdefault(_OVERLOADS.sub("", row.llvm_intrinsic), []).append(row)
    return rows


def is_matrix_intrinsic(name: str) -> bool:
    return _OVERLOADS.sub("", name) in _rows_by_name()


def multiply(context: Context, name: str, values: Sequence[Value]) -> Rows:
    rows = [row for row in _rows_by_name()[_OVERLOADS.sub("", name)] if context.target.name in row.supported_targets]
    context.require(rows, f"{context.target.name} has no {name}")
    row, *others = rows
    if others or row.family != "dense":
        context.unsupported(f"{name}: sparse, scaled and mixed-format matrix instructions")
    names = next((names for _, names in row.arguments if len(names) == len(values)), None)
    if names is None:
        context.malformed(f"{name} takes the arguments {', '.join(row.arguments[-1][1])}")
    given, modifiers = dict(zip(names, values, strict=True)), {}
    for key in given.keys() - {"a", "b", "c"}:
        modifier = context.code.value_of(given[key].rows)
        if modifier is None or (modifier and key not in _UNDERSTOOD):
            context.unsupported(f"{name} with this {key}")
        modifiers[key] = modifier
    if row.a_dtype == "fp64":  # here blgp negates, and the other two do nothing
        signs = modifiers.get("blgp", 0)
        modifiers = {"neg_a": signs & 1, "neg_b": signs & 2, "cmod": signs >> 2}
    return _Product(context, row, modifiers).emit(given)


class _Product:
    def __init__(self, context: Context, row: MatrixRow, modifiers: dict[str, int]) -> None:
        self.context = context
        self.row = row
        self.modifiers = modifiers
        # A float holds every narrower input exactly. Any other result must be rounded from the double.
        self.wide = FLOAT if row.d_dtype == "fp32" else DOUBLE
        self.floats = Floats(context, self.wide)
        self.half = self.modifier("opsel") if row.result_stride == 2 else 0

    def modifier(self, name: str) -> int:
        return self.modifiers.get(name, 0)

    def emit(self, given: dict[str, Value]) -> Rows:
        context, row, stride = self.context, self.row, self.row.result_stride
        a, b, c = (self.slots(operand, given[operand]) for operand in ("a", "b", "c"))
        used = c[self.half :: stride]
        inputs = [*(self.number("a", slot) for slot in a), *(self.number("b", slot) for slot in b)]
        inputs += [self.number("c", slot) for slot in used]
        cbsz, abid, blgp = map(self.modifier, ("cbsz", "abid", "blgp"))
        if row.dims.B == 1 and (cbsz or abid):
            context.unsupported("cbsz or abid on a matrix instruction with one block")
        context.require(cbsz < row.dims.B.bit_length() and abid < 1 << cbsz and blgp < 8, "bad cbsz, abid or blgp")
        context.code.perform("require_whole_wave")
        plan, count = _plan(row, cbsz, abid, blgp), len(used) * self.wide.rows
        sums = context.code.compute(f"matrix.{self.wide.bits}", sum(inputs, ()), count, *plan)
        # Where results fill half of each register, the other half keeps what C had.
        c[self.half :: stride] = map(self.result, Value(types.vector(len(used), self.wide), sums).elements)
        result = Value(self.storage("d"), sum(c, ()))
        return reinterpret(context, result, context.instruction.type).rows

    def storage(self, operand: Operand) -> Type:
        return types.vector(self.row.slots(operand), types.integer(SPELLINGS[self.row.dtype(operand)].bits))

    def slots(self, operand: Operand, value: Value) -> list[Rows]:
        type = self.storage(operand)
        self.context.require(value.type.bits == type.bits, f"operand {operand} has {type.bits} bits, not {value.type}")
        if value.type.element.bits == type.element.bits:
            return value.elements
        return Value(type, from_words(self.context, to_words(self.context, value), type)).elements

    def number(self, operand: Operand, slot: Rows) -> Rows:
        context, dtype = self.context, SPELLINGS[self.row.dtype(operand)]
        if dtype.kind in ("signed", "unsigned"):
            signed = operand == "c" or self.row.operand_signedness != "selectable" or self.modifier(f"{operand}_signed")
            return from_integer(context, slot, dtype.bits, bool(signed), self.wide)
        if dtype.name == "tf32":
            slot = ((context.code.word(*slot) & _TF32_BITS).row,)
        elif dtype.kind == "encoded":
            slot = decode(context, slot[0], fp8_format(context, dtype.name))
        number = convert(context, slot, _FLOATS.get(dtype.canonical, FLOAT), self.wide)
        changes = self.modifier("cmod") if operand == "c" else bool(self.modifier(f"neg_{operand}"))
        number = self.floats.magnitude(number) if changes & 2 else number
        return self.floats.negate(number) if changes & 1 else number

    def result(self, total: Rows) -> Rows:
        if self.row.d_dtype in _FLOATS:
            return convert(self.context, total, self.wide, _FLOATS[self.row.d_dtype])
        return resize(
            self.context, self.context.code.compute("fptosi", total, 2, 32 if self.modifier("clamp") else 64), 64, 32
        )


def _lane_of_b(lane: int, blgp: int) -> int:
    return (lane, lane % 32, 32 + lane % 32, (lane + 16) % 64)[blgp] if blgp < 4 else 16 * (blgp - 4) + lane % 16


@functools.cache
def _plan(row: MatrixRow, cbsz: int, abid: int, blgp: int) -> tuple[int, ...]:
    """The executor's `Plan`."""
    twins: list[int] = []

    def places(operand: Operand, first_slot: int) -> list[int]:
        found: dict[tuple[int, int, int], int] = {}
        for lane, elements in enumerate(row.lane_map(operand)):
            source = _lane_of_b(lane, blgp) if operand == "b" else lane
            for slot, element in enumerate(filter(None, elements), first_slot):
                place = slot * _STRIDE + source
                if found.setdefault(element, place) != place:
                    twins.extend((found[element], place))
        if operand == "a":
            return [found[(block >> cbsz << cbsz) + abid, m, k] for block, m, k in sorted(found)]
        return [found[element] for element in sorted(found)]

    first_b, first_c = row.slots("a"), row.slots("a") + row.slots("b")
    maps = [*places("a", 0), *places("b", first_b), *places("c", first_c)]
    maps += [element for _, element in sorted((place, element) for element, place in enumerate(places("d", 0)))]
    return row.dims.B, row.dims.M, row.dims.N, row.dims.K, len(twins) // 2, *maps, *twins
