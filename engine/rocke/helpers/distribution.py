"""Which thread holds which element of a tile, under the names of Composable Kernel.

Each axis X of the tile is split into factors, `Hs`. A factor belongs either to a partition P, which is a number of the
thread, or to a Y, which counts the thread's own elements. `Rs` are further factors, which count copies. This is the
tiling package's `WarpDistributionEncoding`, but that the caller splits the thread's number, and values are scalars.
"""

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rocke.core.ir import BF8E5M2, BF16, F16, F32, F64, FP8E4M3, I8, I32, IRBuilder, Type, Value
from rocke.core.refusal import misfit, refuse
from rocke.helpers.elements import Index, add, narrow, row_major_strides, unpack, weighted_sum, widen
from rocke.helpers.quant import encode
from rocke.helpers.tiling.encoding import WarpDistributionEncoding, offsets

if TYPE_CHECKING:
    from rocke.helpers.tensor_view import TileWindow

Partitions = Sequence[Sequence[Index]]  # for each P, an index for each of its factors
Mask = Callable[[IRBuilder, Sequence[Value]], Value]
Ys = tuple[int, ...]

_FLOATS = (F16, BF16, F32, F64)
_CODES = (I8, FP8E4M3, BF8E5M2)


class _Counts:
    """What an encoding and its distribution both tell."""

    layout: WarpDistributionEncoding

    @property
    def X_lengths(self) -> tuple[int, ...]:
        return self.layout.shape

    @property
    def Y_lengths(self) -> tuple[int, ...]:
        return tuple(digit.size for digit in self.layout.register_digits)

    @property
    def num_X(self) -> int:
        return len(self.X_lengths)

    @property
    def num_P(self) -> int:
        return len(self.layout.lane_to_rh_major)

    @property
    def num_Y(self) -> int:
        return len(self.Y_lengths)

    @property
    def num_elements_per_thread(self) -> int:
        return math.prod(self.Y_lengths)


@dataclass(frozen=True)
class TileDistributionEncoding(_Counts):
    """A (major, minor) pair names a factor: major 0 is `Rs` and `axis + 1` an axis; minor counts from the slowest."""

    Rs: Sequence[int] = ()
    Hs: Sequence[Sequence[int]] = ()
    Ps2RHs_major: Sequence[Sequence[int]] = ()
    Ps2RHs_minor: Sequence[Sequence[int]] = ()
    Ys2RHs_major: Sequence[int] = ()
    Ys2RHs_minor: Sequence[int] = ()

    def __post_init__(self) -> None:
        fields = dict(vars(self))
        layout = WarpDistributionEncoding(*fields.values())
        vars(self).update(zip(fields, vars(layout).values(), strict=True), layout=layout)


@dataclass(frozen=True)
class TileDistribution(_Counts):
    """An encoding put to use: it turns a thread's numbers and an element's Ys into a place in the tile."""

    encoding: TileDistributionEncoding

    def __post_init__(self) -> None:
        vars(self).update(layout=self.encoding.layout)

    def calculate_x(self, b: IRBuilder, *, ys: Sequence[Index], ps: Partitions) -> tuple[Value, ...]:
        """The coordinates in the tile of element `ys` of the thread `ps`."""
        factors = [len(majors) for majors in self.layout.lane_to_rh_major]
        if not all(isinstance(p, Sequence) for p in ps) or list(map(len, ps)) != factors:
            raise refuse(f"ps must hold a list for each P, with an index for each of its factors: {factors} of them")
        if len(ys) != self.num_Y:
            raise misfit("calculate_x", "the length of ys", len(ys), str(self.num_Y))
        digits = (*self.layout.thread_digits, *self.layout.register_digits)
        given = list(zip(digits, (*itertools.chain(*ps), *ys), strict=True))
        on_axes = ([(index, digit.place) for digit, index in given if digit.axis == x] for x in range(self.num_X))
        return tuple(weighted_sum(b, [at for at, _ in terms], [place for _, place in terms]) for terms in on_axes)

    def iterate_ys(self) -> Iterator[Ys]:
        """The Ys of each element that one thread holds, with the last Y running fastest."""
        return itertools.product(*map(range, self.Y_lengths))

    def y_to_linear(self, y: Sequence[int]) -> int:
        """The position of these Ys in the order of `iterate_ys`."""
        if len(y) != self.num_Y or not all(0 <= at < length for at, length in zip(y, self.Y_lengths, strict=True)):
            raise misfit("y_to_linear", "y", tuple(y), f"within {self.Y_lengths}")
        return sum(at * stride for at, stride in zip(y, row_major_strides(self.Y_lengths), strict=True))


class StaticDistributedTensor:
    """One thread's elements of a tile. `storage` has them in the order of `iterate_ys`."""

    def __init__(self, distribution: TileDistribution, dtype: Type) -> None:
        self.distribution = distribution
        self.dtype = dtype
        self.num_elements = distribution.num_elements_per_thread
        self.storage: list[Value | None] = [None] * self.num_elements

    def get(self, y: Sequence[int]) -> Value:
        """The element at these Ys. It is a KeyError if it was never set."""
        value = self.storage[self.distribution.y_to_linear(y)]
        if value is None:
            raise refuse(f"element {tuple(y)} of the distributed tensor has not been set", KeyError)
        return value

    def set(self, y: Sequence[int], value: Value) -> None:
        """Replace the element at these Ys. That emits nothing."""
        self.storage[self.distribution.y_to_linear(y)] = value

    def fill(self, value: Value) -> None:
        """Set every element to this value."""
        self.storage = [value] * self.num_elements

    def sweep(self, body: Callable[[Ys, Value], Value | None]) -> None:
        """Call `body(y, value)` on each element. What it returns, unless None, replaces the element."""
        for y in self.distribution.iterate_ys():
            result = body(y, self.get(y))
            if result is not None:
                self.set(y, result)


def make_static_tile_distribution(encoding: TileDistributionEncoding) -> TileDistribution:
    """Composable Kernel's name for `TileDistribution(encoding)`."""
    return TileDistribution(encoding)


def make_static_distributed_tensor(distribution: TileDistribution, dtype: Type) -> StaticDistributedTensor:
    """One thread's elements of a tile, none of which is set yet."""
    return StaticDistributedTensor(distribution, dtype)


@dataclass(frozen=True)
class LoadStoreTraits:
    """Along which Y a tile is loaded and stored in vectors, and how many elements each vector has."""

    distribution: TileDistribution
    vector_dim_y: int
    scalar_per_vector: int


def make_load_store_traits(distribution: TileDistribution, *, max_vec: int = 8, min_vec: int = 1) -> LoadStoreTraits:
    """Vectors run along the longest Y whose elements are neighbours in the tile, and the last of them on a tie."""
    digits = distribution.layout.register_digits
    runs = [(digit.size, y) for y, digit in enumerate(digits) if digit.axis is not None and digit.place == 1]
    length, y = max(runs, default=(1, len(digits) - 1))
    width = math.gcd(length, 1 << (max_vec.bit_length() - 1))
    return LoadStoreTraits(distribution, y, width if width >= min_vec else 1)


def _accesses(
    b: IRBuilder, window: "TileWindow", traits: LoadStoreTraits, ps: Partitions
) -> Iterator[tuple[list[Value], list[Ys]]]:
    """For each access, its indices in the view and the elements that it moves."""
    distribution = traits.distribution
    along = traits.vector_dim_y
    width = traits.scalar_per_vector
    digits = distribution.layout.register_digits
    if width > 1:
        axis, size, place = digits[along]
        if axis is None or place != 1 or size % width or not window.view.is_contiguous(axis):
            width = 1
    first = window.in_view(b, distribution.calculate_x(b, ys=[0] * distribution.num_Y, ps=ps))
    index = functools.cache(lambda axis, step: add(b, first[axis], step))
    for number, y in enumerate(distribution.iterate_ys()):
        if width == 1 or y[along] % width == 0:
            indices = list(itertools.starmap(index, enumerate(offsets(digits, number, distribution.num_X))))
            yield indices, [y, *((*y[:along], y[along] + step, *y[along + 1 :]) for step in range(1, width))]


def load_tile(
    b: IRBuilder,
    window: "TileWindow",
    *,
    distribution: TileDistribution,
    ps: Partitions,
    traits: LoadStoreTraits | None = None,
    mask_fn: Mask | None = None,
) -> StaticDistributedTensor:
    """Read this thread's elements, with f16 and bf16 widened to f32.

    `mask_fn(b, indices)` is asked about each element, by its indices in the view, and needs a buffer view.
    """
    if window.dtype not in (*_FLOATS, I32):
        raise refuse(f"load_tile reads floats and i32, not {window.dtype}; use load_vec", NotImplementedError)
    view = window.view
    tensor = StaticDistributedTensor(distribution, window.dtype)
    traits = make_load_store_traits(distribution, max_vec=1) if mask_fn else traits
    for indices, ys in _accesses(b, window, traits or make_load_store_traits(distribution), ps):
        if mask_fn:
            vector = view.load_vec_at(b, view.desc.offset(b, indices), 1, mask=mask_fn(b, indices))
        else:
            vector = view.load_vec(b, indices, len(ys))
        for y, value in zip(ys, unpack(b, vector), strict=True):
            tensor.set(y, value if window.dtype is I32 else widen(b, value))
    return tensor


def _converted(b: IRBuilder, values: list[Value], dtype: Type) -> list[Value]:
    if dtype not in (*_FLOATS, *_CODES, I32):
        raise refuse(f"store_tile cannot convert to {dtype}; use store_vec", NotImplementedError)
    if dtype is I32 or all(value.type is dtype for value in values):
        return values
    return encode(b, values, dtype) if dtype in _CODES else [narrow(b, value, dtype) for value in values]


def store_tile(
    b: IRBuilder,
    window: "TileWindow",
    distributed: StaticDistributedTensor,
    *,
    ps: Partitions,
    traits: LoadStoreTraits | None = None,
) -> None:
    """Write this thread's elements, converted to the window's dtype. Of the 8-bit ones only i8 is clamped."""
    for indices, ys in _accesses(b, window, traits or make_load_store_traits(distributed.distribution), ps):
        values = _converted(b, list(map(distributed.get, ys)), window.dtype)
        window.view.store_vec(b, indices, b.vec_pack(values, window.dtype), len(ys))


def shuffle_tile(out_dt: StaticDistributedTensor, in_dt: StaticDistributedTensor) -> None:
    """Fill `out_dt` from a tensor whose distribution differs only in the order of its Ys. It emits nothing."""
    new, old = out_dt.distribution.encoding, in_dt.distribution.encoding
    new_ys, old_ys = (list(zip(each.Ys2RHs_major, each.Ys2RHs_minor, strict=True)) for each in (new, old))
    if any(getattr(new, field) != getattr(old, field) for field in ("Rs", "Hs", "Ps2RHs_major", "Ps2RHs_minor")):
        raise refuse("shuffle_tile cannot move data between threads; store the tile to LDS, and load it again")
    for y in out_dt.distribution.iterate_ys():
        out_dt.set(y, in_dt.get([y[new_ys.index(factor)] for factor in old_ys]))
