"""Fragments: each thread's share of a tile, as one IR vector."""

from rocke.core.ir import IRBuilder, Type, Value, VectorType, type_bits
from rocke.core.ir_storage import storage_element_type as storage_element
from rocke.core.storage import elements_to_storage, is_register_packed, packed_word_range, register_packing
from rocke.helpers.tiling.arguments import integer, refuse, scalar_type
from rocke.helpers.tiling.edges import classify_transform, sources_of
from rocke.helpers.tiling.encoding import fragment_length
from rocke.helpers.tiling.events import Filled, Reordered, announce
from rocke.helpers.tiling.registers import join, lane_of, permute_packed
from rocke.helpers.tiling.tiles import TileDesc

__all__ = [
    "Fragment",
    "TileDesc",
    "fill_fragment",
    "fragment_dtype_ok",
    "fragment_length",
    "make_fragment",
    "storage_element",
    "storage_slots",
    "transform_fragment",
]


def fragment_dtype_ok(dtype: Type) -> tuple[bool, str]:
    """Whether a fragment can have this dtype, and if not, why."""
    try:
        storage_element(scalar_type("dtype", dtype))
    except (TypeError, ValueError) as error:
        return False, str(error)
    return True, "ok"


def storage_slots(dtype: Type, register_count: int, start: int, length: int) -> range:
    """The lanes of a fragment's vector that hold `length` registers from `start` on. Below 8 bits these are words."""
    if integer("start", start, 0) + integer("length", length) > integer("register_count", register_count):
        raise refuse(f"{length} registers from {start} on reach past the fragment's {register_count}")
    packing = register_packing(scalar_type("dtype", dtype).name, register_count)
    return range(start, start + length) if packing is None else packed_word_range(packing, start, length)


class Fragment:
    """Only `value` can be assigned, which is how a loop carries a fragment."""

    def __init__(self, tile_desc: TileDesc, dtype: Type, value: Value | None = None) -> None:
        if not isinstance(tile_desc, TileDesc):
            raise refuse(f"tile_desc is a {type(tile_desc).__name__}, but must be a TileDesc", TypeError)
        self._tile_desc = tile_desc
        self._dtype = scalar_type("dtype", dtype)
        register_packing(dtype.name, tile_desc.register_count)  # refuses a part-filled word
        self._value: Value | None = None
        if value is not None:
            self.value = value

    @property
    def tile_desc(self) -> TileDesc:
        """The shape and the layout of the whole tile."""
        return self._tile_desc

    @property
    def dtype(self) -> Type:
        """The type of the tile's elements."""
        return self._dtype

    @property
    def storage_type(self) -> VectorType:
        """A vector of the dtype; of i32 for tf32 and for packed words, and of i8 for scales."""
        count = elements_to_storage(self.dtype.name, self.tile_desc.register_count)
        return VectorType(storage_element(self.dtype), count)

    @property
    def value(self) -> Value:
        """The IR value that holds this thread's elements. To read it before it is set is a ValueError."""
        if self._value is None:
            raise refuse(f"{self} has no value yet; use fill_fragment or load_fragment, or assign its .value")
        return self._value

    @value.setter
    def value(self, value: Value) -> None:
        found = value.type if isinstance(value, Value) else repr(value)
        if found is not self.storage_type:
            raise refuse(f"{self} is held as a Value of {self.storage_type}, but got {found}")
        self._value = value

    def __repr__(self) -> str:
        return f"Fragment({'x'.join(map(str, self.tile_desc.shape))} of {self.dtype})"


def make_fragment(tile_desc: TileDesc, dtype: Type, value: Value | None = None) -> Fragment:
    """A thread's share of a tile. Without `value` it is empty, until you fill it or assign its `.value`."""
    return Fragment(tile_desc, dtype, value)


def fill_fragment(b: IRBuilder, fragment: Fragment, scalar: int) -> None:
    """Set every element to zero, in place."""
    if type(scalar) is not int or scalar != 0:
        raise refuse(f"fill_fragment takes only the int 0, not {scalar!r}; assign a vector_splat", NotImplementedError)
    fragment.value = b.zero_vec(fragment.storage_type.elem, fragment.storage_type.count)
    announce(b, Filled(fragment))


def transform_fragment(b: IRBuilder, fragment: Fragment, target_desc: TileDesc) -> Fragment:
    """The same elements in another layout, which must keep each of them in its lane."""
    result = Fragment(target_desc, fragment.dtype)
    plan = classify_transform(fragment.tile_desc.layout, target_desc.layout)
    if plan.permutation is None:
        fix = "store the fragment to LDS, and load it in the new layout"
        raise refuse(f"transform_fragment cannot move data between lanes: {plan.reason}; {fix}", NotImplementedError)
    sources = sources_of(plan.permutation)
    if sources == sorted(sources):
        result.value = fragment.value
    elif is_register_packed(fragment.dtype.name):
        result.value = permute_packed(b, fragment.value, type_bits(fragment.dtype), sources)
    else:
        result.value = join(b, [lane_of(b, fragment.value, source) for source in sources])
    announce(b, Reordered(fragment, result, plan.reason))
    return result
