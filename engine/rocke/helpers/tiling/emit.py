"""Move fragments between registers and global memory or LDS."""

import contextlib

from rocke.core.ir import BF16, F16, F32, F64, I8, I64, U8, IRBuilder, SmemType, Type, Value, VectorType, type_bytes
from rocke.helpers.tiling.access import Access, plan_access
from rocke.helpers.tiling.addresses import Address, addresses, emit_tensor_coordinates
from rocke.helpers.tiling.arguments import refuse
from rocke.helpers.tiling.events import Moved, announce
from rocke.helpers.tiling.fragments import Fragment, fill_fragment
from rocke.helpers.tiling.registers import join, lane_of, lanes_of
from rocke.helpers.tiling.swizzle import Swizzle, lds_allocation, lds_element_span
from rocke.helpers.tiling.tensors import TensorWindow
from rocke.helpers.tiling.tiles import TileDesc

# rocKE's names in this module.
__all__ = [
    "emit_tensor_coordinates",
    "fill_fragment",
    "lds_allocation",
    "lds_element_span",
    "load_fragment",
    "store_fragment",
]

# The builder has no vector accesses of these types, so their bits move as another.
_MOVED_AS = {U8: I8, I64: F64}


def _with_element(b: IRBuilder, value: Value, element: Type) -> Value:
    wanted = VectorType(element, value.type.count) if isinstance(value.type, VectorType) else element
    return value if value.type is wanted else b.vec_bitcast(value, wanted)


def load_fragment(
    b: IRBuilder,
    ptr: Value,
    window: TensorWindow,
    tile_desc: TileDesc,
    thread: Value,
    *,
    pad: float = 0,
    coherency: int = 0,
    lds_swizzle: Swizzle = False,
    packed_runs_aligned: bool = False,
) -> Fragment:
    """Read a tile through a global pointer, with zeros at and past the window's limits, or from an LDS buffer.

    `packed_runs_aligned` promises that a run-time origin or limit of data below 8 bits falls between whole words.
    `coherency` is rocKE's, and ignored.
    """
    fragment = Fragment(tile_desc, window.tensor.dtype)
    access = plan_access(b, ptr, window, tile_desc, lds_swizzle, packed_runs_aligned, store=False)
    if access.clipped and pad != 0:
        raise refuse(f"a clipped load pads with 0, not {pad!r}; select other values afterwards", NotImplementedError)
    element = fragment.storage_type.elem
    used, pieces = [], []
    for address in addresses(b, access, thread):
        used.append(address)
        pieces.append(_with_element(b, _load(b, ptr, access, address, _MOVED_AS.get(element, element)), element))
    fragment.value = join(b, pieces)
    announce(b, Moved("load", ptr, access, used, thread, fragment))
    return fragment


def _load(b: IRBuilder, ptr: Value, access: Access, address: Address, element: Type) -> Value:
    if isinstance(ptr.type, SmemType):
        return b.smem_load_vN(ptr, address.at, dtype=element, n=access.stored_width, align=access.align)
    return load_or_zero(b, ptr, address.at, address.inside, element, access.stored_width, access.align)


def load_or_zero(
    b: IRBuilder, ptr: Value, index: Value, inside: Value | None, element: Type, count: int, align: int
) -> Value:
    """`count` elements of global memory, one as a scalar. Where `inside` fails they are zeros, and nothing is read."""

    def load() -> Value:
        if count == 1:
            return b.global_load(ptr, index, element, align=align)
        return b.global_load_vN(ptr, index, element, count, align=align)

    if inside is None:
        return load()
    # A branch, because a clipped lane that read some other element instead would race with that element's writer.
    branch = b.scf_if_else(inside, [element if count == 1 else VectorType(element, count)])
    with branch as (then, otherwise):
        with then:
            b.scf_yield(load())
        with otherwise:
            zeros = b.zero_vec(element, count)
            b.scf_yield(b.vec_extract(zeros, 0) if count == 1 else zeros)
    return branch.results[0]


def store_fragment(
    b: IRBuilder,
    ptr: Value,
    window: TensorWindow,
    fragment: Fragment,
    thread: Value,
    *,
    coherency: int = 0,
    lds_swizzle: Swizzle = False,
    packed_runs_aligned: bool = False,
) -> None:
    """Write a tile, as `load_fragment` reads one, skipping what is clipped. An f16 or bf16 tensor narrows f32."""
    access = plan_access(b, ptr, window, fragment.tile_desc, lds_swizzle, packed_runs_aligned, store=True)
    converted = _converted(b, fragment, window.tensor.dtype)
    used = []
    vector = converted.value
    element = converted.storage_type.elem
    count = access.stored_width
    for address in addresses(b, access, thread):
        used.append(address)
        first, at, inside = address
        if isinstance(ptr.type, SmemType) and count in (2, 4, 8, 16):
            run = _with_element(b, lanes_of(b, vector, first, count), _MOVED_AS.get(element, element))
            b.smem_store_vN(ptr, [at], run, count, align=access.align)
            continue
        align = min(access.align, type_bytes(element))
        with contextlib.nullcontext() if inside is None else b.scf_if(inside):
            for step in range(count):  # several only for the three words of 6-bit data
                index = b.add(at, b.const_i32(step)) if step else at
                value = lane_of(b, vector, first + step)
                if isinstance(ptr.type, SmemType):
                    b.smem_store_vN(ptr, [index], value, 1, align=align)
                else:
                    b.global_store(ptr, index, value, align=align)
    announce(b, Moved("store", ptr, access, used, thread, fragment))


def _converted(b: IRBuilder, fragment: Fragment, dtype: Type) -> Fragment:
    if fragment.dtype is dtype:
        return fragment
    if fragment.dtype is not F32 or dtype not in (F16, BF16):
        raise refuse(
            f"store_fragment narrows only f32 to f16 or bf16, not {fragment.dtype} to {dtype}; convert the value first",
            NotImplementedError,
        )
    return Fragment(fragment.tile_desc, dtype, b.vec_cast_f32_to(fragment.value, dtype))
