"""Kernels that issue rows of the catalog on operands from memory."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from rocke.core.ir import I32, IRBuilder, KernelDef, PtrType, Type, Value, VectorType
from rocke.data.matrix import MatrixRow
from rocke.data.matrix.registers import own
from rocke.data.matrix.schema import Operand

WORDS = 32  # set aside for each lane and operand; no operand has more
LOAD = 4


class Issue(NamedTuple):
    row: MatrixRow
    attrs: Mapping[str, Any] = {}


def inputs(row: MatrixRow) -> tuple[Operand, ...]:
    return ("a", "b", "c", *row.extras)


def type_of(row: MatrixRow, operand: Operand) -> Type:
    element, lanes = own(row, operand)
    return VectorType(Type(element), lanes) if lanes else Type(element)


def probe(issues: Sequence[Issue]) -> KernelDef:
    """`inputs` is [operand of all issues in turn][lane][WORDS], and `results` is [issue][lane][WORDS]."""
    b = IRBuilder("matrix_probe")
    wave_size = issues[0].row.wave_size
    b.kernel.attrs["workgroup_size"] = wave_size
    source, results = (b.param(name, PtrType(I32, "global")) for name in ("inputs", "results"))
    mine = b.mul(b.thread_id_x(), b.const_i32(WORDS))
    loaded = 0

    def at(block: int, word: int) -> Value:
        return b.add(mine, b.const_i32(block * wave_size * WORDS + word))

    for number, (row, attrs) in enumerate(issues):
        operands = []
        for operand in inputs(row):
            words = [b.global_load_i32(source, at(loaded, word)) for word in range(row.bits(operand) // 32)]
            operands.append(b.bitcast(b.vec_pack(words, I32), type_of(row, operand)))
            loaded += 1
        count = row.bits("d") // 32
        result = b.bitcast(b.mma(row.op_id, *operands, attrs=attrs), VectorType(I32, count))
        for word in range(count):
            b.global_store(results, at(number, word), b.vec_extract(result, word), align=4)
    return b.kernel
