"""MFMA and WMMA. Everything about an instruction comes from the catalog."""

import functools
import math

from rocke.data.dtypes import SPELLINGS
from rocke.data.executor.machine import MAX_LANES
from rocke.data.matrix import MatrixRow
from rocke.data.matrix.schema import SCALE_FORMATS, Element, Operand

from ..program.code import Code, Rows
from . import types
from .bits import from_words, reinterpret, to_words
from .floats import Floats, convert, decode, fp8_format, from_integer
from .integers import resize
from .types import DOUBLE, FLOAT, Type, float_bits
from .values import Value

INPUTS: tuple[Operand, ...] = ("a", "b")
_FLOATS = {"fp16": types.HALF, "bf16": types.BFLOAT, "fp32": FLOAT, "fp64": DOUBLE}
_TF32_BITS = 0xFFFFE000
# ml_dtypes' names. A scale in e4m3 is OCP's, as every fp8 is on the targets that have scales.
_ENCODED = {
    "fp6e2m3": "float6_e2m3fn",
    "fp6e3m2": "float6_e3m2fn",
    "fp4e2m1": "float4_e2m1fn",
    "e8m0": "float8_e8m0fnu",
}
# ml_dtypes lacks this one: it has no sign, a bias of 15, and NaN in its last code.
_E5M3 = [math.ldexp(code if code < 8 else 8 + code % 8, max(code // 8, 1) - 18) for code in range(255)] + [math.nan]


class Product:
    """One matrix instruction. `modifiers` are its constant arguments, by their names in the catalog."""

    def __init__(self, code: Code, row: MatrixRow, modifiers: dict[str, int]) -> None:
        self.code = code
        self.row = row
        self.modifiers = modifiers
        # A float holds every narrower input exactly. Any other result must be rounded from the double.
        self.wide = FLOAT if row.d_dtype == "fp32" else DOUBLE
        self.floats = Floats(code, self.wide)
        self.half = self.modifier("opsel") if row.result_stride == 2 else 0

    def modifier(self, name: str) -> int:
        return self.modifiers.get(name, 0)

    def emit(self, given: dict[str, Value], result_type: Type) -> Rows:
        code = self.code
        row = self.row
        stride = self.row.result_stride
        a, b, c = (self.slots(operand, given[operand]) for operand in ("a", "b", "c"))
        used = c[self.half :: stride]
        inputs = [*(self.number("a", slot) for slot in a), *(self.number("b", slot) for slot in b)]
        inputs += [self.number("c", slot) for slot in used]
        cbsz, abid, blgp = map(self.modifier, ("cbsz", "abid", "blgp"))
        selectors = tuple(self.modifier(f"{operand}_set") for operand in row.extras)
        if row.family == "sparse":  # here the two choose among the sets of the index
            selectors = (0 if cbsz else abid,)
            cbsz = 0
            abid = 0
        if row.scale:
            formats = tuple(dict(enumerate(SCALE_FORMATS)).get(self.modifier(f"{x}_scale_format")) for x in INPUTS)
            code.require(formats in row.scale.pairs, f"{row.op_id} does not take these scale formats")
        for operand, selector in zip(row.extras, selectors, strict=True):
            if selector and selector >= row.sets(operand):
                code.unsupported(f"set {selector} of the {operand} of {row.op_id}, which has {row.sets(operand)}")
            inputs += [self.extra(operand, slot) for slot in self.slots(operand, given[operand])]
        if row.dims.B == 1 and (cbsz or abid):
            code.unsupported("cbsz or abid on a matrix instruction with one block")
        code.require(cbsz < row.dims.B.bit_length() and abid < 1 << cbsz and blgp < 8, "bad cbsz, abid or blgp")
        code.perform("require_whole_wave")
        plan = _plan(row, cbsz, abid, blgp, selectors)
        count = len(used) * self.wide.rows
        sums = code.compute(f"matrix.{self.wide.bits}", sum(inputs, ()), count, *plan)
        # Where results fill half of each register, the other half keeps what C had.
        c[self.half :: stride] = map(self.result, Value(types.vector(len(used), self.wide), sums).elements)
        result = Value(self.storage("d"), sum(c, ()))
        return reinterpret(code, result, result_type).rows

    def storage(self, operand: Operand) -> Type:
        return types.vector(self.row.slots(operand), types.integer(self.row.bits(operand) // self.row.slots(operand)))

    def slots(self, operand: Operand, value: Value) -> list[Rows]:
        type = self.storage(operand)
        if operand == "index" and value.type.bits < type.bits:
            # Older builtins pass a short, which is enough for most instructions.
            if value.type.bits < 2 * self.row.slots("a"):
                self.code.unsupported(f"an {value.type} as the index of {self.row.op_id}, which has more fields")
            value = Value(types.I32, value.rows)
        if self.row.input_words and operand in INPUTS and value.type.element is types.I32:
            words = value.rows[: type.bits // 32]  # narrow formats leave the rest unread
            value = Value(types.vector(len(words), types.I32), words)
        self.code.require(value.type.bits == type.bits, f"operand {operand} has {type.bits} bits, not {value.type}")
        if value.type.element.bits == type.element.bits:
            return value.elements
        return Value(type, from_words(self.code, to_words(self.code, value), type)).elements

    def number(self, operand: Operand, slot: Rows) -> Rows:
        code = self.code
        dtype = SPELLINGS[self.row.dtype(operand)]
        if dtype.kind in ("signed", "unsigned"):
            signed = operand == "c" or self.row.operand_signedness != "selectable" or self.modifier(f"{operand}_signed")
            return from_integer(code, slot, dtype.bits, bool(signed), self.wide)
        if dtype.name == "tf32":
            slot = ((code.word(*slot) & _TF32_BITS).row,)
        elif dtype.kind == "encoded":
            slot = self.decoded(slot, dtype.name)
        number = convert(code, slot, _FLOATS.get(dtype.canonical, FLOAT), self.wide)
        changes = self.modifier("cmod") if operand == "c" else bool(self.modifier(f"neg_{operand}"))
        number = self.floats.magnitude(number) if changes & 2 else number
        return self.floats.negate(number) if changes & 1 else number

    def extra(self, operand: Operand, slot: Rows) -> Rows:
        """An index field or a scale, as a number like the others."""
        if operand == "index":
            return from_integer(self.code, slot, 2, False, self.wide)
        return self.decoded(slot, SCALE_FORMATS[self.modifier(f"{operand}_format")])

    def decoded(self, slot: Rows, dtype: str) -> Rows:
        if dtype == "e5m3":
            return self.code.compute("decode", slot, 1, *(float_bits(value, FLOAT) for value in _E5M3))
        return decode(self.code, slot[0], _ENCODED.get(dtype) or fp8_format(self.code, dtype))

    def result(self, total: Rows) -> Rows:
        if self.row.d_dtype in _FLOATS:
            return convert(self.code, total, self.wide, _FLOATS[self.row.d_dtype])
        return resize(self.code, self.code.compute("to_signed", total, 2, 32 if self.modifier("clamp") else 64), 64, 32)


def _lane_of_b(lane: int, blgp: int) -> int:
    return (lane, lane % 32, 32 + lane % 32, (lane + 16) % 64)[blgp] if blgp < 4 else 16 * (blgp - 4) + lane % 16


def _is_in_runs(places: list[int], length: int) -> bool:
    return places == [start + lane for start in places[::length] for lane in range(length)]


@functools.cache
def _plan(row: MatrixRow, cbsz: int, abid: int, blgp: int, selectors: tuple[int, ...]) -> tuple[int, ...]:
    """The executor's `Plan`."""
    twins: list[int] = []

    def places(operand: Operand, first_slot: int, selector: int = 0) -> list[int]:
        found: dict[Element, int] = {}
        paired = row.family == "sparse" and operand in ("a", "index")  # two slots name one group of four
        stride = row.result_stride if operand in ("c", "d") else 1
        for lane, elements in enumerate(row.lane_map(operand, selector)):
            source = _lane_of_b(lane, blgp) if operand == "b" else lane
            for slot, element in enumerate(elements[::stride]):
                if element:
                    place = (first_slot + slot) * MAX_LANES + source
                    key = (*element[:2], element[2] + slot % 2) if paired else element
                    if found.setdefault(key, place) != place:
                        twins.extend((found[key], place))
        if operand == "a":
            return [found[((block >> cbsz) << cbsz) + abid, m, k] for block, m, k in sorted(found)]
        return [found[element] for element in sorted(found)]

    first_b = row.slots("a")
    first_c = row.slots("a") + row.slots("b")
    a, b, c = places("a", 0), places("b", first_b), places("c", first_c)
    assert c == places("d", first_c)
    assert _is_in_runs(b, min(row.dims.N, 16))
    assert _is_in_runs(c, row.dims.N)
    assert not row.scale or len({*a, *b}) == len(a) + len(b)  # the executor scales each element where it lies
    extras = []
    first = first_c + row.slots("c") // row.result_stride
    for operand, selector in zip(row.extras, selectors, strict=True):
        extras += places(operand, first, selector)
        first += row.slots(operand)
    scales = row.k // row.scale.block_k if row.scale else 0
    return row.dims.B, *row.dims[:3], len(twins) // 2, row.k // row.dims.S, scales, *a, *b, *c, *twins, *extras
