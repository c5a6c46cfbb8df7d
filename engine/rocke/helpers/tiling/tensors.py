"""Tensors in memory, and windows onto them. Neither holds a pointer or emits IR."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rocke.core.ir import I32, Type, Value
from rocke.helpers.tiling.arguments import integer, integers, permutation, refuse, scalar_type

Position = int | Value


@dataclass(frozen=True)
class TensorDesc:
    """An element's index is the sum of position times stride, in global memory and LDS alike.

    In global memory a length or a stride may be an i32 Value.
    """

    lengths: tuple[Position, ...]
    strides: tuple[Position, ...]
    dtype: Type

    def __post_init__(self) -> None:
        object.__setattr__(self, "lengths", _sizes("lengths", self.lengths, 1))
        object.__setattr__(self, "strides", _sizes("strides", self.strides, None))
        scalar_type("dtype", self.dtype)
        if len(self.lengths) != len(self.strides):
            raise refuse(f"lengths {self.lengths} and strides {self.strides} differ in rank; give one of each per axis")

    @property
    def rank(self) -> int:
        """The number of axes."""
        return len(self.lengths)

    @property
    def is_known(self) -> bool:
        """Whether every length and stride is an int."""
        return not any(isinstance(size, Value) for size in (*self.lengths, *self.strides))

    def known(self, purpose: str) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The lengths and the strides, for a purpose that needs them as ints."""
        if not self.is_known:
            raise refuse(f"{purpose} needs ints for lengths and strides, but this tensor has run-time values")
        return integers("lengths", self.lengths), integers("strides", self.strides, None)

    @property
    def element_span(self) -> int:
        """One more than the largest index."""
        lengths, strides = self.known("a tensor's span, and so its room in LDS,")
        if min(strides, default=0) < 0:
            raise refuse(f"strides {self.strides} reach below index 0, so the tensor has no span; use none below 0")
        return 1 + sum((length - 1) * stride for length, stride in zip(lengths, strides, strict=True))

    def permute(self, order: Sequence[int]) -> "TensorDesc":
        """The same memory, with old axis `order[i]` as axis `i`."""
        order = permutation("order", order, range(self.rank), "the axes")
        lengths, strides = (tuple(values[axis] for axis in order) for values in (self.lengths, self.strides))
        return TensorDesc(lengths, strides, self.dtype)


def _sizes(name: str, entries: Iterable[Position], least: int | None) -> tuple[Position, ...]:
    if isinstance(entries, str) or not isinstance(entries, Iterable):
        raise refuse(f"{name} is {entries!r}, but must be a list of ints or i32 Values", TypeError)
    return tuple(_position(f"{name}[{axis}]", entry, least) for axis, entry in enumerate(entries))


def _position(name: str, entry: Position, least: int | None = 0) -> Position:
    if not isinstance(entry, Value):
        return integer(name, entry, least)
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


def make_tensor_desc(lengths: Sequence[Position], strides: Sequence[Position], dtype: Type) -> TensorDesc:
    """Describe a tensor by the length and the stride of each axis, both in elements."""
    return TensorDesc(tuple(lengths), tuple(strides), dtype)


def make_window(
    tensor: TensorDesc, origin: Sequence[Position], bounds: Sequence[Position | None] | None = None
) -> TensorWindow:
    """Place a tile at `origin` in a tensor. On each axis, `bounds` may give an end other than the tensor's."""
    return TensorWindow(tensor, tuple(origin), None if bounds is None else tuple(bounds))


def _differ(one: object, other: object) -> bool:
    """A run-time length may equal anything."""
    if isinstance(one, tuple) and isinstance(other, tuple):
        return any(map(_differ, one, other))
    return one != other and not isinstance(one, Value) and not isinstance(other, Value)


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
            if _differ(extent, expected):
                raise refuse(
                    f"{name} has {what} = {extent}, but {other} has {what} = {expected}; "
                    "A is (M, K), B is (N, K) and C is (M, N), and permute() turns a descriptor that is not"
                )
