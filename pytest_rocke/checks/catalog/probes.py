"""Kernels that issue instructions of the catalog on operands from memory."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from rocke.core.ir import I8, IRBuilder, KernelDef, PtrType, Type, Value, VectorType
from rocke.data import matrix
from rocke.data.matrix import MatrixRow
from rocke.data.matrix.registers import own
from rocke.data.matrix.schema import Operand

CELL = 128  # bytes set aside for each lane and operand; no operand has more
BATCH = 48  # issues in one kernel: starting a compiler costs more than a few, and its scheduler is quadratic


class Issue(NamedTuple):
    row: MatrixRow
    attrs: Mapping[str, Any] = {}

    def __str__(self) -> str:
        return " ".join([self.row.op_id, *(f"{key}={value}" for key, value in self.attrs.items())])


def inputs(row: MatrixRow) -> tuple[Operand, ...]:
    return ("a", "b", "c", *row.extras)


def type_of(row: MatrixRow, operand: Operand, signed: bool = True) -> Type:
    element, lanes = own(row, operand)
    element = "u8" if element == "i8" and not signed else element
    return VectorType(Type(element), lanes) if lanes else Type(element)


def probe(issues: Sequence[Issue]) -> KernelDef:
    """The bytes of `inputs` are [operand of all issues in turn][lane][CELL], and of `results` [issue][lane][CELL]."""
    b = IRBuilder("matrix_probe")
    wave_size = issues[0].row.wave_size
    b.kernel.attrs["workgroup_size"] = wave_size
    source, results = (b.param(name, PtrType(I8, "global")) for name in ("inputs", "results"))
    lane = b.thread_id_x()
    cells = itertools.count()

    def index(cell: int, bits: int) -> Value:
        size = 1 << (bits // 8 - 1).bit_length()  # an index counts whole values, each padded to a power of two
        return b.mul(b.add(lane, b.const_i32(cell * wave_size)), b.const_i32(CELL // size))

    for number, (row, attrs) in enumerate(issues):
        operands = [
            b.global_load(source, index(next(cells), row.bits(name)), t, align=4)
            for name in inputs(row)
            for t in [type_of(row, name, attrs.get(f"{name}_signed", True))]
        ]
        b.global_store(results, index(number, row.bits("d")), b.mma(row.op_id, *operands, attrs=attrs), align=4)
    return b.kernel


def every_form(rows: Iterable[MatrixRow]) -> Iterator[Issue]:
    """Each instruction with every choice of signs, clamping and scale formats that it has."""
    for row in rows:
        if row.scale:
            yield from (Issue(row, {"a_scale_format": a, "b_scale_format": b}) for a, b in row.scale.pairs)
        elif row.operand_signedness == "selectable":
            for flags in ((True, True, False), (False, True, True), (True, False, False), (False, False, True)):
                yield Issue(row, dict(zip(("a_signed", "b_signed", "clamp"), flags, strict=True)))
        else:
            yield Issue(row)


def batches(arch: str) -> list[list[Issue]]:
    """Every form of every instruction that the target has."""
    issues = list(every_form(row for row in matrix.CATALOG if row.supports(arch)))
    return [issues[start : start + BATCH] for start in range(0, len(issues), BATCH)]
