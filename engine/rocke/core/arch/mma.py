"""One target's view of the matrix catalog."""

from dataclasses import dataclass
from typing import Any, cast

from rocke.core.types import Type, dtype_to_ir_type
from rocke.data.dtypes import DTYPES
from rocke.data.matrix import CATALOG, MatrixRow
from rocke.data.matrix.schema import Element, Operand


def _canonical(dtype: str | Type) -> str:
    return DTYPES[dtype_to_ir_type(str(dtype)).name].canonical


@dataclass(frozen=True)
class LayoutMap:
    """Where one operand's elements sit in a wave."""

    row: MatrixRow
    operand: Operand

    @property
    def frag_len(self) -> int:
        return self.row.slots(self.operand)

    def element(self, lane: int, slot: int) -> Element | None:
        """(block, row, column), or None for a slot that is unused."""
        return self.row.element(self.operand, lane, slot)


@dataclass(frozen=True)
class MmaOp:
    """A row of the catalog, for `IRBuilder.mma`."""

    family: str  # mma, wmma, mfma_scaled or wmma_scaled
    a_dtype: str
    b_dtype: str
    c_dtype: str
    m: int
    n: int
    k: int
    op_id: str
    row: MatrixRow

    @classmethod
    def of(cls, row: MatrixRow) -> "MmaOp":
        families = ("mma", "mfma_scaled") if row.wave_size == 64 else ("wmma", "wmma_scaled")
        op_id = (*row.aliases, row.op_id)[0]
        return cls(families[row.family == "scaled"], row.a_dtype, row.b_dtype, row.c_dtype, *row.dims[:3], op_id, row)

    def layout(self, operand: str) -> LayoutMap:
        """The lane map of "a", "b", "c" or "d"."""
        return LayoutMap(self.row, cast(Operand, operand))


class MmaCatalog:
    def __init__(self, gfx: str) -> None:
        self._all = [MmaOp.of(row) for row in CATALOG if gfx in row.supported_targets]
        self.ops = tuple(op for op in self._all if op.row.auto_select and op.row.family != "sparse")

    def by_op_id(self, op_id: str) -> MmaOp | None:
        return next((op for op in self._all if op_id in (op.row.op_id, *op.row.aliases)), None)

    def enumerate(
        self,
        *,
        family: str = "mma",
        a_dtype: str | Type,
        b_dtype: str | Type,
        c_dtype: str | Type,
        m: int | None = None,
        n: int | None = None,
    ) -> list[MmaOp]:
        """The instructions whose result has the type of C."""
        wanted = (family, *map(_canonical, (a_dtype, b_dtype, c_dtype, c_dtype)))
        return [
            op
            for op in self.ops
            if (op.family, op.a_dtype, op.b_dtype, op.c_dtype, op.row.d_dtype) == wanted
            and m in (None, op.m)
            and n in (None, op.n)
        ]

    def op_for_shape(self, *, k: int, **selection: Any) -> MmaOp | None:
        """`selection` is as for `enumerate`, here and below."""
        return next((op for op in self.enumerate(**selection) if op.k == k), None)

    def has_shape(self, *, k: int, **selection: Any) -> bool:
        return self.op_for_shape(k=k, **selection) is not None

    def select_largest_k(self, *, k_max: int | None = None, **selection: Any) -> MmaOp | None:
        fitting = (op for op in self.enumerate(**selection) if k_max is None or op.k <= k_max)
        return max(fitting, key=lambda op: op.k, default=None)
