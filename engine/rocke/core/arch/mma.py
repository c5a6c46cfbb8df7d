"""One target's view of the matrix catalog."""

import functools
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

from rocke.core.builder import IRBuilder
from rocke.core.nodes import Value
from rocke.core.refusal import choose, misfit
from rocke.core.types import Type, dtype_to_ir_type
from rocke.data import matrix
from rocke.data.dtypes import DTYPES
from rocke.data.matrix import MatrixRow, registers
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
        """How many of the operand's elements each lane holds."""
        return self.row.slots(self.operand)

    def element(self, lane: int, slot: int) -> Element | None:
        """(block, row, column), or None for a slot that is unused."""
        return self.row.element(self.operand, lane, slot)

    @property
    def role(self) -> str:
        """The operand that it describes, such as "a" or "c"."""
        return self.operand

    @property
    def wave_size(self) -> int:
        """The number of lanes that share the operand."""
        return self.row.wave_size

    def coord(self, builder: IRBuilder, lane: Value, slot: int) -> tuple[Value, Value]:
        """Emit the place of a lane's slot: (row, k) of A, (k, column) of B, or (row, column) of C.

        An instruction's separate blocks are stacked along the first of the two.
        """
        if not 0 <= slot < self.frag_len:
            raise misfit("coord", "slot", slot, f"in 0..{self.frag_len - 1}")
        first = self._place(0, slot)
        # Each bit of the lane's number adds a fixed step to each coordinate.
        moved = [self._place(1 << bit, slot) for bit in range(self.wave_size.bit_length() - 1)]
        row, column = (
            _weigh_bits(builder, lane, [place[axis] - first[axis] for place in moved], first[axis]) for axis in (0, 1)
        )
        return row, column

    def _place(self, lane: int, slot: int) -> tuple[int, int]:
        element = self.element(lane, slot)
        if element is None:
            raise misfit("coord", f"slot {slot} of lane {lane}", "unused", f"one that {self.row.op_id} reads")
        block, row, column = element
        return block * (self.row.k if self.operand == "b" else self.row.m) + row, column


def _weigh_bits(b: IRBuilder, number: Value, steps: list[int], start: int) -> Value:
    """`start` plus the step of each bit that is set. Bits whose steps double are taken together."""
    fields: list[tuple[int, int, int]] = []  # lowest bit, count of bits, step of the lowest
    for bit, step in enumerate(steps):
        low, count, weight = fields[-1] if fields else (0, 0, 0)
        if step and (bit, step) == (low + count, weight << count):
            fields[-1] = low, count + 1, weight
        elif step:
            fields.append((bit, 1, step))
    terms = [b.const_i32(start)] if start or not fields else []
    for low, count, weight in fields:
        field = b.land(b.lshr(number, b.const_i32(low)) if low else number, b.const_i32((1 << count) - 1))
        terms.append(field if weight == 1 else b.mul(field, b.const_i32(weight)))
    return functools.reduce(b.add, terms)


class MmaOperand(NamedTuple):
    dtype: str
    frag_len: int


@dataclass(frozen=True)
class MmaOp:
    """An instruction of the catalog, for `IRBuilder.mma`."""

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
            wanted = _canonical(scale_format)
            pairs = row.scale.pairs if row.scale else []
            pair = next((pair for pair in pairs if wanted in pair), None)
            if pair is None:
                known = " or ".join(dict.fromkeys(name for pair in pairs for name in pair)) or "unset: it has no scales"
                raise misfit(row.op_id, "the scale format", wanted, known)
            attrs["a_scale_format"], attrs["b_scale_format"] = pair
        family = (("mma", "mfma_scaled") if row.wave_size == 64 else ("wmma", "wmma_scaled"))[row.family == "scaled"]
        # rocKE's ids for scaled instructions spell out e8m0.
        op_id = row.aliases[0] if row.aliases and not (row.input_words and attrs) else row.op_id
        return cls(family, dtypes["a"], dtypes["b"], row.c_dtype, row.m, row.n, row.k, op_id, row, tuple(attrs.items()))

    def layout(self, operand: str) -> LayoutMap:
        """The lane map of "a", "b", "c", "d", or one of the instruction's `extras`."""
        return LayoutMap(self.row, cast(Operand, choose("operand", operand, ("a", "b", "c", "d", *self.row.extras))))

    def a_layout(self) -> LayoutMap:
        """Which lane and slot hold each element of A."""
        return self.layout("a")

    def b_layout(self) -> LayoutMap:
        """Which lane and slot hold each element of B."""
        return self.layout("b")

    def c_layout(self) -> LayoutMap:
        """Which lane and slot hold each element of the accumulator."""
        return self.layout("c")

    acc_layout = c_layout

    def src_layout(self, index: int) -> LayoutMap:
        """The lane map of A, B or C, for an index of 0, 1 or 2."""
        return self.layout("abc"[index])

    @property
    def shape(self) -> tuple[int, int, int]:
        """(m, n, k), where A is m by k and B is k by n."""
        return self.m, self.n, self.k

    @property
    def wave_size(self) -> int:
        """The number of lanes that issue it together."""
        return self.row.wave_size

    def _frag_len(self, operand: Operand) -> int:
        """The length of the operand's vector. rocKE counts gfx1250's 8-bit floats in i32 words."""
        in_words = self.row.supports("gfx1250") and self.row.dtype(operand) in ("fp8e4m3", "bf8e5m2")
        return (registers.passed if in_words else registers.own)(self.row, operand).lanes or 1

    @property
    def a_frag_len(self) -> int:
        """The length of each lane's vector of A. Packed dtypes may count words, and not elements."""
        return self._frag_len("a")

    @property
    def b_frag_len(self) -> int:
        """The length of each lane's vector of B, counted as for A."""
        return self._frag_len("b")

    @property
    def c_frag_len(self) -> int:
        """The length of each lane's vector of the accumulator."""
        return self._frag_len("c")

    @property
    def srcs(self) -> tuple[MmaOperand, ...]:
        """A, B and C."""
        dtypes = (self.a_dtype, self.b_dtype, self.c_dtype)
        lengths = (self.a_frag_len, self.b_frag_len, self.c_frag_len)
        return tuple(map(MmaOperand, dtypes, lengths))

    @property
    def dst(self) -> MmaOperand:
        """The dtype and the length of each lane's result."""
        return MmaOperand(self.row.d_dtype, self._frag_len("d"))


class MmaCatalog:
    """The matrix instructions of one target, which an `ArchTarget` has as its `.mma`."""

    def __init__(self, gfx: str) -> None:
        self._gfx = gfx

    @functools.cached_property
    def _all(self) -> list[MmaOp]:
        return [MmaOp.of(row) for row in matrix.CATALOG if row.supports(self._gfx)]

    @functools.cached_property
    def ops(self) -> tuple[MmaOp, ...]:
        """Those that can be selected by dtypes and shape. The others, such as the sparse ones, need `by_op_id`."""
        return tuple(op for op in self._all if op.row.auto_select and op.row.family != "sparse")

    def by_op_id(self, op_id: str) -> MmaOp | None:
        """The instruction with this op id or alias, or None if the target lacks it."""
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
        """Whether `op_for_shape` finds an instruction for these arguments."""
        return self.op_for_shape(k=k, **selection) is not None

    def select_largest_k(self, *, k_max: int | None = None, **selection: Any) -> MmaOp | None:
        """Of those that `enumerate` gives, the one with the largest k up to `k_max`, or None."""
        fitting = (op for op in self.enumerate(**selection) if k_max is None or op.k <= k_max)
        return max(fitting, key=lambda op: op.k, default=None)
