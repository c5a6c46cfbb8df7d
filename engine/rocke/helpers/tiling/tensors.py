"""Tensors in memory, and windows onto them. Neither holds a pointer or emits IR."""

from collections.abc import Sequence
from dataclasses import dataclass

from rocke.core.ir import I32, Type, Value
from rocke.helpers.tiling.arguments import integer, integers, permutation, refuse, scalar_type

Position = int | Value


@dataclass(frozen=True)
class TensorDesc:
    """An element's index is the sum of position times stride, in global memory and LDS alike."""

    lengths: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: Type

    def __post_init__(self) -> None:
        object.__setattr__(self, "lengths", integers("lengths", self.lengths))
        object.__setattr__(self, "strides", integers("strides", self.strides, None))
        scalar_type("dtype", self.dtype)
        if len(self.lengths) != len(self.strides):
            raise refuse(f"lengths {self.lengths} and strides {self.strides} differ in rank; give one of each per axis")

    @property
    def rank(self) -> int:
        return len(self.lengths)

    @property
    def element_span(self) -> int:
        """One more than the largest index."""
        if min(self.strides, default=0) < 0:
            raise refuse(f"strides {self.strides} reach below index 0, so the tensor has no span; use none below 0")
        return 1 + sum((length - 1) * stride for length, stride in zip(self.lengths, self.strides, strict=True))

    def permute(self, order: Sequence[int]) -> "TensorDesc":
        """The same memory, with old axis `order[i]` as axis `i`."""
        order = permutation("order", order, range(self.rank), "the axes")
        lengths, strides = (tuple(values[axis] for axis in order) for values in (self.lengths, self.strides))
        return TensorDesc(lengths, strides, self.dtype)


def _position(name: str, entry: Position) -> Position:
    if not isinstance(entry, Value):
        return integer(name, entry, 0)
    if entry.type is not I32:
        raise refuse(f"{name} is a Value of {entry.type}, but must be an int or an i32", TypeError)
    return entry


@dataclass(frozen=True)
class TensorWindow:
    """Where a tile lies in a tensor: position = origin + tile coordinate."""

    tensor: TensorDesc
    origin: tuple[Position, ...]
    bounds: tuple[Position | None, ...] | None = None

    def __post_init__(self) -> None:
        for name, entries in (("origin", self.origin), ("bounds", self.bounds)):
            if entries is not None and len(entries) != self.tensor.rank:
                raise refuse(f"{name} has {len(entries)} entries, but the tensor has rank {self.tensor.rank}")
        object.__setattr__(self, "origin", tuple(_position("an origin", entry) for entry in self.origin))
        if self.bounds is not None:
            bounds = (None if entry is None else _position("a bound", entry) for entry in self.bounds)
            object.__setattr__(self, "bounds", tuple(bounds))

    def limit(self, axis: int) -> Position:
        """The first position that is clipped: the axis's entry in `bounds`, or else its length."""
        bound = self.bounds[axis] if self.bounds else None
        return self.tensor.lengths[axis] if bound is None else bound


def make_tensor_desc(lengths: Sequence[int], strides: Sequence[int], dtype: Type) -> TensorDesc:
    return TensorDesc(tuple(lengths), tuple(strides), dtype)


def make_window(
    tensor: TensorDesc, origin: Sequence[Position], bounds: Sequence[Position | None] | None = None
) -> TensorWindow:
    return TensorWindow(tensor, tuple(origin), None if bounds is None else tuple(bounds))


def check_gemm_shapes(a: TensorDesc, b: TensorDesc, c: TensorDesc | None = None) -> None:
    """Refuse unless A is (batch..., M, K), B is (batch..., N, K) and C is (batch..., M, N)."""
    first: dict[str, tuple[str, object]] = {}
    for name, tensor, (rows, columns) in (("A", a, "MK"), ("B", b, "NK"), ("C", c, "MN")):
        if tensor is None:
            continue
        if tensor.rank < 2:
            raise refuse(f"{name} has rank {tensor.rank}, but must be (batch..., {rows}, {columns})")
        extents = {"rank": tensor.rank, "batch": tensor.lengths[:-2], rows: tensor.lengths[-2]}
        for what, extent in (extents | {columns: tensor.lengths[-1]}).items():
            other, expected = first.setdefault(what, (name, extent))
            if extent != expected:
                raise refuse(
                    f"{name} has {what} = {extent}, but {other} has {what} = {expected}; "
                    "A is (M, K), B is (N, K) and C is (M, N), and permute() turns a descriptor that is not"
                )
