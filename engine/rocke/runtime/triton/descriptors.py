"""A host tensor descriptor as gfx1250's hardware takes it. Elsewhere Triton passes its parts one by one."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rocke.data import tensor_transfer as fields

from .tensors import array_of


def packed(descriptor: Any, about: Mapping[str, Any], waves: int) -> tuple[Any, ...]:
    """The members of the struct, for one or two dimensions. The kernel fills in the LDS address."""
    element_bytes = about["elem_bits"] // 8
    values = {fields.LOG2_ELEMENT_BYTES: element_bytes.bit_length() - 1}
    for interval, amount in about.get("interval_padding_pairs", ()):
        if min(interval, amount) * element_bytes >= 4:
            values[fields.PADS] = 1
            codes = fields.padding_codes(interval * element_bytes, amount * element_bytes)
            values[fields.PAD_INTERVAL], values[fields.PAD_AMOUNT] = codes
    values.update(zip(fields.TENSOR_SIZES, reversed(descriptor.shape), strict=False))
    values.update(zip(fields.TILE_SIZES, reversed(_share_of_a_wave(about["block_size"], waves)), strict=False))
    values[fields.ROW_STRIDE] = descriptor.strides[0] if len(descriptor.shape) == 2 else 0
    enabled = np.uint64(1 << fields.ENABLE.first_bit)
    return enabled, array_of(descriptor.base), *np.array(fields.packed(values, 8), np.uint32)


def _share_of_a_wave(block: list[int], waves: int) -> list[int]:
    """The waves divide the outermost dimension first."""
    if len(block) == 1:
        return [-(-block[0] // waves)]
    down = min(waves, block[0])
    return [block[0] // down, -(-block[1] // (waves // down))]
