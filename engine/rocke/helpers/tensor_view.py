"""A tensor in global memory, in LDS or behind a buffer descriptor, and windows onto it.

Shapes and lengths are never bounds: no access is tested against them. A stride may be a run-time value.
"""

import dataclasses
import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass

from rocke.core.builder.global_memory import require_lanes
from rocke.core.ir import IRBuilder, PtrType, Type, Value, element_type, lane_count, type_bytes
from rocke.core.refusal import choose, misfit, refuse
from rocke.data.dtypes import DTYPES
from rocke.helpers import transforms
from rocke.helpers.distribution import (
    LoadStoreTraits,
    Mask,
    Partitions,
    StaticDistributedTensor,
    TileDistribution,
    load_tile,
    store_tile,
)
from rocke.helpers.elements import (
    Index,
    add,
    as_value,
    load_run,
    narrow,
    pieces,
    row_major_strides,
    scaled,
    split_run,
    store_run,
    unpack,
    weighted_sum,
    widen,
)

OUT_OF_RANGE = 2**31 - 1  # a byte offset past the end of any buffer descriptor


def _require_rank(what: str, entries: Sequence[object], rank: int) -> None:
    if len(entries) != rank:
        raise refuse(f"there are {len(entries)} {what}, but the tensor has rank {rank}; give one for each axis")


@dataclass(frozen=True)
class TensorDescriptor:
    """A tensor's shape, its strides in elements, and its dtype. It holds no pointer."""

    shape: tuple[int, ...]
    strides: tuple[Index, ...]
    dtype: Type

    def __post_init__(self) -> None:
        vars(self).update(shape=tuple(self.shape), strides=tuple(self.strides))
        _require_rank("strides", self.strides, self.rank)
        if type(self.dtype) is not Type:
            raise misfit("TensorDescriptor", "dtype", repr(self.dtype), "an IR type such as F16", error="wrong_type")

    @staticmethod
    def packed(shape: Sequence[int], dtype: Type) -> "TensorDescriptor":
        """A row-major tensor with no gaps."""
        return TensorDescriptor(tuple(shape), row_major_strides(shape), dtype)

    @staticmethod
    def with_strides(shape: Sequence[int], strides: Sequence[Index], dtype: Type) -> "TensorDescriptor":
        """A tensor with these strides, each of which is a number or an i32 value."""
        return TensorDescriptor(tuple(shape), tuple(strides), dtype)

    @property
    def rank(self) -> int:
        """The number of axes."""
        return len(self.shape)

    def numel(self) -> int:
        """The number of elements."""
        return math.prod(self.shape)

    def offset(self, b: IRBuilder, indices: Sequence[Index]) -> Value:
        """Emit the sum of each index times its stride."""
        _require_rank("indices", indices, self.rank)
        return weighted_sum(b, indices, self.strides)


@dataclass(frozen=True)
class _Transformed(TensorDescriptor):
    """Its axes are the named coordinates of a chain of transforms, which have no strides of their own."""

    source: transforms.TensorDescriptor
    names: tuple[str, ...]

    def offset(self, b: IRBuilder, indices: Sequence[Index]) -> Value:
        _require_rank("indices", indices, self.rank)
        return self.source.offset(b, **dict(zip(self.names, indices, strict=True)))[0]


@dataclass(frozen=True)
class BufferResource:
    """A buffer descriptor, with its size and a byte offset for all accesses. See `make_buffer_resource`."""

    rsrc: Value
    soffset: Value
    num_bytes: Value


@dataclass(frozen=True)
class TensorView:
    """`base` is a pointer for "global", a tile from `smem_alloc` for "lds", or a `BufferResource` for "buffer"."""

    base: Value | BufferResource
    desc: TensorDescriptor
    addr_space: str = "global"

    def __post_init__(self) -> None:
        choose("addr_space", self.addr_space, ("global", "lds", "buffer"))
        if isinstance(self.base, BufferResource) != (self.addr_space == "buffer"):
            raise refuse('a view has addr_space "buffer" exactly when its base comes from make_buffer_resource')
        if self.dtype.name not in DTYPES or DTYPES[self.dtype.name].bits < 8:
            raise refuse(f"a view cannot hold {self.dtype}; view packed data as i32 words", NotImplementedError)

    @property
    def dtype(self) -> Type:
        """The type of its elements."""
        return self.desc.dtype

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis."""
        return self.desc.shape

    @property
    def rank(self) -> int:
        """The number of axes."""
        return self.desc.rank

    def is_contiguous(self, axis: int) -> bool:
        """Whether neighbours along the axis are known to be neighbours in memory."""
        if self.addr_space == "lds":
            return axis == self.rank - 1
        stride = self.desc.strides[axis]
        return not isinstance(stride, Value) and stride == 1

    def tile(self, lengths: Sequence[int], origin: Sequence[Index]) -> "TileWindow":
        """A window of these lengths, whose indices count from `origin`."""
        return TileWindow(self, tuple(lengths), tuple(origin))

    def _place(self, b: IRBuilder, indices: Sequence[Index]) -> list[Index]:
        """One flat offset; but LDS is indexed by the axes of its allocation, whatever the strides."""
        _require_rank("indices", indices, self.rank)
        return list(indices) if self.addr_space == "lds" else [self.desc.offset(b, indices)]

    def _flat(self, offset: Index) -> list[Index]:
        return [*[0] * (self.rank - 1), offset] if self.addr_space == "lds" else [offset]

    def _stepped(self, b: IRBuilder, place: Sequence[Index], step: int, mask: Value | None) -> list[Value]:
        """The operands that address the element `step` after a place."""
        *leading, last = *(as_value(b, index) for index in place[:-1]), add(b, place[-1], step)
        if isinstance(self.base, BufferResource):
            offset = as_value(b, scaled(b, last, type_bytes(self.dtype)))
            masked = offset if mask is None else b.select(mask, offset, b.const_i32(OUT_OF_RANGE))
            return [self.base.rsrc, masked, self.base.soffset]
        if mask is not None:
            raise refuse("a mask needs a view from make_buffer_view; elsewhere, put the access under scf_if")
        return [self.base, *leading, last]

    def _load(self, b: IRBuilder, place: Sequence[Index], n: int, mask: Value | None = None) -> Value:
        if self.addr_space == "global":
            pointer, index = self._stepped(b, place, 0, mask)
            return load_run(b, pointer, index, self.dtype, n)
        parts = []
        for start, length in pieces(self.dtype, n):
            memory, *at = self._stepped(b, place, start, mask)
            if self.addr_space == "lds":
                parts.append(b.smem_load_vN(memory, *at, dtype=self.dtype, n=length))
            else:
                parts.append(b.buffer_load_vN(memory, at[0], at[1], self.dtype, length))
        return functools.reduce(b.vec_concat, parts)

    def _store(self, b: IRBuilder, place: Sequence[Index], value: Value, n: int, mask: Value | None = None) -> None:
        require_lanes("store", value, n)
        if element_type(value.type) is not self.dtype:
            raise misfit("store", "the value", value.type, f"of {self.dtype}, as the view is", error="wrong_type")
        if self.addr_space == "global":
            pointer, index = self._stepped(b, place, 0, mask)
            store_run(b, pointer, index, value)
            return
        for start, part in split_run(b, value):
            memory, *at = self._stepped(b, place, start, mask)
            if self.addr_space == "lds":
                b.smem_store_vN(memory, at, part, lane_count(part.type))
            else:
                vector = b.vec_pack([part], self.dtype) if part.type is self.dtype else part
                b.buffer_store_vN(memory, at[0], at[1], vector)

    def load_scalar(self, b: IRBuilder, indices: Sequence[Index]) -> Value:
        """The element at these indices."""
        return b.vec_extract(self.load_vec(b, indices, 1), 0)

    def load_vec(self, b: IRBuilder, indices: Sequence[Index], n: int) -> Value:
        """`n` elements that are adjacent in memory, from this one on."""
        return self._load(b, self._place(b, indices), n)

    def load_vec_as_f32(self, b: IRBuilder, indices: Sequence[Index], n: int) -> list[Value]:
        """The same as a list of f32, but for f64, which stays as it is."""
        self._require_floats("load_vec_as_f32")
        return [widen(b, value) for value in unpack(b, self.load_vec(b, indices, n))]

    def store_scalar(self, b: IRBuilder, indices: Sequence[Index], value: Value, align: int | None = None) -> None:
        """`align` is rocKE's, and not needed: an access claims the alignment that can be proved for it."""
        self.store_vec(b, indices, value, 1)

    def store_vec(self, b: IRBuilder, indices: Sequence[Index], value: Value, n: int) -> None:
        """Write the `n` elements of `value` side by side in memory, from these indices on."""
        self._store(b, self._place(b, indices), value, n)

    def store_vec_from_f32(self, b: IRBuilder, indices: Sequence[Index], values: Sequence[Value]) -> None:
        """Round a list of f32 to the view's dtype, and write them as `store_vec` does."""
        self._require_floats("store_vec_from_f32")
        vector = b.vec_pack([narrow(b, value, self.dtype) for value in values], self.dtype)
        self.store_vec(b, indices, vector, len(values))

    def _require_floats(self, method: str) -> None:
        if DTYPES[self.dtype.name].kind != "float":
            problem = f"{method} converts only f16, bf16, f32 and f64, not {self.dtype}"
            raise refuse(f"{problem}; rocke.helpers.quant converts 8-bit codes", NotImplementedError)

    def load_scalar_at(self, b: IRBuilder, elem_off: Index, *, mask: Value | None = None) -> Value:
        """The element at a flat offset. Where the mask fails, a buffer view gives zero."""
        return b.vec_extract(self.load_vec_at(b, elem_off, 1, mask=mask), 0)

    def load_vec_at(self, b: IRBuilder, elem_off: Index, n: int, *, mask: Value | None = None) -> Value:
        """By a flat offset. Where the mask fails, a buffer view gives zeros."""
        return self._load(b, self._flat(elem_off), n, mask)

    def store_scalar_at(self, b: IRBuilder, elem_off: Index, value: Value, *, mask: Value | None = None) -> None:
        """Write one element at a flat offset. Where the mask fails, a buffer view stores nothing."""
        self.store_vec_at(b, elem_off, value, 1, mask=mask)

    def store_vec_at(self, b: IRBuilder, elem_off: Index, value: Value, n: int, *, mask: Value | None = None) -> None:
        """By a flat offset. Where the mask fails, a buffer view stores nothing."""
        self._store(b, self._flat(elem_off), value, n, mask)


@dataclass(frozen=True)
class TileWindow:
    """A view whose indices count from `origin`. Its methods take the indices one by one."""

    view: TensorView
    lengths: tuple[int, ...]
    origin: tuple[Index, ...]

    def __post_init__(self) -> None:
        vars(self).update(lengths=tuple(self.lengths), origin=tuple(self.origin))
        _require_rank("lengths", self.lengths, self.rank)
        _require_rank("entries in the origin", self.origin, self.rank)

    @property
    def rank(self) -> int:
        """The number of axes."""
        return self.view.rank

    @property
    def dtype(self) -> Type:
        """The type of its elements."""
        return self.view.dtype

    @property
    def addr_space(self) -> str:
        """Where its view lies: "global", "lds" or "buffer"."""
        return self.view.addr_space

    def in_view(self, b: IRBuilder, indices: Sequence[Index]) -> list[Value]:
        """The view's indices for these of the window."""
        _require_rank("indices", indices, self.rank)
        return [add(b, *pair) for pair in zip(self.origin, indices, strict=True)]

    def move_to(self, *origin: Index) -> "TileWindow":
        """A window like this one, at another origin in the view."""
        return dataclasses.replace(self, origin=origin)

    def shift_by(self, b: IRBuilder, *deltas: Index) -> "TileWindow":
        """A window like this one, with the deltas added to its origin."""
        return self.move_to(*self.in_view(b, deltas))

    def load_scalar(self, b: IRBuilder, *indices: Index) -> Value:
        """The element at these indices."""
        return self.view.load_scalar(b, self.in_view(b, indices))

    def load_vec(self, b: IRBuilder, *indices: Index, n: int) -> Value:
        """A vector of `n` elements that are adjacent in memory, from these indices on."""
        return self.view.load_vec(b, self.in_view(b, indices), n)

    def load_vec_scalars(self, b: IRBuilder, *indices: Index, n: int) -> list[Value]:
        """`load_vec`, as a list of scalars."""
        return unpack(b, self.load_vec(b, *indices, n=n))

    def load_vec_as_f32(self, b: IRBuilder, *indices: Index, n: int) -> list[Value]:
        """`load_vec`, as a list of f32. An f64 stays as it is."""
        return self.view.load_vec_as_f32(b, self.in_view(b, indices), n)

    def store_scalar(self, b: IRBuilder, *indices: Index, value: Value, align: int | None = None) -> None:
        """Write one element at these indices. `align` is rocKE's, and not needed."""
        self.view.store_scalar(b, self.in_view(b, indices), value, align)

    def store_vec(self, b: IRBuilder, *indices: Index, value: Value, n: int) -> None:
        """Write the `n` elements of `value` side by side in memory, from these indices on."""
        self.view.store_vec(b, self.in_view(b, indices), value, n)

    def store_vec_from_f32(self, b: IRBuilder, *indices: Index, values: Sequence[Value]) -> None:
        """Round a list of f32 to the window's dtype, and write them as `store_vec` does."""
        self.view.store_vec_from_f32(b, self.in_view(b, indices), values)

    def load(
        self,
        b: IRBuilder,
        *,
        distribution: TileDistribution,
        ps: Partitions,
        traits: LoadStoreTraits | None = None,
        mask_fn: Mask | None = None,
    ) -> StaticDistributedTensor:
        """This thread's elements of the window, as `load_tile` gives them."""
        return load_tile(b, self, distribution=distribution, ps=ps, traits=traits, mask_fn=mask_fn)

    def store(
        self, b: IRBuilder, tensor: StaticDistributedTensor, *, ps: Partitions, traits: LoadStoreTraits | None = None
    ) -> None:
        """Write this thread's elements of the window, as `store_tile` does."""
        store_tile(b, self, tensor, ps=ps, traits=traits)


@dataclass(frozen=True)
class TensorCoordinate:
    """A place in a tensor, with one index for each axis."""

    desc: TensorDescriptor
    index: tuple[Value, ...]

    def offset(self, b: IRBuilder) -> Value:
        """Emit its flat offset, in elements."""
        return self.desc.offset(b, self.index)


def make_tensor_coordinate(b: IRBuilder, desc: TensorDescriptor, index: Sequence[Index]) -> TensorCoordinate:
    """The place that has these indices, each of which is a number or an i32 value."""
    _require_rank("indices", index, desc.rank)
    return TensorCoordinate(desc, tuple(as_value(b, each) for each in index))


def move_tensor_coordinate(b: IRBuilder, coord: TensorCoordinate, deltas: Sequence[Index]) -> TensorCoordinate:
    """A new place, with the deltas added to the indices."""
    _require_rank("deltas", deltas, coord.desc.rank)
    return TensorCoordinate(coord.desc, tuple(add(b, *pair) for pair in zip(coord.index, deltas, strict=True)))


def _describe(shape: Sequence[int], dtype: Type, strides: Sequence[Index] | None) -> TensorDescriptor:
    return TensorDescriptor.with_strides(shape, row_major_strides(shape) if strides is None else strides, dtype)


def make_global_view(
    base: Value, shape: Sequence[int], dtype: Type, *, strides: Sequence[Index] | None = None
) -> TensorView:
    """View the memory at a global pointer as a tensor. Without `strides` it is row-major, with no gaps."""
    return TensorView(base, _describe(shape, dtype, strides))


def make_naive_tensor_view_packed(base: Value, shape: Sequence[int], dtype: Type) -> TensorView:
    """Composable Kernel's name for `make_global_view` without strides."""
    return make_global_view(base, shape, dtype)


def make_lds_view(
    b: IRBuilder,
    *,
    dtype: Type,
    shape: Sequence[int],
    name_hint: str = "lds",
    strides: Sequence[Index] | None = None,
    exclusive: bool = False,
) -> TensorView:
    """Allocate a tile, and view it. Accesses ignore `strides`, so pad through `shape`."""
    return TensorView(b.smem_alloc(dtype, shape, name_hint, exclusive), _describe(shape, dtype, strides), "lds")


def make_buffer_resource(b: IRBuilder, ptr: Value, *, num_bytes: Index, soffset: Index | None = None) -> BufferResource:
    """A buffer descriptor for `num_bytes` at `ptr`. Beyond them, loads give zero and stores are dropped."""
    size = as_value(b, num_bytes)
    return BufferResource(b.buffer_rsrc(ptr, size), as_value(b, 0 if soffset is None else soffset), size)


def make_buffer_view(
    rsrc: BufferResource, shape: Sequence[int], dtype: Type, *, strides: Sequence[Index] | None = None
) -> TensorView:
    """View the memory behind a buffer descriptor as a tensor. Only such a view takes a `mask`."""
    return TensorView(rsrc, _describe(shape, dtype, strides), "buffer")


def make_tile_window(view: TensorView, lengths: Sequence[int], origin: Sequence[Index]) -> TileWindow:
    """Composable Kernel's name for `view.tile(lengths, origin)`."""
    return view.tile(lengths, origin)


def view_from_transforms_descriptor(
    base: Value | BufferResource,
    rich_desc: transforms.TensorDescriptor,
    *,
    addr_space: str = "global",
    coord_order: Sequence[str] | None = None,
) -> TensorView:
    """A view whose axes are the descriptor's `upper_names`. Whether a coordinate is valid is not tested."""
    names = tuple(coord_order or rich_desc.upper_names)
    if sorted(names) != sorted(rich_desc.upper_names):
        raise refuse(f"coord_order is {names}, but must list each of {rich_desc.upper_names} once")
    if addr_space == "lds":
        raise refuse("an LDS view is indexed by its own axes; use offset() and load_vec_at", NotImplementedError)
    dtype = base.type.pointee if isinstance(base, Value) and isinstance(base.type, PtrType) else rich_desc.dtype
    return TensorView(base, _Transformed((1,) * len(names), (0,) * len(names), dtype, rich_desc, names), addr_space)
