"""Fetch one lane's operand of a matrix instruction, as the registers that the instruction takes."""

import functools
from collections.abc import Callable

from rocke.core.ir import I8, I16, I32, I64, U8, IRBuilder, PtrType, Type, Value, VectorType, type_bits, type_bytes
from rocke.core.ir_storage import storage_element_type, storage_ir_type, storage_vector_type
from rocke.core.mma_operand import mma_operand_ir_type
from rocke.core.refusal import misfit
from rocke.core.storage import FragmentPacking, MatrixFragmentLayout, TensorStorage
from rocke.helpers.elements import add, load_run, weighted_sum

__all__ = [
    "load_matrix_fragment",
    "mma_operand_ir_type",
    "pack_fragment_bits",
    "storage_element_type",
    "storage_ir_type",
    "storage_vector_type",
]


def pack_fragment_bits(b: IRBuilder, load_bits: Callable[[int], Value], fragment: FragmentPacking) -> list[Value]:
    """The fragment's carriers. `load_bits(j)` gives an integer whose low bits are element j, which may straddle two."""
    owner = "pack_fragment_bits"
    width = fragment.carrier_bits
    bits = fragment.packing.element_bits
    if width not in (32, 64):
        raise misfit(owner, "carrier_bits", width, "32 or 64")
    carrier, constant = (I32, b.const_i32) if width == 32 else (I64, b.const_i64)
    parts: list[list[Value]] = [[] for _ in range(fragment.carrier_count)]
    for index in range(fragment.count):
        pattern = load_bits(index)
        if pattern.type not in (I8, U8, I16, I32, I64) or not bits <= type_bits(pattern.type) <= width:
            raise misfit(owner, f"element {index}", pattern.type, f"an integer of {bits} to {width} bits")
        has_spare_bits = type_bits(pattern.type) > bits
        pattern = pattern if pattern.type is carrier else b.zext(pattern, carrier)
        if has_spare_bits:
            pattern = b.land(pattern, constant((1 << bits) - 1))
        word, shift = divmod(fragment.packing.bit_offset(index), width)
        parts[word].append(b.shl(pattern, constant(shift)) if shift else pattern)
        if shift + bits > width:
            parts[word + 1].append(b.lshr(pattern, constant(width - shift)))
    return [functools.reduce(b.lor, word) if word else constant(0) for word in parts]


def load_matrix_fragment(
    b: IRBuilder,
    ptr: Value,
    row_base: Value,
    lane_group: Value,
    k0: int,
    *,
    storage: TensorStorage,
    layout: MatrixFragmentLayout,
    carrier_type: Type = I32,
) -> Value:
    """A vector of carriers, with this lane's chunks of a row from element `k0` on, and zeros in those that are spare.

    `row_base` counts what `ptr` points to, which is `storage_ir_type(storage.dtype)`.
    """
    owner = "load_matrix_fragment"
    unit = storage_ir_type(storage.dtype)
    fragment = layout.fragment
    if not isinstance(ptr.type, PtrType) or ptr.type.pointee is not unit:
        raise misfit(owner, "ptr", ptr.type, f"a pointer to {unit}, in which {storage.dtype} is stored")
    if storage.packing != fragment.packing:
        raise misfit(owner, "the storage's packing", storage.packing, f"the fragment's, {fragment.packing}")
    if type_bits(carrier_type) != fragment.carrier_bits:
        raise misfit(owner, "carrier_type", carrier_type, f"of {fragment.carrier_bits} bits")
    end = k0 + fragment.count * layout.lane_groups
    if k0 < 0 or end > storage.shape[-1]:
        raise misfit(owner, "the span", f"{k0} to {end}", f"within the row of {storage.shape[-1]} elements")
    first, first_rest = divmod(storage.base_bit_offset + storage.packing.bit_offset(k0), type_bits(unit))
    chunk, chunk_rest = divmod(layout.chunk_bytes, type_bytes(unit))
    if first_rest or chunk_rest:
        raise misfit(owner, "the start of a chunk", f"inside an {unit}", "between two", "change k0 or the layout")

    start = weighted_sum(b, [lane_group], [chunk], add(b, row_base, first))
    steps = (index * layout.lane_groups * chunk for index in range(layout.chunks_per_lane))
    parts = [load_run(b, ptr, add(b, start, step), unit, chunk) for step in steps]
    if spare := fragment.carrier_count * fragment.carrier_bits // type_bits(unit) - chunk * len(parts):
        parts.append(b.zero_vec(unit, spare))
    return b.vec_bitcast(functools.reduce(b.vec_concat, parts), VectorType(carrier_type, fragment.carrier_count))
