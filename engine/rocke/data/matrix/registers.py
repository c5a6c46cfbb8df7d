"""The types in which an instruction's operands travel: in the IR, and into the intrinsic."""

from typing import NamedTuple

from ..dtypes import DTYPES, SPELLINGS
from .schema import MatrixRow, Operand


class Register(NamedTuple):
    element: str
    lanes: int  # 0 for a scalar

    @classmethod
    def holding(cls, bits: int, element: str) -> "Register":
        lanes = bits // DTYPES[element].bits
        return cls(element, lanes if lanes > 1 else 0)

    @property
    def name(self) -> str:
        return f"vec<{self.element}x{self.lanes}>" if self.lanes else self.element

    @property
    def llvm(self) -> str:
        element = str(DTYPES[self.element].llvm)
        return f"<{self.lanes} x {element}>" if self.lanes else element

    @property
    def mangled(self) -> str:
        return f"v{self.lanes}{self.element}" if self.lanes else self.element


def own(row: MatrixRow, operand: Operand) -> Register:
    """The operand's IR type. Data of under a byte fills i32 words, and an index or a scale is one integer."""
    bits = row.bits(operand)
    if operand in row.extras:
        return Register(f"i{bits}", 0)
    dtype = SPELLINGS[row.dtype(operand)]
    if dtype.bits < 8:
        return Register("i32", bits // 32)
    return Register(dtype.name, row.slots(operand)) if operand in ("c", "d") else Register.holding(bits, dtype.name)


def passed(row: MatrixRow, operand: Operand) -> Register:
    """The type that the intrinsic has for the operand."""
    if operand in row.extras:
        return Register.holding(row.bits(operand), "i32") if operand == "index" else own(row, operand)
    if row.input_words and operand in ("a", "b"):
        return Register("i32", row.input_words)
    dtype = SPELLINGS[row.dtype(operand)]
    usual = "i32" if dtype.bits <= 8 else {"tf32": "f32"}.get(dtype.name, dtype.name)
    return Register.holding(row.bits(operand), dict(row.carriers).get(dtype.canonical, usual))


def accepted(row: MatrixRow, operand: Operand) -> list[str]:
    """The IR types that hold the operand's format and width, its own first. Words have no format of their own."""
    mine = own(row, operand)
    sizes = [row.bits(operand)]
    elements = [mine.element]
    if operand in row.extras:
        elements += ["i32", "i8"]
    elif SPELLINGS[row.dtype(operand)].bits <= 8:
        elements += ["i32", "i64"]
        if mine.element == "i8" and row.takes(operand, "u8"):
            elements.append("u8")
        if row.input_words:
            elements.append("i8")
            sizes.append(32 * row.input_words)
    elif mine.element != "tf32":
        elements.append(passed(row, operand).element)
    shapes = [mine]
    for bits in sizes:
        for element in elements:
            lanes, rest = divmod(bits, DTYPES[element].bits)
            if not rest:
                shapes += [Register.holding(bits, element), Register(element, lanes)]
    return list(dict.fromkeys(shape.name for shape in shapes))
