"""How much LDS a tensor takes, and the XOR swizzle that spreads its columns over the banks."""

import dataclasses
from collections.abc import Callable

from rocke.core.ir import IRBuilder, Type, Value, type_bits
from rocke.core.storage import elements_to_storage, is_register_packed, storage_group
from rocke.helpers.tiling.arguments import integer, refuse
from rocke.helpers.tiling.fragments import storage_element
from rocke.helpers.tiling.row_swizzle import RowSwizzle
from rocke.helpers.tiling.tensors import TensorDesc

SwizzleFunction = Callable[[IRBuilder, list[Value]], list[Value]]
Swizzle = bool | RowSwizzle | SwizzleFunction

BLOCK = 8  # elements that the swizzle keeps together
BLOCKS = 8  # blocks that it permutes among themselves, and rows after which it repeats


def xor_swizzle(b: IRBuilder, positions: list[Value]) -> list[Value]:
    shift = b.mul(b.land(positions[-2], b.const_i32(BLOCKS - 1)), b.const_i32(BLOCK))
    return [*positions[:-1], b.xor(positions[-1], shift)]


def kept_together(swizzle: Swizzle, dtype: Type) -> int:
    """The length of the aligned runs that a swizzle leaves whole."""
    if swizzle is True:
        return BLOCK
    return integer("vw_elems", getattr(swizzle, "vw_elems", max(1, 32 // type_bits(dtype))))


def lds_element_span(tensor: TensorDesc, lds_swizzle: Swizzle = False) -> int:
    """The elements that accesses can reach. The XOR swizzle reaches to the next multiple of 64 in each row."""
    if isinstance(lds_swizzle, RowSwizzle):
        lds_swizzle.check(tensor)
        if lds_swizzle.vw_elems % storage_group(tensor.dtype.name)[0]:
            raise refuse(f"the masks {lds_swizzle.masks} would split the words of {tensor.dtype}")
        return tensor.element_span
    if not isinstance(lds_swizzle, bool) and not callable(lds_swizzle):
        raise refuse(f"lds_swizzle is {lds_swizzle!r}, but must be a bool or a function of (b, positions)", TypeError)
    if lds_swizzle and is_register_packed(tensor.dtype.name):
        raise refuse(f"a swizzle would split the words of {tensor.dtype}; pad the rows instead", NotImplementedError)
    if lds_swizzle is not True:
        return tensor.element_span
    lengths, strides = tensor.known("a swizzle")
    if tensor.rank < 2 or strides[-1] != 1:
        raise refuse(f"lds_swizzle=True needs two axes and a last stride of 1, but the strides are {strides}")
    row = lengths[-1] + -lengths[-1] % (BLOCK * BLOCKS)
    for axis in range(tensor.rank - 1):
        if lengths[axis] > 1 and strides[axis] < row:
            raise refuse(
                f"lds_swizzle=True spreads a row over {row} elements, but axis {axis} has stride "
                f"{strides[axis]}, so rows would overlap; make that stride at least {row}"
            )
    return dataclasses.replace(tensor, lengths=(*lengths[:-1], row)).element_span


def lds_allocation(tensor: TensorDesc, lds_swizzle: Swizzle = False) -> tuple[Type, int]:
    """The element type and the count for `b.smem_alloc(element, [count])`."""
    span = lds_element_span(tensor, lds_swizzle)
    return storage_element(tensor.dtype), elements_to_storage(tensor.dtype.name, span)
