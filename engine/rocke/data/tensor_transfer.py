"""The descriptor of a gfx1250 tensor transfer. Dimension 0 is the contiguous one, and sizes count elements."""

from collections.abc import Mapping
from typing import NamedTuple


class Field(NamedTuple):
    first_bit: int
    bits: int

    @property
    def values(self) -> range:
        return range(1 << self.bits)


# The first group of words, d0
ENABLE = Field(0, 2)
GATHER = Field(31, 1)
LDS_ADDRESS = Field(32, 32)
GLOBAL_ADDRESS = Field(64, 57)
TYPE = Field(126, 2)
IMAGE = 2  # the type of every transfer

# The second, d1
WORKGROUP_MASK = Field(0, 16)
LOG2_ELEMENT_BYTES = Field(16, 2)
BARRIER = Field(18, 1)
ITERATE = Field(19, 1)
PADS = Field(20, 1)
PAD_INTERVAL = Field(22, 3)  # a load pads after every 8 * 2**this bytes
PAD_AMOUNT = Field(25, 7)  # by 4 * (this + 1) bytes
TENSOR_SIZES = (Field(48, 32), Field(80, 32))
TILE_SIZES = (Field(112, 16), Field(128, 16), Field(144, 16))
ROW_STRIDE = Field(160, 48)


def padding_codes(interval_bytes: int, pad_bytes: int) -> tuple[int, int]:
    """PAD_INTERVAL and PAD_AMOUNT."""
    return interval_bytes.bit_length() - 4, pad_bytes // 4 - 1


def packed(values: Mapping[Field, int], words: int) -> list[int]:
    """The words of one group, in which all other fields are 0."""
    whole = sum(value << field.first_bit for field, value in values.items())
    return [(whole >> (32 * word)) & 0xFFFFFFFF for word in range(words)]
