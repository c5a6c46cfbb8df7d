"""One target's view of the matrix catalog."""

import functools
from dataclasses import dataclass
from typing import Any, cast

from rocke.core.refusal import choose, misfit
from rocke.core.types import Type, dtype_to_ir_type
from rocke.data import matrix
from rocke.data.dtypes import DTYPES
from rocke.data.matrix import MatrixRow
from rocke.data.matrix.schema import UNSIGNED, Element, Operand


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
    attrs: tuple[tuple[str, str | bool], ...] = ()  # for the op: which inputs are unsigned, and the scales' formats

    @classmethod
    def of(
        cls,
        row: MatrixRow,
        *,
        a: str | Type | None = None,
        b: str | Type | None = None,
        scale_format: str | Type | None = None,
    ) -> "MmaOp":
        """`a` and `b` are the data's dtypes, which matter where they are unsigned.

        `scale_format` goes to each operand that has a choice of formats, or to both if neither has.
        """
        dtypes = {"a": _canonical(a or row.a_dtype), "b": _canonical(b or row.b_dtype)}
        attrs: dict[str, str | bool] = {}
        for name, dtype in dtypes.items():
            if not row.takes(cast(Operand, name), dtype):
                raise misfit(row.op_id, f"the dtype of {name}", dtype, row.dtype(cast(Operand, name)))
            if dtype in UNSIGNED:
                attrs[f"{name}_signed"] = False
        if scale_format is not None:
            wanted, pairs = _canonical(scale_format), row.scale.pairs if row.scale else []
            pair = next((pair for pair in pairs if wanted in pair), None)
            if pair is None:
                known = " or ".join(dict.fromkeys(name for pair in pairs for name in pair)) or "unset: it has no scales"
                raise misfit(row.op_id, "the scale format", wanted, known)
            attrs["a_scale_format"], attrs["b_scale_format"] = pair
        family = (("mma", "mfma_scaled") if row.wave_size == 64 else ("wmma", "wmma_scaled"))[row.family == "scaled"]
        # rocKE's ids for scaled rows spell out e8m0.
        op_id = row.aliases[0] if row.aliases and not (row.input_words and attrs) else row.op_id
        return cls(family, dtypes["a"], dtypes["b"], row.c_dtype, row.m, row.n, row.k, op_id, row, tuple(attrs.items()))

    def layout(self, operand: str) -> LayoutMap:
        """The lane map of "a", "b", "c", "d", or one of the row's `extras`."""
        return LayoutMap(self.row, cast(Operand, choose("operand", operand, ("a", "b", "c", "d", *self.row.extras))))


class MmaCatalog:
    def __init__(self, gfx: str) -> None:
        self._gfx = gfx

    @functools.cached_property
    def _all(self) -> list[MmaOp]:
        return [MmaOp.of(row) for row in matrix.CATALOG if row.supports(self._gfx)]

    @functools.cached_property
    def ops(self) -> tuple[MmaOp, ...]:
        return tuple(op for op in self._all if op.row.auto_select and op.row.family != "sparse")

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
        a, b, c = map(_canonical, (a_dtype, b_dtype, c_dtype))
        return [
            MmaOp.of(op.row, a=a, b=b)
            for op in self.ops
            if (op.family, op.c_dtype, op.row.d_dtype) == (family, c, c)
            and op.row.takes("a", a)
            and op.row.takes("b", b)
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
